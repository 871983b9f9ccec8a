"""The benchmarks' writer of the manual's tables."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES_MODULE = runpy.run_path(str(ROOT / "benchmarks/pages.py"))
read_rows, write_table = PAGES_MODULE["read_rows"], PAGES_MODULE["write_table"]
OTHER_TABLE = "Between μ.\n\n<!-- table: ab -->\n| kept |\n<!-- end -->\n"


def test_write_table_changes_only_named_table(tmp_path, write_file):
    template = "Before.\n<!-- table: a -->\n{}\n<!-- end -->\n" + OTHER_TABLE
    page = write_file("page.md", template.format("| old |"))
    write_table(tmp_path, "a", ["x", "y"], [[r"\1", 2], ["", 3]])
    table = "\n| x | y |\n| --- | --- |\n| \\1 | 2 |\n|  | 3 |\n"
    assert page.read_text("utf-8") == template.format(table)
    assert read_rows(tmp_path, "a") == [[r"\1", "2"], ["", "3"]]


@pytest.mark.parametrize(("measured", "expected"), [([], [["old"]]), ([["new"]], [["new"]])])
def test_write_table_after_exception_keeps_measured_or_old_rows(
    tmp_path, write_file, measured, expected
):
    def iter_rows():
        yield from measured
        raise MemoryError

    write_file("page.md", "<!-- table: a -->\n| x |\n| --- |\n| old |\n<!-- end -->\n")
    with pytest.raises(MemoryError):
        write_table(tmp_path, "a", ["x"], iter_rows())
    assert read_rows(tmp_path, "a") == expected


def test_write_table_without_end_marker_raises(tmp_path, write_file):
    page = write_file("page.md", text := f"<!-- table: a -->\n| old |\n{OTHER_TABLE}")
    with pytest.raises(LookupError, match="markers of the table a"):
        write_table(tmp_path, "a", ["x"], [[1]])
    assert page.read_text("utf-8") == text


def test_manual_has_rows_for_every_benchmark_table():
    code = "".join(path.read_text("utf-8") for path in (ROOT / "benchmarks").rglob("*.py"))
    names = set(re.findall(r'_table\(\s*(?:args\.)?docs,\s*"([\w-]+)"', code))
    assert len(names) > 20
    assert [name for name in names if not read_rows(ROOT / "docs", name)] == []
