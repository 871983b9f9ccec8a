"""Write `files/`: the stored files, command outputs and interfaces of a release.

Run it with the Python of an environment that has the release installed. It has been run with
commit 0390cf0 (format version 1). The inputs are the examples in `data/`.
"""

import argparse
import inspect
import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import lexprop
from lexprop.cli.main import parser

DATA_DIRECTORY = Path(__file__).resolve().parents[2] / "data"
OUTPUT_DIRECTORY = Path(__file__).resolve().parent / "files"

WRITING_COMMANDS = [
    "seeds labelled.txt -o seeds.tsv",
    "seeds text.txt -o gold.tsv",
    "graph trigrams text.txt -o graph.h5 --k 4",
    "propagate graph.h5 seeds.tsv -o result.h5 --model ugf-l1 --top 3",
    "expand text.txt word-seeds.tsv -o expanded.h5 --k 4",
    "tagger train --labelled labelled.txt --unlabelled text.txt -o tagger.h5 --rounds 2"
    " --checkpoint tagger-checkpoint.h5 --checkpoint-every 0",
    "tagger train --labelled labelled.txt --unlabelled text.txt -o tagger-gp.h5 --method gp",
    "tagger tag tagger.h5 text.txt -o tagged.conllu --confidences",
    "tagger tag tagger-gp.h5 text.txt -o tagged-gp.conllu --confidences",
    "export result.h5 -o result.tsv",
    "export expanded.h5 -o expanded.tsv",
    "export graph.h5 -o edges.tsv",
    "graph frames {data}/framenet -o targets.h5 --seeds frame-seeds.tsv",
    "propagate targets.h5 frame-seeds.tsv -o frame-lexicon.tsv --model ugf-l1 --top 2",
    "frames train {data}/framenet --lexicon frame-lexicon.tsv -o frame-model.h5",
]
# The output of these is determined by the stored files.
READING_COMMANDS = [
    "info graph.h5 --labels gold.tsv",
    "info result.h5",
    "info expanded.h5",
    "info tagger.h5",
    "info frame-model.h5",
    "info checkpoint.h5",
    "evaluate result.h5 gold.tsv",
    "lookup result.h5 harbour 'the harbour at' galloped",
    "lookup expanded.h5 harbour the galloped",
    "explain result.h5 'the harbour at'",
    "explain expanded.h5 harbour",
    "suggest result.h5 -n 3",
    "tagger evaluate tagged.conllu text.txt --model tagger.h5",
    "frames identify frame-model.h5 {data}/framenet/sentences.txt",
]
# The output of these depends on the algorithms, so only its keys are released.
COMPUTING_COMMANDS = [
    "info graph.h5 --ranks 2 --label-count 5",
    "info edges.tsv",
    "propagate graph.h5 seeds.tsv -o scratch.h5 --model ugf-l1",
    "expand text.txt word-seeds.tsv -o scratch.h5",
    "tune graph.h5 seeds.tsv --model ugf-l1 --mu 0.1 --lambda 0.001",
    "junto junto.config",
    "frames evaluate {data}/framenet --test-docs {data}/framenet/test_docs.txt",
]


def run_command(command):
    arguments = shlex.split(command.format(data=DATA_DIRECTORY))
    return subprocess.check_output([sys.executable, "-m", "lexprop", *arguments], text=True)


def write_inputs():
    lines = (DATA_DIRECTORY / "tagged.txt").read_text().splitlines(keepends=True)
    Path("text.txt").write_text("".join(lines[:40]))
    Path("labelled.txt").write_text("".join(lines[:12]))
    shutil.copy(DATA_DIRECTORY / "seeds.tsv", "word-seeds.tsv")
    Path("junto.config").write_text(
        "graph_file = edges.tsv\nseed_file = seeds.tsv\ntest_file = gold.tsv\nalgo = mad\n"
    )


def write_checkpoint():
    """Interrupt a tuned solve after five iterations, and record where it would have ended."""
    inputs = lexprop.load_graph("graph.h5"), lexprop.read_lexicon("seeds.tsv")
    settings = lexprop.Settings("ugf-l1")

    def interrupt(state):
        if state.iterations > 5:
            raise KeyboardInterrupt

    try:
        checkpoint = lexprop.Checkpoint("checkpoint.h5", every=0)
        lexprop.propagate(*inputs, settings, checkpoint=checkpoint, watch=interrupt)
    except KeyboardInterrupt:
        return
    raise AssertionError("the solve ended before it was interrupted")


def compute_optima():
    inputs = lexprop.load_graph("graph.h5"), lexprop.read_lexicon("seeds.tsv")
    penalties = "l1", "l12", "l2", "ridge"
    models = [f"{family}-{penalty}" for family in ("ugf", "ujsf") for penalty in penalties]
    settings = [lexprop.Settings(m, 0.1, 1e-3) for m in [*models, "ngf-l2", "nklf-me"]]
    return {s.model: lexprop.propagate(*inputs, s).summary["objective"] for s in settings}


def iter_flags(command):
    """Each command's options, with the choices of those that have any."""
    flags = {}
    for action in command._actions:
        if isinstance(action, argparse._SubParsersAction):
            for child in action.choices.values():
                yield from iter_flags(child)
        else:
            flags |= {key: list(action.choices or ()) for key in action.option_strings}
    yield command.prog, flags


def describe_parameters(function):
    parameters = inspect.signature(function).parameters.values()
    return {
        "positional": [p.name for p in parameters if p.kind == p.POSITIONAL_OR_KEYWORD],
        "keyword": [p.name for p in parameters if p.kind == p.KEYWORD_ONLY],
    }


def write_json(name, content):
    """One key of `content` on each line."""
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in content.items())
    Path(name).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main():
    OUTPUT_DIRECTORY.mkdir()
    os.chdir(OUTPUT_DIRECTORY)
    write_inputs()
    for command in WRITING_COMMANDS:
        run_command(command)
    write_checkpoint()
    for name, commands in {"reading": READING_COMMANDS, "computing": COMPUTING_COMMANDS}.items():
        write_json(f"{name}.json", {c: json.loads(run_command(f"{c} --json")) for c in commands})
    write_json("optima.json", compute_optima())
    write_json("flags.json", dict(iter_flags(parser())))
    names = sorted(set(lexprop.__all__) - {"InputError"})
    write_json("signatures.json", {n: describe_parameters(getattr(lexprop, n)) for n in names})
    for name in ("scratch.h5", "targets.h5", "frame-seeds.tsv"):
        Path(name).unlink()


if __name__ == "__main__":
    main()
