"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5, 1 234,5, (12), $12, 12% and 12 kg."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from refimpl.core.types import Floats
from refimpl.data.sheet import GAP

OTHER_MARK = {".": ",", ",": "."}
_CURRENCY = "[$€£¥₹₩₽₺]"
_PLAIN = str.maketrans("\u2212\u2013\u2019\xa0\u202f\u2009", "--'   ")
_GROUPING = {mark: str.maketrans(mark, ".", f"{other} '") for mark, other in OTHER_MARK.items()}
_NUMBER = {
    mark: re.compile(
        rf"""(?P<sign>[-+]?) (?:(?P<before>[A-Z]{{0,2}}{_CURRENCY}|[A-Z]{{3}}(?=[ ]))[ ]?(?P<late>-?))?
        (?P<digits>
            (?: [1-9]\d{{0,2}} (?P<group>[{other}' ]) \d{{3}} (?:(?P=group)\d{{3}})*
              | [1-9]\d? (?:[{other}]\d\d)+ [{other}]\d{{3}} (?![{other}])    # lakhs and crores
              | \d++ ) (?:[{mark}]\d*+)?
            | [{mark}]\d++ )
        (?P<power>[eE][-+]?\d{{1,4}})?
        (?: [ ]?(?P<symbol>%|{_CURRENCY}) | [ ](?P<word>[^\W\d_][^\s\d]{{0,11}}|°[CF]) )?""",
        re.VERBOSE,
    )
    for mark, other in OTHER_MARK.items()
}


@dataclass(frozen=True)
class Numerals:
    """A column read as numbers.

    Attributes:
        values: NaN where a cell is missing or is no number.
        strays: The cells that are no numbers, or are in another unit than the rest.
        unit: The currency, "%" or word that goes with the numbers.
    """

    values: Floats
    strays: frozenset[str] = frozenset()
    unit: str = ""


def parse_number(cell: str, mark: str = ".") -> tuple[float, str] | None:
    """The value and unit of a cell whose decimal mark is `mark`, or None if it is no number.

    Thousands must be in groups of three. Brackets mean minus, and a percentage is divided by 100.

    >>> parse_number("1.234,5 €", ","), parse_number("(12%)"), parse_number("1,23")
    ((1234.5, '€'), (-0.12, '%'), None)
    """
    cell = (cell if cell.isascii() else cell.translate(_PLAIN)).strip()
    if cell.startswith("(") and cell.endswith(")"):
        cell = "-" + cell[1:-1]
    found = _NUMBER[mark].fullmatch(cell)
    if found is None or (found["sign"] and found["late"]):
        return None
    unit = (found["before"] or "") + (found["symbol"] or found["word"] or "")
    power = int((found["power"] or "e0")[1:]) - 2 * (unit == "%")
    digits = found["digits"].translate(_GROUPING[mark])
    return float(f"{found['sign']}{found['late'] or ''}{digits}e{power}"), unit


def is_number(cell: str) -> bool:
    """Whether a cell is a number under either decimal mark, with no word for a unit."""
    number = parse_number(cell, ".") or parse_number(cell, ",")
    return number is not None and not is_word(number[1])


def is_word(unit: str) -> bool:
    """Whether a unit is a word such as "kg", which could as well be part of a category."""
    return bool(unit) and unit != "%" and not re.search(_CURRENCY, unit)


def possible_marks(text: str) -> str:
    """The decimal marks that a column's own cells allow; "" if it needs none.

    >>> [possible_marks(GAP.join(cells)) for cells in (["1,5", "1.234"], ["1.234"], ["7"])]
    [',', '.,', '']
    """
    if "." not in text and "," not in text:
        return ""
    marks = _vote(text[:2000].split(GAP)[:-1][:20])
    return marks if len(marks) == 1 else _vote(set(text.split(GAP)))


def parse_column(text: str, mark: str, missing: Collection[str]) -> Numerals:
    """The cells of a column, joined by `GAP`, as numbers."""
    plain = _plain_numbers(text, mark, missing)
    if plain is not None:
        return Numerals(plain)
    cells = text.split(GAP)
    parsed = {c: parse_number(c, mark) for c in dict.fromkeys(cells) if c.strip() not in missing}
    units = Counter(number[1] for number in parsed.values() if number)
    unit = max(units, key=units.__getitem__, default="")
    currencies = [other for other in units if other not in ("", "%") and not is_word(other)]
    allowed = (
        {unit, "", *currencies} if len(currencies) == 1 and unit in ("", *currencies) else {unit}
    )
    value = {
        cell: number[0]
        for cell, number in parsed.items()
        if number and (number[1] in allowed or number == (0, ""))
    }
    values = (
        np.array([value.get(cell, np.nan) for cell in cells])
        if value
        else np.full(len(cells), np.nan)
    )
    return Numerals(values, frozenset(parsed.keys() - value.keys()), unit)


def _vote(cells: Iterable[str]) -> str:
    votes: Counter[str] = Counter()
    for cell in cells:
        if "." in cell or "," in cell:
            point, comma = parse_number(cell, "."), parse_number(cell, ",")
            votes["." * bool(point) + "," * bool(comma)] += point != comma
    if votes["."] or votes[","]:
        return "." if votes["."] >= votes[","] else ","
    return ".," if votes[".,"] else ""


def _plain_numbers(text: str, mark: str, missing: Collection[str]) -> Floats | None:
    """The quick way, for a column whose cells `float` reads just as `parse_number` does."""
    if OTHER_MARK[mark] in text or "_" in text:
        return None
    cells = text.replace(mark, ".").split(GAP)
    nan = {word.replace(mark, "."): "nan" for word in missing if OTHER_MARK[mark] not in word}
    # A word such as -999 may mean missing, so unless none can, each cell is looked up first.
    lookup = any(character.isdigit() for word in missing for character in word)
    for look in (True,) if lookup else (False, True):
        words = [cell.strip() for cell in cells] if look and " " in text else cells
        try:
            spelt = map(nan.get, words, words) if look else words
            values = np.fromiter(map(float, spelt), np.float64, len(cells))
        except ValueError:
            continue
        odd = {cells[i].strip() for i in np.flatnonzero(~np.isfinite(values))}
        return values if odd <= nan.keys() else None
    return None
