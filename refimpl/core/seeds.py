"""Randomness. Seeds are drawn before work is shared out, so that `n_jobs` changes no result."""

import numpy as np

from refimpl.core.checks import whole_number
from refimpl.core.types import Seed


def generator(random_state: Seed) -> np.random.Generator:
    """A generator from an integer, a `Generator` (used as it is) or None (fresh entropy)."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31))
    if random_state is not None and not isinstance(random_state, np.random.Generator):
        whole_number(random_state, "random_state", least=0)
    return np.random.default_rng(random_state)


def draw_seeds(random_state: Seed, n: int) -> list[int]:
    """One seed for each of `n` pieces of work. The first ones don't depend on `n`."""
    return [int(seed) for seed in generator(random_state).integers(2**32, size=n)]
