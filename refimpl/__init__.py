"""Learning from rare events, pricing the decision, and knowing when the model stops working."""

from refimpl._version import __version__
from refimpl.core import Table

__all__ = ["Table", "__version__"]
