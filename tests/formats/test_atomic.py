"""Atomic replacement of outputs, and the removal of stale temporary files."""

import os
import subprocess
import sys

import pytest

from lexprop.errors import InputError
from lexprop.formats.atomic import check_writable, replace_atomically

KILLED_WRITER_SCRIPT = """
import os, sys
from lexprop.formats.atomic import replace_atomically
with replace_atomically(sys.argv[1]) as temporary:
    temporary.write_text("partial")
    os.kill(os.getpid(), 9)
"""


def test_replace_atomically_after_killed_run_removes_stale_file(tmp_path, write_file):
    path, unrelated = tmp_path / "out[1].tsv", write_file(".out[1].tsv.other.tmp", "")
    subprocess.run([sys.executable, "-c", KILLED_WRITER_SCRIPT, path])
    assert len(list(tmp_path.iterdir())) == 2
    with replace_atomically(path):
        pass
    assert set(tmp_path.iterdir()) == {path, unrelated}


def test_replace_atomically_with_concurrent_writers_keeps_last_output(tmp_path):
    with replace_atomically(path := tmp_path / "out.tsv") as outer:
        outer.write_text("outer")
        with replace_atomically(path) as inner:
            inner.write_text("inner")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["outer"]


def test_replace_atomically_keeps_recent_file_of_another_host(tmp_path, write_file):
    old, recent = (write_file(f".out.tsv.00000000-{pid}-0123abcd.tmp", "partial") for pid in (1, 2))
    os.utime(old, (0, 0))
    with replace_atomically(path := tmp_path / "out.tsv"):
        pass
    assert set(tmp_path.iterdir()) == {path, recent}


def test_replace_atomically_through_symlink_keeps_link_and_permissions(write_file, tmp_path):
    (target := write_file("private.tsv", "old")).chmod(0o600)
    (link := tmp_path / "link.tsv").symlink_to(target)
    with replace_atomically(link) as temporary:
        temporary.write_text("new")
    assert link.is_symlink()
    assert target.read_text() == "new"
    assert target.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("link.tsv", "would replace an input"),
        (".", "not a directory"),
        ("pipe", "not a device or pipe"),
        ("missing/out.tsv", "there is no .*missing"),
    ],
)
def test_check_writable_with_invalid_output_raises(write_file, tmp_path, name, message):
    (tmp_path / "link.tsv").symlink_to(source := write_file("input.tsv", ""))
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match=message):
        check_writable(tmp_path / name, None, source)
