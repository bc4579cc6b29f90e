"""Seeded random cases, rich in ties, zeros and missing values.

Every number is a small multiple of a power of 2. Sums and products of a few are then exact in
float64, so what ties in the definition ties in a correct program too, whatever its order of work.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from random import Random
from typing import Any

from refimpl.oracle.exact import OPERATIONS
from refimpl.oracle.exact.signatures import CRITERIA, RAGGED, Input, Unspecified
from refimpl.oracle.suite import Case, solved

_LENGTHS = {"rows": (2, 16), "columns": (1, 3), "classes": (2, 4), "branches": (2, 3)}
_OTHER_LENGTHS = (2, 7)


def random_case(operation: str, seed: int, index: int) -> Case:
    """The case `OPERATION/random-SEED-INDEX`, which is the same wherever it is drawn."""
    name = f"{operation}/random-{seed}-{index}"
    rng = Random(name)
    while True:
        inputs = OPERATIONS[operation].inputs
        axes = [axis for each in inputs for axis in each.axes]
        lengths = {axis: rng.randint(*_LENGTHS.get(axis, _OTHER_LENGTHS)) for axis in axes}
        given = {each.name: _drawn(each, lengths, rng) for each in inputs}
        with suppress(Unspecified):
            return solved(name, "whatever the fixed cases miss", given)


def _drawn(argument: Input, lengths: dict[str, int], rng: Random) -> Any:
    value = _source(argument.kind, lengths.get("rows", 1), rng)

    def filled(axes: tuple[str, ...]) -> Any:
        if not axes:
            return value()
        length = rng.randint(1, 7) if axes[0] == RAGGED else lengths[axes[0]]
        return [filled(axes[1:]) for _ in range(length)]

    return filled(argument.axes)


def _source(kind: str, n_rows: int, rng: Random) -> Callable[[], Any]:
    """A source of values of one kind. How varied they are is itself drawn, once."""
    levels, step = rng.choice([2, 4, 8, 64]), rng.choice([1, 1, 0.25])
    lowest, rarely = rng.choice([0, 0, -levels // 2]), rng.choice([0, 0, 0.25])
    n_classes, prevalence = rng.choice([2, 2, 3, 4]), rng.choice([0.2, 0.5])

    def number() -> float:
        return (lowest + rng.randint(0, levels)) * step

    sources: dict[str, Callable[[], Any]] = {
        "label": lambda: int(rng.random() < prevalence),
        "class": lambda: rng.randrange(n_classes),
        "count": lambda: rng.randrange(min(levels, 4)),
        "size": lambda: rng.randint(1, min(levels, 6)),
        "row": lambda: rng.randrange(n_rows),
        "number": number,
        "amount": lambda: rng.randint(0, levels) * step,
        "share": lambda: rng.randint(0, levels) / levels,
        "score": lambda: rng.choice([-math.inf, math.inf]) if rng.random() < rarely else number(),
        "cell": lambda: None if rng.random() < rarely else number(),
        "flag": lambda: rng.random() < prevalence,
        "criterion": lambda: rng.choice(CRITERIA),
    }
    return sources[kind]
