"""What an audit finds."""

from dataclasses import dataclass
from typing import Any

_MOST_SHOWN = 10


@dataclass(frozen=True)
class Finding:
    """One fault.

    Attributes:
        kind: In a tree, "split" (a better one exists), "stop" (a leaf that should be split),
            "limit" (a split that is not allowed) or "counts". In SMOTE's output, "row".
        message: The fault in words.
        node: The node's position in its tree.
        better: The best split there, as the fields of a node.
        gap: How much higher it scores; or a row's distance from the nearest permitted segment.
        row: The row's position in SMOTE's output, from 0.
    """

    kind: str
    message: str
    node: int | None = None
    better: dict[str, Any] | None = None
    gap: float | None = None
    row: int | None = None

    def __str__(self) -> str:
        return f"{f'row {self.row}' if self.node is None else f'node {self.node}'}: {self.message}"


@dataclass(frozen=True)
class Audit:
    """The result of an audit. It is true if `ok`, and `str` gives the report.

    Attributes:
        findings: The faults, from the root down or from the first row on.
        checked: How many nodes, or new rows, were looked at.
        subject: What those are, in words.
        notes: What could not be checked, or may explain the findings.
    """

    findings: list[Finding]
    checked: int
    subject: str
    notes: list[str]

    @property
    def ok(self) -> bool:
        """Whether nothing was found."""
        return not self.findings

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        n = len(self.findings)
        faults = f"FAILED: {n} fault{'s' * (n > 1)}" if n else "PASSED: no fault"
        lines = [f"{faults} in {self.checked} {self.subject}."]
        lines += [f"  {finding}" for finding in self.findings[:_MOST_SHOWN]]
        lines += [f"  and {n - _MOST_SHOWN} more"] * (n > _MOST_SHOWN)
        return "\n".join(lines + [f"Note: {note}" for note in self.notes])
