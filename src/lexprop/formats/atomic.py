"""Write to a temporary file and rename it, so that a failure leaves the previous output intact."""

import errno
import os
import re
import stat
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lexprop.errors import InputError

StrPath = str | os.PathLike[str]

# Errors that only a write can cause. Libraries raise them without the file's name.
_DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_HOST_ID = f"{zlib.crc32(os.uname().nodename.encode()):08x}"
_STALE_AGE_SECONDS = 24 * 3600  # without a write, for a process on another host


def check_writable(path: StrPath, *inputs: StrPath | None) -> None:
    """Fail early if `path` cannot be written or is one of the `inputs`."""
    if Path(path).exists():
        for source in inputs:
            if source is not None and Path(source).exists() and Path(path).samefile(source):
                raise InputError.at(path, None, "the output would replace an input of the command")
    _create_temporary(path).unlink()


@contextmanager
def replace_atomically(path: StrPath) -> Iterator[Path]:
    """Yield an empty temporary file, which replaces `path` if the block succeeds.

    A symbolic link is followed, and a file that is replaced keeps its permissions.
    """
    target = Path(path).resolve()
    _remove_stale_files(target)
    temporary = _create_temporary(path)
    try:
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())  # or a crash could leave the new name on no data
        with suppress(OSError):  # there is no previous file, or the file system has no modes
            temporary.chmod(stat.S_IMODE(target.stat().st_mode))
        temporary.replace(target)
    except OSError as error:
        is_write_error = error.filename is None and error.errno in _DISK_FULL_ERRNOS
        if error.errno and (is_write_error or error.filename == str(temporary)):
            raise OSError(error.errno, os.strerror(error.errno), os.fspath(path)) from error
        raise
    finally:
        temporary.unlink(missing_ok=True)


def _get_prefix(target: Path) -> str:
    return f".{target.name[:48]}."


def _remove_stale_files(target: Path) -> None:
    """Remove the temporary files that killed runs left for `target`."""
    pattern = re.compile(re.escape(_get_prefix(target)) + r"(\w{8})-(\d{1,9})-\w{8}\.tmp")
    with suppress(OSError):  # the directory cannot be listed, or the files are another user's
        for path in target.parent.iterdir():
            if (match := pattern.fullmatch(path.name)) and _is_stale(path, *match.groups()):
                path.unlink()


def _is_stale(temporary: Path, host_id: str, pid: str) -> bool:
    import psutil

    if host_id == _HOST_ID:
        return not psutil.pid_exists(int(pid))
    return time.time() - temporary.stat().st_mtime > _STALE_AGE_SECONDS


def _create_temporary(path: StrPath) -> Path:
    target = Path(path).resolve()
    if target.is_dir() or os.fspath(path).endswith(os.sep):
        raise InputError.at(path, None, "the output must be a file, not a directory")
    if Path(path).exists() and not target.is_file():
        raise InputError.at(path, None, "the output must be a regular file, not a device or pipe")
    if not target.parent.is_dir():
        raise InputError.at(path, None, f"there is no directory {Path(path).parent}")
    suffix = f"{_HOST_ID}-{os.getpid()}-{os.urandom(4).hex()}.tmp"
    temporary = target.with_name(_get_prefix(target) + suffix)
    try:
        temporary.touch(exist_ok=False)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    return temporary
