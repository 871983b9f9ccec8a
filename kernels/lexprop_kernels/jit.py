"""The decorators of all kernels, and their disk cache.

The cache uses numba's private API, so `pyproject.toml` caps numba's version.
"""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys
from numba.extending import register_jitable

# Code that allocates nothing needs no reference counting (NRT).
INLINE_OPTIONS = {
    "_nrt": False,
    "forceinline": True,
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
}
inline = register_jitable(**INLINE_OPTIONS)


@cache
def _hash_directory(directory: Path) -> str:
    sources = b"".join(path.read_bytes() for path in sorted(directory.rglob("*.py")))
    return hashlib.sha256(sources).hexdigest()


def hash_sources(function: Callable[..., Any]) -> str:
    """Hash the sources that `function` may inline: its own directory and this package."""
    directories = Path(inspect.getfile(function)).parent, Path(__file__).parent
    return "".join(map(_hash_directory, directories))


class _SourceKeyedCache(FunctionCache):
    """A cache with one index file for each signature and source hash.

    Numba's default misses changes to functions that are inlined from other files. It also lists
    all signatures in one index file, which concurrent processes can corrupt.
    """

    def _select_files(self, sig: Any, codegen: Any) -> None:
        source_hash = hash_sources(self._py_func)
        key = hashlib.sha256(repr((sig, codegen.magic_tuple(), source_hash)).encode()).hexdigest()
        name = f"{self._impl.filename_base}.{key[:16]}"
        self._cache_file = IndexDataCacheFile(self._cache_path, name, source_hash)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        self._select_files(sig, target_context.codegen())
        # Compiled code needs only the runtime. Importing the compiler is a third of a small run.
        rtsys.initialize(target_context)
        with suppress(OSError):  # files that another user owns
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        self._select_files(sig, data.codegen)
        with suppress(OSError):  # a full disk must not fail the run
            super().save_overload(sig, data)


def kernel[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile `function` on first use. It releases the GIL."""
    decorator = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    compiled = decorator(function)
    with suppress(RuntimeError):  # no cache directory is writable
        compiled._cache = _SourceKeyedCache(function)
    return cast(Function, compiled)


def non_allocating_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    return kernel(function, _nrt=False)
