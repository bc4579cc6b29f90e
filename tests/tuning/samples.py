"""Small generated tables whose true probabilities are known."""

import numpy as np


def two_bells(n_rows, prevalence, seed=0):
    """Unit normals 1.5 apart in the first of two features, and each row's true probability."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n_rows) < round(n_rows * prevalence)).astype(int)
    X = rng.normal(size=(n_rows, 2)) + np.outer(y, [1.5, 0])
    odds = prevalence / (1 - prevalence) * np.exp(1.5 * X[:, 0] - 1.5**2 / 2)
    return X, y, odds / (1 + odds)
