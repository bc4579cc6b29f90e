"""Values as they cross to an implementation and back, and the rule by which they are compared."""

import dataclasses
import json
import math
from collections.abc import Mapping
from numbers import Number
from typing import Any

from refimpl.oracle.exact.signatures import Tolerance

_SPELLED = {"Infinity": math.inf, "-Infinity": -math.inf, "NaN": math.nan}


def spelled(value: Any) -> Any:
    """The value with each number that JSON lacks written as text.

    >>> spelled({"t": [1.5, float("inf")]})
    {'t': [1.5, 'Infinity']}
    """
    if isinstance(value, dict):
        return {key: spelled(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [spelled(item) for item in value]
    return json.dumps(value) if isinstance(value, float) and not math.isfinite(value) else value


def unspelled(value: Any) -> Any:
    """The reverse of `spelled`."""
    if isinstance(value, dict):
        return {key: unspelled(item) for key, item in value.items()}
    if isinstance(value, list):
        return [unspelled(item) for item in value]
    return _SPELLED.get(value, value) if isinstance(value, str) else value


def plain(value: Any) -> Any:
    """What a Python function returned, in JSON's types. Anything foreign becomes its `repr`."""
    if hasattr(value, "tolist") and not isinstance(value, type):
        value = value.tolist()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = dataclasses.asdict(value)
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if value is None or isinstance(value, str | int | float):
        return value
    return (
        float(value) if isinstance(value, Number) and hasattr(value, "__float__") else repr(value)
    )


def difference(expected: Any, actual: Any, tolerance: Tolerance, place: str = "") -> str | None:
    """Where and how `actual` first departs from `expected`, or None if it passes.

    An object may have fields to spare, or be a list of just the expected fields in their order.
    NaN passes for a missing value.

    >>> difference({"tp": 1, "fp": 0}, [1, 2], Tolerance())
    '.fp should be 0, not 2'
    """
    if isinstance(expected, dict) and isinstance(actual, list) and len(actual) == len(expected):
        actual = dict(zip(expected, actual, strict=True))
    if isinstance(expected, dict) and isinstance(actual, dict):
        parts = [(f".{key}", expected[key], actual.get(key, ...)) for key in expected]
    elif isinstance(expected, list) and isinstance(actual, list):
        if len(actual) != len(expected):
            return f"{place or 'the list'} should have {len(expected)} items, not {len(actual)}"
        parts = [(f"[{i}]", item, actual[i]) for i, item in enumerate(expected)]
    elif actual is ...:
        return f"{place} is absent"
    elif _close(expected, actual, tolerance):
        return None
    else:
        return f"{place or 'the answer'} should be {shown(expected)}, not {shown(actual)}"
    found = (difference(want, got, tolerance, place + step) for step, want, got in parts)
    return next(filter(None, found), None)


def shown(value: Any, most: int = 600) -> str:
    """A value as one line of JSON, cut short if it is long."""
    text = json.dumps(value)
    return text if len(text) <= most else text[:most] + " ..."


def _close(expected: Any, actual: Any, tolerance: Tolerance) -> bool:
    if expected is None:
        return actual is None or (isinstance(actual, float) and math.isnan(actual))
    numbers = isinstance(expected, int | float) and isinstance(actual, int | float)
    if not numbers or math.isinf(expected):
        return bool(expected == actual)
    margin = tolerance.absolute + tolerance.relative * abs(expected)
    return bool(expected - margin <= actual <= expected + margin)
