"""Neighbours, and the rows that SMOTE invents. Whatever is random is an input."""

import math
from collections.abc import Callable
from fractions import Fraction
from statistics import median, pvariance

from refimpl.oracle.exact.arithmetic import Matrix, Vector, sqrt, total
from refimpl.oracle.exact.signatures import assume, operation, refuse_unless

NEAR = Fraction(1, 10**14)


@operation("number[rows, columns]", "size")
def neighbours(X: Matrix, k: int, *, tie: Fraction = NEAR) -> list[list[int]]:
    """For each row, the positions of its `k` nearest other rows, nearest first.

    Distance is Euclidean. A row is never its own neighbour, but its duplicate is. Each place goes
    to the earliest remaining row whose squared distance is at most `1 + 1e-14` times the least
    that remains. Refuse a `k` that is not below the number of rows.
    """
    return _nearest(X, k, lambda a, b: total((u - v) ** 2 for u, v in zip(a, b, strict=True)), tie)


@operation("cell[rows, columns]", "flag[columns]", "size")
def mixed_neighbours(
    X: Matrix, nominal: list[bool], k: int, *, tie: Fraction = NEAR
) -> list[list[int]]:
    """`neighbours` among rows with nominal columns or missing values, as in SMOTE-NC.

    A missing number stands at the median of its column's present numbers. Each nominal column in
    which two rows differ adds `Med^2` to their squared distance; missing is a category of its own.
    `Med` is the median of the numeric columns' standard deviations, each taken over the `n`
    present numbers and dividing by `n`. If that median is 0, it is the median of those above 0,
    or 1 if there is none. There is a numeric column, and each has a number present.
    """
    columns = {j: [r[j] for r in X if r[j] is not None] for j, n in enumerate(nominal) if not n}
    assume(columns and all(columns.values()))
    spreads = [sqrt(pvariance(column)) for column in columns.values()]
    med = median(spreads) or median([spread for spread in spreads if spread] or [Fraction(1)])
    filled = [
        [
            median(columns[j]) if cell is None and j in columns else cell
            for j, cell in enumerate(row)
        ]
        for row in X
    ]

    def squared(a: Vector, b: Vector) -> Fraction:
        cells = zip(a, b, nominal, strict=True)
        return total(med**2 * (u != v) if named else (u - v) ** 2 for u, v, named in cells)

    return _nearest(filled, k, squared, tie)


@operation("count[rows, columns]", "class[rows]", "size")
def nominal_neighbours(X: Matrix, y: list[int], k: int, *, tie: Fraction = NEAR) -> list[list[int]]:
    """`neighbours` among rows whose columns are all nominal, as in SMOTE-N.

    The squared distance is the sum over columns of the square of the value difference,
    `sum over classes c of |P(c | v) - P(c | w)|`. `P(c | v)` is the share of class `c` among the
    rows that have the category `v` in that column.
    """

    def shares(j: int, category: Fraction) -> Vector:
        labels = [label for row, label in zip(X, y, strict=True) if row[j] == category]
        return [Fraction(labels.count(c), len(labels)) for c in sorted(set(y))]

    def difference(j: int, v: Fraction, w: Fraction) -> Fraction:
        return total(abs(p - q) for p, q in zip(shares(j, v), shares(j, w), strict=True))

    return _nearest(
        X, k, lambda a, b: total(difference(j, v, b[j]) ** 2 for j, v in enumerate(a)), tie
    )


@operation("number[columns]", "number[columns]", "share", relative=1e-12)
def smote_row(row: Vector, neighbour: Vector, gap: Fraction) -> Vector:
    """`row + gap * (neighbour - row)`: that share of the way from `row` to `neighbour`."""
    return [x + gap * (z - x) for x, z in zip(row, neighbour, strict=True)]


@operation("number[rows, columns]", "size", "row[new]", "count[new]", "share[new]", relative=1e-12)
def smote(
    X: Matrix, k: int, seeds: list[int], picks: list[int], gaps: Vector, *, tie: Fraction = NEAR
) -> Matrix:
    """The new rows made from the minority rows `X`, with the draws given.

    New row `i` is the `smote_row` from `X[seeds[i]]`, by `gaps[i]`, towards the row at place
    `picks[i]` (from 0, and below `k`) among that seed's `neighbours`.
    """
    assume(max(seeds) < len(X) and max(picks) < k < len(X))
    nearest, draws = neighbours(X, k, tie=tie), zip(seeds, picks, gaps, strict=True)
    return [smote_row(X[seed], X[nearest[seed][pick]], gap) for seed, pick, gap in draws]


@operation(
    "cell[rows, columns]",
    "flag[columns]",
    "size",
    "row[new]",
    "count[new]",
    "share[new]",
    relative=1e-12,
)
def mixed_smote(
    X: Matrix,
    nominal: list[bool],
    k: int,
    seeds: list[int],
    picks: list[int],
    gaps: Vector,
    *,
    tie: Fraction = NEAR,
) -> Matrix:
    """`smote` by `mixed_neighbours`, as in SMOTE-NC.

    A nominal cell is the commonest category among the seed's `k` neighbours, missing included; of
    equally common ones, that of the nearest neighbour. The seed has no vote. Where either number
    is missing, a numeric cell is the seed's, which may itself be missing.
    """
    assume(max(seeds) < len(X) and max(picks) < k < len(X))
    nearest = mixed_neighbours(X, nominal, k, tie=tie)

    def cell(seed: int, pick: int, gap: Fraction, j: int) -> Fraction:
        ballots = [X[i][j] for i in nearest[seed]]
        x, z = X[seed][j], ballots[pick]
        if nominal[j]:
            return max(ballots, key=ballots.count)
        return x if x is None or z is None else x + gap * (z - x)

    draws = zip(seeds, picks, gaps, strict=True)
    return [[cell(seed, pick, gap, j) for j in range(len(nominal))] for seed, pick, gap in draws]


@operation("size", "size", "share")
def smote_count(n_minority: int, n_majority: int, ratio: Fraction) -> int:
    """How many new rows bring the minority to `ratio` times the majority; 0 if it is there.

    `ratio * n_majority` is rounded to nine decimals and then to the nearest whole number, halves
    upwards. `ratio` is above 0, and the minority has at least 2 rows and fewer than the majority.
    """
    assume(ratio > 0 and 2 <= n_minority < n_majority)
    return max(0, math.floor(round(ratio * n_majority, 9) + Fraction(1, 2)) - n_minority)


@operation("number[rows, columns]", "label[rows]")
def tomek_links(X: Matrix, y: list[int], *, tie: Fraction = NEAR) -> list[bool]:
    """For each row, whether it and its first of `neighbours` are each other's, and differ in class.

    There are at least two rows.
    """
    assume(len(X) > 1)
    nearest = [row[0] for row in neighbours(X, 1, tie=tie)]
    return [nearest[j] == i and y[i] != y[j] for i, j in enumerate(nearest)]


@operation("share[steps]", "share")
def wrapper_percent(scores: Vector, min_gain: Fraction) -> int:
    """How much SMOTE the wrapper chooses, in percent, when `100 i` percent scores `scores[i]`.

    The best starts at 0%. Going up, a step becomes the best if its score is above
    `(1 + min_gain)` times the best's. The search ends after three steps in a row that don't, or
    at the end of `scores`, which has at most 21.
    """
    assume(len(scores) <= 21)
    best = 0
    for step, score in enumerate(scores):
        if step <= best + 3 and score > (1 + min_gain) * scores[best]:
            best = step
    return 100 * best


def _nearest(
    X: Matrix, k: int, squared: Callable[[Vector, Vector], Fraction], tie: Fraction
) -> list[list[int]]:
    refuse_unless(k < len(X))
    found: list[list[int]] = [[] for _ in X]
    for i, row in enumerate(X):
        remaining = {j: squared(row, other) for j, other in enumerate(X) if j != i}
        for _ in range(k):
            least = min(remaining.values())
            found[i].append(min(j for j, d in remaining.items() if d <= least * (1 + tie)))
            del remaining[found[i][-1]]
    return found
