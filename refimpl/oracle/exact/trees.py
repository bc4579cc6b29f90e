"""Splits and whole trees, by trying every cut on every row."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from refimpl.oracle.exact.arithmetic import Matrix, Vector, total
from refimpl.oracle.exact.criteria import gain_ratio, gini_gain, hellinger, information_gain
from refimpl.oracle.exact.signatures import AnyOf, assume, operation

TIE = Fraction(1, 10**12)
TABLE = ("cell[rows, columns]", "class[rows]", "flag[columns]", "amount[rows]", "criterion")
_SCORES = {
    "hellinger": hellinger,
    "entropy": information_gain,
    "c45": information_gain,
    "gini": gini_gain,
    "gain_ratio": gain_ratio,
}

Node = dict[str, Any]


class Row(NamedTuple):
    """A training row. A missing cell is None."""

    cells: Vector
    label: int
    weight: Fraction


class Split(NamedTuple):
    """A test, with the class counts that it sends each way and their score."""

    test: Node
    counts: Matrix
    score: Fraction


@operation("number[rows]", "label[rows]", relative=1e-12, absolute=0)
def best_cut(x: Vector, y: list[int], *, tie: Fraction = TIE) -> Any:
    """The threshold `t` for which sending left the rows with `x <= t` has the best `hellinger`.

    The candidates are the midpoints of adjacent distinct values of `x`; where a midpoint rounds
    to the higher value, the lower value stands in. Scores within 1e-12 of the best tie, and the
    lowest threshold wins. Both classes are present, and at least two distinct values.
    """
    assume(len(set(x)) > 1 and len(set(y)) > 1)
    X, ones = [[value] for value in x], [Fraction(1)] * len(y)
    return (best_split(X, y, [False], ones, "hellinger", 1, tie=tie) or {})["threshold"]


@operation(*TABLE, "size", relative=1e-12, absolute=0)
def best_split(
    X: Matrix,
    y: list[int],
    nominal: list[bool],
    weights: Vector,
    criterion: str,
    min_samples_leaf: int,
    *,
    tie: Fraction = TIE,
) -> Node | None:
    """The root's test, `{feature, threshold, missing_left}` or `{feature, category, missing_left}`.

    Rows of weight 0 do not exist; some row has weight. The answer is null if one class has all
    the weight or there is no candidate. A best score of 0 is still a split.

    Candidates come in this order: by feature; within a feature by threshold or category, rising;
    within those, missing values right and then left. A numeric feature offers the thresholds of
    `best_cut`. A nominal feature with at least two values present offers each as a `category`,
    which goes left while all others go right. A feature with missing and present values offers,
    last, `threshold` infinity with `missing_left` false: present goes left and missing right.
    Where no row misses the feature, `missing_left` is true if the left has more weight than the
    right. A candidate needs a weight of at least `min_samples_leaf` on each side.

    The criteria "hellinger", "entropy", "gini" and "gain_ratio" score the weighted class counts
    by `hellinger`, `information_gain`, `gini_gain` and `gain_ratio`. The first candidate within
    1e-12 of the best wins. For "c45", find each feature's winner by `information_gain`; average
    their gains; keep those whose gain is at least that average less 1e-12; of these the first
    within 1e-12 of the best `gain_ratio` wins.
    """
    rows = _rows(X, y, weights)
    splits = list(_splits(rows, nominal, criterion, min_samples_leaf, max(y) + 1))
    return _winner(splits, criterion, tie).test if splits else None


@operation("number[rows, columns]", "class[rows]", "criterion", relative=1e-12, absolute=0)
def any_best_split(X: Matrix, y: list[int], criterion: str, *, tie: Fraction = TIE) -> AnyOf:
    """`{feature, threshold}` of any candidate of `best_split` that scores within 1e-12 of the best.

    This is for programs that break ties in their own way. Features are numeric, weights are 1,
    the criterion is not "c45", and there is a candidate.
    """
    rows = _rows(X, y, [Fraction(1)] * len(y))
    splits = list(_splits(rows, [False] * len(X[0]), criterion, 1, max(y) + 1))
    assume(splits and criterion != "c45")
    tests = [split.test for split in _tied(splits, tie)]
    return AnyOf({"feature": test["feature"], "threshold": test["threshold"]} for test in tests)


@operation(*TABLE, "size", "size", "size", relative=1e-12, absolute=0)
def tree(
    X: Matrix,
    y: list[int],
    nominal: list[bool],
    weights: Vector,
    criterion: str,
    min_samples_leaf: int,
    min_samples_split: int,
    max_depth: int,
    *,
    tie: Fraction = TIE,
) -> list[Node]:
    """The list of a tree's nodes, level by level and from left to right, the root first.

    A leaf is `{counts}`: the weight of its rows in each class from 0 to the largest in `y`. Every
    such class occurs in `y`. Any other node also has the fields of its rows'
    `best_split`, and `{left, right}`, its children's positions in the list. A node is a leaf if
    its depth is `max_depth` (the root's is 0), if its weight is below `min_samples_split` (which
    is at least 2), or if `best_split` is null.
    """
    queue, n_classes = [(_rows(X, y, weights), 0)], max(y) + 1
    assume(len(set(y)) == n_classes and min_samples_split >= 2)
    nodes = []
    for rows, depth in queue:
        node: Node = {"counts": _counts(rows, n_classes)}
        may_split = depth < max_depth and total(node["counts"]) >= min_samples_split
        splits = list(_splits(rows, nominal, criterion, min_samples_leaf, n_classes))
        if may_split and splits:
            test = _winner(splits, criterion, tie).test
            node |= test | {"left": len(queue), "right": len(queue) + 1}
            queue += [(side, depth + 1) for side in _parted(rows, test)]
        nodes.append(node)
    return nodes


def goes_left(test: Node, cells: Vector) -> bool:
    """Whether a row passes a test."""
    cell = cells[test["feature"]]
    if cell is None:
        return bool(test["missing_left"])
    return bool(cell == test["category"] if "category" in test else cell <= test["threshold"])


def _rows(X: Matrix, y: list[int], weights: Vector) -> list[Row]:
    assume(any(weights))
    return [row for row in map(Row, X, y, weights) if row.weight]


def _counts(rows: list[Row], n_classes: int) -> Vector:
    return [total(row.weight for row in rows if row.label == c) for c in range(n_classes)]


def _parted(rows: list[Row], test: Node) -> tuple[list[Row], list[Row]]:
    left = [row for row in rows if goes_left(test, row.cells)]
    return left, [row for row in rows if not goes_left(test, row.cells)]


def _tests(cells: list[Fraction | None], nominal: bool) -> Iterator[Node]:
    """One feature's candidates, in their order. `missing_left` is None if nothing is missing."""
    values = sorted({cell for cell in cells if cell is not None})
    for i, value in enumerate(values if nominal and len(values) > 1 else values[:-1]):
        cut = {"category": value} if nominal else {"threshold": _midpoint(value, values[i + 1])}
        for side in (False, True) if None in cells else (None,):
            yield cut | {"missing_left": side}
    if values and None in cells:
        yield {"threshold": math.inf, "missing_left": False}


def _midpoint(low: Fraction, high: Fraction) -> Fraction:
    nearest = Fraction(float((low + high) / 2))
    return nearest if nearest < high else low


def _splits(
    rows: list[Row], nominal: list[bool], criterion: str, least: int, n_classes: int
) -> Iterator[Split]:
    if len({row.label for row in rows}) < 2:
        return
    for feature, is_nominal in enumerate(nominal):
        for cut in _tests([row.cells[feature] for row in rows], is_nominal):
            test = {"feature": feature, **cut}
            counts = [_counts(side, n_classes) for side in _parted(rows, test)]
            left, right = map(total, counts)
            if test["missing_left"] is None:
                test["missing_left"] = left > right
            if min(left, right) >= least:
                yield Split(test, counts, _SCORES[criterion](counts))


def _tied(splits: list[Split], tie: Fraction) -> list[Split]:
    best = max(split.score for split in splits)
    return [split for split in splits if split.score >= best - tie]


def _winner(splits: list[Split], criterion: str, tie: Fraction) -> Split:
    if criterion == "c45":
        features = sorted({split.test["feature"] for split in splits})
        firsts = [_tied([s for s in splits if s.test["feature"] == f], tie)[0] for f in features]
        average = total(split.score for split in firsts) / len(firsts)
        splits = [
            s._replace(score=gain_ratio(s.counts)) for s in firsts if s.score >= average - tie
        ]
    return _tied(splits, tie)[0]
