"""How a line of text is cut into cells, and how to tell that from a sample of lines."""

import csv
import re
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from lexprop.formats.atomic import StrPath
from lexprop.formats.tables.engine import open_cursor

_NETWORKX = {d: re.compile(rf"([^{d}]+){d}([^{d}]+){d}\{{(.*)\}}\s*") for d in "\t, "}
# Even a number is quoted, so the quotes are no text.
_ALL_QUOTED = re.compile(r'("[^\t]*"\t){2,}"[-+.,\deE]+"\s*')
_NETWORKX_WEIGHT = re.compile(r"'weight': (?:np\.\w+\()?([^,)]*)")


@dataclass(frozen=True)
class Dialect:
    """How a line is cut into cells. With the delimiter " ", any run of spaces cuts."""

    delimiter: str
    quoted: bool = False
    networkx: bool = False  # the line ends in a dict of attributes

    @property
    def guarded(self) -> bool:
        """Whether this is CSV, where an apostrophe guards a cell that looks like a formula."""
        return self.delimiter[0] in ",;"

    def cells(self, text: str, more: Iterable[str]) -> list[str]:
        """The cells of a line. A quoted one can go on in `more` lines, or raise `csv.Error`."""
        if self.quoted and '"' in text:
            lines, padded = chain([text], more), self.delimiter.endswith(" ")
            return next(
                csv.reader(lines, delimiter=self.delimiter[0], skipinitialspace=padded, strict=True)
            )
        text = text.rstrip("\r\n")
        if self.networkx and (edge := _NETWORKX[self.delimiter].fullmatch(text)):
            weight = _NETWORKX_WEIGHT.search(edge[3])
            return [edge[1], edge[2], weight[1] if weight else "1"]
        cells = text.split(self.delimiter)
        return [cell for cell in cells if cell] if self.delimiter == " " else cells


TSV = Dialect("\t")


def is_csv(name: StrPath) -> bool:
    return Path(name).name.lower().removesuffix(".gz").endswith(".csv")


def sniff_dialect(sample: list[str], name: StrPath) -> Dialect:
    if not sample:
        return TSV
    for delimiter, edge in _NETWORKX.items():
        if all(edge.fullmatch(text) for text in sample):
            return Dialect(delimiter, networkx=True)
    # TSV has no quoting, so its names may hold anything else: there is nothing to guess.
    called_csv = is_csv(name)
    if any("\t" in text for text in (sample[:1] if called_csv else sample)):
        return Dialect("\t", quoted=bool(_ALL_QUOTED.fullmatch(sample[0])))
    delimiter = _sniff_delimiter(sample)
    cut = [text for text in sample if delimiter in text]
    if not cut or (2 * len(cut) < len(sample) and not called_csv):
        return Dialect(" ")
    if delimiter != "\t" and all(
        text.count(delimiter) == text.count(f"{delimiter} ") for text in cut
    ):
        delimiter += " "
    return Dialect(delimiter, quoted=delimiter != "\t")


def _sniff_delimiter(sample: list[str]) -> str:
    """Only the delimiter is left to DuckDB: given the choice, it would skip odd leading rows."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as copy:
        # What is quoted says nothing of the delimiter, and a stray quote would stop the sniffer.
        unquoted = re.sub('"[^"]*"', "x", "".join(sample)).replace('"', "x")
        copy.write(re.sub("\r\n?", "\n", unquoted))
        copy.flush()
        with open_cursor(Path(copy.name)) as (cursor, file):
            return cursor.sql(
                f"SELECT Delimiter FROM sniff_csv({file}, all_varchar = true, header = false, "
                "quote = '', escape = '', comment = '', null_padding = true, ignore_errors = true)"
            ).fetchall()[0][0]
