"""Ranks, and the tests that compare methods by them."""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations
from statistics import variance

from refimpl.oracle.exact.arithmetic import ZERO, Matrix, Vector, chi_square_above, ratio, total
from refimpl.oracle.exact.signatures import assume, operation

NOISE = Fraction(1, 10**14)
SCORES = "number[sets, methods]"
PAIRS = ("number[rows]", "number[rows]")


@operation("number[rows]")
def midranks(values: Vector) -> Vector:
    """Each value's rank, from 1 for the smallest. Equal values share the mean of their ranks."""
    return [
        sum(v < value for v in values) + Fraction(values.count(value) + 1, 2) for value in values
    ]


@operation(*PAIRS)
def wilcoxon(a: Vector, b: Vector) -> dict[str, Fraction]:
    """`{r_plus, r_minus}`: the sums of the `midranks` of `|a - b|` where `a > b` and where `a < b`.

    Pairs with `a = b` are ranked too, and half of each such rank goes to each sum. Two
    differences are the same size, and a difference is 0, when they are within 1e-14 times the
    largest magnitude of the scores that they came from: so 0.9 - 0.8 ties with 0.3 - 0.2.
    """
    differences = _differences(a, b)
    ranks = midranks([abs(d) for d in differences])
    r_plus = total(r if d else r / 2 for r, d in zip(ranks, differences, strict=True) if d >= 0)
    return {"r_plus": r_plus, "r_minus": total(ranks) - r_plus}


@operation(*PAIRS, absolute=0)
def wilcoxon_pvalue(a: Vector, b: Vector) -> Fraction:
    """The exact two-sided p-value of `wilcoxon`, with its ties and zeros.

    It is the share of the ways to give signs to the non-zero differences in which
    `|r_plus - r_minus|` is at least what was seen. With no such difference it is 1.
    """
    differences = _differences(a, b)
    ranks = midranks([abs(d) for d in differences])
    signed = [rank if d > 0 else -rank for rank, d in zip(ranks, differences, strict=True) if d]
    ways = Counter([ZERO])
    for rank in signed:
        ways = sum((Counter({s + r: n for s, n in ways.items()}) for r in (rank, -rank)), Counter())
    return total(n for s, n in ways.items() if abs(s) >= abs(total(signed))) / ways.total()


@operation(*PAIRS, absolute=0)
def sign_test_pvalue(a: Vector, b: Vector) -> Fraction:
    """The chance that a fair coin parts the unequal pairs at least as unevenly as `a > b` does.

    Pairs that are equal, by the rule of `wilcoxon`, are dropped. With none left the answer is 1.
    """
    wins = [d > 0 for d in _differences(a, b) if d]
    n, lead = len(wins), abs(2 * sum(wins) - len(wins))
    return Fraction(sum(math.comb(n, k) for k in range(n + 1) if abs(2 * k - n) >= lead), 2**n)


@operation(SCORES)
def mean_ranks(scores: Matrix) -> Vector:
    """Each method's mean, over the data sets, of its `midranks` there: 1 is the highest score.

    Scores within 1e-14 times their magnitude are equal. There are at least two data sets and two
    methods.
    """
    return [total(column) / len(scores) for column in zip(*_ranks(scores), strict=True)]


@operation(SCORES, absolute=1e-9)
def friedman(scores: Matrix) -> Fraction:
    """Friedman's chi-square, corrected for ties, for `N` data sets and `k` methods.

    It is `12 N / (k (k + 1)) * sum (R - (k + 1) / 2)^2` over the `mean_ranks` `R`, divided by
    `1 - sum (t^3 - t) / (N (k^3 - k))` over every group of `t` scores that tie on a data set.
    If every data set ties all methods, it is 0.
    """
    n, k = len(scores), len(scores[0])
    spread = total((rank - Fraction(k + 1, 2)) ** 2 for rank in mean_ranks(scores))
    ties = total(t**3 - t for ranks in _ranks(scores) for t in Counter(ranks).values())
    return ratio(12 * n * spread / (k * (k + 1)), 1 - ties / (n * (k**3 - k)))


@operation(SCORES, relative=1e-6, absolute=0)
def friedman_pvalue(scores: Matrix) -> Fraction:
    """The `chi_square_tail` of `friedman`, with `k - 1` degrees of freedom."""
    return chi_square_above(friedman(scores), len(scores[0]) - 1)


@operation(SCORES, absolute=1e-9)
def iman_davenport(scores: Matrix) -> Fraction | float:
    """`(N - 1) chi2 / (N (k - 1) - chi2)`, where `chi2` is `friedman`; infinite if that is x/0."""
    n, k, chi2 = len(scores), len(scores[0]), friedman(scores)
    return (n - 1) * chi2 / (n * (k - 1) - chi2) if chi2 < n * (k - 1) else math.inf


@operation("share[tests]", absolute=0)
def holm(pvalues: Vector) -> Vector:
    """Holm's adjusted p-values, in the order given.

    Of `m` p-values the smallest is multiplied by `m`, the next by `m - 1`, and so on. Each is then
    raised to the largest product so far, and capped at 1.
    """
    products = [(p, (len(pvalues) - i) * p) for i, p in enumerate(sorted(pvalues))]
    return [min(Fraction(1), max(product for q, product in products if q <= p)) for p in pvalues]


@operation(SCORES, absolute=0)
def against_best(scores: Matrix) -> Vector:
    """Each method's p-value against the first of those with the best of the `mean_ranks`.

    A pair's p-value is the `chi_square_tail`, with 1 degree of freedom, of its squared gap in mean
    rank over `k (k + 1) / (6 N)`. `holm` adjusts over all `k (k - 1) / 2` pairs, because the best
    was chosen from the data. The best method's own entry is 1.
    """
    ranks, n, k = mean_ranks(scores), len(scores), len(scores[0])
    pairs, best = list(combinations(range(k), 2)), ranks.index(min(ranks))
    raw = [chi_square_above((ranks[i] - ranks[j]) ** 2 * 6 * n / (k * k + k), 1) for i, j in pairs]
    adjusted = dict(zip(pairs, holm(raw), strict=True))
    return [adjusted.get((min(best, j), max(best, j)), Fraction(1)) for j in range(k)]


@operation("label[rows]", "number[rows]", absolute=0)
def delong_pvalue(y: list[int], scores: Vector) -> Fraction:
    """DeLong's two-sided p-value for an `auroc` of 1/2.

    A row's placement is the share of the other class that it is rightly ordered against, a tie
    counting half. The variance sums, for each class, its placements' variance (dividing by
    `n - 1`) over its size `n`. The answer is the `chi_square_tail`, with 1 degree of freedom, of
    `(auroc - 1/2)^2 / variance`. Each class has at least two rows, and the variance is above 0.
    """
    low, high = ([s for label, s in zip(y, scores, strict=True) if label == c] for c in (0, 1))
    assume(min(len(low), len(high)) > 1)
    wins = [[Fraction((s > t) + (s >= t), 2) for t in low] for s in high]
    classes = [[total(r) / len(r) for r in rows] for rows in (wins, zip(*wins, strict=True))]
    spread = total(variance(placements) / len(placements) for placements in classes)
    assume(spread)
    return chi_square_above((total(classes[0]) / len(high) - Fraction(1, 2)) ** 2 / spread, 1)


@operation("amount", "size", relative=1e-10, absolute=0)
def chi_square_tail(x: Fraction, df: int) -> Fraction:
    """The chance that a chi-square variable with `df` degrees of freedom exceeds `x`.

    `x` is at most 1,300, so the answer is above 1e-300. It keeps its digits all the way down.
    """
    assume(x <= 1300)
    return chi_square_above(x, df)


def _ranks(scores: Matrix) -> Matrix:
    assume(len(scores) > 1 and len(scores[0]) > 1)
    return [midranks([-s for s in _denoised(row, [abs(s) for s in row])]) for row in scores]


def _differences(a: Vector, b: Vector) -> Vector:
    pairs = list(zip(a, b, strict=True))
    sizes = [max(abs(u), abs(v)) for u, v in pairs]
    gaps = _denoised([ZERO, *(abs(u - v) for u, v in pairs)], [ZERO, *sizes])[1:]
    return [gap if u > v else -gap for gap, (u, v) in zip(gaps, pairs, strict=True)]


def _denoised(values: Vector, sizes: Vector) -> Vector:
    """Each value, replaced by the least of those that only rounding noise parts from it."""
    both = list(zip(values, sizes, strict=True))
    return [min(w for w, t in both if abs(v - w) <= NOISE * max(s, t)) for v, s in both]
