import numpy as np
import pytest

from lexprop.formats.spill import SpillFile


def test_spill_file_with_interleaved_reads_returns_every_array():
    arrays = [np.arange(7, dtype=np.uint8), np.linspace(0, 1, 5), np.empty(0, np.int32)]
    arrays.append(np.arange(20, dtype=np.float32)[::3])  # not contiguous
    spill_file, spilled = SpillFile(), []
    for array in arrays:
        spilled.append(spill_file.append(array))
        spilled[0].read(0, 1)  # moves the file position
    for stored, expected in zip(spilled, arrays, strict=True):
        np.testing.assert_array_equal(stored.read(), expected, strict=True)


@pytest.mark.parametrize(("start", "stop"), [(3, None), (2, 6), (0, 0), (np.uint8(200), None)])
def test_spilled_array_read_with_range_returns_slice(start, stop):
    spill_file, values = SpillFile(), np.arange(250)
    spill_file.append(np.ones(3, np.uint8))
    np.testing.assert_array_equal(spill_file.append(values).read(start, stop), values[start:stop])


def test_spill_file_while_open_has_no_directory_entry(tmp_path):
    spilled = SpillFile(tmp_path).append(np.arange(3))
    assert list(tmp_path.iterdir()) == []
    assert spilled.read().tolist() == [0, 1, 2]


def test_spill_file_closes_with_its_last_array():
    spilled = SpillFile().append(np.arange(3))
    file = spilled.spill_file.file
    assert not file.closed
    del spilled
    assert file.closed
