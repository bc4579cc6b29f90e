"""A grown tree as arrays, and the way a row travels down it."""

from dataclasses import dataclass

import numpy as np

from refimpl.core.types import Bools, Floats, Ints

LEAF = -1
_STEPS_AT_ONCE = 4


@dataclass(frozen=True, eq=False)
class Nodes:
    """A tree's nodes, level by level and from left to right. Node 0 is the root.

    Attributes:
        feature: The column that a node tests, or -1 at a leaf.
        threshold: For a numeric column, `x <= threshold` goes left. For a nominal one, it is the
            code of the one category that goes left. Infinity, for either, sends left every value
            that is present. It is 0 at a leaf.
        missing_left: Whether a missing value goes left.
        left: The left child, or -1 at a leaf. The right child is the node after it.
        counts: (nodes, classes), the weight of the training rows of each class.
    """

    feature: Ints
    threshold: Floats
    missing_left: Bools
    left: Ints
    counts: Floats

    def __len__(self) -> int:
        return len(self.feature)

    @property
    def is_leaf(self) -> Bools:
        """True for each leaf."""
        return np.asarray(self.feature == LEAF)

    @property
    def depth(self) -> Ints:
        """Each node's distance from the root."""
        depth = np.zeros(len(self), dtype=np.intp)
        for node in np.flatnonzero(~self.is_leaf):
            depth[self.left[node] : self.left[node] + 2] = depth[node] + 1
        return depth


def linked(feature: Ints, threshold: Floats, missing_left: Bools, counts: Floats) -> Nodes:
    """Nodes from their tests alone: in this order, the i-th split has children 2i - 1 and 2i."""
    splits = feature != LEAF
    left = np.where(splits, 2 * np.cumsum(splits) - 1, LEAF)
    return Nodes(feature, np.where(splits, threshold, 0), missing_left & splits, left, counts)


def goes_left(
    x: Floats, test: Ints, threshold: Floats, nominal: Bools, missing_left: Bools
) -> Bools:
    """Whether each value passes its test. `test` says which entry of the other arrays that is."""
    t = threshold.take(test)
    left = x <= t
    if (by_category := nominal & np.isfinite(threshold)).any():
        left &= ~by_category.take(test) | (x == t)
    if (missing := np.isnan(x)).any():
        left |= missing & missing_left.take(test)
    return left


def leaves_of(nodes: Nodes, values: Floats, nominal: Bools) -> Ints:
    """The leaf that each row reaches. All rows take each step together.

    A leaf is given a test that every value passes, and is its own left child. So rows can wait
    there, and those that have arrived need only be set aside now and then.
    """
    is_leaf, cells = nodes.is_leaf, values.ravel()
    feature, left = (
        np.maximum(nodes.feature, 0),
        np.where(is_leaf, np.arange(len(nodes)), nodes.left),
    )
    tests = (
        np.where(is_leaf, np.inf, nodes.threshold),
        nominal[feature],
        nodes.missing_left | is_leaf,
    )
    leaf, rows = np.zeros(len(values), dtype=np.intp), np.arange(len(values))
    while len(rows):
        at, first_cell = leaf[rows], rows * values.shape[1]
        for _ in range(_STEPS_AT_ONCE):
            at = left.take(at) + ~goes_left(cells.take(first_cell + feature.take(at)), at, *tests)
        leaf[rows] = at
        rows = rows.compress(~is_leaf[at])
    return leaf
