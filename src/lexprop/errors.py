"""Exceptions, and the spelling of parameters in their messages."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os import PathLike

type ParameterFormatter = Callable[[str, object], str]


class InputError(ValueError):
    """Invalid input or usage. The command line prints it and exits with status 2."""

    @classmethod
    def at(cls, path: str | PathLike[str], line: int | None, cause: str) -> InputError:
        """Create an error that names the file and, where there is one, the line."""
        return cls(f"{path}: {cause}" if line is None else f"{path}, line {line}: {cause}")


class StoppedBySignal(Exception):
    """A signal stopped the run, after a checkpoint was saved."""


# Not a ContextVar, which the threads of a pool would not inherit.
_formatters: list[ParameterFormatter] = [
    lambda name, value: name if value is None else f"{name}={value!r}"
]


def format_parameter(name: str, value: object = None) -> str:
    """Spell a Python parameter as the caller does: `solver='auto'`, or `--solver auto`."""
    return _formatters[-1](name, value)


@contextmanager
def use_parameter_formatter(formatter: ParameterFormatter) -> Iterator[None]:
    """Make `format_parameter` call `formatter` inside the block."""
    _formatters.append(formatter)
    try:
        yield
    finally:
        _formatters.pop()
