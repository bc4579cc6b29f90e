"""Cross-validation, and the estimators that use it to choose sampling amounts and thresholds."""

from refimpl.tuning.calibration import Calibrated
from refimpl.tuning.maps import IsotonicMap, PlattMap, isotonic_map, platt_map
from refimpl.tuning.validation import FoldResult, cross_validate

__all__ = [
    "Calibrated",
    "FoldResult",
    "IsotonicMap",
    "PlattMap",
    "cross_validate",
    "isotonic_map",
    "platt_map",
]
