"""The tests' definitions as plain loops over every outcome, in exact fractions."""

from fractions import Fraction
from itertools import combinations, permutations, product


def ranks(values):
    return [
        sum(other < value for other in values) + Fraction(values.count(value) + 1, 2)
        for value in values
    ]


def wilcoxon(differences, zeros):
    """R+, R- and the share of sign patterns whose rank sums are as far apart."""
    d = [x for x in differences if x or zeros != "drop"]
    ranked = list(zip(d, ranks([abs(x) for x in d]), strict=True))
    shared = sum(r for x, r in ranked if x == 0) / 2 if zeros == "split" else 0
    plus, minus = sum(r for x, r in ranked if x > 0), sum(r for x, r in ranked if x < 0)
    gaps = [abs(sum(signs)) for signs in product(*[(r, -r) for x, r in ranked if x])]
    return plus + shared, minus + shared, share(gaps, abs(plus - minus))


def share(outcomes, observed):
    return Fraction(sum(outcome >= observed for outcome in outcomes), len(outcomes))


def dealt(statistic, a, b):
    """The statistic, and the share of all deals of the pooled values that reach it."""
    pooled = a + b
    outcomes = [
        statistic([pooled[i] for i in rows], [x for i, x in enumerate(pooled) if i not in rows])
        for rows in combinations(range(len(pooled)), len(a))
    ]
    return statistic(a, b), share(outcomes, statistic(a, b))


def kolmogorov_smirnov(a, b):
    def below(sample, t):
        return Fraction(sum(x <= t for x in sample), len(sample))

    return max(abs(below(a, t) - below(b, t)) for t in a + b)


def kruskal_wallis(*groups):
    pooled = [x for group in groups for x in group]
    rank = dict(zip(pooled, ranks(pooled), strict=True))
    mean = Fraction(len(pooled) + 1, 2)
    between = sum(len(g) * (sum(rank[x] for x in g) / len(g) - mean) ** 2 for g in groups)
    total = sum((rank[x] - mean) ** 2 for x in pooled)
    return (len(pooled) - 1) * between / total if total else 0


def chi_square(a, b):
    total = 0
    for sample, category in product((a, b), set(a + b)):
        expected = Fraction(len(sample) * (a + b).count(category), len(a + b))
        total += (sample.count(category) - expected) ** 2 / expected
    return total


def friedman(rows):
    """Mean ranks, and the statistic in its textbook form, divided by the correction for ties."""
    n, k = len(rows), len(rows[0])
    ranked = [ranks([-x for x in row]) for row in rows]
    means = [sum(column) / n for column in zip(*ranked, strict=True)]
    plain = Fraction(12 * n, k * (k + 1)) * sum(m * m for m in means) - 3 * n * (k + 1)
    tied = sum(row.count(x) ** 3 - row.count(x) for row in rows for x in set(row))
    correction = 1 - Fraction(tied, n * k * (k * k - 1))
    return means, plain / correction if correction else 0


def rank_gap_pvalue(rows, i, j):
    ranked = [ranks(row) for row in rows]
    gaps = product(*[[x - y for x, y in permutations(row, 2)] for row in ranked])
    return share([abs(sum(gap)) for gap in gaps], abs(sum(row[i] - row[j] for row in ranked)))


def holm(pvalues):
    """By closed testing: the largest Bonferroni p-value of any set that holds the hypothesis."""
    m = len(pvalues)
    sets = [each for size in range(1, m + 1) for each in combinations(range(m), size)]
    return [
        max(min(1, len(each) * min(pvalues[j] for j in each)) for each in sets if i in each)
        for i in range(m)
    ]


def delong(y, first, second):
    """The difference of two AUROCs and its variance, from every positive-negative pair."""

    def kernel(s, i, j):
        return 1 if s[i] > s[j] else Fraction(s[i] == s[j], 2)

    def variance(values):
        mean = sum(values) / len(values)
        return sum((v - mean) ** 2 for v in values) / (len(values) - 1) / len(values)

    ones, zeros = ([i for i, label in enumerate(y) if label == c] for c in (1, 0))
    pairs = [[Fraction(kernel(first, i, j) - kernel(second, i, j)) for j in zeros] for i in ones]
    by_one = [sum(row) / len(zeros) for row in pairs]
    by_zero = [sum(column) / len(ones) for column in zip(*pairs, strict=True)]
    return sum(by_one) / len(ones), variance(by_one) + variance(by_zero)
