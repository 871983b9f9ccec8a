"""Format names, scores and settings for display. Nothing heavy is imported."""

from collections.abc import Sequence
from itertools import islice
from typing import Any


def format_value(value: Any) -> str:
    """Format a count or a setting."""
    if isinstance(value, list):
        return f"({len(value):,} items)" if len(value) > 8 else ", ".join(map(format_value, value))
    if isinstance(value, float):
        return f"{value:.4g}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:,}" if isinstance(value, int) else "none" if value is None else str(value)


def format_percent(fraction: float) -> str:
    return "<0.1%" if 0 < fraction < 0.0005 else f"{fraction:.1%}"


def format_bytes(byte_count: float) -> str:
    if byte_count >= 2**30:
        return f"{byte_count / 2**30:,.1f} GiB"
    return f"{byte_count / 2**20:,.0f} MiB"


def sanitise_argument(argument: str) -> str:
    """Replace the undecodable bytes of a command-line argument by `?`."""
    return argument.encode(errors="replace").decode()


def escape_name(name: str) -> str:
    """Quote a name that has line breaks or terminal control characters."""
    return name if name.isprintable() else repr(name)


def format_leading_scores(scores: dict[str, float], max_count: int) -> dict[str, str]:
    """Format up to `max_count` scores that are nonzero to two decimals, and at least the first."""
    shown = {y: f"{score:.2f}" for y, score in islice(scores.items(), max_count) if score >= 0.005}
    return shown or {y: f"{score:.1e}" for y, score in islice(scores.items(), 1)}


def format_labels(scores: dict[str, float], max_count: int = 3) -> str:
    shown = [f"{escape_name(y)} {s}" for y, s in format_leading_scores(scores, max_count).items()]
    omitted_count = len(scores) - len(shown)
    return ", ".join(shown + [f"{omitted_count:,} more"] * (omitted_count > 0)) or "none"


def format_table(alignments: str, rows: Sequence[Sequence[str]], indent: str = "") -> str:
    """Align each column of `rows` by its character of `alignments`: `<` or `>`."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    specs = [f"{alignment}{width}" for alignment, width in zip(alignments, widths, strict=True)]
    lines = ("  ".join(map(format, row, specs, strict=True)).rstrip() for row in rows)
    return "\n".join(indent + line for line in lines)
