"""What decisions cost and earn. `scores` is one number per row, or a mapping from names to such."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from refimpl.costs import Benefits, benefit_curve, best_threshold, cost_curve
from refimpl.reports.canvas import axes
from refimpl.reports.plots.curves import each_model
from refimpl.reports.plots.style import GUIDE_LINE, RING, finish, legend, line

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_cost_curve(y: Any, scores: Any, *, positive: Any = None, ax: Axes | None = None) -> Axes:
    """Each model's `cost_curve`: its least cost under every prevalence and pair of costs.

    The dotted roof is the better of flagging nobody and flagging everybody.

    >>> plot_cost_curve([0, 1], {"tree": [0.1, 0.8]}).get_legend_handles_labels()[1]
    ['tree', 'no model']
    """
    ax = axes(ax)
    for i, name, values in each_model(ax, scores):
        ax.plot(*cost_curve(y, values, positive=positive), label=name or "model", **line(i))
    ax.plot([0, 0.5, 1], [0, 0.5, 0], label="no model", **GUIDE_LINE)
    legend(ax)
    return finish(ax, "the positives' share of all that can be lost", "normalised expected cost")


def plot_benefit(
    y: Any, scores: Any, benefits: Benefits, *, positive: Any = None, ax: Axes | None = None
) -> Axes:
    """The benefit per row at each threshold, with a ring at each model's `best_threshold`.

    The curve's left end is for flagging everybody and its right end for flagging nobody. The
    dotted line is the better of those two.

    >>> ax = plot_benefit([0, 1], {"tree": [0.1, 0.8]}, Benefits.from_costs(fp=1, fn=5))
    >>> ax.get_legend_handles_labels()[1]
    ['tree', 'best threshold', 'no model']
    """
    ax, peaks, baseline = axes(ax), [], np.nan
    for i, name, values in each_model(ax, scores):
        thresholds, totals = benefit_curve(y, values, benefits, positive=positive)
        best, n = best_threshold(y, values, benefits, positive=positive), len(values)
        low, high = np.min(values), np.max(values)
        margin = 0.03 * ((high - low) or 1)
        x = np.r_[high + margin, high, thresholds[1:-1], low - margin]
        ax.step(x, np.r_[totals[0], totals] / n, label=name or "model", **line(i))
        peaks.append((np.clip(best.threshold, low - margin, high), best.benefit / n))
        baseline = best.baseline / n
    ax.plot(*np.transpose(peaks), label="best threshold", **RING)
    ax.axhline(baseline, label="no model", **GUIDE_LINE)
    legend(ax)
    return finish(ax, "threshold", "benefit per row")
