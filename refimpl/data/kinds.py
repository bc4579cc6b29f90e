"""Telling ids, dates and free text from the columns that a model should learn from."""

import re
from dataclasses import replace

import numpy as np

from refimpl.core.errors import InputError, listing
from refimpl.core.types import Floats
from refimpl.data.categories import frequencies, merged, spelt_alike
from refimpl.data.fields import Field, FieldReader
from refimpl.data.options import at_lines
from refimpl.data.sheet import GAP

NOT_FEATURES = {"id": "an id", "date": "a date or time", "text": "free text"}

_ID_NAME = re.compile(r"(.* )?(id|uuid|guid|identifier)|id .*|(row|user|customer)id|unnamed \d+")
_SERIAL_NAME = re.compile(r"(.* )?(no|nr|num|number|key|code|ref|serial)|index|idx|row|case|")
_DATE_NAME = re.compile(r"(.* )?(date|datetime|timestamp)( .*)?|.* at")


def classified(reader: FieldReader, j: int) -> Field:
    """A column as numbers or categories, with the kind that its name and cells suggest."""
    name = _in_words(reader.sheet.names[j])
    before = len(reader.notes.warnings)
    try:
        field = reader.guessed(j)
    except InputError:
        field = reader.words(j)  # an id may well mix numbers with words
        if not (_ID_NAME.fullmatch(name) or _SERIAL_NAME.fullmatch(name)):
            raise
        if _kind(field, name, leading=False) != "id":
            raise
    made_up = reader.sheet.names[j] == f"x{j}"
    kind = _kind(field, name, leading=made_up and j == 0)
    if kind == "id":
        del reader.notes.warnings[before:]
        if field.categories is None and _loses_digits(field.values, reader.sheet.texts[j]):
            field = reader.words(j)
    return replace(field, kind=kind)


def vetted(reader: FieldReader, j: int, field: Field) -> Field:
    """A column that is to be used, after the checks that only such a column needs."""
    name, text = f"column {field.name!r}", reader.sheet.texts[j]
    if field.categories is None:
        if not reader.sheet.declared and _loses_digits(field.values, text):
            reader.notes.warn(
                f"{name} has leading zeros or more digits than a number holds; if these are "
                "codes, give it to --nominal"
            )
        return field
    if field.kind in NOT_FEATURES:
        return field
    reader.options.check_limit("categories", len(field.categories), name)
    if "NA" in reader.options.missing_words and _could_include_na(field, text):
        lines = reader.sheet.lines[[cell.strip() == "NA" for cell in reader.sheet.cells(j)]]
        reader.notes.warn(
            f"{name} has 'NA' among other short codes ({at_lines(lines)}), read as missing; if "
            "it is a category, name it with --not-missing"
        )
    groups = spelt_alike(field.values, field.categories)
    if not groups:
        return field
    spellings = "; ".join(listing(field.categories[code] for code in group) for group in groups[:4])
    if reader.options.merge_spellings:
        reader.notes.guess("merged", f"{field.name}: {spellings}", "--merge-spellings")
        values, categories = merged(field.values, field.categories, groups)
        return replace(field, values=values, categories=categories)
    reader.notes.warn(
        f"{name} has values that differ only in case, spaces or a full stop ({spellings}); they "
        "are kept apart, and --merge-spellings joins them"
    )
    return field


def _kind(field: Field, name: str, *, leading: bool) -> str:
    """`leading` says that the column is the first, and has no name to go by."""
    present = field.values[~np.isnan(field.values)]
    if field.kind == "date" or len(present) < 2:
        return field.kind
    if field.categories is None:
        if _DATE_NAME.fullmatch(name) and present.min() > 20_000:  # 45322, 20240131, 1706659200
            return "date"
        if (present != np.round(present)).any():
            return "numeric"
    distinct = len(np.unique(present))
    share = distinct / len(present)
    if _ID_NAME.fullmatch(name) and (share > 0.5 or distinct > 100):
        return "id"
    if _SERIAL_NAME.fullmatch(name) and share > 0.95 and distinct >= 20:
        return "id"
    if field.categories is None:
        return "id" if share > 0.9 and _are_serial(present, distinct, leading) else "numeric"
    some = field.categories[:: max(1, len(field.categories) // 100)]
    if distinct >= 8 and share > 0.5 and np.mean([len(str(c).split()) for c in some]) >= 4:
        return "text"
    return (
        "id" if (distinct >= 8 and share > 0.9) or (distinct > 100 and share > 0.5) else "nominal"
    )


def _are_serial(numbers: Floats, distinct: int, leading: bool) -> bool:
    """Whether nearly distinct whole numbers count the rows, or lead them like serial numbers."""
    if numbers.min() < 0 or numbers.max() > 1e30:
        return False
    counts = distinct == len(numbers) == numbers.max() - numbers.min() + 1
    if not leading:
        return bool(counts and distinct >= 20)
    rising = np.mean(np.diff(numbers) > 0)
    same_length = len(f"{numbers.min():.0f}") == len(f"{numbers.max():.0f}") >= 7
    serial = rising == 1 or (rising > 0.7 and numbers.min() >= 10_000) or same_length
    return bool(
        (counts and distinct >= 5 and numbers.min() <= 1) or (distinct >= 20 and (counts or serial))
    )


def _loses_digits(values: Floats, text: str) -> bool:
    """Whether whole numbers have leading zeros, as in 00123, or too many digits for float64."""
    if "." in text or "," in text:
        return False
    long = (np.abs(values) > 2.0**53).any() and re.search(r"\d{16}", text) is not None
    return bool(long) or re.search(f"{GAP}0\\d\\d", GAP + text[:100_000]) is not None


def _could_include_na(field: Field, text: str) -> bool:
    """Whether NA stands among codes such as EU or ZA, and may be North America or Namibia."""
    if f"{GAP}NA{GAP}" not in f"{GAP}{text}{GAP}" or not field.categories:
        return False
    short = [re.fullmatch("[A-Z]{2,5}", str(category)) is not None for category in field.categories]
    return bool(frequencies(field.values, field.categories) @ short > len(field.values) / 4)


def _in_words(name: str) -> str:
    """A name such as "CustomerID" or "customer_id" as "customer id"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))
