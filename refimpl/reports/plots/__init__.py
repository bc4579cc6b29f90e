"""Plots that take and return matplotlib axes."""

from refimpl.reports.plots.costs import plot_benefit, plot_cost_curve
from refimpl.reports.plots.curves import plot_precision_recall, plot_reliability, plot_roc
from refimpl.reports.plots.plane import plot_decision_regions, plot_resampling, plot_rows
from refimpl.reports.plots.shift import plot_feature_shift, plot_shift
from refimpl.reports.plots.summaries import (
    plot_critical_difference,
    plot_degradation,
    plot_intervals,
    plot_series,
)
from refimpl.reports.plots.trees import plot_split_surface, plot_tree
from refimpl.reports.plots.wrapper import plot_wrapper_path

__all__ = [
    "plot_benefit",
    "plot_cost_curve",
    "plot_critical_difference",
    "plot_decision_regions",
    "plot_degradation",
    "plot_feature_shift",
    "plot_intervals",
    "plot_precision_recall",
    "plot_reliability",
    "plot_resampling",
    "plot_roc",
    "plot_rows",
    "plot_series",
    "plot_shift",
    "plot_split_surface",
    "plot_tree",
    "plot_wrapper_path",
]
