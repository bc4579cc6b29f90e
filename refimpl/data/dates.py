"""Noticing dates and times, and turning the ones with a single meaning into numbers."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?(?: ?(?:z|utc|gmt|[-+]\d\d:?(?:\d\d)?))?"
_DAY = "|".join(
    [
        r"\d{4}([-/.])\d\d?\1\d\d?",  # 2024-01-31
        r"\d\d?([-/.])\d\d?\2\d{4}|\d\d?/\d\d?/\d\d|\d\d([-.])\d\d\3\d\d",  # 31/01/2024, 1/31/24
        rf"\d\d?\.?[- ]?{_MONTH}[- ]?(?:\d\d){{1,2}}",  # 31 Jan 2024
        rf"{_MONTH} \d\d?,? \d{{4}}|{_MONTH}[- ]\d{{4}}",  # Jan 31, 2024 and Jan-2024
        r"(?:19|20)\d\d-(?:0[1-9]|1[0-2])",  # 2024-01
    ]
)
_DATE = re.compile(rf"(?:{_DAY})(?:(?:t|,? ){_TIME})?|{_TIME}", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)(?:[-/.](\d\d?))?([T ].*)?")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def is_date(cell: str) -> bool:
    """Whether a cell is written like a date, a time of day or both."""
    return _DATE.fullmatch(cell) is not None


def days_since_1970(cells: Iterable[str]) -> list[float] | None:
    """Dates as days, or None unless all have the year first: 01/02/2024 has two meanings.

    A time without a zone is taken as UTC, so that the result is the same on every machine.

    >>> days_since_1970(["1970-01-03", "1970/1/1 12:00"]), days_since_1970(["01/02/2024"])
    ([2.0, 0.5], None)
    """
    days = []
    for cell in cells:
        if not (found := _YEAR_FIRST.fullmatch(cell)):
            return None
        year, month, day, time = found.groups("")
        try:
            moment = datetime.fromisoformat(f"{year}-{month:0>2}-{day or 1:0>2}{time}")
        except ValueError:
            return None
        days.append((moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) / timedelta(days=1))
    return days
