"""The training rows on their way down, level by level."""

from dataclasses import dataclass

import numpy as np

from refimpl.core.types import Bools, Floats, Ints


@dataclass(frozen=True)
class Rows:
    """An entry for each row in each tree, sorted by class.

    Attributes:
        row: The row of the table.
        y: Its class.
        weight: Its weight in this tree, above 0.
        node: Its node, counted along the level.
        place: Where the bins of the level above list it.
    """

    row: Ints
    y: Ints
    weight: Floats
    node: Ints
    place: Ints

    @classmethod
    def at_roots(cls, y: Ints, weights: Floats) -> "Rows":
        """From (trees, rows) weights. Tree t's root is node t."""
        tree, row = np.nonzero(weights)
        by_class = y[row].argsort(kind="stable")
        tree, row = tree[by_class], row[by_class]
        return cls(row, y[row], weights[tree, row], node=tree, place=row)

    def at(self, nodes: Bools) -> "Rows":
        """Only the entries at these nodes, which are counted afresh."""
        if nodes.all():
            return self
        kept = np.flatnonzero(nodes[self.node])
        node = (nodes.cumsum() - 1)[self.node[kept]]
        return Rows(self.row[kept], self.y[kept], self.weight[kept], node, self.place[kept])
