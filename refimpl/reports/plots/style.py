"""The one look of all plots.

The colours are from Okabe and Ito's set for colour-blind readers. A series also has its own
dashes or marker, so that colour is never the only thing that tells two apart.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from refimpl.reports.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

INK, GREY, FAINT = "#1d2329", "#707a83", "#e6e9ec"
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", INK)
BLUE, RED, GREEN = COLOURS[:3]
DASHES = ("-", "--", "-.", ":")
MARKERS = "o^sDvPX*"
GUIDE_LINE: dict[str, Any] = {"color": GREY, "linewidth": 1, "linestyle": (0, (2, 2)), "zorder": 1}
RING: dict[str, Any] = {"color": INK, "marker": "o", "markersize": 11, "mfc": "none", "ls": ""}
_MOST_NAMES_INSIDE = 4


def line(i: int) -> dict[str, Any]:
    """The colour and dashes of the i-th series; the first 28 all differ."""
    return {"color": COLOURS[i % len(COLOURS)], "linestyle": DASHES[i % len(DASHES)]}


def dots(i: int) -> dict[str, Any]:
    """The colour and marker of the i-th series."""
    return {"color": COLOURS[i % len(COLOURS)], "marker": MARKERS[i % len(MARKERS)]}


def n_series(ax: Axes) -> int:
    """How many named series the axes hold, so that one more can look different."""
    return len(ax.get_legend_handles_labels()[0])


def literal(name: object, most: int = 36) -> str:
    r"""A name that matplotlib will show as it is, but for the middle of a very long one.

    >>> print(literal("from $5 to $9"), literal("abcdefghij", most=5))
    from \$5 to \$9 ab…ij
    """
    text = printable(name)
    if len(text) > most:
        text = f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"
    if text.startswith("_"):  # a legend would leave it out
        text = "\N{ZERO WIDTH SPACE}" + text
    return text.replace("$", r"\$")  # two of them would enclose a formula


def finish(ax: Axes, xlabel: str, ylabel: str, *, grid: Any = "both") -> Axes:
    """Label the axes and give them the common frame; `grid` is "x", "y", "both" or None."""
    ax.set_xlabel(literal(xlabel, 70))
    ax.set_ylabel(literal(ylabel, 50))
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(GREY)
    ax.tick_params(color=GREY, labelsize=9)
    if grid:
        ax.grid(axis=grid, color=FAINT)
    ax.set_axisbelow(True)
    return ax


def legend(ax: Axes, *, inside: Any = None) -> None:
    """Name the series: at the place `inside` if they are few, and else above the plot."""
    _, names = ax.get_legend_handles_labels()
    if inside and 0 < len(names) <= _MOST_NAMES_INSIDE:
        ax.legend(loc=inside, fontsize=9, edgecolor="none")
    elif names:
        inches = ax.bbox.width / ax.figure.dpi
        columns = max(1, int(inches / (0.5 + 0.068 * max(map(len, names)))))
        above: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderaxespad": 0}
        ax.legend(ncols=columns, fontsize=9, frameon=False, columnspacing=1.2, **above)
