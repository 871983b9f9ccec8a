"""Run the benchmarks, and write their tables and plots into the manual.

    python benchmarks --data DATA --tools TOOLS --only sweeps tables

Run nothing else meanwhile. docs/benchmarks.md says what each benchmark measures and needs.
"""

import argparse
import multiprocessing
import shutil
import sys
import time
from pathlib import Path

from harness import ROOT, call_by_name

BENCHMARKS = {
    "baseline": "speed.solvers:compare_with_baseline",
    "tao": "speed.solvers:compare_with_tao",
    "scaled-tao": "speed.solvers:compare_with_scaled_tao",
    "sweeps": "speed.sweeps:compare_with_memory_copy",
    "sparsity": "speed.sweeps:measure_sparse_sweeps",
    "linear": "speed.linear:compare_linear_models",
    "crf": "speed.tagger:compare_supervised_training",
    "tables": "speed.tables:compare_with_pandas",
    "shapes": "speed.topologies:compare_with_scipy",
    "first-run": "speed.startup:measure_startup",
    "commands": "speed.commands:measure_commands",
    "ways": "speed.workflows:measure_solve_configurations",
    "defaults": "speed.workflows:measure_default_settings",
    "brown": "speed.workflows:measure_brown_pipeline",
    "trigrams": "speed.trigrams:compare_graph_construction",
    "tagger": "speed.tagger:compare_default_tagger",
    "frames": "speed.frames:time_commands",
    "large-table": "speed.tables:measure_memory_limit",
    "copies": "speed.scale:measure_vertex_scaling",
    "ranks": "speed.scale:measure_rank_memory",
    "labels": "speed.scale:measure_label_memory",
    "gpu": "speed.gpu:compare_with_pytorch",
    "expand": "quality.lexicons:compare_with_classifier",
    "ablation": "quality.lexicons:run_ablation",
    "paper": "quality.paper:reproduce_paper",
    "digits": "quality.digits:compare_with_label_spreading",
    "suggest": "quality.suggest:compare_selection_methods",
    "vectors": "quality.vectors:measure_recall",
    "halos": "quality.halos:compare_with_metis",
    "tagger-errors": "quality.tagger:compare_systems",
    "tagger-paper": "quality.tagger:reproduce_paper",
    "frames-accuracy": "quality.frames:measure_accuracy",
}
REQUIRED_OPTIONS = {
    "tao": "petsc",
    "scaled-tao": "petsc",
    "frames": "corpora",
    "frames-accuracy": "corpora",
    "gpu": "gpu",
}


def parse_path(path):
    return Path(path).absolute()


def parse_arguments():
    parser = argparse.ArgumentParser(
        "python benchmarks",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add, names = parser.add_argument, list(BENCHMARKS)
    add("--data", type=parse_path, required=True, help="holds brown/, ud/, cora/ and framenet/")
    add("--tools", type=parse_path, required=True, help="holds yardsticks.py and paper_solver.py")
    add("--petsc", type=parse_path, metavar="PYTHON", help="a Python with petsc4py and lexprop")
    add("--corpora", type=parse_path, help="holds NLTK's FrameNet, lin_thesaurus and wordnet")
    add("--gpu", action="store_true", help="a GPU, the cuda extra and PyTorch are available")
    add("--work", type=parse_path, default="build/benchmarks", help="for inputs and outputs")
    add("--only", nargs="+", choices=names, default=names, metavar="NAME", help=", ".join(names))
    add("--resume", action="store_true", help="reuse the long measurements in the work directory")
    add("--quick", action="store_true", help="run on tiny inputs, and write to a copy of the docs")
    args = parser.parse_args()
    args.docs = ROOT / "docs"
    if args.quick:
        args.work /= "quick"
        args.docs = shutil.copytree(args.docs, args.work / "docs", dirs_exist_ok=True)
    args.work.mkdir(parents=True, exist_ok=True)
    return args


def run_benchmark(name, args):
    """Run one benchmark in a new process, to isolate its memory and errors. Return its status."""
    if (option := REQUIRED_OPTIONS.get(name)) and not getattr(args, option):
        return f"skipped, since it needs --{option}"
    print(f"\n== {name}", flush=True)
    context, start = multiprocessing.get_context("spawn"), time.perf_counter()
    process = context.Process(target=call_by_name, args=(BENCHMARKS[name], args))
    process.start()
    process.join()
    return f"{'FAILED' if process.exitcode else 'done'} in {time.perf_counter() - start:,.0f} s"


if __name__ == "__main__":
    args = parse_arguments()
    statuses = [f"{name}: {run_benchmark(name, args)}" for name in args.only]
    print("", *statuses, f"The tables are in {args.docs}.", sep="\n")
    sys.exit(any("FAILED" in status for status in statuses))
