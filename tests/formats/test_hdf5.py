"""HDF5 files that are foreign, truncated, locked or open elsewhere."""

import fcntl

import h5py
import pytest

from lexprop.errors import InputError
from lexprop.formats.lexicon_file import read_lexicon
from lexprop.formats.result_file import read_result, write_result


@pytest.mark.parametrize(
    ("modify_file", "message"),
    [
        (lambda file: file.attrs.modify("format_version", 2), "upgrade lexprop"),
        (lambda file: file.attrs.pop("kind"), "not one of lexprop's"),
        (lambda file: file.pop("seeds"), "damaged"),
        (lambda file: file["measures/data"].resize((2,)), "damaged"),
        (lambda file: file["measures/indices"].__setitem__(0, 2), "unknown label"),
        (lambda file: file["measures/data"].__setitem__(0, float("nan")), "NaN"),
        (lambda file: file["names/bytes"].__setitem__(0, 255), "damaged"),
    ],
)
def test_read_of_invalid_file_fails_without_output(cli, result_path, modify_file, message):
    with h5py.File(result_path, "r+") as file:
        modify_file(file)
    assert (
        message in cli("export", result_path, "-o", result_path.with_suffix(".tsv"), status=2).err
    )
    assert list(result_path.parent.iterdir()) == [result_path]


def test_read_of_truncated_file_raises(result_path):
    content = result_path.read_bytes()
    for size in 0, 5, 100, len(content) // 2, len(content) - 1:
        result_path.write_bytes(content[:size])
        with pytest.raises(InputError, match=r"result\.h5: .*(truncated|not an HDF5 file)"):
            read_lexicon(result_path)


def test_file_open_in_this_process_is_read_and_replaced(result, result_path):
    with h5py.File(result_path) as old_file:
        assert read_result(result_path).labels == result.labels
        write_result(result_path, [result], {"new": True})
        assert "mu" in old_file.attrs["settings"]
    with h5py.File(result_path) as file:
        assert "new" in file.attrs["settings"]


def test_locked_files_are_read_and_replaced(cli, write_file, tmp_path):
    graph, output, seeds = (
        tmp_path / "graph.h5",
        write_file("r.h5", "old"),
        write_file("s.tsv", "a\tA\nc\tC\n"),
    )
    cli("graph", "edges", write_file("edges.tsv", "a\tb\nb\tc\n"), "-o", graph)
    with graph.open() as graph_file, output.open() as old_file:
        for file in graph_file, old_file:
            fcntl.flock(file, fcntl.LOCK_EX)  # so that HDF5's own lock would fail
        cli("propagate", graph, seeds, "-o", output, "--mu", 0.1, "--lambda", 0)
        assert old_file.read() == "old"
    with output.open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        assert read_lexicon(output).to_dict()["b"] == pytest.approx({"A": 0.5, "C": 0.5}, abs=1e-3)
