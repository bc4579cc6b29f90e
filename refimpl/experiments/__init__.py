"""Comparing methods: on one table, over many, and as the talk's whole study."""

from refimpl.experiments.comparison import Comparison, Gap, compare
from refimpl.experiments.methods import METHODS, method
from refimpl.experiments.ranking import Pair, Ranking, rank
from refimpl.experiments.studies.run import Study, study
from refimpl.experiments.studies.verdicts import Finding, StudyTable

__all__ = [
    "METHODS",
    "Comparison",
    "Finding",
    "Gap",
    "Pair",
    "Ranking",
    "Study",
    "StudyTable",
    "compare",
    "method",
    "rank",
    "study",
]
