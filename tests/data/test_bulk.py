"""The steps on arrays of bytes give exactly what `float` and `csv` give."""

import csv
import io
import math
from decimal import Decimal

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from refimpl.data.bulk import bare_numbers, regular_columns


def as_float_reads(cell):
    try:
        return float(cell).hex()
    except ValueError:
        return "nan"


def assert_as_float_reads(cells):
    values = bare_numbers("\0".join(cells), ".").tolist()
    assert [value.hex() for value in values] == list(map(as_float_reads, cells))


def test_worked_cells():
    values = bare_numbers("\0".join(["-12,5", "+3", ",25", "1,5e2", "1,2,3", "", "-", "4x"]), ",")
    np.testing.assert_array_equal(values, [-12.5, 3, 0.25, 150] + [np.nan] * 4)


@given(st.lists(st.text("0123456789" * 3 + ".-+e é", max_size=26), min_size=1))
def test_any_cells_are_read_as_float_reads_them(cells):
    assert_as_float_reads(cells)


def test_seventeen_digits_keep_every_bit():
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=30_000) * 10.0 ** rng.integers(-2, 12, 30_000)
    assert_as_float_reads(list(map(repr, numbers.tolist())))


def test_cells_close_to_half_way_between_two_floats_and_to_powers_of_two():
    numbers = [*np.random.default_rng(1).uniform(0.001, 5000, 2000).tolist()]
    numbers += [x for k in range(-9, 63) for x in (2.0**k, math.nextafter(2.0**k, 0))]
    halves = [(Decimal(x) + Decimal(math.nextafter(x, math.inf))) / 2 for x in numbers]
    cells = [f"{half:f}"[:length] for half in halves for length in range(17, 26)]
    cells += [str(2**53 + 1), str(2**64), str(2**64 + 5), "9" * 19, "9" * 23, "-0", "0" * 23]
    assert_as_float_reads(cells + [cell[:-1] + "9" for cell in cells])


CELL = st.sampled_from(
    ["a", "1.5", "", " b", "c ", '"d"', '"e,f"', '""', ' "g"', 'h"', '"', "é", '"\n"']
)


@given(st.lists(st.lists(CELL, min_size=2, max_size=3), min_size=1, max_size=3))
def test_columns_are_those_of_the_csv_module_or_declined(rows):
    text = "".join(",".join(row) + "\n" for row in rows)
    found = regular_columns(text, 0, ",", len(rows[0]))
    if found is not None:
        expected = list(csv.reader(io.StringIO(text), skipinitialspace=True))
        assert found == (["\0".join(column) for column in zip(*expected, strict=True)], len(rows))


def test_a_text_of_many_chunks():
    text = "skipped\n" + "".join(f'{i},"é {i}"\n' for i in range(30_000)) + "\n\n"
    (numbers, words), rows = regular_columns(text, 8, ",", 2)
    assert rows == 30_000
    assert numbers.split("\0") == [str(i) for i in range(rows)]
    assert words.split("\0") == [f"é {i}" for i in range(rows)]
