"""Scores of decisions, rankings and probabilities."""

import math
from fractions import Fraction

from refimpl.oracle.exact.arithmetic import Vector, ln, ratio, sqrt, total
from refimpl.oracle.exact.signatures import assume, operation, refuse_unless


@operation("label[rows]", "number[rows]", "score")
def confusion(y: list[int], scores: Vector, threshold: Fraction) -> dict[str, int]:
    """The counts `{tp, fp, fn, tn}`, when a row is flagged if its `score > threshold`.

    A score equal to the threshold is not flagged. `tp` counts the positives that are flagged,
    `fp` the negatives that are, `fn` the positives that are not, `tn` the negatives that are not.
    """
    pairs = [(label, score > threshold) for label, score in zip(y, scores, strict=True)]
    outcomes = {"tp": (1, True), "fp": (0, True), "fn": (1, False), "tn": (0, False)}
    return {name: pairs.count(pair) for name, pair in outcomes.items()}


@operation("amount", "amount", "amount", "amount")
def measures(tp: Fraction, fp: Fraction, fn: Fraction, tn: Fraction) -> dict[str, Fraction]:
    """`{accuracy, precision, recall, f_measure, g_mean, mcc}` of four counts, not all 0.

    They are `(tp + tn) / (tp + fp + fn + tn)`, `tp / (tp + fp)`, `tp / (tp + fn)`,
    `2 tp / (2 tp + fp + fn)`, `sqrt(recall * tn / (tn + fp))` and
    `(tp tn - fp fn) / sqrt((tp + fp) (tp + fn) (tn + fp) (tn + fn))`. Each 0/0 is 0.
    """
    assume(tp + fp + fn + tn)
    return {
        "accuracy": (tp + tn) / (tp + fp + fn + tn),
        "precision": ratio(tp, tp + fp),
        "recall": ratio(tp, tp + fn),
        "f_measure": ratio(2 * tp, 2 * tp + fp + fn),
        "g_mean": sqrt(ratio(tp, tp + fn) * ratio(tn, tn + fp)),
        "mcc": ratio(tp * tn - fp * fn, sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))),
    }


@operation("label[rows]", "score[rows]")
def auroc(y: list[int], scores: Vector) -> Fraction:
    """The share of (positive, negative) pairs of rows in which the positive scores higher.

    A pair of equal scores counts as half. Refuse rows that are all of one class.
    """
    return weighted_auroc(y, scores, [Fraction(1)] * len(y))


@operation("label[rows]", "score[rows]", "amount[rows]")
def weighted_auroc(y: list[int], scores: Vector, weights: Vector) -> Fraction:
    """`auroc`, where each pair counts as the product of its two weights.

    Refuse if either class has no weight.
    """
    rows = list(zip(y, scores, weights, strict=True))
    positives = [(s, w) for label, s, w in rows if label]
    negatives = [(s, w) for label, s, w in rows if not label]
    pairs = [(s_p, s_n, w_p * w_n) for s_p, w_p in positives for s_n, w_n in negatives]
    won = total(w for s_p, s_n, w in pairs if s_p > s_n)
    tied = total(w for s_p, s_n, w in pairs if s_p == s_n)
    everything = total(w for _, _, w in pairs)
    refuse_unless(everything)
    return (won + tied / 2) / everything


@operation("label[rows]", "number[rows]")
def roc_curve(y: list[int], scores: Vector) -> dict[str, Vector]:
    """`{fpr, tpr}`: the shares of negatives and of positives flagged, as the threshold falls.

    The first point is (0, 0). Then there is one point for each distinct score, from the highest
    down, which flags the rows with that score or more. Both classes are present.
    """
    assume(0 < sum(y) < len(y))
    flagged = [[], *(_at_least(y, scores, s) for s in sorted(set(scores), reverse=True))]
    return {
        "fpr": [Fraction(labels.count(0), y.count(0)) for labels in flagged],
        "tpr": [Fraction(labels.count(1), y.count(1)) for labels in flagged],
    }


@operation("label[rows]", "score[rows]")
def average_precision(y: list[int], scores: Vector) -> Fraction:
    """The mean, over positive rows, of the share of positives among rows scoring at least as high.

    Nothing is interpolated. Refuse if no row is positive.
    """
    refuse_unless(any(y))
    flagged = [_at_least(y, scores, s) for label, s in zip(y, scores, strict=True) if label]
    return total(Fraction(sum(labels), len(labels)) for labels in flagged) / sum(y)


@operation("label[rows]", "share[rows]")
def brier(y: list[int], p: Vector) -> Fraction:
    """The mean of `(p - y)^2`."""
    return total((q - label) ** 2 for label, q in zip(y, p, strict=True)) / len(y)


@operation("label[rows]", "share[rows]")
def log_loss(y: list[int], p: Vector) -> Fraction | float:
    """The mean of `-ln p` for a positive row and `-ln(1 - p)` for a negative one.

    Nothing is clipped: a row that is certain and right adds 0, and one that is certain and wrong
    makes the answer infinite.
    """
    happened = [q if label else 1 - q for label, q in zip(y, p, strict=True)]
    return -total(map(ln, happened)) / len(y) if all(happened) else math.inf


@operation("label[rows]", "number[rows]")
def isotonic(y: list[int], scores: Vector) -> Vector:
    """Each row's calibrated probability: the non-decreasing function of the score nearest to `y`.

    Nearest is in squared error. Rows with equal scores get equal values. The value at score `s`
    is the largest over scores `a <= s`, of the smallest over scores `b >= s`, of the share of
    positives among the rows that score from `a` to `b`.
    """

    def share(low: Fraction, high: Fraction) -> Fraction:
        labels = [label for label, s in zip(y, scores, strict=True) if low <= s <= high]
        return Fraction(sum(labels), len(labels))

    levels = set(scores)
    shares = {(a, b): share(a, b) for a in levels for b in levels if a <= b}
    return [
        max(min(shares[a, b] for b in levels if b >= s) for a in levels if a <= s) for s in scores
    ]


def _at_least(y: list[int], scores: Vector, least: Fraction) -> list[int]:
    return [label for label, score in zip(y, scores, strict=True) if score >= least]
