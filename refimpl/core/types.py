"""Short names for the types that recur in signatures."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]
Bools: TypeAlias = NDArray[np.bool_]

Data: TypeAlias = Any
"""A `Table`, a numpy array, a list of rows or a pandas DataFrame."""

Model: TypeAlias = Any
"""An estimator that follows scikit-learn's protocol: ours or anyone's."""

Seed: TypeAlias = int | np.random.Generator | None

Progress: TypeAlias = Callable[[int, int], None]
"""Called as `progress(done, total)` after each finished piece of work."""
