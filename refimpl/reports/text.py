"""A report as text for a terminal."""

import textwrap
import unicodedata

from refimpl.reports.document import Block, Grid, Heading, Picture, Preformatted, Report

_NOT_TEXT = {"Cc", "Cs", "Zl", "Zp"}  # controls, half characters, line and paragraph separators
_REORDERING = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def to_text(report: Report, *, width: int = 88) -> str:
    """The report for a terminal: paragraphs wrapped to `width`, tables aligned, no pictures.

    A table is never wrapped or cut. Control characters are spelt out, so that a name in the
    data can't move the cursor or forge a line.

    >>> grid = Grid(["method", "AUROC"], [["tree", "0.71"], ["forest", "0.8"]])
    >>> print(to_text(Report("Loans", "Use the forest.", [grid])), end="")
    Loans
    =====
    <BLANKLINE>
    Use the forest.
    <BLANKLINE>
    method  AUROC
    ------  -----
    tree     0.71
    forest    0.8
    """
    blocks = [_block(block, width) for block in (report.conclusion, *report.blocks)]
    return "\n\n".join(filter(None, [_underlined(report.title, "=", width), *blocks])) + "\n"


def printable(text: object) -> str:
    r"""One line of text, with each character that would act on a terminal spelt out.

    >>> print(printable("a\x1b[2J\nb"))
    a\x1b[2J\nb
    """
    return "".join(ascii(c)[1:-1] if _is_control(c) else c for c in str(text))


def paragraph(text: str) -> str:
    """A paragraph as one printable line: its line breaks become spaces."""
    return printable(text.replace("\n", " "))


def lines(text: str) -> list[str]:
    """The printable lines of a text whose line breaks are meant."""
    return [printable(line) for line in text.rstrip("\n").split("\n")]


def aligned(rows: list[list[str]], labels: int) -> list[list[str]]:
    """Cells padded to their column's width: the first `labels` to the left, the rest right."""
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]

    def padded(cell: str, column: int) -> str:
        space = " " * (widths[column] - _width(cell))
        return cell + space if column < labels else space + cell

    return [[padded(cell, column) for column, cell in enumerate(row)] for row in rows]


def _block(block: Block, width: int) -> str:
    match block:
        case Heading():
            return _underlined(block.text, "-", width)
        case Grid():
            return _table(block)
        case Preformatted():
            return "\n".join(lines(block.text))
        case Picture():
            return "\n\n".join(_block(each, width) for each in block.instead)
    return _wrapped(block, width)


def _wrapped(text: str, width: int) -> str:
    """Flags, paths and hyphenated names stay whole, so that they can be copied."""
    return textwrap.fill(paragraph(text), width, break_long_words=False, break_on_hyphens=False)


def _underlined(text: str, rule: str, width: int) -> str:
    heading = _wrapped(text, width)
    return heading and f"{heading}\n{rule * max(map(_width, lines(heading)))}"


def _table(grid: Grid) -> str:
    cells = [[printable(cell) for cell in row] for row in (grid.header, *grid.rows)]
    header, *body = aligned(cells, grid.labels)
    rows = [header, ["-" * _width(cell) for cell in header], *body] if any(grid.header) else body
    return "\n".join("  ".join(row).rstrip() for row in rows)


def _is_control(character: str) -> bool:
    return (
        unicodedata.category(character) in _NOT_TEXT
        or unicodedata.bidirectional(character) in _REORDERING
        or character in "\ufffe\uffff"
    )


def _width(text: str) -> int:
    """The columns that a terminal gives to the text: two for 日, none for a combining accent."""
    spacing = [c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf")]
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in spacing)
