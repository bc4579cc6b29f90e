"""More of `slips`: the tests of significance, and choosing a model."""

import numpy as np
from scipy import stats

from tests.oracle.slips import slips


@slips("float noise", "zeros dropped", "ties by position")
def wilcoxon(slip, a, b):
    d = a - b if slip("float noise") else np.round(a - b, 12)
    d = d[d != 0] if slip("zeros dropped") else d
    ranks = stats.rankdata(np.abs(d), "ordinal" if slip("ties by position") else "average")
    return [ranks[side].sum() + ranks[d == 0].sum() / 2 for side in (d > 0, d < 0)]


@slips("lowest is best")
def mean_ranks(slip, scores):
    return stats.rankdata(scores.round(12) * (1 if slip("lowest is best") else -1), axis=1).mean(0)


@slips("no tie correction", "NaN when all tie")
def friedman(slip, scores):
    (n, k), ranks = scores.shape, stats.rankdata(scores, axis=1)
    ranks -= (k + 1) / 2
    spread = n * k * (k * k - 1) / 12 if slip("no tie correction") else (ranks**2).sum()
    return (k - 1) * (ranks.sum(0) ** 2).sum() / spread if spread or slip("NaN when all tie") else 0


@slips("may fall", "uncapped")
def holm(slip, pvalues):
    order = np.argsort(pvalues)
    adjusted = pvalues[order] * np.arange(len(order), 0, -1)
    adjusted = adjusted if slip("may fall") else np.maximum.accumulate(adjusted)
    return np.minimum(adjusted, np.inf if slip("uncapped") else 1)[np.argsort(order)]


@slips("one minus the lower tail")
def chi_square_tail(slip, x, df):
    return 1 - stats.chi2.cdf(x, df) if slip("one minus the lower tail") else stats.chi2.sf(x, df)


@slips("NaN passes", "no tie correction")
def kruskal_wallis(slip, groups):
    pooled = np.concatenate(groups)
    if np.isnan(pooled).any() and not slip("NaN passes"):
        raise ValueError("a value is missing")
    n, ranks = len(pooled), stats.rankdata(pooled) - (len(pooled) + 1) / 2
    parts = np.split(ranks, np.cumsum([len(group) for group in groups])[:-1])
    spread = (n**3 - n) / 12 if slip("no tie correction") else (ranks**2).sum()
    return (n - 1) * sum(part.sum() ** 2 / len(part) for part in parts) / spread if spread else 0


@slips("gaps inside ties", "one-sided")
def kolmogorov_smirnov(slip, a, b):
    order = np.argsort(np.r_[a, b], kind="stable")
    gaps = np.cumsum(np.where(order < len(a), 1 / len(a), -1 / len(b)))
    ends = np.r_[np.diff(np.r_[a, b][order]) > 0, True] | slip("gaps inside ties")
    return (gaps if slip("one-sided") else np.abs(gaps))[ends].max()


@slips("best worst case")
def least_regret(slip, scores):
    return (scores.max(axis=0) * (not slip("best worst case")) - scores).max(axis=1).argmin()
