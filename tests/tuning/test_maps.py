import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given
from scipy.special import logit
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from refimpl.tuning import isotonic_map, platt_map
from tests.metrics.rows import WHOLE, scored
from tests.tuning.samples import two_bells


def test_worked_isotonic():
    # 1 0 pool to 1/2; the next 0 pulls that to 1/3. Then 1 0 pool to 1/2, which is above 1/3.
    calibrate = isotonic_map([0, 1, 0, 0, 1, 0, 1], [1, 2, 3, 4, 5, 6, 7])
    assert calibrate.scores.tolist() == [1, 2, 4, 5, 6, 7]
    assert calibrate.rates.tolist() == [0, 1 / 3, 1 / 3, 1 / 2, 1 / 2, 1]
    assert calibrate([-9, 1.5, 3, 99]) == pytest.approx([0, 1 / 6, 1 / 3, 1])


@given(scored())
def test_isotonic_equals_the_max_min_formula_in_fractions(rows):
    cells = [(y, s, Fraction(w)) for y, s, w in zip(*rows, strict=True) if w]
    scores = sorted({s for _, s, _ in cells})

    def rate(low, high):
        inside = [(y, w) for y, s, w in cells if low <= s <= high]
        return sum(y * w for y, w in inside) / sum(w for _, w in inside)

    rates = {(a, b): rate(a, b) for a in scores for b in scores if a <= b}
    exact = [
        max(min(rates[a, b] for b in scores if b >= s) for a in scores if a <= s) for s in scores
    ]
    calibrate = isotonic_map(*rows[:2], sample_weight=rows[2])
    assert calibrate(scores) == pytest.approx(exact, abs=1e-14)


def test_worked_platt():
    # Two positives count as 3/4 and three negatives as 1/5. A line can meet both exactly.
    calibrate = platt_map([0, 0, 0, 1, 1], [0.5, 0.5, 0.5, 0.9, 0.9])
    assert calibrate.intercept == pytest.approx(math.log(1 / 4))
    assert calibrate.slope == pytest.approx((math.log(3) - math.log(1 / 4)) / math.log(9))


@given(scored(WHOLE))
def test_platt_zeroes_the_gradient_in_high_precision(rows):
    line = platt_map(*rows[:2], sample_weight=rows[2])
    n = [sum(w for y, _, w in zip(*rows, strict=True) if y == c) for c in (0, 1)]
    by_slope = by_intercept = 0
    with mpmath.workdps(40):
        for y, p, w in zip(*rows, strict=True):
            z = mpmath.log(p) - mpmath.log(1 - mpmath.mpf(p))
            z = max(-line.limit, min(line.limit, z))
            target = mpmath.mpf(n[1] + 1) / (n[1] + 2) if y else mpmath.mpf(1) / (n[0] + 2)
            error = w * (mpmath.sigmoid(line.slope * z + line.intercept) - target)
            by_slope, by_intercept = by_slope + error * z, by_intercept + error
    assert abs(by_intercept) < 1e-8
    assert abs(by_slope) < 1e-8 or (line.slope == 0 and by_slope > 0)


@pytest.mark.parametrize("learn", [isotonic_map, platt_map])
@given(scored(WHOLE))
def test_maps_rise_and_weights_are_repeated_rows(learn, rows):
    y, p, weights = rows
    grid = np.linspace(0, 1, 21)
    mapped = learn(y, p, sample_weight=weights)(grid)
    assert (np.diff([0, *mapped, 1]) >= -1e-15).all()
    assert learn(np.repeat(y, weights), np.repeat(p, weights))(grid) == pytest.approx(mapped)


def test_agree_with_scikit_learn():
    _, y, true = two_bells(400, 0.2)
    p, grid = (true**0.3).round(2), np.linspace(0, 1, 50)
    theirs = IsotonicRegression(out_of_bounds="clip").fit(p, y).predict(grid)
    assert isotonic_map(y, p)(grid) == pytest.approx(theirs)
    target, z = np.where(y, 81 / 82, 1 / 322), logit(true**0.3)
    soft = LogisticRegression(C=np.inf, tol=1e-10).fit(
        np.tile(z, 2)[:, None], np.repeat([1, 0], 400), np.append(target, 1 - target)
    )
    line = platt_map(y, true**0.3)
    assert [line.slope, line.intercept] == pytest.approx([*soft.coef_[0], *soft.intercept_], 1e-5)


def test_platt_takes_certainties_constants_and_reversed_scores():
    assert platt_map([0, 0, 1, 1], [0, 0, 1, 1])([0, 1]) == pytest.approx([1 / 4, 3 / 4])
    assert platt_map([0, 0, 1, 1], [0.3] * 4)([0, 1]) == pytest.approx([0.5, 0.5])
    assert platt_map([1, 1, 0, 0], [0.1, 0.2, 0.8, 0.9]).slope == 0
    assert platt_map([0, 1], [5e-324, 1e-300])([5e-324, 1e-300]) == pytest.approx([1 / 3, 2 / 3])


def test_certainty_counts_as_twice_the_longest_odds():
    assert platt_map([0, 0, 1, 1], [0, 0.2, 0.6, 1]).limit == pytest.approx(math.log(2 * 4))
    assert platt_map([0, 1], [0, 1]).limit == pytest.approx(math.log(2 * 1))


def test_a_line_that_would_fall_is_level_at_the_mean_target():
    # One positive counts as 2/3 and three negatives as 1/5: the mean is 19/60.
    assert platt_map([1, 0, 0, 0], [0.1, 0.5, 0.6, 0.7])([0, 1]) == pytest.approx([19 / 60] * 2)


@pytest.mark.parametrize("sizes", [(2000, 30), (30, 2000), (10**7, 8), (10**9, 30)])
def test_platt_meets_both_targets_where_a_whole_newton_step_overshoots(sizes):
    calibrate = platt_map([0, 1], [0.5, 0.9], sample_weight=sizes)
    targets = [1 / (sizes[0] + 2), (sizes[1] + 1) / (sizes[1] + 2)]
    assert calibrate([0.5, 0.9]) == pytest.approx(targets, rel=1e-7, abs=0)
