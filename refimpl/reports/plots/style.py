"""The one look of all plots.

The colours are from Okabe and Ito's set for colour-blind readers. A series also has its own
dashes and marker, so that colour is never the only thing that tells two apart.
"""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from refimpl.reports.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BLUE, RED, GREEN, ORANGE, PINK, SKY = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#e69f00",
    "#cc79a7",
    "#56b4e9",
)
INK, GREY, FAINT = "#1d2329", "#707a83", "#e6e9ec"
COLOURS = (BLUE, RED, GREEN, ORANGE, PINK, SKY, INK)
DASHES = ("-", "--", "-.", ":")
MARKERS = "o^sDvPX*"
GUIDE_LINE: dict[str, Any] = {"color": GREY, "linewidth": 1, "linestyle": (0, (2, 2)), "zorder": 1}
_MOST_NAMES_INSIDE = 3


def line(i: int) -> dict[str, Any]:
    """The colour and dashes of the i-th series; the first 28 all differ."""
    return {"color": COLOURS[i % len(COLOURS)], "linestyle": DASHES[i % len(DASHES)]}


def dots(i: int) -> dict[str, Any]:
    """The colour and marker of the i-th series."""
    return {"color": COLOURS[i % len(COLOURS)], "marker": MARKERS[i % len(MARKERS)]}


def literal(name: object, most: int | None = 36) -> str:
    r"""A name that matplotlib will show as it is, but for the middle of a very long one.

    >>> print(literal("from $5 to $9"), literal("abcdefghij", most=5))
    from \$5 to \$9 ab…ij
    """
    text = printable(name)
    if most is not None and len(text) > most:
        text = f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"
    return text.replace("$", r"\$")  # or two of them would begin a formula


def finish(ax: "Axes", xlabel: str, ylabel: str, *, grid: Any = "both") -> "Axes":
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


def legend(ax: "Axes", *, inside: Any = None) -> None:
    """Name what was drawn with a label: at the place `inside` if few, else above the plot."""
    drawn: Iterable[Any] = [*ax.lines, *ax.collections, *ax.patches, *ax.containers]
    named = [each for each in drawn if hasattr(each, "series_name")]
    if not named:
        return
    names = [each.series_name for each in named]
    place: Mapping[str, Any] = {"loc": inside, "edgecolor": "none"}
    if inside is None or len(names) > _MOST_NAMES_INSIDE:
        inches = ax.get_position().width * ax.figure.bbox.width / ax.figure.dpi
        columns = max(1, int(inches / (0.55 + 0.068 * max(map(len, names)))))
        place = {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncols": columns, "frameon": False}
    box = ax.legend(named, ["name"] * len(names), fontsize=9, columnspacing=1.2, **place)
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set_text(name)  # afterwards, since a legend leaves out names that begin with _
