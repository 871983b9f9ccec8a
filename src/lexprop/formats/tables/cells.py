"""What a cell means: a name, or a number with a decimal point or a decimal comma."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa

from lexprop.core.arrow import to_numpy

# A spreadsheet runs a cell that starts like this. Names that only look guarded are guarded as
# well, so that reading can always remove one apostrophe.
FORMULA = r"'*[=+\-@\t\r]"

_NUMBER = re.compile(r"[+-]?((\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|inf(inity)?|nan)", re.IGNORECASE)
_FLOATED = re.compile(r"\d+\.0|\d\.\d{18}e\+\d\d")  # as pandas and NumPy write a whole number
_THOUSANDS = r" *[+-]?[1-9]\d{0,2}[.,]\d{3} *"


class Column(NamedTuple):
    """A column to read. A `number` is finite, and an `amount` is also not negative."""

    name: str
    position: int
    kind: Literal["name", "number", "amount"] = "name"


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip()))


def decimal_mark(cells: Iterable[str], delimiter: str) -> str:
    """The mark that a sample of number cells uses. `1,234` and `1.234` prove nothing."""
    numbers = list(filter(is_number, cells))
    clear = "".join(cell for cell in numbers if not re.fullmatch(_THOUSANDS, cell))
    if "," in clear or "." in clear:
        return "," if "," in clear else "."
    return "," if delimiter[0] == ";" and "," in "".join(numbers) else "."


def find_name_warnings(names: Sequence[str]) -> Iterator[tuple[int, str]]:
    """The rows in a column of names where one may not be what was meant, and why."""
    if names and all(map(_FLOATED.fullmatch, names)):
        yield 0, f"names are text, so {names[0]!r} is not the same as {float(names[0]):.0f}"
    for row, name in enumerate(names):
        if name != name.strip():
            yield row, f"the space around {name!r} is kept as part of the name"
        elif "\u00a0" in name:
            yield row, f"{name!r} has a no-break space, so it differs from one with a plain space"


def name_sql(cell: str, guarded: bool) -> str:
    if not guarded:
        return cell
    pattern = f"^'({FORMULA})".replace("'", "''")
    unguarded = rf"regexp_replace({cell}, '{pattern}', '\1')"
    return f"CASE WHEN starts_with({cell}, '''') THEN {unguarded} ELSE {cell} END"


def number_sql(cell: str, mark: str) -> str:
    """The cell as a double. It is NULL if it is none, or if the other mark makes it ambiguous."""
    either = f"TRY_CAST(replace({cell}, ',', '.') AS DOUBLE)"
    if mark == ".":
        clear = f"CASE WHEN NOT regexp_full_match({cell}, '{_THOUSANDS}') THEN {either} END"
        return f"coalesce(TRY_CAST({cell} AS DOUBLE), {clear})"
    ambiguous = f"contains({cell}, '.') AND regexp_full_match({cell}, '{_THOUSANDS}')"
    return f"CASE WHEN NOT ({ambiguous}) THEN {either} END"


def count_valid(column: Column, values: pa.Array) -> int:
    """How many `values` come before the first that will not do. An empty cell is null."""
    if values.null_count:
        values = values[: values.is_null().to_pylist().index(True)]
    if column.kind == "name":
        return len(values)
    numbers = to_numpy(values)
    valid = np.isfinite(numbers) & (numbers >= (0 if column.kind == "amount" else -np.inf))
    return len(valid) if valid.all() else int(valid.argmin())


def fault(column: Column, cell: str) -> str:
    """Why a cell is not valid."""
    if column.kind == "name" or not cell.strip():
        return f"the {column.name} is missing"
    shown = f"the {column.name} {cell[:40]!r}"
    if not is_number(cell):
        grouped = re.search(r"\d[\s.,']\d{3}", cell) and is_number(re.sub(r"[\s.,']", "", cell))
        return (
            f"{shown} {'has thousands separators; remove them' if grouped else 'is not a number'}"
        )
    if column.kind == "amount" and float(cell.replace(",", ".")) < 0:
        return f"{shown} is negative"
    if re.fullmatch(_THOUSANDS, cell):
        return f"{shown} could have decimals or thousands; use a decimal point and no separators"
    return f"{shown} is not finite"
