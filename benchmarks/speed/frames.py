"""Time each command from FrameNet's XML to identified frames, and one pass of NLTK's reader."""

from harness import run_function, run_lexprop
from inputs import EXAMPLE_DIRECTORY, get_framenet_paths
from pages import write_table

from lexprop import Corpora

OBJECTIVE = "--model", "ujsf-l12", "--mu", 1e-4, "--lambda", 1e-2
CUT = "--top", 3, "--threshold", 0.1, "--min-mass", 0.01


def time_commands(args):
    corpora, test_docs = get_framenet_paths(args)
    data, sentences = (
        (corpora, "--test-docs", test_docs),
        EXAMPLE_DIRECTORY / "framenet/sentences.txt",
    )
    names = "frames.h5", "frames.tsv", "frames-result.h5", "identifier.h5"
    graph, seeds, result, model = (args.work / name for name in names)

    def iter_rows():
        yield "`graph frames`", run_lexprop("graph", "frames", *data, "-o", graph, "--seeds", seeds)
        yield "`propagate`", run_lexprop("propagate", graph, seeds, "-o", result, *OBJECTIVE, *CUT)
        yield (
            "`frames train`",
            run_lexprop("frames", "train", *data, "--lexicon", result, "-o", model),
        )
        yield "`frames identify`", run_lexprop("frames", "identify", model, sentences)
        yield "`frames evaluate`", run_lexprop("frames", "evaluate", *data, *OBJECTIVE, *CUT)
        # Without -O, NLTK's assertions fail on an annotation of 1.5 that repeats a span.
        environment, directory = {"PYTHONOPTIMIZE": 1}, Corpora(corpora).framenet
        yield (
            "NLTK's pass",
            run_function("comparison.nltk_reader:count_targets", directory, env=environment),
        )

    write_table(args.docs, "frames", ["step", "whole command"], iter_rows())
