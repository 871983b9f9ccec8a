"""The first run after installing, which compiles the kernels, and the runs after it."""

import sys
from tempfile import TemporaryDirectory

from harness import run_command, run_lexprop, select_fastest
from inputs import EXAMPLE_DIRECTORY
from pages import format_ratio, write_table

TEXT, TAGGED, SEEDS = (EXAMPLE_DIRECTORY / name for name in ("text.txt", "tagged.txt", "seeds.tsv"))


def measure_startup(args):
    edges, seeds = args.work / "tiny-edges.tsv", args.work / "tiny-seeds.tsv"
    edges.write_text("a\tb\nb\tc\n")
    seeds.write_text("a\tX\nc\tY\n")
    commands = {
        "`propagate`, on three vertices": ("propagate", edges, seeds),
        "`graph trigrams`": ("graph", "trigrams", TEXT),
        "`expand`": ("expand", TEXT, SEEDS),
        "`tagger train`": ("tagger", "train", "--labelled", TAGGED, "--unlabelled", TEXT),
    }
    imports = select_fastest(
        5, run_command, sys.executable, "-c", "import numba, scipy.sparse, h5py"
    )

    def iter_rows():
        yield "importing numba, SciPy and h5py", "", imports, ""
        for name, command in commands.items():
            arguments = *command, "-o", args.work / "out.h5"
            with TemporaryDirectory() as empty_cache:
                first = run_lexprop(*arguments, env={"NUMBA_CACHE_DIR": empty_cache})
                later = select_fastest(
                    2, run_lexprop, *arguments, env={"NUMBA_CACHE_DIR": empty_cache}
                )
            yield name, first, later, format_ratio(later.seconds / imports.seconds)

    write_table(args.docs, "first-run", ["", "first run", "later", "over the imports"], iter_rows())
