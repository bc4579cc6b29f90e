"""CSV, TSV and their relatives: from text to a sheet."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import numpy as np

from refimpl.core.errors import InputError, listing
from refimpl.data.layout import Layout, is_counting
from refimpl.data.options import SEPARATORS, Notes, ReadOptions, at_lines, counted, quoted
from refimpl.data.records import SAMPLE_ROWS, filled, guess_separator, records
from refimpl.data.sheet import GAP, Record, Sheet, packed, tidy
from refimpl.data.trimming import without_extras

_SEPARATOR_LINE = re.compile(r'"?sep=([^"\n])"?[,;\t]*(?=\n)', re.IGNORECASE)


def parse_delimited(
    text: str, options: ReadOptions, notes: Notes, expected: Sequence[str] = ()
) -> Sheet:
    """The sheet of a delimited text. Names in `expected` help to tell a header from data."""
    stated = _SEPARATOR_LINE.match(text)
    text = _without_lines(text[stated.end() :] if stated else text, options)
    separator = options.separator or (stated[1] if stated else guess_separator(text))
    spelling = {character: name for name, character in SEPARATORS.items()}
    notes.guess("separator", spelling.get(separator, repr(separator)), "--separator")
    rest = records(text, separator)
    sample = _sample(rest, options)
    layout = Layout([list(map(tidy, row)) for _, row in sample], options.missing_words, expected)
    header, start = _find_header(layout, [line for line, _ in sample], options, notes)
    width = len(header) if header else layout.width
    least = _used(header) if header else max(_used(row[:width]) for row in layout.rows[start:])
    header_cells = sample[start - 1][1] if header else None
    rows = _checked(chain(sample[start:], rest), least, width, layout.width, header_cells, notes)
    texts, lines = packed(rows, width, options)
    sheet = Sheet(tuple(header or [""] * width), tuple(texts), lines, bool(header), separator)
    _warn_of_swallowed_rows(sheet, notes)
    _warn_of_cut_cell(sheet, text, notes)
    return without_extras(sheet, options, notes)


def _without_lines(text: str, options: ReadOptions) -> str:
    """The text with the lines that are to be skipped emptied, so that the rest keep their numbers."""
    if options.skip:
        skip = min(options.skip, text.count("\n") + 1)
        text = "\n" * skip + "".join(text.split("\n", skip)[skip:])
    if options.skip_end:
        parts = text.rstrip().rsplit("\n", min(options.skip_end, len(text)))
        text = parts[0] + "\n" if len(parts) > options.skip_end else ""
    return text


def _sample(rows: Iterator[Record], options: ReadOptions) -> list[Record]:
    sample, cells = [], 0
    for record in islice(rows, SAMPLE_ROWS):
        options.check_limit("columns", len(record[1]), f"line {record[0]}")
        sample.append(record)
        if (cells := cells + len(record[1])) > 20_000 and len(sample) >= 8:
            break
    if not sample:
        skipped = options.skip or options.skip_end
        raise InputError(
            f"it has no rows{' left; skip fewer lines' if skipped else '; export it again'}"
        )
    return sample


def _find_header(
    layout: Layout, lines: list[int], options: ReadOptions, notes: Notes
) -> tuple[list[str], int]:
    """The column names (none without a header), and the first row of data in the sample."""
    first = layout.title_rows() if options.skip is None else 0
    named = layout.names_columns(first) if options.header is None else options.header
    if first:
        notes.guess("title", f"{at_lines(lines[:first])} skipped", "--skip")
        if not named or max(map(filled, layout.rows[:first])) > 2:
            notes.warn(
                f"the table is taken to start on line {lines[first]}; if it starts elsewhere, "
                "give the number of lines above it with --skip"
            )
    choice = f"line {lines[first]}" if named else "none; the columns are named x0, x1, ..."
    notes.guess("header", choice, "--header, --no-header")
    weaker, stronger = sorted(layout.evidence(first))
    unsure = 3 * weaker >= stronger and (weaker > 0 or is_counting(layout.rows[first]))
    if unsure and options.header is None:
        notes.warn(
            f"line {lines[first]} ({listing(layout.rows[first], 4)}) is read as "
            f"{'column names' if named else 'data'}; settle it with --header or --no-header"
        )
    if not named:
        return [], first
    units = options.header is None and layout.rows[first + 1 : first + 2] != [layout.rows[first]]
    units = units and layout.is_units(first + 1)
    if units:
        notes.warn(
            f"line {lines[first + 1]} ({listing(layout.rows[first + 1], 4)}) is skipped as a "
            "second row of names or units; to read it as data, use --header"
        )
    start = first + 1 + units
    return _with_row_names(list(layout.rows[first]), layout.rows[start:], notes), start


def _with_row_names(header: list[str], body: Sequence[Sequence[str]], notes: Notes) -> list[str]:
    """The header, with a blank name in front if, as R writes it, the rows' names have none."""
    if len(body) < 2 or any(len(row) != len(header) + 1 for row in body):
        return header
    firsts = [row[0] for row in body]
    names = is_counting(firsts) or not any(re.match(r"[-+]?\d", cell) for cell in firsts)
    if not names or len(set(firsts)) < len(body) or not any(row[-1] for row in body):
        return header
    notes.warn("the header is one name short, so the first column is taken to name the rows")
    return ["", *header]


def _checked(
    rows: Iterable[Record],
    least: int,
    width: int,
    usual: int,
    header: list[str] | None,
    notes: Notes,
) -> Iterator[Record]:
    """Rows of `width` cells. They may differ from that only by separators at their ends."""
    repeats = []
    for line, row in rows:
        if row == header:
            repeats.append(line)
        elif len(row) == width:
            yield line, row
        elif row[0].startswith("#") and 2 * len(row) <= width:
            repeats.append(line)
        elif (
            len(row) < least or _used(row) > width or (len(row) < min(usual, width) and not row[-1])
        ):
            raise InputError(
                f"line {line} has {counted(len(row), 'cell')}, but the table has "
                f"{counted(least, 'column')} (it starts {quoted(row[0])}); "
                + (
                    "put quotes around any cell that holds the separator, or check --separator"
                    if len(row) > width
                    else "if the file isn't cut off, complete that line, or leave out notes "
                    "with --skip or --skip-end"
                )
            )
        else:
            yield line, (row + [""] * width)[:width]
    if repeats:
        notes.warn(f"comments or repeats of the header are skipped: {at_lines(repeats)}")


def _used(row: Sequence[str]) -> int:
    """The length of a row without its trailing blank cells."""
    return next((j for j in range(len(row), 0, -1) if row[j - 1].strip()), 0)


def _warn_of_swallowed_rows(sheet: Sheet, notes: Notes) -> None:
    """Two stray quotes turn the rows between them into one cell."""
    for j in (j for j, text in enumerate(sheet.texts) if "\n" in text):
        least = max(1, len(sheet.names) - 1)
        suspect = np.array(
            ["\n" in c and c.count(sheet.separator) >= least for c in sheet.cells(j)]
        )
        if suspect.any() and (
            sheet.separator != " " and suspect.mean() < 0.2 or suspect.sum() == 1
        ):
            notes.warn(
                f"a quoted cell runs over several lines and may have swallowed rows; look for a "
                f'stray quote (") on {at_lines(sheet.lines[suspect])}'
            )


def _warn_of_cut_cell(sheet: Sheet, text: str, notes: Notes) -> None:
    """A file that is cut off within its last cell still has rows of equal length."""
    last = sheet.texts[-1].rpartition(GAP)[2]
    if last and text.endswith(last):
        counts = Counter(sheet.cells(-1))
        whole = [cell for cell, n in counts.items() if n > 1 and cell.startswith(last)]
        if counts[last] == 1 and whole:
            notes.warn(
                f"line {sheet.lines[-1]} ends in {quoted(last)}, the start of "
                f"{quoted(whole[0])}; check that the file isn't cut off"
            )
