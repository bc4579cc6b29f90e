"""An implementation made of Python functions, each named after its operation."""

import inspect
import traceback
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from refimpl.oracle.exact import OPERATIONS
from refimpl.oracle.exact.signatures import KINDS, RAGGED, Input
from refimpl.oracle.values import plain, unspelled
from refimpl.oracle.verdict import Reply


class Functions:
    """One function, a mapping from names to functions, or a module or object that has them."""

    def __init__(self, source: Any) -> None:
        if inspect.isroutine(source):
            source = {source.__name__: source}
        if not isinstance(source, Mapping):
            names = [*OPERATIONS, "PRECISION"]
            source = {name: getattr(source, name) for name in names if hasattr(source, name)}
        self.precision = source.get("PRECISION", "float64")
        self.functions = {name: item for name, item in source.items() if callable(item)}

    def ask(self, operation: str, given: dict[str, Any]) -> Reply:
        """Call a function. A `ValueError` is a refusal, and `NotImplementedError` declines."""
        if operation == "hello":
            return Reply("output", {"operations": [*self.functions], "precision": self.precision})
        function = self.functions[operation]
        arguments = {i.name: _argument(given[i.name], i) for i in OPERATIONS[operation].inputs}
        try:
            by_name = _takes_by_name(function, arguments)
            output = function(**arguments) if by_name else function(*arguments.values())
            return Reply("output", unspelled(plain(output)))
        except NotImplementedError as error:
            return Reply("unsupported", str(error))
        except Exception as error:
            return Reply("refused" if isinstance(error, ValueError) else "error", _told(error))

    def close(self) -> None:
        """There is nothing to stop."""


def _argument(value: Any, argument: Input) -> Any:
    """A fresh numpy array with NaN for missing, a list of such if ragged, or a Python scalar."""
    dtype = KINDS[argument.kind].type
    if RAGGED in argument.axes[1:]:
        return [np.array(item, dtype=dtype) for item in value]
    return np.array(value, dtype=dtype) if argument.axes else dtype(value)


def _takes_by_name(function: Any, arguments: dict[str, Any]) -> bool:
    try:
        inspect.signature(function).bind(**arguments)
    except (TypeError, ValueError):
        return False
    return True


def _told(error: Exception) -> str:
    """The error, and the last line that it passed in the file of the function called."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    own = [frame for frame in frames if frame.filename == frames[0].filename]
    place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}{place}"
