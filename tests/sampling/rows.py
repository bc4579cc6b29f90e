import numpy as np


def blobs(*sizes, columns=3, seed=0):
    """Overlapping classes 0, 1, ... of these sizes, shuffled, and with no two distances equal."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    return rng.normal(size=(len(y), columns)) + 0.7 * y[:, None], y


def counts(y):
    return np.bincount(y).tolist()
