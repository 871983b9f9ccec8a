"""Every command and its Python call, on small, usual and tenfold inputs."""

import resource
import shlex
from contextlib import chdir
from functools import partial

import numpy as np
from harness import Measurement, chain_rows, convert_kib_to_mb, run_function, run_lexprop, time_call
from inputs import generate_vectors, prepare_corpus, run_reference_scorer
from pages import format_ratio, write_table
from speed.jobs import JOBS

TOKEN_COUNTS = {"small": 3000, "usual": 30_000, "tenfold": 300_000}
QUICK_TOKEN_COUNTS = {"small": 3000}
JUNTO_CONFIG = (
    "graph_file = edges.tsv\nseed_file = seeds.tsv\noutput_file = junto.out\nalgo = mad\n"
)


def prepare_directory(args, token_count):
    directory = args.work / f"commands-{token_count}"
    if not (directory / "junto.ini").exists():
        corpus = prepare_corpus(args, "brown", token_count)
        run_reference_scorer(args, "lexicon-split", corpus, directory, "--seeds", token_count // 40)
        run_reference_scorer(args, "tagger-split", corpus, directory)
        np.save(directory / "vectors.npy", generate_vectors("decaying", token_count // 5))
        (directory / "junto.ini").write_text(JUNTO_CONFIG)
    return directory


def measure_calls(name, directories):
    """Return the seconds and the peak memory so far in each directory, after a warm-up call."""
    measurements = []
    for directory in (directories[0], *directories):
        with chdir(directory):
            seconds, _ = time_call(JOBS[name].function)
        peak_kib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        measurements.append((seconds, convert_kib_to_mb(peak_kib)))
    return measurements[1:]


def iter_job_rows(args, directories, name):
    job, library = JOBS[name], None

    def run_everywhere(run, *arguments, **options):
        return [run(*arguments, cwd=directory, **options) for directory in directories]

    calls = run_function("speed.commands:measure_calls", name, directories).json
    runs = {"Python": [Measurement(*values) for values in calls]}
    runs["command"] = run_everywhere(run_lexprop, *shlex.split(job.arguments))
    if job.uses_ranks:
        runs["2 ranks"] = run_everywhere(run_lexprop, *shlex.split(job.arguments), ranks=2)
    if job.comparison:
        library, *arguments = job.comparison
        runs[library] = run_everywhere(run_function, *arguments, paths=[args.tools])
    for runner, measurements in runs.items():
        seconds, has_speedup = measurements[-1].seconds, library and runner == "command"
        speedup = format_ratio(runs[library][-1].seconds / seconds) if has_speedup else ""
        growth = format_ratio(seconds / measurements[-2].seconds) if len(measurements) > 1 else ""
        yield name if runner == "Python" else "", runner, *measurements, growth, speedup


def measure_commands(args):
    token_counts = QUICK_TOKEN_COUNTS if args.quick else TOKEN_COUNTS
    directories = [prepare_directory(args, count) for count in token_counts.values()]
    header = "", "run by", *(f"{name}: {count:,} tokens" for name, count in token_counts.items())
    rows = chain_rows(partial(iter_job_rows, args, directories), JOBS)
    write_table(args.docs, "commands", [*header, "growth", "faster"], rows)
