"""Cross-validation, and the estimators that use it to choose sampling amounts and thresholds."""

from refimpl.tuning.validation import FoldResult, cross_validate

__all__ = ["FoldResult", "cross_validate"]
