import pytest

from lexprop.parallel.memory import read_cgroup_limit


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/a/b", {"a/b/memory.max": "max", "a/memory.max": "500", "memory.max": "900"}, 500),
        ("0::/not-mounted", {"memory.max": "700"}, 700),
        ("5:cpu:/a\n4:memory:/a", {"memory/a/memory.limit_in_bytes": "300"}, 300),
        ("0::/", {"memory.max": "max"}, None),
    ],
)
def test_read_cgroup_limit_returns_lowest_limit(tmp_path, write_file, membership, files, expected):
    for name, limit in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        write_file(name, f"{limit}\n")
    assert read_cgroup_limit(write_file("cgroup", membership), tmp_path) == expected
