"""The result file's layout, and writing it to a full disk."""

import json
import subprocess
import sys

import h5py
import numpy as np
from numpy.testing import assert_array_equal
from scipy.sparse import csr_array, vstack

from lexprop.core import sparse
from lexprop.formats.result_file import iter_result_chunks, read_result, write_result

FULL_DISK_SCRIPT = """
import resource, sys
import numpy as np
from scipy.sparse import csr_array
from lexprop.core.arrow import from_strings
from lexprop.formats.result_file import write_result
from lexprop.core.result import Result

measures = csr_array(np.random.default_rng(0).random((9000, 2), np.float32))
names = from_strings(map(str, range(9000)))
chunk = Result(names, ("A", "B"), measures, csr_array(measures.shape), np.ones(9000, bool))
for path in sys.argv[1:]:
    for limit in 0, 3000, 40_000, 200_000:
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, -1))
        try:
            write_result(path, [chunk] * 4, {})
        except OSError as error:
            print(error.filename, error.strerror)
"""


def test_write_result_in_chunks_gives_documented_layout(result, tmp_path, monkeypatch):
    monkeypatch.setattr(sparse, "CHUNK_ENTRY_COUNT", 2)
    path = tmp_path / "result.h5"
    write_result(path, result.iter_chunks(), {"mu": 1}, extra=lambda f: f.create_group("model"))
    with h5py.File(path) as file:
        assert file.attrs["kind"] == "result"
        assert file.attrs["format_version"] == 1
        assert json.loads(file.attrs["settings"]) == {"mu": 1}
        assert "model" in file
        text, offsets = file["names/bytes"][:].tobytes(), file["names/offsets"][:]
        data, indices, indptr = (file["measures"][n][:] for n in ("data", "indices", "indptr"))
    names = [text[offsets[i] : offsets[i + 1]].decode() for i in range(6)]
    assert names == result.names.to_pylist()
    assert_array_equal(csr_array((data, indices, indptr)).toarray(), result.measures.toarray())
    assert indptr.dtype == offsets.dtype == np.int64


def test_result_written_in_chunks_round_trips(result, tmp_path, monkeypatch):
    monkeypatch.setattr(sparse, "CHUNK_ENTRY_COUNT", 2)
    write_result(path := tmp_path / "result.h5", result.iter_chunks(), {})
    measures = [chunk.measures for chunk in iter_result_chunks(path)]
    assert len(measures) > 3
    assert_array_equal(vstack(measures).toarray(), result.measures.toarray())
    assert_array_equal(read_result(path).seeds.toarray(), result.seeds.toarray())
    assert_array_equal(read_result(path).reached, result.reached)


def test_write_result_to_full_disk_raises_once_and_keeps_old_file(write_file, tmp_path):
    paths = [write_file(f"out.{suffix}", "old") for suffix in ("h5", "tsv", "csv.gz", "parquet")]
    command = [sys.executable, "-c", FULL_DISK_SCRIPT, *paths]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    assert process.stderr == ""
    assert process.stdout.splitlines() == [f"{p} File too large" for p in paths for _ in range(4)]
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"] * 4
