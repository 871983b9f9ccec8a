"""Measure the time and peak memory of a command or a Python call, in a process of its own."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
BIN = Path(sys.executable).parent
MPIEXEC = shutil.which("mpiexec", path=f"{BIN}{os.pathsep}{os.environ['PATH']}")

# A small process starts the command, because a child's peak memory begins at its parent's size.
_MEASURE_SCRIPT = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[2:])
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
open(sys.argv[1], "w").write(f"{time.perf_counter() - start} {peak}")
sys.exit(status)
"""
_CALL_SCRIPT = """
import harness, json, sys
print(json.dumps(harness.call_by_name(*json.loads(sys.argv[1]))))
"""


class Measurement(NamedTuple):
    seconds: float
    peak_mb: float  # of the largest process
    stdout: str = ""

    @property
    def json(self):
        return json.loads(self.stdout)

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.peak_mb:,.0f} MB"


def convert_kib_to_mb(kibibytes):
    return kibibytes * 1024 / 1e6


def run_command(*command, ranks=None, env=None, cwd=None):
    launcher = [MPIEXEC, "-n", ranks] if ranks else []
    with tempfile.NamedTemporaryFile("r") as report:
        arguments = [sys.executable, "-S", "-c", _MEASURE_SCRIPT, report.name, *launcher, *command]
        process = subprocess.run(
            list(map(str, arguments)),
            capture_output=True,
            text=True,
            env=os.environ | {name: str(value) for name, value in (env or {}).items()},
            cwd=cwd,
        )
        if process.returncode:
            raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{process.stderr}")
        seconds, peak_kib = map(float, report.read().split())
    return Measurement(seconds, convert_kib_to_mb(peak_kib), process.stdout)


def _run_with_warm_cache(*command, **options):
    """Run `command`, and repeat it if it compiled a kernel, so that compiling is not measured."""
    cached = set(ROOT.glob("kernels/**/*.nbi"))
    measurement = run_command(*command, **options)
    has_compiled = set(ROOT.glob("kernels/**/*.nbi")) != cached
    return run_command(*command, **options) if has_compiled else measurement


def run_lexprop(*arguments, **options):
    return _run_with_warm_cache(BIN / "lexprop", *arguments, **options)


def call_by_name(name, *arguments):
    """Import and call the function `name`, which has the form `module:function`."""
    return resolve_name(name)(*arguments)


def run_function(name, *arguments, python=sys.executable, paths=(), env=None, **options):
    """Call `name` in a new process that also imports from `paths`. Values are passed as JSON."""
    env = {"PYTHONPATH": os.pathsep.join(map(str, [ROOT / "benchmarks", *paths]))} | (env or {})
    request = json.dumps([name, *arguments], default=str)
    run = _run_with_warm_cache if python == sys.executable else run_command
    return run(python, "-c", _CALL_SCRIPT, request, env=env, **options)


def time_call(function):
    """Return the elapsed seconds and the value of `function()`."""
    start = time.perf_counter()
    value = function()
    return time.perf_counter() - start, value


def select_fastest(repeat_count, measure, *arguments, **options):
    """Repeat `measure`, which returns a tuple that starts with seconds. Return the fastest."""
    measurements = (measure(*arguments, **options) for _ in range(repeat_count))
    return min(measurements, key=lambda measurement: measurement[0])


def chain_rows(iter_rows, cases):
    """Yield `iter_rows(case)` for every case. If any fails, raise only after running the others."""
    failed = []
    for case in cases:
        try:
            yield from iter_rows(case)
        except Exception:
            traceback.print_exc()
            failed.append(case)
    if failed:
        raise RuntimeError(f"failed on {failed}")


def load_or_measure(args, name, measure):
    """Save `measure()` in the work directory. With `--resume`, reuse the saved value."""
    path = args.work / f"{name}.json"
    if not (args.resume and path.exists()):
        path.write_text(json.dumps(measure()))
    return json.loads(path.read_text())
