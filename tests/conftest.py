"""Fixtures, and helpers that run commands under mpiexec."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from lexprop.cli.main import run_command

pytest.register_assert_rewrite("problems")

PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


class Outcome(NamedTuple):
    """A command's exit status, standard output and standard error."""

    status: int
    out: str
    err: str


def launch_ranks(rank_count, *command, env=None, **options):
    """Start `command` under $MPIEXEC, or the environment's own mpiexec, or the one on the PATH."""
    mpiexec = shutil.which(os.environ.get("MPIEXEC", "mpiexec"), path=PATH)
    return subprocess.Popen(
        [mpiexec, "-n", str(rank_count), *map(str, command)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | (env or {}),
        **options,
    )


def wait_for_process(process, timeout=300):
    try:
        out, err = process.communicate(timeout=timeout)
    finally:
        process.kill()
    return Outcome(process.returncode, out, err)


def run_python_on_ranks(rank_count, code, *arguments):
    # -B, since a test may limit the size of files, which would truncate bytecode.
    return wait_for_process(launch_ranks(rank_count, sys.executable, "-B", "-c", code, *arguments))


def run_patched_command(rank_count, patch, *arguments):
    """Run a lexprop command under mpiexec, after the Python code `patch`."""
    code = f"{patch}\nfrom lexprop.cli.main import main\nmain()"
    return run_python_on_ranks(rank_count, code, *arguments)


@pytest.fixture
def cli(capsys):
    """Run a command in this process or, given `ranks`, under mpiexec, and check its `status`."""

    def run_cli(*arguments, ranks=None, status=0, env=None):
        if ranks is None:
            try:
                code = run_command([str(argument) for argument in arguments])
            except SystemExit as error:
                code = error.code
            outcome = Outcome(code, *capsys.readouterr())
        else:
            process = launch_ranks(ranks, sys.executable, "-m", "lexprop", *arguments, env=env)
            outcome = wait_for_process(process)
        assert outcome.status == status, outcome.err
        assert "Traceback" not in outcome.err
        return outcome

    return run_cli


@pytest.fixture
def write_file(tmp_path):
    """Write text or bytes to a file in `tmp_path`, and return its path."""

    def write_content(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_content


@pytest.fixture
def small_lexicon_chunks(monkeypatch):
    """Split a lexicon of a few hundred entries into many chunks, in memory and in files."""
    monkeypatch.setattr("lexprop.core.sparse.CHUNK_ENTRY_COUNT", 50)
    monkeypatch.setattr("lexprop.formats.tables.table.BATCH_CELL_COUNT", 300)
    monkeypatch.setattr("lexprop.formats.lexicon_file.MAX_BUFFERED_ENTRIES", 150)
