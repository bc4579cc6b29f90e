"""Growing trees a level at a time. Many trees are just a first level with many roots."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from refimpl.core.table import Table
from refimpl.core.types import Bools, Floats, Ints
from refimpl.trees.bins import Bins
from refimpl.trees.counts import tally
from refimpl.trees.nodes import LEAF, Nodes, goes_left, linked
from refimpl.trees.rules import Rules
from refimpl.trees.search import Splits, best_splits


@dataclass(frozen=True)
class Training:
    """A table and its class indices, with the columns sorted once for any number of trees."""

    table: Table
    y: Ints
    n_classes: int
    bins: Bins

    @classmethod
    def of(cls, table: Table, y: Ints, n_classes: int) -> "Training":
        """Sort the table's columns."""
        return cls(table, y, n_classes, Bins.of(table))


def grow(
    data: Training, weights: Floats, rules: Rules, generators: Sequence[np.random.Generator]
) -> list[Nodes]:
    """One tree for each row of `weights`, which is (trees, rows). A weight of 0 drops a row."""
    node, row = np.nonzero(weights)  # from here on, each (tree, row) travels on its own
    weight = weights[node, row]
    rules = replace(rules, lightest_row=weight.min())
    tree = np.arange(len(weights))  # of each node at this level
    bins, column_in_bins, parent = data.bins, row, np.zeros_like(tree)
    levels: list[tuple[Ints, Splits, Floats]] = []

    while len(tree):
        slots = node * data.n_classes + data.y[row]
        counts = tally(slots, weight, len(tree) * data.n_classes).reshape(len(tree), -1)
        is_open = rules.may_split(counts, depth=len(levels))
        splits = Splits.none(len(tree))
        levels.append((tree, splits, counts))
        if not is_open.any():
            break

        live = np.flatnonzero(is_open[node])
        row, weight, node = row[live], weight[live], _renumbered(is_open)[node[live]]
        bins = bins.handed_down(column_in_bins[live], node, parent[is_open])
        histograms = bins.histograms(data.y[row], weight, data.n_classes)
        varies = histograms.sizes.reshape(is_open.sum(), -1) > 1
        allowed = _drawn(varies, rules.n_candidates, tree[is_open], generators)
        found = best_splits(histograms, allowed, rules)
        splits.feature[is_open] = found.feature
        splits.threshold[is_open] = found.threshold
        splits.missing_left[is_open] = found.missing_left

        is_split = found.feature != LEAF
        column_in_bins = np.flatnonzero(is_split[node])
        row, weight, node = row[column_in_bins], weight[column_in_bins], node[column_in_bins]
        x = data.table.values[row, found.feature[node]]
        nominal = data.table.nominal[found.feature]
        left = goes_left(x, node, found.threshold, nominal, found.missing_left)
        node = 2 * _renumbered(is_split)[node] + ~left
        parent = np.flatnonzero(is_split).repeat(2)
        tree = tree[is_open][parent]
    return _trees_of(levels)


def _renumbered(kept: Bools) -> Ints:
    """The position of each kept item among the kept ones."""
    return np.asarray(kept.cumsum() - 1)


def _drawn(varies: Bools, n: int, tree: Ints, generators: Sequence[np.random.Generator]) -> Bools:
    """At each node, `n` of the columns that vary there, drawn by its tree's own generator."""
    n_columns = varies.shape[1]
    if n >= n_columns:
        return varies
    trees, n_nodes = np.unique(tree, return_counts=True)
    draws = [generators[t].random((k, n_columns)) for t, k in zip(trees, n_nodes, strict=True)]
    lots = np.concatenate(draws) + ~varies
    return np.asarray(varies & (lots <= np.partition(lots, n - 1, axis=1)[:, n - 1 : n]))


def _trees_of(levels: Sequence[tuple[Ints, Splits, Floats]]) -> list[Nodes]:
    """Sort the levels' nodes by the tree that they belong to."""
    parts = [(tree, s.feature, s.threshold, s.missing_left, counts) for tree, s, counts in levels]
    tree, *arrays = map(np.concatenate, zip(*parts, strict=True))
    members = np.split(tree.argsort(kind="stable"), np.bincount(tree).cumsum()[:-1])
    return [linked(*(array[own] for array in arrays)) for own in members]
