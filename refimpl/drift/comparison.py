"""One check, from two scored samples to its report."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from refimpl.costs import adjust_prior
from refimpl.drift.detection import (
    Tests,
    adjusted_pvalues,
    feature_tests,
    measured_shift,
    score_tests,
)
from refimpl.drift.histograms import Binned, binned, binned_columns
from refimpl.drift.performance import Outlook, outlook
from refimpl.drift.results import MonitorReport, Shift
from refimpl.drift.sample import Sample
from refimpl.stats import Significance, kruskal_wallis


@dataclass(frozen=True)
class Settings:
    """A monitor's options, checked and resolved."""

    alpha: float
    min_effect: float
    positive: Any
    threshold: float | None


def compared(
    old: Sample, new: Sample, settings: Settings, rng: np.random.Generator
) -> MonitorReport:
    """Detect, isolate, and estimate."""
    columns = [binned("score", old.scores, new.scores, None)]
    if old.table is not None and new.table is not None:
        columns += binned_columns(old.table, new.table)
    step_1 = score_tests(old.scores, new.scores, old.flagged, new.flagged)
    family = [step_1, *(feature_tests(column, rng) for column in columns[1:])]
    score, *features = shifts = _judged(columns, family, settings, rng)
    counted = [shift for shift in shifts if shift.effect >= settings.min_effect]
    ahead = outlook(old, new, columns, shifts, rng)
    return MonitorReport(
        drifted=any(shift.drifted for shift in shifts),
        pvalue=min([1.0, *(shift.adjusted_pvalue for shift in counted)]),
        alpha=settings.alpha,
        fracture=kruskal_wallis(old.scores, new.scores),
        spread=step_1.get("kolmogorov_smirnov", Significance(0.0, 1.0, True)),
        score=score,
        features=tuple(sorted(features, key=lambda f: (not f.drifted, -f.effect, f.pvalue))),
        rows=(len(old), len(new)),
        positive=settings.positive,
        threshold=settings.threshold,
        corrected_threshold=_corrected_threshold(old, settings.threshold, ahead),
        **vars(ahead),
    )


def _judged(
    columns: list[Binned], family: list[Tests], settings: Settings, rng: np.random.Generator
) -> list[Shift]:
    """The shifts of the score and then of the features, each with its part of the verdict."""
    shifts = []
    for j, adjusted in enumerate(adjusted_pvalues(family)):
        shift = measured_shift(columns[j], family[j], adjusted, rng)
        drifted = adjusted <= settings.alpha and shift.effect >= settings.min_effect
        shifts.append(replace(shift, index=j - 1 if j else None, drifted=drifted))
    return shifts


def _corrected_threshold(old: Sample, threshold: float | None, ahead: Outlook) -> float | None:
    """The score that, corrected to the new prior, equals the threshold: the correction undone."""
    if ahead.assumption != "prior" or threshold is None or not 0 < threshold < 1:
        return None
    if old.scores.min() < 0 or old.scores.max() > 1:
        return None
    prior = ahead.estimates["prior"]
    return float(adjust_prior(threshold, trained_on=prior.value, deployed_on=prior.validation))
