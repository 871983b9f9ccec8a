"""The disk cache of compiled kernels."""

import subprocess
import sys

CALLER_MODULE = """
from callee import get_value
from lexprop_kernels.jit import kernel
@kernel
def call_callee(): return get_value()
"""


def run_python(code, directory):
    return subprocess.check_output([sys.executable, "-B", "-c", code], text=True, cwd=directory)


def write_modules(write_file, value):
    write_file("caller.py", CALLER_MODULE)
    write_file("callee.py", f"import numba\n@numba.njit\ndef get_value(): return {value}")


def test_kernel_without_writable_cache_runs_uncached(tmp_path, write_file):
    write_modules(write_file, 1)
    code = """
import numba.core.caching
def raise_permission_error(self): raise PermissionError
numba.core.caching._CacheLocator.ensure_cache_path = raise_permission_error
from caller import call_callee
print(call_callee(), type(call_callee._cache).__name__)
"""
    assert run_python(code, tmp_path) == "1 NullCache\n"


def test_kernel_cache_is_hit_until_inlined_file_changes(tmp_path, write_file):
    code = "from caller import call_callee; print(call_callee(), len(call_callee.stats.cache_hits))"
    outputs = []
    for value in (1, 1, 22):
        write_modules(write_file, value)
        outputs.append(run_python(code, tmp_path))
    assert outputs == ["1 0\n", "1 1\n", "22 0\n"]
