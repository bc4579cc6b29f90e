"""The ground floor: tables, input checks, the estimator base, seeds, midranks, parallel map.

Only the names below are public. The modules' other contents serve the package itself.
"""

from refimpl.core.errors import InputError, NotFittedError, RefimplWarning
from refimpl.core.ranks import midranks
from refimpl.core.table import Table

__all__ = ["InputError", "NotFittedError", "RefimplWarning", "Table", "midranks"]
