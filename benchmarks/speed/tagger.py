"""The tagger against CRFsuite. Both run on one thread."""

from harness import run_function, run_lexprop, select_fastest, time_call
from inputs import prepare_tagger_split, run_reference_scorer
from pages import format_ratio, write_table
from targets import record_ratios

import lexprop as lp
from lexprop.formats.corpus import read_corpus_file
from lexprop.formats.tagged_file import write_tagged

CRFSUITE_ITERATION_COUNT = 40  # at which its error is still above lexprop's


def run_tagger(*arguments):
    return run_lexprop("tagger", *arguments, "--threads", 1)


def run_crfsuite(args, function_name, *arguments):
    return run_function(f"comparison.crfsuite:{function_name}", *arguments, paths=[args.tools])


def compare_supervised_training(args):
    """Train on English, with every tenth sentence held out."""
    directory = prepare_tagger_split(args, "en")
    training, test, output = (directory / f"{name}.conllu" for name in ("training", "test", "out"))
    model, crfsuite_model = directory / "supervised.h5", directory / "supervised.crfsuite"
    sentences = (directory / "gold.conllu").read_text("utf-8").split("\n\n")
    training.write_text("\n\n".join(text for i, text in enumerate(sentences) if i % 10), "utf-8")
    test.write_text("\n\n".join(sentences[::10]), "utf-8")

    def compute_error():
        tags = lp.read_corpus(output, "upos").tags
        return lp.evaluate_tags(tags, lp.read_corpus(test, "upos")).error

    options = "--labelled", training, "--method", "crf", "-o", model
    run = select_fastest(2, run_tagger, "train", *options)
    run_tagger("tag", model, test, "-o", output)
    error = compute_error()
    crfsuite = run_crfsuite(args, "train_model", training, crfsuite_model, CRFSUITE_ITERATION_COUNT)
    run_crfsuite(args, "tag_file", crfsuite_model, test, output)
    crfsuite_error, speedup = compute_error(), crfsuite.seconds / run.seconds
    crfsuite_name = f"CRFsuite, stopped at {CRFSUITE_ITERATION_COUNT} iterations"
    rows = [
        [crfsuite_name, crfsuite, f"{crfsuite_error:.2f}%", ""],
        ["`tagger train --method crf`", run, f"{error:.2f}%", format_ratio(speedup)],
    ]
    write_table(args.docs, "crf", ["", "training", "error", "faster"], rows)
    if error > crfsuite_error and not args.quick:
        raise RuntimeError("CRFsuite has fewer errors, so the times are not comparable")
    record_ratios(args.docs, "crf", [speedup])


def iter_timings(args):
    """Yield each task's name, lexprop's cell, lexprop's seconds and CRFsuite's seconds."""
    for code, language in (("sl", "Slovene"), ("en", "English")):
        directory = prepare_tagger_split(args, code)
        model, text = directory / "tagger.h5", directory / "unlabelled.conllu"
        options = "--labelled", directory / "labelled.conllu", "--unlabelled", text, "-o", model
        run = select_fastest(2, run_tagger, "train", *options)
        crfsuite = run_reference_scorer(args, "tagger-crfsuite", directory)
        task = f"default training on {language}, against CRFsuite's training and tagging"
        yield task, run, run.seconds, crfsuite.seconds

    tagger, output = lp.Tagger.load(model), directory / "out.conllu"

    def tag_file():
        source = read_corpus_file(text)
        write_tagged(output, source, tagger.tag(source.corpus, world=lp.World(threads=1)).tags)

    paths = directory / "crfsuite.model", text, output
    crfsuite = select_fastest(2, run_crfsuite, args, "tag_file", *paths)
    seconds, _ = select_fastest(3, time_call, tag_file)
    task = "tagging English, file to file, with the model loaded"
    yield task, f"{seconds:.2f} s", seconds, crfsuite.json
    run = select_fastest(3, run_tagger, "tag", model, text, "-o", output)
    yield "the same as a whole command", run, run.seconds, crfsuite.seconds


def compare_default_tagger(args):
    rows = (
        [task, cell, f"{crfsuite_seconds:.1f} s", format_ratio(crfsuite_seconds / seconds)]
        for task, cell, seconds, crfsuite_seconds in iter_timings(args)
    )
    write_table(args.docs, "tagger", ["task", "lexprop", "CRFsuite", "faster"], rows)
