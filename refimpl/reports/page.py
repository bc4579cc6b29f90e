"""A report as one HTML file that needs no network."""

from base64 import b64encode
from collections.abc import Sequence
from html import escape
from importlib.resources import files

from refimpl._version import __version__
from refimpl.reports.canvas import picture_as_svg
from refimpl.reports.document import Block, Grid, Heading, Picture, Preformatted, Report
from refimpl.reports.text import lines, paragraph, printable

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<main>
<h1>{title}</h1>
<p class="conclusion">{conclusion}</p>
{blocks}
</main>
<footer>
{repeat}<p>Made by refimpl {version}{seed}.</p>
</footer>
</body>
</html>
"""
_LEGIBLE_PIXELS_PER_INCH = 49  # on a narrower screen a picture scrolls and stops shrinking
_LONG_CELL = 28  # characters; a longer cell is a sentence, and may wrap


def to_html(report: Report, *, command: str | None = None, seed: int | None = None) -> str:
    """The report as one page: the conclusion, the blocks, then the command and seed that repeat it.

    Pictures are drawn into the page, which loads nothing and runs no script. They need
    matplotlib. The same report gives the same bytes.

    >>> page = to_html(Report("Loans", "Drop <age>.", []), command="refimpl compare german")
    >>> "Drop &lt;age&gt;." in page
    True
    """
    repeat = command and f"<h2>To repeat this</h2>\n<pre>{_escaped(command)}</pre>\n"
    return _PAGE.format(
        title=_escaped(report.title),
        style=files(__package__).joinpath("page.css").read_text(encoding="utf-8"),
        conclusion=escape(paragraph(report.conclusion)),
        blocks="\n".join(map(block_as_html, report.blocks)),
        repeat=repeat or "",
        version=__version__,
        seed="" if seed is None else f" with seed {_escaped(seed)}",
    )


def block_as_html(block: Block) -> str:
    """One block as an HTML element."""
    match block:
        case Heading():
            return f"<h2>{_escaped(block.text)}</h2>"
        case Grid():
            return _table(block)
        case Preformatted():
            return "<pre>\n" + escape("\n".join(lines(block.text))) + "</pre>"
        case Picture():
            return figure_as_html(picture_as_svg(block), block.caption, block.size[0])
    return f"<p>{escape(paragraph(block))}</p>"


def figure_as_html(svg: bytes, caption: str, inches: float) -> str:
    """A captioned picture, `inches` wide, held in the element itself."""
    source = "data:image/svg+xml;base64," + b64encode(svg).decode()
    least = f"min-width:{inches * _LEGIBLE_PIXELS_PER_INCH:.0f}px"
    image = f'<img alt="{_escaped(caption)}" style="{least}" src="{source}">'
    return f"<figure>{_scrolling(image)}<figcaption>{_escaped(caption)}</figcaption></figure>"


def _table(grid: Grid) -> str:
    head = _row(grid.header, "th", grid.labels) if any(grid.header) else ""
    body = "\n".join(_row(row, "td", grid.labels) for row in grid.rows)
    return _scrolling(f"<table>\n<thead>{head}</thead>\n<tbody>\n{body}\n</tbody></table>")


def _row(cells: Sequence[str], tag: str, labels: int) -> str:
    def cell(column: int, text: str) -> str:
        kind = "long" if len(str(text)) > _LONG_CELL else "word" if column < labels else "figure"
        return f'<{tag} class="{kind}">{_escaped(text)}</{tag}>'

    return f"<tr>{''.join(cell(*each) for each in enumerate(cells))}</tr>"


def _scrolling(element: str) -> str:
    return f'<div class="scroll">{element}</div>'


def _escaped(text: object) -> str:
    return escape(printable(text))
