"""Progress reports when standard error is not a terminal."""

import re

from lexprop import progress


def test_progress_of_long_solve_is_logged_unless_quiet(cli, write_file, tmp_path, monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_PER_LINE", -1)
    inputs = write_file("edges.tsv", "a\tb\nb\tc\n"), write_file("seeds.tsv", "a\tA\nc\tC\n")
    command = "propagate", *inputs, "-o", tmp_path / "out.tsv", "--mu", 0.1, "--lambda", 0
    assert re.search(r"solving: 2, F = [\d.]+, gap", cli(*command).err)
    assert cli(*command, "--quiet").err == ""
