"""Which bin each row falls in, at every open node and in every column.

A column is sorted once. Splitting a node keeps the order of its values, so from then on the
bins only need new numbers.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from refimpl.core.table import Table
from refimpl.core.types import Floats, Ints
from refimpl.trees.counts import tally
from refimpl.trees.rows import Rows


@dataclass(frozen=True)
class Bins:
    """A bin for each (node, column, value) that occurs, numbered in that order.

    Attributes:
        of_row: (rows, columns), the bin of each cell.
        value: Each bin's value.
        edges: Where the bins of each (node, column) begin, and where the last ones end.
    """

    of_row: Ints
    value: Floats
    edges: Ints

    @classmethod
    def of(cls, table: Table) -> "Bins":
        """The bins of one node that holds the whole table."""
        columns = np.ascontiguousarray(table.values.T)
        values, ranks = zip(*(np.unique(x, return_inverse=True) for x in columns), strict=True)
        edges = np.cumsum([0, *map(len, values)])
        return cls(np.column_stack(ranks) + edges[:-1], np.concatenate(values), edges)

    def handed_down(self, rows: Rows, parent: Ints, n_classes: int) -> tuple["Bins", Floats]:
        """The bins of the next level, whose nodes have these parents, and their class counts.

        Each child gets a copy of its parent's bins. Its rows are counted into them, and the bins
        that stay empty are dropped.
        """
        n_columns = self.of_row.shape[1]
        starts = self.edges[:-1].reshape(-1, n_columns)[parent]
        ends = self.edges[(parent + 1) * n_columns]
        copy_ends = (ends - starts[:, 0]).cumsum()
        shift = copy_ends - ends  # from a parent's bin to the child's copy of it

        of_row = self.of_row.take(rows.place, axis=0)
        of_row += shift[rows.node][:, None]
        counts = _class_counts(of_row, rows, n_classes, n_bins=copy_ends[-1])

        kept = np.flatnonzero(counts.any(axis=0))
        renumbered = np.empty(copy_ends[-1], dtype=np.intp)
        renumbered[kept] = np.arange(len(kept))
        renumbered.take(of_row, out=of_row, mode="clip")  # in place, to spare a large copy
        edges = np.append(kept.searchsorted(starts + shift[:, None]), len(kept))
        value = self.value[kept - shift.repeat(np.diff(edges[::n_columns]))]
        return Bins(of_row, value, edges), counts.take(kept, axis=1)


def _class_counts(of_row: Ints, rows: Rows, n_classes: int, n_bins: int) -> Floats:
    """(classes, bins): one pass over the cells counts every column of every node."""
    counts = np.empty((n_classes, n_bins))
    for c, (first, end) in enumerate(pairwise(rows.y.searchsorted(np.arange(n_classes + 1)))):
        weights = rows.weight[first:end].repeat(of_row.shape[1])
        counts[c] = tally(of_row[first:end].ravel(), weights, n_bins)
    return counts
