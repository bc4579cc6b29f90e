"""Implementations that are right, except for the one realistic slip that they are asked to make.

Each takes `slip` first: `slip("name")` is true if it should make that slip.
"""

import itertools
import math

import numpy as np
from scipy import stats

SLIPS = {}


def slips(*names):
    def register(function):
        SLIPS[function] = names
        return function

    return register


def with_slip(function, name):
    """An implementation of one operation. None makes no slip."""

    def slip(asked):
        assert asked in SLIPS[function]
        return asked == name

    return {function.__name__: lambda **given: function(slip, **given)}


def _entropy(counts):
    return stats.entropy(counts, base=2) if counts.any() else 0


def _hellinger(p, q):
    return np.linalg.norm(np.sqrt(p / p.sum()) - np.sqrt(q / q.sum()))


@slips("children's entropies unweighted", "nats")
def information_gain(slip, counts):
    shares = counts.sum(axis=1) / max(counts.sum(), 1e-300)
    shares = np.ones(len(counts)) if slip("children's entropies unweighted") else shares
    gain = _entropy(counts.sum(axis=0)) - shares @ [_entropy(branch) for branch in counts]
    return gain * (math.log(2) if slip("nats") else 1)


@slips("root closed early", "short form", "scaled to 1", "one against the rest", "absent class")
def hellinger(slip, counts):
    counts = counts if slip("absent class") else counts[:, counts.any(axis=0)]
    k, scores = counts.shape[1], [0.0]
    for size in range(1, 2 if k > 8 or slip("one against the rest") else k) if k > 1 else ():
        for group in itertools.combinations(range(k), size):
            p, q = counts[:, group].sum(axis=1), np.delete(counts, group, axis=1).sum(axis=1)
            overlaps = np.sqrt(p / p.sum() * q / q.sum())
            if slip("root closed early"):
                scores.append(np.sqrt(2 - 2 * overlaps[0]) - 2 * overlaps[1])
            else:
                short = np.sqrt(abs(2 - 2 * overlaps.sum()))
                scores.append(short if slip("short form") else _hellinger(p, q))
    return np.max(scores) / (math.sqrt(2) if slip("scaled to 1") else 1)


@slips("float32", "gap of 1e-7", "midpoint rounds up", "sum overflows", "last tie", "inside a tie")
def best_cut(slip, x, y):
    order = np.argsort(x, kind="stable")
    x, y = (x.astype(np.float32).astype(float) if slip("float32") else x)[order], y[order]
    best, answer = -1, None
    for i in range(1, len(x)):
        if x[i] <= x[i - 1] + 1e-7 * slip("gap of 1e-7") and not slip("inside a tie"):
            continue
        score = _hellinger(*(np.array([(y[:i] == c).sum(), (y[i:] == c).sum()]) for c in (0, 1)))
        if score > best + (-1e-12 if slip("last tie") else 1e-12):
            middle = (x[i - 1] + x[i]) / 2 if slip("sum overflows") else x[i - 1] / 2 + x[i] / 2
            fits = middle < x[i] or slip("midpoint rounds up") or slip("sum overflows")
            best, answer = score, middle if fits else x[i - 1]
    return answer


@slips(
    "last feature wins", "no missing-against-present", "missing always right", "stops at 0",
    "ordered categories", "rows for weight", "zero weights count", "unseen missing go right",
)  # fmt: skip
def best_split(slip, X, y, nominal, weights, criterion, min_samples_leaf):
    if criterion != "hellinger" or y.max() > 1:
        raise NotImplementedError
    kept = (weights > 0) | slip("zero weights count")
    X, y, weights = X[kept], y[kept], weights[kept]
    sizes = np.ones(len(y)) if slip("rows for weight") else weights
    best, answer = 0 if slip("stops at 0") else -1, None
    for j in range(X.shape[1])[:: -1 if slip("last feature wins") else 1] if np.ptp(y) else ():
        missing, values = np.isnan(X[:, j]), np.unique(X[~np.isnan(X[:, j]), j])
        if nominal[j] and len(values) > 1 and not slip("ordered categories"):
            cuts = [({"category": v}, X[:, j] == v) for v in values]
        else:
            cuts = [({"threshold": t}, X[:, j] <= t) for t in (values[1:] + values[:-1]) / 2]
        sides = (False, True) if missing.any() and not slip("missing always right") else (False,)
        tests = [(cut, left | (missing & side), side) for cut, left in cuts for side in sides]
        if missing.any() and not slip("no missing-against-present"):
            tests.append(({"threshold": np.inf}, ~missing, False))
        for cut, left, side in tests:
            if min(sizes[left].sum(), sizes[~left].sum()) < min_samples_leaf:
                continue
            score = _hellinger(*(np.bincount(left, weights * (y == c), 2) for c in (0, 1)))
            if not missing.any() and not slip("unseen missing go right"):
                side = weights[left].sum() > weights[~left].sum()
            if score > best + 1e-12:
                best, answer = score, {"feature": j, **cut, "missing_left": side}
    return answer


@slips("always two classes", "absent classes dropped")
def laplace(slip, counts):
    k = np.count_nonzero(counts) if slip("absent classes dropped") else len(counts)
    return (counts + 1) / (counts.sum() + (2 if slip("always two classes") else k))


@slips("dot products", "first is taken for itself", "later row wins", "k unchecked")
def neighbours(slip, X, k):
    if k >= len(X) and not slip("k unchecked"):
        raise ValueError("k is too large")
    norms = (X**2).sum(axis=1)
    quick = norms[:, None] + norms - 2 * X @ X.T
    squares = quick if slip("dot products") else ((X[:, None] - X) ** 2).sum(axis=2)
    if not slip("first is taken for itself"):
        np.fill_diagonal(squares, -np.inf)
    if slip("later row wins"):
        return len(X) - 1 - np.argsort(squares[:, ::-1], kind="stable")[:, 1 : k + 1]
    return np.argsort(squares, kind="stable")[:, 1 : k + 1]


@slips("sign as in a docstring", "integer result", "unsigned bytes", "float32")
def smote_row(slip, row, neighbour, gap):
    step = (neighbour - row) % 256 if slip("unsigned bytes") else neighbour - row
    new = row + gap * (-step if slip("sign as in a docstring") else step)
    return new.astype(int if slip("integer result") else np.float32 if slip("float32") else float)


@slips("truncated", "half to even")
def smote_count(slip, n_minority, n_majority, ratio):
    target = ratio * n_majority
    whole = round(target) if slip("half to even") else int(target + 0.5 * (not slip("truncated")))
    return max(0, whole - n_minority)


@slips("ties lose", "turned round", "first label is negative", "silent half")
def auroc(slip, y, scores):
    if not np.ptp(y):
        if slip("silent half"):
            return 0.5
        raise ValueError("one class")
    positive = y != y[0] if slip("first label is negative") else y == 1
    s, t = scores[positive, None], scores[~positive]
    area = (s > t).mean() + (s == t).mean() / 2 * (not slip("ties lose"))
    return max(area, 1 - area) if slip("turned round") else area


@slips("at or above")
def confusion(slip, y, scores, threshold):
    flagged = scores >= threshold if slip("at or above") else scores > threshold
    return [np.sum((y == c) & (flagged == f)) for f in (True, False) for c in (1, 0)]


@slips("clipped")
def log_loss(slip, y, p):
    return -np.log(np.maximum(np.where(y, p, 1 - p), 1e-15 * slip("clipped"))).mean()


@slips("grid", "nobody left out", "everybody left out", "lowest wins")
def best_threshold(slip, y, scores, fp_cost, fn_cost):
    candidates = np.linspace(1, 0, 101) if slip("grid") else [*np.unique(scores)[::-1], -np.inf]
    candidates = candidates[slip("nobody left out") : -1 if slip("everybody left out") else None]
    costs = [np.where(y, fn_cost * (scores <= t), fp_cost * (scores > t)).sum() for t in candidates]
    best = np.flatnonzero(costs == np.min(costs))[-1 if slip("lowest wins") else 0]
    return candidates[best], costs[best]


@slips("errors swapped, as printed", "a difference")
def net_present_value(slip, p, tn, fn, fp, tp):
    fn, fp = (fp, fn) if slip("errors swapped, as printed") else (fn, fp)
    return (1 - p) * fp + p * tp + ((1 - p) * tn + p * fn) * (-1 if slip("a difference") else 1)


@slips("trained at a half", "corrected twice")
def adjust_prior(slip, p, trained_on, deployed_on):
    trained_on = 0.5 if slip("trained at a half") else trained_on
    a, b = deployed_on / trained_on, (1 - deployed_on) / (1 - trained_on)
    a, b = (a * a, b * b) if slip("corrected twice") else (a, b)
    return a * p / (a * p + b * (1 - p))


@slips("members that saw the row", "zero for none")
def out_of_bag(slip, p, bootstraps):
    unseen = (bootstraps == 0) | slip("members that saw the row")
    return (p * unseen).sum(axis=0) / np.maximum(unseen.sum(axis=0), slip("zero for none"))


@slips("half the vote", "two classes assumed", "error counts rows")
def boosting_round(slip, weights, wrong, n_classes):
    error = wrong.mean() if slip("error counts rows") else weights[wrong].sum() / weights.sum()
    vote = np.log((1 - error) / error * (1 if slip("two classes assumed") else n_classes - 1))
    vote /= 2 if slip("half the vote") else 1
    new = weights * np.exp(vote * wrong)
    return vote, new / new.sum()
