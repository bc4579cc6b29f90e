"""A report as LaTeX."""

from refimpl.reports.document import Block, Grid, Heading, Picture, Preformatted, Report
from refimpl.reports.text import lines, paragraph, printable

_SPELLINGS = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {character: f"{{{character}}}" for character in "[]*`"}  # a row's \\ would take [ or *
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"\N{CHECK MARK}": r"$\surd$", "\N{MINUS SIGN}": "$-$", "±": r"$\pm$", "√": r"$\surd$"}
    | {"≤": r"$\le$", "≥": r"$\ge$", "χ": r"$\chi$", "\N{GREEK SMALL LETTER ALPHA}": r"$\alpha$"}
)


def to_latex(report: Report) -> str:
    r"""The report as LaTeX to paste into a document. It needs no package, and has no pictures.

    >>> print(to_latex(Report("R&D", "Sure at 95%.", [])), end="")
    \section*{R\&D}
    <BLANKLINE>
    Sure at 95\%.
    """
    title = report.title and rf"\section*{{{_escaped(report.title)}}}"
    blocks = map(_block, (report.conclusion, *report.blocks))
    return "\n\n".join(filter(None, [title, *blocks])) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading():
            return rf"\subsection*{{{_escaped(block.text)}}}"
        case Grid():
            return _table(block)
        case Preformatted():  # not verbatim, which a name could end
            boxes = [rf"\mbox{{{_escaped(line).replace(' ', '~')}}}" for line in lines(block.text)]
            return "\n".join(
                [r"\begin{flushleft}\ttfamily", "\\\\\n".join(boxes), r"\end{flushleft}"]
            )
        case Picture():
            return "\n\n".join(map(_block, block.instead))
    return _escaped(paragraph(block))


def _table(grid: Grid) -> str:
    header, *body = (" & ".join(map(_escaped, row)) + r" \\" for row in (grid.header, *grid.rows))
    columns = ("l" * grid.labels).ljust(len(grid.header), "r")[: len(grid.header)]
    rows = [r"\hline", header, r"\hline", *body, r"\hline"]
    return "\n".join([rf"\begin{{tabular}}{{{columns}}}", *rows, r"\end{tabular}"])


def _escaped(text: str) -> str:
    return printable(text).translate(_SPELLINGS).replace("--", "-{}-").replace("--", "-{}-")
