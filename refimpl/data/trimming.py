"""What a spreadsheet leaves around a table: empty margins, a row of totals, unusable names."""

import re
from dataclasses import replace

import numpy as np

from refimpl.core.errors import InputError, listing
from refimpl.data.options import Notes, ReadOptions, at_lines, quoted
from refimpl.data.sheet import GAP, Sheet, tidy

_SUMMARY = re.compile(
    r"((grand )?totals?|sum|summe|gesamt|(mean|average|avg\.?)( ranks?)?|median|std|sd):?",
    re.IGNORECASE,
)
_SINGLE_QUOTED = re.compile(r"\s*+(?:'([^']*+)'\s*+|\??)")


def without_extras(sheet: Sheet, options: ReadOptions, notes: Notes) -> Sheet:
    """The table alone, with one usable name for each column."""
    sheet = _without_single_quotes(_without_margins(sheet))
    if options.skip_end is None:
        sheet = _without_summaries(sheet, notes)
    return replace(sheet, names=distinct_names(sheet.names, notes))


def distinct_names(names: tuple[str, ...], notes: Notes) -> tuple[str, ...]:
    """A blank name becomes x and its position, and a repeated one gets _2, _3, ..."""
    taken, seen, result, renamed = set(names), set(), [], []
    for j, name in enumerate(names):
        new, copy = name or f"x{j}", 1
        while new in seen or (new != name and new in taken):
            copy = copy + 1 if copy < 9 else max(j, copy + 1)
            new = f"{name or f'x{j}'}_{copy}"
        seen.add(new)
        result.append(new)
        renamed += [new] * bool(name and new != name)
    if renamed:
        notes.warn(f"some columns share a name, so the later ones are called {listing(renamed)}")
    return tuple(result)


def _without_margins(sheet: Sheet) -> Sheet:
    """Without the columns that have neither a name nor a cell; with no header, the outer ones."""
    kept = [j for j, text in enumerate(sheet.texts) if sheet.names[j] or text.strip(GAP + " \t")]
    if not kept:
        raise InputError("it has only empty cells; export it again")
    if not sheet.named:
        kept = list(range(kept[-1] + 1))
    elif not sheet.names[kept[-1]]:
        used = np.array([bool(cell.strip()) for cell in sheet.cells(kept[-1])])
        if used.mean() < 0.5:
            raise InputError(
                f"there are more cells than column names on {at_lines(sheet.lines[used])}; put "
                "quotes around any cell that holds the separator, or name the last column"
            )
    names, texts = zip(*((sheet.names[j], sheet.texts[j]) for j in kept), strict=True)
    return replace(sheet, names=names, texts=texts)


def _without_single_quotes(sheet: Sheet) -> Sheet:
    """A column whose cells are all in single quotes loses them, and so does such a header."""

    def bare(text: str) -> str:
        if not text.lstrip(GAP + " ?").startswith("'"):
            return text
        found = [_SINGLE_QUOTED.fullmatch(cell) for cell in text.split(GAP)]
        return GAP.join(cell[1] or "" for cell in found if cell) if all(found) else text

    names = bare(GAP.join(sheet.names)).split(GAP)
    return replace(sheet, names=tuple(names), texts=tuple(map(bare, sheet.texts)))


def _without_summaries(sheet: Sheet, notes: Notes) -> Sheet:
    """Without the last few rows, if they start with a word such as "Total" that no other has."""
    for _ in range(min(4, len(sheet.lines) - 2)):
        last = ((j, tidy(text.rpartition(GAP)[2])) for j, text in enumerate(sheet.texts))
        j, word = next(((j, cell) for j, cell in last if cell), (0, ""))
        if not _SUMMARY.fullmatch(word) or [*map(tidy, sheet.cells(j))].count(word) > 1:
            break
        notes.warn(
            f"line {sheet.lines[-1]} ({quoted(word)}) is skipped as a summary of the rows above; "
            "to read it as data, set --skip-end to 0"
        )
        sheet = sheet.take(sheet.lines < sheet.lines[-1])
    return sheet
