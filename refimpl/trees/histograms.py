"""Class counts by value: all that the search for a split needs to know of a node's column."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from refimpl.core.types import Bools, Floats, Ints


@dataclass(frozen=True)
class Histograms:
    """Many histograms, laid end to end. Each has a bin for every value that occurs, in order.

    Attributes:
        counts: (classes, bins), the weight of each class in each bin.
        value: Each bin's value. A histogram's missing values are in its last bin, as NaN.
        edges: Histogram h has the bins from `edges[h]` up to, not including, `edges[h + 1]`.
        nominal: Whether each histogram's values are categories.
    """

    counts: Floats
    value: Floats
    edges: Ints
    nominal: Bools

    @cached_property
    def sizes(self) -> Ints:
        """The number of bins in each histogram."""
        return self.edges[1:] - self.edges[:-1]

    @cached_property
    def owner(self) -> Ints:
        """The histogram to which each bin belongs."""
        return np.arange(len(self.sizes)).repeat(self.sizes)

    def pick(self, which: Ints) -> "Histograms":
        """Only these histograms."""
        sizes = self.sizes[which]
        edges = np.concatenate([[0], sizes.cumsum()])
        bins = np.arange(edges[-1]) + (self.edges[which] - edges[:-1]).repeat(sizes)
        return Histograms(
            self.counts.take(bins, axis=1), self.value[bins], edges, self.nominal[which]
        )

    def with_pure_runs_merged(self) -> "Histograms":
        """Neighbouring numeric bins that hold one and the same class become one bin.

        Moving a cut along such a run moves rows of one class across. Under every built-in
        criterion the score has no peak on the way, so the best score lies at an end of the run.
        When a class is rare, that leaves few cuts to score.
        """
        has = self.counts > 0
        classes_in_pair = (has[:, 1:] | has[:, :-1]).sum(axis=0, dtype=np.min_scalar_type(len(has)))
        begins_run = np.isnan(self.value) | self.nominal.repeat(self.sizes)
        begins_run[1:] |= classes_in_pair > 1
        begins_run[self.edges[:-1]] = True
        first = np.flatnonzero(begins_run)
        counts = np.add.reduceat(self.counts, first, axis=1)
        return Histograms(counts, self.value[first], first.searchsorted(self.edges), self.nominal)

    def sums_around(self, counts: Floats) -> tuple[Floats, Floats]:
        """For each bin, the sums of `counts` before it and after it in its own histogram."""
        if (counts == np.floor(counts)).all() and counts.sum() < 2**53:
            # Whole numbers add exactly, so one running sum can serve all the histograms.
            running = np.zeros((len(counts), counts.shape[1] + 1))
            counts.cumsum(axis=1, out=running[:, 1:])
            at_edge = running.take(self.edges, axis=1)
            before = running[:, :-1] - at_edge[:, :-1].take(self.owner, axis=1)
            return before, at_edge[:, 1:].take(self.owner, axis=1) - running[:, 1:]
        backwards = _sums_before(counts[:, ::-1], self.owner[::-1])
        return _sums_before(counts, self.owner), backwards[:, ::-1]


def _sums_before(counts: Floats, owner: Ints) -> Floats:
    """Running sums that only ever add, so that a tiny weight survives beside a huge one.

    Each bin starts with the count of the bin before it, and each pass doubles its reach.
    """
    sums = np.zeros(counts.shape)
    sums[:, 1:] = counts[:, :-1] * (owner[1:] == owner[:-1])
    reach = 1
    while (same := owner[reach:] == owner[:-reach]).any():
        sums[:, reach:] += sums[:, :-reach] * same
        reach *= 2
    return sums
