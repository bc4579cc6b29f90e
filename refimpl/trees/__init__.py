"""Decision trees, and the criteria by which they choose their splits."""

from refimpl.trees.criteria import (
    entropy,
    gain_ratio,
    gini,
    gini_gain,
    hellinger,
    information_gain,
    split_surface,
)
from refimpl.trees.leaves import laplace, m_estimate
from refimpl.trees.nodes import Nodes
from refimpl.trees.tree import DecisionTree

__all__ = [
    "DecisionTree",
    "Nodes",
    "entropy",
    "gain_ratio",
    "gini",
    "gini_gain",
    "hellinger",
    "information_gain",
    "laplace",
    "m_estimate",
    "split_surface",
]
