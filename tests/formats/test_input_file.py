"""Standard input, decompression and decoding."""

import bz2
import gzip
import io
import lzma
import os
import threading
import time
from compression import zstd

import pytest

from lexprop.errors import InputError
from lexprop.formats.input_file import decode_text, get_format_suffix, read_text

COMPRESSIONS = [gzip, bz2, lzma, zstd]


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("encoding", [None, "cp1252"])
def test_decode_text_with_byte_order_mark_uses_its_encoding(codec, encoding):
    assert decode_text("\ufeffa\r\né\rb\n".encode(codec), "a.txt", encoding) == "a\né\nb\n"


def test_decode_text_with_encoding_decodes_by_it(caplog):
    assert decode_text("café €".encode("cp1252"), "a.txt", "cp1252") == "café €"
    assert not caplog.text


def test_decode_text_of_utf8_with_other_encoding_warns(caplog):
    assert decode_text("café".encode(), "a.txt", "latin-1") == "cafÃ©"
    assert "a.txt: decoded as iso8859-1, but it is also valid UTF-8" in caplog.text


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\xef\xbb\xbfa\n\xe9", "not UTF-8 text.*encoding='cp1252'"),
        (b"a\r\xe9", "not UTF-8"),
        (b"a\r\n\0", "a NUL byte"),
        ("a\nb".encode("utf-16")[:-1], "not UTF-16"),
    ],
)
def test_decode_text_with_invalid_byte_names_its_line(data, message):
    with pytest.raises(InputError, match=rf"a\.txt, line 2: {message}"):
        decode_text(data, "a.txt")


@pytest.mark.parametrize("encoding", ["utf-9", "base64"])
def test_decode_text_with_unknown_encoding_raises(encoding):
    with pytest.raises(InputError, match=f"unknown encoding='{encoding}'"):
        decode_text(b"a", "a.txt", encoding)


@pytest.mark.parametrize("module", COMPRESSIONS)
def test_read_text_of_concatenated_streams_gives_all(write_file, module):
    path = write_file("text", module.compress(b"a\n") + module.compress(b"b\n"))
    assert read_text(path) == "a\nb\n"


@pytest.mark.parametrize("module", COMPRESSIONS)
@pytest.mark.parametrize("is_truncated", [True, False])
def test_read_text_of_damaged_stream_raises(write_file, module, is_truncated):
    data = module.compress(b"a\n" * 100)
    path = write_file("text", data[:-5] if is_truncated else data + b"damaged" * 100_000)
    with pytest.raises(InputError, match="text: the compressed file is truncated or damaged"):
        read_text(path)


def test_read_text_of_hyphen_reads_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(b"a\n"))))
    assert read_text("-") == "a\n"


def test_read_text_of_slow_pipe_detects_compression(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")

    def write_in_two_parts(data):
        with pipe.open("wb", buffering=0) as file:
            file.write(data[:1])
            time.sleep(0.05)
            file.write(data[1:])

    threading.Thread(target=write_in_two_parts, args=[lzma.compress(b"a\n")], daemon=True).start()
    assert read_text(pipe) == "a\n"


def test_get_format_suffix_ignores_compression_and_case():
    assert list(map(get_format_suffix, ["a.CSV.gz", "a.csv", "a.zst"])) == [".csv", ".csv", ""]
