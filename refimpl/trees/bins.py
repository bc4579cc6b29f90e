"""Which bin each row falls in, at every open node and in every column.

A column is sorted once. Splitting a node keeps the order of its values, so from then on the
bins only need new numbers.
"""

from dataclasses import dataclass

import numpy as np

from refimpl.core.table import Table
from refimpl.core.types import Bools, Floats, Ints
from refimpl.trees.counts import tally
from refimpl.trees.histograms import Histograms


@dataclass(frozen=True)
class Bins:
    """A bin for each (node, column, value) that occurs, numbered in that order.

    Attributes:
        of_row: (columns, rows), the bin of each row in each column.
        value: Each bin's value.
        edges: Where the bins of each (node, column) begin, and where the last ones end.
        nominal: Whether each column is nominal.
    """

    of_row: Ints
    value: Floats
    edges: Ints
    nominal: Bools

    @classmethod
    def of(cls, table: Table) -> "Bins":
        """The bins of one node that holds the whole table."""
        columns = np.ascontiguousarray(table.values.T)
        values, ranks = zip(*(np.unique(x, return_inverse=True) for x in columns), strict=True)
        edges = np.cumsum([0, *map(len, values)])
        return cls(np.array(ranks) + edges[:-1, None], np.concatenate(values), edges, table.nominal)

    def histograms(self, y: Ints, weights: Floats, n_classes: int) -> Histograms:
        """The histogram of every node and column, from one pass over the rows."""
        n_columns, n_bins = len(self.nominal), len(self.value)
        slots = (self.of_row + y * n_bins).ravel()
        counts = tally(slots, np.tile(weights, n_columns), n_classes * n_bins)
        nominal = np.tile(self.nominal, len(self.edges) // n_columns)[: len(self.edges) - 1]
        return Histograms(counts.reshape(n_classes, n_bins), self.value, self.edges, nominal)

    def handed_down(self, rows: Ints, child: Ints, parent: Ints) -> "Bins":
        """The bins of the next level, in which `rows[i]` is at `child[i]`, a child of `parent[c]`.

        Each child gets a copy of its parent's bins, and those that no row falls in are dropped.
        """
        n_columns = len(self.nominal)
        node_edges = self.edges[::n_columns]
        ends = (node_edges[parent + 1] - node_edges[parent]).cumsum()
        shift = ends - node_edges[parent + 1]  # from a parent's bin to a child's copy of it

        in_copy = self.of_row.take(rows, axis=1)
        in_copy += shift[child]
        occupied = np.zeros(ends[-1], dtype=bool)
        occupied[in_copy] = True
        kept = np.flatnonzero(occupied)
        renumbered = np.empty(ends[-1], dtype=np.intp)
        renumbered[kept] = np.arange(len(kept))

        starts = self.edges[:-1].reshape(-1, n_columns)[parent] + shift[:, None]
        edges = np.append(kept.searchsorted(starts), len(kept))
        value = self.value[kept - shift.repeat(np.diff(edges[::n_columns]))]
        return Bins(renumbered.take(in_copy), value, edges, self.nominal)
