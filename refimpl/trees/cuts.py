"""Every way to cut a histogram in two, in the order in which ties are broken."""

from dataclasses import dataclass

import numpy as np

from refimpl.core.types import Bools, Floats, Ints
from refimpl.trees.histograms import Histograms


@dataclass(frozen=True)
class Cuts:
    """Candidate splits, histogram by histogram.

    Attributes:
        bin: The last bin that goes left if numeric, and the only one if nominal. The bin of
            missing values stands for "present against missing".
        missing_left: Whether the histogram's missing values go left.
        counts: (branches, classes, cuts), with the left branch first.
    """

    bin: Ints
    missing_left: Bools
    counts: Floats


def all_cuts(h: Histograms) -> Cuts:
    """The cuts from the lowest value up, each with missing values right and then left.

    "Present against missing" comes last. No cut leaves a branch empty.
    """
    is_missing = np.isnan(h.value)
    own = h.counts * ~is_missing
    before, after = h.sums_around(own)
    alone = h.nominal[h.owner] & ~is_missing
    counts = np.array([own + before * ~alone, after + before * alone])
    parts_rows = counts[1].any(axis=0) | (is_missing & before.any(axis=0))
    if not is_missing.any():
        bins = np.flatnonzero(parts_rows)
        return Cuts(bins, np.zeros(len(bins), dtype=bool), counts.take(bins, axis=2))

    last = h.edges[1:][h.owner] - 1
    either_way = parts_rows & is_missing[last] & ~is_missing
    bins, side = np.nonzero(np.column_stack([parts_rows, either_way]))
    missing_left = side == 1
    missing = (h.counts - own).take(last[bins], axis=1)
    goes = np.array([missing_left, ~missing_left])[:, None]
    return Cuts(bins, missing_left, counts.take(bins, axis=2) + missing * goes)


def thresholds(h: Histograms, bins: Ints) -> Floats:
    """The threshold of the cut at each of these bins, as `Nodes` holds it."""
    value, following = h.value[bins], h.value.take(bins + 1, mode="clip")
    threshold = np.where(h.nominal[h.owner[bins]], value, midpoint(value, following))
    return np.where(np.isnan(value), np.inf, threshold)


def midpoint(low: Floats, high: Floats) -> Floats:
    """Half-way between, or `low` where the nearest float to that would not be below `high`.

    >>> midpoint(np.array([1.0, 1.0]), np.array([2.0, np.nextafter(1.0, 2)])).tolist()
    [1.5, 1.0]
    """
    with np.errstate(over="ignore"):
        middle = (low + high) / 2
    middle = np.where(np.isinf(middle), low / 2 + high / 2, middle)
    return np.where(middle < high, middle, low)
