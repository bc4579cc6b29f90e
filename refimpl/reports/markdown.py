"""A report as Markdown."""

import re

from refimpl.reports.document import Block, Grid, Heading, Picture, Preformatted, Report
from refimpl.reports.text import aligned, lines, paragraph, printable

# Dialects disagree on which of these a backslash can escape; all of them read entities.
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", "$": "&#36;", "~": "&#126;"})


def to_markdown(report: Report) -> str:
    r"""The report as Markdown with pipe tables and no pictures. No name can act as markup.

    >>> grid = Grid(["method", "AUROC"], [["a|b", "0.71"]])
    >>> print(to_markdown(Report("Loans", "Use *this*.", [grid])), end="")
    # Loans
    <BLANKLINE>
    Use \*this\*.
    <BLANKLINE>
    | method | AUROC |
    | :---   |  ---: |
    | a\|b   |  0.71 |
    """
    title = report.title and f"# {_escaped(report.title)}"
    blocks = map(_block, (report.conclusion, *report.blocks))
    return "\n\n".join(filter(None, [title, *blocks])) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading():
            return f"## {_escaped(block.text)}"
        case Grid():
            return _table(block)
        case Preformatted():
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
            return "\n".join([f"{fence}text", *lines(block.text), fence])
        case Picture():
            return "\n\n".join(map(_block, block.instead))
    text = _escaped(paragraph(block).strip()).replace(">", "&gt;")
    return re.sub(r"^(\d*)([-+.)])(?=[-\s]|$)", r"\1\\\2", text)  # or it would begin a list


def _table(grid: Grid) -> str:
    header, *body = ([_escaped(cell) for cell in row] for row in (grid.header, *grid.rows))
    rule = [":---" if column < grid.labels else "---:" for column in range(len(header))]
    return "\n".join(
        f"| {' | '.join(row)} |" for row in aligned([header, rule, *body], grid.labels)
    )


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]{}|#]", r"\\\g<0>", printable(text)).translate(_ENTITIES)
