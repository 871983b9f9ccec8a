"""Find the columns of an edge table or a lexicon: two names and, perhaps, a number."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from lexprop.core.arrow import from_numpy
from lexprop.errors import InputError
from lexprop.formats.atomic import StrPath
from lexprop.formats.tables.cells import Column, is_number
from lexprop.formats.tables.opening import open_table
from lexprop.formats.tables.table import Table
from lexprop.formats.tables.text import Row
from lexprop.formats.tables.text_table import TextTable

# For each column, the words that may head it. Its own name is first, and earlier words win.
Headings = tuple[str, str, str]

_TITLE_ROWS = 20
_INDEX = re.compile(r"|id|index|unnamed\d+|indexlevel\d+")


class _Layout(NamedTuple):
    positions: list[int]  # of the two names, and of the number if there is one
    first: int
    width: int


def own_names(headings: Headings) -> list[str]:
    return [words.split()[0] for words in headings]


def read_triples(path: StrPath, headings: Headings) -> Iterator[pa.RecordBatch]:
    """Batches of two names and a number that is not negative, and 1 if the table has none."""
    names = own_names(headings)
    with open_table(path) as table:
        if not table.head:
            raise InputError.at(path, None, "the table has no rows")
        if isinstance(table, TextTable) and _has_quoted_header(table, headings):
            table = table.with_quotes()
        layout = _from_header(table, headings) or _from_order(table, headings)
        if layout.first == len(table.head):
            return
        _warn_of_ambiguities(table, layout, headings)
        columns = [
            Column(names[i], position, "amount" if i == 2 else "name")
            for i, position in enumerate(layout.positions)
        ]
        for batch in table.iter_batches(columns, layout.first, layout.width):
            ones = [] if len(columns) == 3 else [from_numpy(np.ones(len(batch)))]
            yield pa.record_batch(batch.columns + ones, names=names)


def _key(cell: str) -> str:
    return re.sub(r"""[\s_\-.:#"']""", "", cell).lower()


def _match(cells: list[str], headings: Headings) -> list[int] | None:
    """The positions of the columns, if `cells` can be a header."""
    keys = [_key(cell) for cell in cells]
    if cells in (["", "0", "1"], ["", "0", "1", "2"]):  # pandas' index and unnamed columns
        return list(range(1, len(cells)))
    if any(map(is_number, cells[:3])):
        return None
    found = [next((keys.index(h) for h in known.split() if h in keys), None) for known in headings]
    positions = [position for position in found if position is not None]
    if found[0] is not None and found[1] is not None:
        return positions
    # A heading where the number should be cannot be data, so the other two are headings too.
    rest = [i for i, key in enumerate(keys) if i not in positions and not _INDEX.fullmatch(key)]
    if found[2] is not None and found[2] >= 2 and len(rest) == found.count(None):
        return [rest.pop(0) if position is None else position for position in found]
    return None


def _has_quoted_header(table: TextTable, headings: Headings) -> bool:
    """R quotes every name, also between tabs. A quoted header gives that away."""
    cells = table.head[0].cells
    quoted = all(re.fullmatch('".*"', cell) for cell in cells)
    return quoted and _match(cells, headings) is not None


def _fits(row: Row, layout: _Layout) -> bool:
    cells = row.cells
    return (
        max(layout.positions) < len(cells) <= layout.width
        and all(cells[position] for position in layout.positions)
        and all(is_number(cells[position]) for position in layout.positions[2:])
    )


def _from_header(table: Table, headings: Headings) -> _Layout | None:
    for index, row in enumerate(table.head[: 1 if table.always_has_header else _TITLE_ROWS]):
        if (positions := _match(row.cells, headings)) is None:
            continue
        layout = _Layout(positions, index + 1, len(row.cells))
        if any(_fits(above, layout) for above in table.head[:index]):
            if [_key(cell) for cell in row.cells] == own_names(headings)[:2]:
                table.warn(row, "read as a row, not as the header, since rows come before it")
            return None
        keys = [_key(cell) for cell in row.cells]
        if not table.always_has_header and _continues(keys, table.head[index + 1 :]):
            return None
        for position in positions:
            if keys.count(keys[position]) > 1:
                raise table.create_error(index, f"two columns are called {row.cells[position]!r}")
        return layout
    return None


def _continues(keys: list[str], below: list[Row]) -> bool:
    """Whether the likes of `node1 node2` are an edge, since rows below go on in the same way."""
    stem = keys[0][:-1]
    if len(keys) != 2 or keys[1][:-1] != stem:
        return False
    sibling = re.compile(stem + (r"\d+" if keys[0][-1].isdigit() else "[a-z]"))
    return any(sibling.fullmatch(_key(cell)) for row in below for cell in row.cells)


def _from_order(table: Table, headings: Headings) -> _Layout:
    a, b, number = own_names(headings)
    cells = table.head[0].cells
    header = f"a header that names the columns {a}, {b} and, if there is one, {number}"
    if table.always_has_header:
        if len(cells) not in (2, 3) or set(map(_key, cells)) & set(" ".join(headings).split()):
            raise table.create_error(0, f"expected {header}, but found {', '.join(cells)}")
    elif len(cells) == 1:
        cause = f"expected a {a} and a {b}, but found one column; a title needs '# ' or a header"
        raise table.create_error(0, cause)
    elif sorted(map(_key, cells)) in (sorted([a, number]), sorted([b, number])):
        raise table.create_error(0, f"a column is missing: expected {header}")
    elif len(cells) > 3:
        raise table.create_error(0, f"with {len(cells)} columns, the table needs {header}")
    elif len(cells) == 3 and not is_number(cells[2]):
        cause = f"the {number} {cells[2][:40]!r} is not a number, nor is this {header}"
        raise table.create_error(0, cause)
    return _Layout(list(range(len(cells))), int(table.always_has_header), len(cells))


def _warn_of_ambiguities(table: Table, layout: _Layout, headings: Headings) -> None:
    """Say so wherever the table could have been meant otherwise."""
    rows = table.head[layout.first :]
    for title in table.head[: max(layout.first - 1, 0)]:
        if sum(map(bool, title.cells)) > 1:
            table.warn(title, "skipped as a title, since it is above the header")
    if layout.first == 0 and isinstance(table, TextTable) and table.file.dialect.delimiter != " ":
        for comment in table.file.comments():
            if _fits(comment, layout) and not _match(comment.cells, headings):
                table.warn(comment, "skipped as a comment; if it is a row, put a header above it")
    if layout.first and len(layout.positions) == 2:
        header = table.head[layout.first - 1]
        for position, (heading, cell) in enumerate(zip(header.cells, rows[0].cells, strict=False)):
            unused = position not in layout.positions and not _INDEX.fullmatch(_key(heading))
            if unused and is_number(cell):
                number = own_names(headings)[2]
                table.warn(header, f"every {number} is 1; to use {heading!r}, call it {number}")
    if isinstance(table, TextTable) and not table.file.dialect.quoted:
        names = [cell for row in rows for cell in row.cells[:2]]
        if all(re.fullmatch('".+"', name) for name in names):
            table.warn(rows[0], "only CSV has quoting, so the quotes are part of the names")
    counting = layout.first == 0 and rows[0].cells == ["0", "1", "2"][: layout.width]
    if counting and rows[1:] and not all(map(is_number, rows[1].cells)):
        table.warn(rows[0], "read as a row; if these are pandas' headings, name the columns")
    table.warn_about_names(layout.first, layout.positions[:2])
