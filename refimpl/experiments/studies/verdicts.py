"""From scores to ranked tables, and from those to a verdict on each claim."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from refimpl.experiments.ranking import Pair, Ranking, rank
from refimpl.experiments.studies.plans import Claim, Plan
from refimpl.stats import holm

ALPHA = 0.05
REPRODUCED = "reproduced"
SAME_DIRECTION = "same direction but not significant"
CONTRADICTED = "contradicted"

Scores = Mapping[str, Mapping[str, Mapping[str, float]]]
"""scores[data set][method][measure]: the mean over the folds."""


@dataclass(frozen=True)
class Finding:
    """A claim, the evidence on it, its p-value after Holm's adjustment, and the verdict."""

    claim: Claim
    pair: Pair
    pvalue: float
    verdict: str


@dataclass(frozen=True)
class StudyTable:
    """One table of a study.

    Attributes:
        plan: What it compares, and what the talk printed.
        ranking: What came out; None without two methods that ran on two data sets.
        findings: One for each claim whose methods both ran.
        left_out: The methods, and then the data sets, that failures kept out of the ranking.
    """

    plan: Plan
    ranking: Ranking | None
    findings: tuple[Finding, ...]
    left_out: tuple[str, ...]

    @property
    def powerless(self) -> bool:
        """Whether there are so few data sets that not even winning them all is significant."""
        n = len(self.ranking.data_sets) if self.ranking else 0
        return len(self.findings) * 2 * 0.5**n > ALPHA

    @property
    def verdict(self) -> str | None:
        """The worst verdict on the talk's claims; None if it has none, or some are untested."""
        verdicts = [finding.verdict for finding in self.findings if finding.claim.talks]
        if CONTRADICTED in verdicts:
            return CONTRADICTED
        if not verdicts or len(verdicts) < sum(claim.talks for claim in self.plan.claims):
            return None
        return SAME_DIRECTION if SAME_DIRECTION in verdicts else REPRODUCED


def verdict(beats: bool, ahead: bool, significant: bool) -> str:
    """The verdict on a claim that a method beats another, or else that it is no worse.

    >>> verdict(beats=True, ahead=True, significant=False)
    'same direction but not significant'
    """
    if not beats:
        return CONTRADICTED if significant and not ahead else REPRODUCED
    if not ahead:
        return CONTRADICTED
    return REPRODUCED if significant else SAME_DIRECTION


def judged(plan: Plan, data_sets: Sequence[str], scores: Scores) -> StudyTable:
    """The table of this plan over these data sets.

    Ranks need a score in every cell. So a method that has none on over half of the data sets is
    left out, and then each data set on which a remaining method has none.
    """

    def score(data_set: str, entry: str) -> float | None:
        method, measure = plan.source(entry)
        return scores.get(data_set, {}).get(method, {}).get(measure)

    gaps = {e: {name for name in data_sets if score(name, e) is None} for e in plan.entries}
    entries = [entry for entry in plan.entries if 2 * len(gaps[entry]) <= len(data_sets)]
    rows = [name for name in data_sets if not any(name in gaps[entry] for entry in entries)]
    left_out = (
        *(entry for entry in plan.entries if entry not in entries),
        *(name for name in data_sets if name not in rows),
    )
    if len(entries) < 2 or len(rows) < 2:
        return StudyTable(plan, None, (), left_out)
    columns = {entry: [score(name, entry) for name in rows] for entry in entries}
    ranking = rank(columns, data_sets=rows, lower_is_better=plan.lower_is_better)
    return StudyTable(plan, ranking, _findings(plan.claims, ranking), left_out)


def _findings(claims: Sequence[Claim], ranking: Ranking) -> tuple[Finding, ...]:
    """The claims were fixed before the run, so Wilcoxon's test is adjusted for them alone."""
    claims = [claim for claim in claims if {claim.first, claim.second} <= set(ranking.methods)]
    pairs = [ranking.pair(claim.first, claim.second) for claim in claims]
    pvalues = holm([pair.wilcoxon_pvalue for pair in pairs]).tolist()
    return tuple(
        Finding(
            claim, pair, p, verdict(claim.beats, pair.rank_sums[0] >= pair.rank_sums[1], p <= ALPHA)
        )
        for claim, pair, p in zip(claims, pairs, pvalues, strict=True)
    )
