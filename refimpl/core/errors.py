"""The errors and the warning that the package raises."""

import warnings
from collections.abc import Iterable
from itertools import islice


class InputError(ValueError):
    """Bad input. The message names the cause, the place and the remedy."""


class CellTypeError(InputError, TypeError):
    """A cell that is neither a number nor text."""


class NotFittedError(InputError, AttributeError):
    """A model was used before `fit`."""


class RefimplWarning(UserWarning):
    """Input that can be used, but is probably not what was meant."""


def warn(message: str) -> None:
    """Issue a `RefimplWarning` on behalf of the caller's caller."""
    warnings.warn(message, RefimplWarning, stacklevel=3)


def listing(items: Iterable[object], most: int = 8) -> str:
    """The first few items, quoted, for a message.

    >>> listing("abc", most=2)
    "'a', 'b', ..."
    """
    shown = [repr(getattr(item, "item", lambda i=item: i)()) for item in islice(items, most + 1)]
    return ", ".join(shown[:most] + ["..."] * (len(shown) > most))
