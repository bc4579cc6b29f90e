"""Bayes' rule for probabilities that were learnt under one mix of classes and meet another."""

import numpy as np

from refimpl.core.types import Floats


def with_new_priors(proba: Floats, old: Floats, new: Floats) -> Floats:
    """p'(c) is proportional to p(c) * new(c) / old(c), and sums to 1 over the classes.

    A class whose old prior is 0 was never seen, and gets 0. A row that is sure of classes that
    no longer occur tells nothing, and gets the new priors.

    Args:
        proba: (..., classes) probabilities.
        old: (..., classes) the shares of the classes behind `proba`.
        new: (..., classes) their shares now.

    >>> with_new_priors(np.array([0.5, 0.5]), np.array([0.5, 0.5]), np.array([0.75, 0.25])).tolist()
    [0.75, 0.25]
    """
    weighted = proba * (new / np.where(old > 0, old, np.inf))
    weighted = np.where(weighted.any(axis=-1, keepdims=True), weighted, new)
    return np.asarray(weighted / weighted.sum(axis=-1, keepdims=True))
