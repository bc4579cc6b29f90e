"""A report as plain content, apart from the format in which it is shown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Heading:
    """The start of a section."""

    text: str


@dataclass(frozen=True)
class Grid:
    """A table of formatted cells. Its first `labels` columns are words; the rest are figures."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1


@dataclass(frozen=True)
class Preformatted:
    """Lines whose spacing matters, such as a diagram made of characters."""

    text: str


@dataclass(frozen=True)
class Picture:
    """A plot, drawn by `draw(axes)` in the formats that can show it. The others show `instead`."""

    caption: str
    draw: Callable[[Any], object]
    size: tuple[float, float] = (6.4, 4.0)
    instead: Sequence["Block"] = ()


Block = str | Heading | Grid | Preformatted | Picture
"""A string is a paragraph. No block holds markup: all text is escaped when it is shown."""


@dataclass(frozen=True)
class Report:
    """A title, the conclusion in plain words, and the blocks that back it."""

    title: str
    conclusion: str
    blocks: Sequence[Block]
