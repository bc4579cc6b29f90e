"""Ranks that treat equal values equally."""

from typing import Any

import numpy as np

from refimpl.core.checks import as_vector
from refimpl.core.types import Floats


def midranks(values: Any) -> Floats:
    """Ranks from 1 for the smallest; equal values share the mean of the ranks that they span.

    NaN is refused.

    >>> midranks([10, 30, 20, 20]).tolist()
    [1.0, 4.0, 2.5, 2.5]
    """
    vector = as_vector(values, "values", finite=False)
    _, group, sizes = np.unique(vector, return_inverse=True, return_counts=True)
    last_rank = np.cumsum(sizes)
    return np.asarray((last_rank - (sizes - 1) / 2)[group])
