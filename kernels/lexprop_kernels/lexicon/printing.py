"""Sort a lexicon's entries, and print them as the lines of a table."""

import math

import numpy as np

from lexprop_kernels.jit import kernel

DIGITS = 10  # float32 needs 9 to keep every two values apart
MAX_NUMBER_BYTES = DIGITS + 8  # at most, with a point and an exponent or leading zeros

_ZERO, _POINT, _E, _MINUS, _NEWLINE = b"0.e-\n"
_MIN_POWER = -170
_POWERS = np.array([float(f"1e{power}") for power in range(_MIN_POWER, -_MIN_POWER)])
_LOG10_2 = math.log10(2)


@kernel
def sort_rows_descending(indptr: np.ndarray, indices: np.ndarray, values: np.ndarray) -> None:
    """Sort each row by descending value, stably and in place.

    A Shell sort on (value, original index): few moves on short rows, and no merge buffer.
    """
    max_length = 0
    for row in range(len(indptr) - 1):
        max_length = max(max_length, indptr[row + 1] - indptr[row])
    keys = np.empty(max_length, np.int64)
    for row in range(len(indptr) - 1):
        start, size = indptr[row], indptr[row + 1] - indptr[row]
        for i in range(size):
            keys[i] = i << 32 | indices[start + i]
        gap = 1
        while gap < size // 20:
            gap = 3 * gap + 1
        while gap > 0:
            for i in range(gap, size):
                value, key, j = values[start + i], keys[i], i
                while j >= gap:
                    other = values[start + j - gap]
                    if other > value or (other == value and keys[j - gap] < key):
                        break
                    values[start + j], keys[j] = other, keys[j - gap]
                    j -= gap
                values[start + j], keys[j] = value, key
            gap //= 3
        for i in range(size):
            indices[start + i] = keys[i] & 0xFFFFFFFF


@kernel
def _scale_and_round(value: float, power: int) -> int:
    half = power // 2  # in two steps, since 10**power can overflow
    return int(value * _POWERS[half - _MIN_POWER] * _POWERS[power - half - _MIN_POWER] + 0.5)


@kernel
def _print_number(value: float, text: np.ndarray, end: int) -> int:
    """Print a positive `value` to `DIGITS` significant digits, without zeros at the end."""
    power = math.floor((math.frexp(value)[1] - 1) * _LOG10_2)
    digits = _scale_and_round(value, DIGITS - 1 - power)
    while digits >= 10**DIGITS:
        power += 1
        digits = _scale_and_round(value, DIGITS - 1 - power)
    is_fixed_point = -5 < power < DIGITS
    integer_digits = power + 1 if is_fixed_point else 1  # the number of digits before the point
    count = DIGITS
    while count > integer_digits and digits % 10 == 0:
        digits, count = digits // 10, count - 1
    if integer_digits <= 0:
        count, integer_digits = count + 1 - integer_digits, 1
    start, end = end, end + count + (count > integer_digits)
    text[start + integer_digits] = _POINT
    rest = np.uint64(digits)
    for i in range(count - 1, -1, -1):
        text[start + i + (i >= integer_digits)] = np.uint64(_ZERO) + rest % np.uint64(10)
        rest //= np.uint64(10)
    if is_fixed_point:
        return end
    text[end], text[end + 1] = _E, _MINUS
    end += 1 + (power < 0)
    for unit in (100, 10, 1):
        if abs(power) >= unit:
            text[end] = _ZERO + abs(power) // unit % 10
            end += 1
    return end


@kernel
def print_rows(
    indptr: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
    name_offsets: np.ndarray,
    name_bytes: np.ndarray,
    label_offsets: np.ndarray,
    label_bytes: np.ndarray,
    delimiter: int,
    text: np.ndarray,
) -> int:
    """Fill `text` with a line for each positive entry, and return the length used."""
    end = 0
    for row in range(len(indptr) - 1):
        name = name_bytes[name_offsets[row] : name_offsets[row + 1]]
        for e in range(indptr[row], indptr[row + 1]):
            if not 0 < values[e] < math.inf:
                continue
            for i in range(len(name)):
                text[np.uint64(end + i)] = name[i]
            end += len(name)
            text[end] = delimiter
            for i in range(label_offsets[indices[e]], label_offsets[indices[e] + 1]):
                end += 1
                text[end] = label_bytes[i]
            text[end + 1] = delimiter
            end = _print_number(values[e], text, end + 2)
            text[end] = _NEWLINE
            end += 1
    return end
