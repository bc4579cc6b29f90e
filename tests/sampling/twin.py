"""Distances, neighbours and votes as plain loops over fractions. None is a missing cell."""

from collections import Counter
from fractions import Fraction
from statistics import median, pvariance

from hypothesis import strategies as st
from mpmath import mp, mpf


def present(rows, j):
    return [Fraction(row[j]) for row in rows if row[j] is not None]


def med_squared(minority, units):
    """Med², to 50 digits: the median of two deviations is irrational."""
    variances = [pvariance(present(minority, j)) / units[j] for j in units if present(minority, j)]
    if not variances or median(variances) == 0:
        variances = [v for v in variances if v > 0] or [Fraction(1)]
    with mp.workdps(50):
        med = median(mp.sqrt(mpf(v.numerator) / v.denominator) for v in variances)
        return Fraction(str(med**2))


def mixed_distance(rows, nominal, *, minority=None, scale_from=None):
    """The squared distance between two of `rows`, as a function."""
    numeric = [j for j in range(len(rows[0])) if j not in nominal]
    units = {j: pvariance(present(scale_from or [], j) or [0]) or 1 for j in numeric}
    filler = {j: median(present(rows, j) or [0]) for j in numeric}
    mismatch = med_squared(minority or rows, units)

    def number(row, j):
        return filler[j] if row[j] is None else Fraction(row[j])

    def distance(a, b):
        squares = sum(Fraction(number(a, j) - number(b, j)) ** 2 / units[j] for j in numeric)
        return squares + mismatch * sum(a[j] != b[j] for j in nominal)

    return distance


def value_difference_distance(rows, y):
    def share(j, value, label):
        labels = [c for row, c in zip(rows, y, strict=True) if row[j] == value]
        return Fraction(labels.count(label), len(labels))

    def distance(a, b):
        return sum(
            sum(abs(share(j, a[j], c) - share(j, b[j], c)) for c in set(y)) ** 2
            for j in range(len(a))
        )

    return distance


def neighbours(rows, k, distance):
    found = []
    for i, row in enumerate(rows):
        left = {other: distance(row, rows[other]) for other in range(len(rows)) if other != i}
        found.append([])
        for _ in range(k):
            limit = min(left.values()) * (1 + Fraction(1, 10**14))
            found[i].append(min(other for other, d in left.items() if d <= limit))
            del left[found[i][-1]]
    return found


def vote(ballots):
    support = Counter(ballots)
    return next(ballot for ballot in ballots if support[ballot] == max(support.values()))


NUMBERS = st.sampled_from([None, 0, 0, 1, 2, 3, 0.5, -4, 7])
WORDS = st.sampled_from([None, "a", "a", "b", "c"])


@st.composite
def labelled_rows(draw, numeric=(1, 3), nominal=(0, 2), labels="nnnp"):
    """(rows, nominal columns, y), full of ties and gaps; at least 5 "n" and 3 "p"."""
    n_numeric, n_nominal = draw(st.integers(*numeric)), draw(st.integers(*nominal))
    y = draw(st.permutations([*"nnnnnppp", *draw(st.lists(st.sampled_from(labels), max_size=6))]))
    cells = st.tuples(*[NUMBERS] * n_numeric, *[WORDS] * n_nominal).map(list)
    rows = draw(st.lists(cells, min_size=len(y), max_size=len(y)))
    return rows, list(range(n_numeric, n_numeric + n_nominal)), y
