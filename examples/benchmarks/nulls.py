"""Situations in which nothing differs. Each draws data from a generator and returns a p-value."""

import numpy as np

from refimpl import stats


def scores(rng, data_sets, methods):
    """Data sets of unequal difficulty, methods that are alike, and rounding that makes ties."""
    return (
        rng.uniform(0.6, 0.9, (data_sets, 1)) + rng.normal(0, 0.02, (data_sets, methods))
    ).round(2)


def mostly_zero(rng, share, *sizes):
    return [rng.random(size) * (rng.random(size) < share) for size in sizes]


def categories(rng, shares, *sizes):
    return [rng.multinomial(size, np.divide(shares, np.sum(shares))) for size in sizes]


def two_models(rng, negatives, positives):
    y = np.repeat([0, 1], [negatives, positives])
    return y, *(y + rng.normal(size=len(y)) + rng.normal(size=(2, len(y))))


def fold_accuracies(rng, n_folds, repeats, rows=200):
    """Two rules, each cutting its own equally good feature midway between the class means."""
    y = np.arange(rows) % 2 == 1
    X = y[:, None] + rng.normal(size=(rows, 2))
    accuracies = []
    for _ in range(repeats):
        for test in rng.permutation(rows) % n_folds == np.arange(n_folds)[:, None]:
            cut = (X[~test & y].mean(axis=0) + X[~test & ~y].mean(axis=0)) / 2
            accuracies.append(((X[test] > cut) == y[test, None]).mean(axis=0))
    return np.transpose(accuracies)


def corrected_t(rng, n_folds, repeats, n_test=1):
    a, b = fold_accuracies(rng, n_folds, repeats)
    return stats.corrected_t_test(a, b, n_train=n_folds - 1, n_test=n_test).pvalue


def best_as_control(table):
    best = stats.friedman(table).mean_ranks.argmin()
    return stats.against_control(table, control=best).pvalue.min()


ZIPF = 1 / np.arange(1, 61)

SOUND = {
    "Wilcoxon, 14 pairs with ties and zeros": lambda r: stats.wilcoxon(*scores(r, 14, 2).T).pvalue,
    "Sign test, 14 pairs": lambda r: stats.sign_test(*scores(r, 14, 2).T).pvalue,
    "Friedman, 14 by 4": lambda r: stats.friedman(scores(r, 14, 4)).pvalue,
    "Iman-Davenport, 14 by 4": lambda r: stats.friedman(scores(r, 14, 4)).iman_davenport.pvalue,
    "Nemenyi, 14 by 4": lambda r: stats.nemenyi(scores(r, 14, 4)).pvalue.min(),
    "Bonferroni-Dunn, 14 by 4": lambda r: min(
        stats.bonferroni_dunn(scores(r, 14, 4), control=0).pvalue
    ),
    "Holm against a control, 14 by 4": lambda r: min(
        stats.against_control(scores(r, 14, 4), control=0).pvalue
    ),
    "Against the best, 20 by 7": lambda r: stats.against_best(scores(r, 20, 7)).pvalue.min(),
    "Against the best, exact, 4 by 2": lambda r: min(
        stats.against_best(r.random((4, 2)), method="auto").pvalue
    ),
    "Kruskal-Wallis, 3 groups of 30": lambda r: (
        stats.kruskal_wallis(*r.integers(5, size=(3, 30))).pvalue
    ),
    "Kruskal-Wallis, auto, 30 and 1,000, 99% zeros": lambda r: (
        stats.kruskal_wallis(*mostly_zero(r, 0.01, 30, 1000), method="auto").pvalue
    ),
    "Kolmogorov-Smirnov, 40 and 60, half zeros": lambda r: (
        stats.kolmogorov_smirnov(*mostly_zero(r, 0.5, 40, 60)).pvalue
    ),
    "Kolmogorov-Smirnov, 100 and 3,000, no ties": lambda r: (
        stats.kolmogorov_smirnov(r.random(100), r.random(3000)).pvalue
    ),
    "Chi-square, 500 and 500, 4 categories": lambda r: (
        stats.chi_square_counts(*categories(r, [1, 2, 3, 4], 500, 500)).pvalue
    ),
    "Chi-square, 30 and 5,000, 60 categories": lambda r: (
        stats.chi_square_counts(*categories(r, ZIPF, 30, 5000)).pvalue
    ),
    "DeLong, 50 positives in 300": lambda r: stats.delong(*two_models(r, 250, 50)).pvalue,
    "Corrected t, 2 folds, 5 repeats": lambda r: corrected_t(r, 2, 5),
    "Corrected t, 5 folds, 2 repeats": lambda r: corrected_t(r, 5, 2),
}

UNSOUND = {
    "Plain t, 2 folds, 5 repeats": lambda r: corrected_t(r, 2, 5, n_test=1e-300),
    "The best taken as a control, 20 by 7": lambda r: best_as_control(scores(r, 20, 7)),
    "Friedman, 4 by 2": lambda r: stats.friedman(r.random((4, 2))).pvalue,
    "Kruskal-Wallis, approximate, 30 and 1,000, 99% zeros": lambda r: (
        stats.kruskal_wallis(*mostly_zero(r, 0.01, 30, 1000)).pvalue
    ),
    "Chi-square, approximate, 30 and 5,000, 60 categories": lambda r: (
        stats.chi_square_counts(*categories(r, ZIPF, 30, 5000), method="approximate").pvalue
    ),
    "DeLong, 5 positives in 300": lambda r: stats.delong(*two_models(r, 295, 5)).pvalue,
}


def rejection_rates(situation, runs, levels):
    rng = np.random.default_rng(0)
    pvalues = np.array([situation(rng) for _ in range(runs)])
    return [float((pvalues <= level).mean()) for level in levels]
