"""Open any input, for every reader: standard input, decompression and decoding."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import sys
import zlib
from collections.abc import Iterator
from compression import zstd
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from lexprop.errors import InputError, format_parameter
from lexprop.formats.atomic import StrPath
from lexprop.progress import log

STANDARD_INPUT = "-"
COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")

_COMPRESSIONS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip,
    rb"BZh[1-9](1AY&SY|\x17rE8P\x90)": bz2,
    rb"\xfd7zXZ\x00": lzma,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": zstd,
}
_DECOMPRESSION_ERRORS = EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError
_BYTE_ORDER_MARKS = {  # UTF-32's begins with UTF-16's, so it comes first
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}


def get_format_suffix(path: StrPath) -> str:
    """Return the lower-case suffix under any compression's: `.csv` for `a.CSV.gz`."""
    name = Path(Path(path).name.lower())
    return Path(name.stem).suffix if name.suffix in COMPRESSION_SUFFIXES else name.suffix


@contextmanager
def open_input(path: StrPath) -> Iterator[io.BufferedReader]:
    """Yield the decompressed bytes of a file, a pipe, or standard input for `-`.

    The first `peek` gives a whole buffer. Only an uncompressed regular file is seekable.
    """
    with ExitStack() as stack:
        file: Any
        if os.fspath(path) == STANDARD_INPUT:
            file = sys.stdin.buffer
        else:
            file = stack.enter_context(Path(path).open("rb"))
        if os.fspath(path) == STANDARD_INPUT or not file.seekable():
            file = io.BufferedReader(_BlockingReader(file))
        for signature, module in _COMPRESSIONS.items():
            if re.match(signature, file.peek()):
                stream = stack.enter_context(module.open(file))
                file = io.BufferedReader(_DecompressingReader(stream, file, path))
                break
        yield file


class _BlockingReader(io.RawIOBase):
    """Fills each buffer that it is given, so that `peek` on a pipe is never short."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._stream.readinto(buffer)


class _DecompressingReader(_BlockingReader):
    def __init__(self, stream: Any, compressed: io.BufferedReader, path: StrPath) -> None:
        super().__init__(stream)
        self._compressed, self._path = compressed, path

    def readinto(self, buffer: Any) -> int:
        try:
            # bz2 and lzma treat a damaged stream after the first as the end of the file.
            if (byte_count := super().readinto(buffer)) or not self._compressed.peek():
                return byte_count
            raise EOFError
        except _DECOMPRESSION_ERRORS as error:
            cause = "the compressed file is truncated or damaged"
            raise InputError.at(self._path, None, cause) from error


def read_text(path: StrPath, encoding: str | None = None) -> str:
    """Read a whole input, as `open_input` opens it and `decode_text` decodes it."""
    with open_input(path) as file:
        return decode_text(file.read(), path, encoding)


def decode_text(data: bytes, path: StrPath, encoding: str | None = None) -> str:
    """Decode the content of `path`, and convert its line endings to LF. NUL is an error."""
    codec = select_encoding(data, path, encoding)
    try:
        text = data.decode(codec)
    except UnicodeDecodeError as error:
        line = _convert_line_endings(data[: error.start].decode(codec)).count("\n") + 1
        raise InputError.at(path, line, describe_decoding_error(codec)) from error
    text = _convert_line_endings(text).removeprefix("\ufeff")
    if (offset := text.find("\0")) >= 0:
        raise InputError.at(path, text.count("\n", 0, offset) + 1, describe_nul_error())
    return text


def select_encoding(head: bytes, path: StrPath, encoding: str | None) -> str:
    """Return the codec of the byte-order mark that `head` starts with; or `encoding`; or UTF-8."""
    for mark, codec in _BYTE_ORDER_MARKS.items():
        if head.startswith(mark):
            return codec
    try:
        "a".encode(codec := codecs.lookup(encoding or "utf-8").name)  # rejects base64 and the like
    except (LookupError, UnicodeError) as error:
        raise InputError(f"unknown {format_parameter('encoding', encoding)}") from error
    if codec in ("utf-8", "utf-8-sig"):
        return "utf-8"
    if not head.isascii() and "\ufffd" not in head.decode(errors="replace")[:-1]:
        log.warning("%s: decoded as %s, but it is also valid UTF-8", path, codec)
    return codec


def describe_decoding_error(codec: str) -> str:
    example = format_parameter("encoding", "cp1252" if codec == "utf-8" else "NAME")
    return f"not {codec.upper()} text; specify its encoding, as in {example}"


def describe_nul_error() -> str:
    example = format_parameter("encoding", "utf-16-le")
    return f"a NUL byte: the file is damaged or binary, or it needs an encoding such as {example}"


def _convert_line_endings(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
