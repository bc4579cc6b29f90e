"""Cross-validation, and the estimators that use it to choose sampling amounts and thresholds."""

from refimpl.tuning.calibration import Calibrated
from refimpl.tuning.decisions import CostSensitive
from refimpl.tuning.local import LocalSampling
from refimpl.tuning.maps import IsotonicMap, PlattMap, isotonic_map, platt_map
from refimpl.tuning.search import Trial
from refimpl.tuning.validation import FoldResult, cross_validate
from refimpl.tuning.wrapper import SamplingWrapper

__all__ = [
    "Calibrated",
    "CostSensitive",
    "FoldResult",
    "IsotonicMap",
    "LocalSampling",
    "PlattMap",
    "SamplingWrapper",
    "Trial",
    "cross_validate",
    "isotonic_map",
    "platt_map",
]
