"""The drift package's definitions as plain loops in exact arithmetic."""

from fractions import Fraction
from itertools import combinations

import mpmath


def kept_after_top(values, share, draws):
    rows = list(range(len(values)))
    for _ in range(min(len(rows) - 1, int(Fraction(share) * len(rows) + Fraction(1, 2)))):
        rows.remove(max(rows, key=lambda i: (values[i] is not None, values[i] or 0, draws[i], i)))
    return rows


def bin_starts(values, n_bins):
    lowest = {}
    for value in sorted(values):
        middle = sum(v < value for v in values) + Fraction(values.count(value), 2)
        lowest.setdefault(n_bins * middle // len(values), value)
    return list(lowest.values())


def hellinger(p, q):
    gaps = (
        mpmath.sqrt(mpmath.mpf(a) / sum(p)) - mpmath.sqrt(mpmath.mpf(b) / sum(q))
        for a, b in zip(p, q, strict=True)
    )
    return float(mpmath.sqrt(sum(gap**2 for gap in gaps)))


def distances_of_all_deals(bins, n):
    """The Hellinger distance for every way to give n of the rows to the first sample."""
    kinds = sorted(set(bins))
    for chosen in combinations(bins, n):
        first = [chosen.count(kind) for kind in kinds]
        yield hellinger(first, [bins.count(k) - x for k, x in zip(kinds, first, strict=True)])


def prior_by_em(p, old):
    """Saerens' iteration, with one more row that keeps the old prior."""
    prior = old
    for _ in range(20_000):
        a, b = prior / old, (1 - prior) / (1 - old)
        before, prior = prior, (sum(a * x / (a * x + b * (1 - x)) for x in p) + old) / (len(p) + 1)
        if abs(prior - before) < 1e-15:
            break
    return prior


def merits(table, chances, rule):
    cases = range(len(chances))
    if rule == "expected":
        return [sum(Fraction(row[c]) * chances[c] for c in cases) for row in table]
    if rule == "worst_case":
        return [min(row) for row in table]
    return [-max(max(other[c] for other in table) - row[c] for c in cases) for row in table]


def tipping_point(severities, values, floor):
    previous = None
    for x, v in zip(map(Fraction, severities), values, strict=True):
        if v < floor:
            if previous is None:
                return x
            x0, v0 = previous
            return x0 + (x - x0) * Fraction(v0 - floor, v0 - v)
        previous = x, v
    return None
