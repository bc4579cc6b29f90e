"""The experiments package."""

from refimpl.experiments.ranking import Pair, Ranking, rank
from refimpl.experiments.studies.run import Study, study
from refimpl.experiments.studies.verdicts import Finding, StudyTable

__all__ = ["Finding", "Pair", "Ranking", "Study", "StudyTable", "rank", "study"]
