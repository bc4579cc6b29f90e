"""The two slow steps of reading, done on arrays of bytes with no Python object for a cell.

The arrays take only the plain cases, for which they give exactly what `csv` and `float` give.
The rest are left to those.
"""

import csv
import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from refimpl.core.types import Array, Bools, Floats, Ints
from refimpl.data.text import chunks_of

_BLOCK = 12_000  # cells at a time; few enough for their arrays to stay in the cache
_LONGEST = 23  # characters of a plain decimal, so that 10**decimals is exact in float64
_FIVES = 5 ** np.arange(_LONGEST, dtype=np.int64)
_TENS = np.array([float(10**k) for k in range(_LONGEST)])
_NEWLINE, _SPACE, _QUOTE, _PLUS, _MINUS, _ZERO = b'\n "+-0'


def regular_columns(
    text: str, start: int, separator: str, width: int
) -> tuple[list[str], int] | None:
    r"""Each column's cells joined by NUL, and the number of rows, in the text from `start` on.

    None unless each line is a row of `width` cells, with no quote inside a cell.

    >>> regular_columns('1, "a,b"\n2,c\n', 0, ",", 2), regular_columns("1,a\n2\n", 0, ",", 2)
    ((['1\x002', 'a,b\x00c'], 2), None)
    """
    if separator == " " or not separator.isascii():
        return None
    pieces: list[list[str]] = [[] for _ in range(width)]
    rows = end = 0
    for lines in chunks_of(text, start, 200 * max(width, 1000)):
        if (end := end + len(lines)) == len(text) - start:
            lines = lines.rstrip("\n") + "\n"
        chunk = np.frombuffer(lines.encode(), np.uint8)
        if (bounds := _cell_bounds(chunk, ord(separator), width)) is None:
            return None
        for piece, cells in zip(pieces, _by_column(chunk, *bounds), strict=True):
            piece.append(cells)
        rows += len(bounds[0])
    return ["\0".join(piece) for piece in pieces], rows


def bare_numbers(text: str, mark: str) -> Floats:
    r"""The values of NUL-separated cells such as -12.5 and 1e3. Other cells aren't finite.

    >>> bare_numbers("-12,5\x001e3\x00\x00$7", ",").tolist()
    [-12.5, 1000.0, nan, nan]
    """
    content = text.encode() + bytes(_LONGEST + 1)
    characters = np.frombuffer(content, np.uint8)
    ends = np.flatnonzero(characters[:-_LONGEST] == 0)
    starts = np.append(0, ends[:-1] + 1)
    lengths = np.minimum(ends - starts, _LONGEST + 1).astype(np.uint8)
    window = sliding_window_view(characters, 8 * max(1, math.ceil(int(lengths.max()) / 8)))
    values = np.empty(len(starts))
    for first in range(0, len(starts), _BLOCK):
        block = slice(first, first + _BLOCK)
        values[block] = _decimals(window[starts[block]].T.copy(), lengths[block], ord(mark))
    left = np.flatnonzero(np.isnan(values) & (lengths > 0))
    if len(left) and "_" not in text and (mark == "." or "." not in text):
        content = content if mark == "." else content.replace(b",", b".")
        cells = map(content.__getitem__, map(slice, starts[left].tolist(), ends[left].tolist()))
        values[left] = list(map(_float_or_nan, cells))
    return values


def _float_or_nan(cell: bytes) -> float:
    try:
        return float(cell)
    except ValueError:
        return math.nan


def _decimals(characters: Array, lengths: Array, mark: int) -> Floats:
    """Many cells at once, NaN if not plain. `characters` is (position in the cell, cell)."""
    positions = np.arange(len(characters), dtype=np.uint8)[:, None]
    digits, inside = characters - np.uint8(_ZERO), positions < lengths
    is_digit = ((digits < 10) & inside).view(np.uint8)
    is_mark = ((characters == mark) & inside).view(np.uint8)
    n_digits, n_marks, mark_at = (
        found.sum(axis=0, dtype=np.uint8) for found in (is_digit, is_mark, is_mark * positions)
    )
    signed = (characters[0] == _MINUS) | (characters[0] == _PLUS)
    plain = (n_digits + n_marks + signed == lengths) & (n_digits > 0) & (n_marks <= 1)
    whole, fits = _whole_numbers(digits * is_digit, is_digit * np.uint8(9) + np.uint8(1))
    decimals = (lengths - mark_at - np.uint8(1)) * n_marks * plain
    values, exact = _nearest_quotient(whole, np.minimum(decimals, _LONGEST - 1))
    values *= 1 - 2 * (characters[0] == _MINUS).astype(np.int8)
    values[~(plain & fits & exact & (lengths <= _LONGEST))] = np.nan
    return values


def _whole_numbers(digits: Array, scales: Array) -> tuple[Array, Bools]:
    """Horner's rule, where a position scales by 10 or, if it holds no digit, by 1.

    Neighbours are joined into runs of 2, 4 and 8 positions while they fit narrow integers.
    The second result says which numbers fit 64 bits.
    """
    for narrow in (np.uint8, np.uint16, np.uint32):
        digits = digits[::2].astype(narrow) * scales[1::2] + digits[1::2]
        scales = scales[::2].astype(narrow) * scales[1::2]
    whole, fits = digits[0].astype(np.uint64), np.full(digits.shape[1], True)
    for run, scale in zip(digits[1:], scales[1:], strict=True):
        fits = whole * scale.astype(np.float64) < 1e19
        whole = whole * scale + run
    return whole, fits


def _nearest_quotient(whole: Array, decimals: Array) -> tuple[Floats, Bools]:
    """The float64 nearest to whole / 10**decimals, and where that is certain.

    Up to 2**53 both are exact in float64, so one division rounds correctly. Beyond, it gives
    q / 2**s with the 53-bit q off by a unit or two. The remainder whole * 2**(s - decimals) -
    q * 5**decimals tells by how many, and is small, so arithmetic that wraps at 2**64 finds it.
    """
    values = whole / _TENS.take(decimals)
    short = whole <= 2**53
    if short.all():
        return values, short
    fives = _FIVES.take(decimals)
    fraction, exponent = np.frexp(values)
    q, shift = (fraction * 2.0**53).astype(np.int64), 53 - exponent - decimals
    remainder = (whole << shift.clip(0, 63).astype(np.uint64)).view(np.int64) - q * fives
    q += (2 * remainder + fives) // (2 * fives)  # no tie is possible, as 5**decimals is odd
    certain = (shift >= 0) & (shift < 64) & (q > 2**52) & (q < 2**53)
    return np.where(short, values, np.ldexp(q.astype(np.float64), exponent - 53)), short | certain


def _cell_bounds(chunk: Array, separator: int, width: int) -> tuple[Ints, Ints] | None:
    """Where each cell of some whole lines starts and ends, as (rows, width); None if irregular."""
    line_ends = chunk == _NEWLINE
    ends, quotes = np.flatnonzero(line_ends | (chunk == separator)), np.flatnonzero(chunk == _QUOTE)
    if len(quotes):
        ends = ends[np.searchsorted(quotes, ends) % 2 == 0]
    if (
        len(ends) != np.count_nonzero(line_ends) * width
        or not line_ends[ends[width - 1 :: width]].all()
    ):
        return None
    starts = np.append(0, ends[:-1] + 1)
    if (ends - starts).max() > csv.field_size_limit():
        return None
    spaced = np.flatnonzero(chunk[starts] == _SPACE)
    while len(spaced):
        starts[spaced] += 1
        spaced = spaced[chunk[starts[spaced]] == _SPACE]
    if len(quotes):
        quoted = (chunk[starts] == _QUOTE) & (chunk[ends - 1] == _QUOTE) & (ends - starts > 1)
        if 2 * np.count_nonzero(quoted) != len(quotes):
            return None
        starts, ends = starts + quoted, ends - quoted
    visible = (ends > starts) & (chunk[starts] - np.uint8(_SPACE + 1) < 94)
    if not visible.reshape(-1, width).any(axis=1).all():  # perhaps a blank row
        return None
    return starts.reshape(-1, width), ends.reshape(-1, width)


def _by_column(chunk: Array, starts: Ints, ends: Ints) -> list[str]:
    """Each column's cells, joined by NUL."""
    lengths = (ends - starts + 1).T.ravel()
    new_ends = lengths.cumsum()
    sources = np.repeat(starts.T.ravel() - (new_ends - lengths), lengths)
    sources += np.arange(len(sources))
    moved = chunk.take(sources)
    moved[new_ends - 1] = 0
    content, cuts = moved.tobytes(), new_ends[len(starts) - 1 :: len(starts)].tolist()
    return [content[start : end - 1].decode() for start, end in zip([0, *cuts], cuts, strict=False)]
