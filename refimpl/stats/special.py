"""The incomplete gamma and beta functions, of which the common distributions are special cases.

Each is a leading factor times a series or a continued fraction. The small tail is always the one
that is computed, never one minus the large one, so a p-value of 1e-200 keeps its digits.
"""

import math
from collections.abc import Iterator
from itertools import count

_PRECISION = 1e-15
_TINY = 1e-300


def upper_gamma(a: float, x: float) -> float:
    """Q(a, x): the share of the integral of t^(a-1) e^(-t) that lies above x."""
    if x <= 0 or math.isinf(x):
        return float(x <= 0)
    # x^a e^(-x) / Gamma(a), in a form in which no large logarithms cancel
    factor = math.sqrt(a / math.tau) * math.exp(-_deviance(a, x) - _stirling_error(a))
    if x < a + 1:
        term = total = 1 / a
        steps = count(1)
        while term > total * _PRECISION / 100:
            term *= x / (a + next(steps))
            total += term
        return 1 - factor * total
    terms = ((i * (a - i), x + 2 * i + 1 - a) for i in count(1))
    return factor / _continued_fraction(x + 1 - a, terms)


def lower_beta(a: float, b: float, x: float, y: float) -> float:
    """I_x(a, b): the share of the integral of t^(a-1) (1-t)^(b-1) that lies below x.

    `y` is 1 - x, which the caller can compute without a subtraction that would lose digits.
    """
    if x <= 0 or y <= 0:
        return float(y <= 0)
    n = a + b
    # x^a y^b / B(a, b), likewise
    stirling = _stirling_error(n) - _stirling_error(a) - _stirling_error(b)
    exponent = stirling - _deviance(a, n * x) - _deviance(b, n * y)
    factor = math.sqrt(a * b / n / math.tau) * math.exp(exponent)
    if x * (n + 2) < a + 1:
        return factor / a / _continued_fraction(1, _beta_terms(a, b, x))
    return 1 - factor / b / _continued_fraction(1, _beta_terms(b, a, y))


def _beta_terms(a: float, b: float, x: float) -> Iterator[tuple[float, float]]:
    for m in count():
        yield -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)), 1
        yield (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2)), 1


def _continued_fraction(first: float, terms: Iterator[tuple[float, float]]) -> float:
    """first + a1 / (b1 + a2 / (b2 + ...)) for the terms (a, b), by Lentz's method."""
    value, c, d, settled = first, first, 0.0, 0
    while settled < 2:  # odd and even terms may settle at very different speeds
        a, b = next(terms)
        c, d = (b + a / c) or _TINY, 1 / ((b + a * d) or _TINY)
        value *= c * d
        settled = 0 if abs(c * d - 1) > _PRECISION else settled + 1
    return value


def _deviance(k: float, mean: float) -> float:
    """k ln(k / mean) + mean - k, which is near 0 when `mean` is near k."""
    excess = (mean - k) / k
    if abs(excess) < 0.5:
        return k * (excess - math.log1p(excess))
    return k * (math.log(k) - math.log(mean)) + mean - k


def _stirling_error(a: float) -> float:
    """ln Gamma(a) less Stirling's formula for it."""
    if a < 30:
        return math.lgamma(a) - (a - 0.5) * math.log(a) + a - math.log(math.tau) / 2
    return (1 / 12 - (1 / 360 - (1 / 1260 - 1 / (1680 * a * a)) / (a * a)) / (a * a)) / a
