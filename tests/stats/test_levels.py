"""When nothing differs, each test rejects at no more than its level, within sampling error."""

import pytest
from scipy.stats import binom

from examples.benchmarks.nulls import SOUND, UNSOUND, rejection_rates

RUNS, LEVEL = 300, 0.1
MOST = binom.ppf(0.999, RUNS, LEVEL) / RUNS


@pytest.mark.parametrize("name", SOUND)
def test_the_level_holds(name):
    assert rejection_rates(SOUND[name], RUNS, [LEVEL])[0] <= MOST


def test_the_simulation_catches_the_uncorrected_t_test():
    assert rejection_rates(UNSOUND["Plain t, 2 folds, 5 repeats"], RUNS, [LEVEL])[0] > 2 * MOST
