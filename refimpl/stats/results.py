"""What every test returns."""

import math
from dataclasses import dataclass

METHODS = ("auto", "exact", "approximate")
"""The ways to a p-value, for the tests that have more than one."""


@dataclass(frozen=True)
class Significance:
    """The result of a test.

    Attributes:
        statistic: How far the data are from "no difference".
        pvalue: The chance of a statistic at least as extreme, were there no difference.
        exact: Whether `pvalue` was counted from all possible outcomes, and not approximated.
    """

    statistic: float
    pvalue: float
    exact: bool


@dataclass(frozen=True)
class Estimate:
    """A `value`, and the interval from `low` to `high` that has confidence `level`."""

    value: float
    low: float
    high: float
    level: float


def standardised(difference: float, error: float) -> float:
    """A difference in standard errors. With no error, it is 0 or infinitely many."""
    if error > 0:
        return difference / error
    return math.copysign(math.inf, difference) if difference else 0.0
