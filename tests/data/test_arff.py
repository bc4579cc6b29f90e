"""ARFF, dense and sparse, and KEEL."""

import io

import numpy as np
import pytest
from scipy.io import arff

from refimpl import data
from refimpl.core import InputError, RefimplWarning
from tests.data.files import cells, reading, saved

SHOP = """\
% A comment, then keywords in any case.
@RELATION 'a shop'
@Attribute 'unit price'\tREAL
@attribute count integer [1, 10]
@attribute kind {tea, 'milk, whole', "it's", '?', NA, unused}  % another comment
@attribute sold{yes,no}

@DATA
1.5, 3, 'tea', no
?,4,'milk, whole',yes
% between rows
2e1,?,'it\\'s',no % after a row
0,1,'?',yes
1,1,NA,yes
2,1,?,no
"""


def test_quotes_comments_and_missing_cells(tmp_path):
    result = reading(tmp_path, SHOP)
    assert cells(result.X) == {
        "unit price": [1.5, None, 20, 0, 1, 2],
        "count": [3, 4, None, 1, 1, 1],
        "kind": ["tea", "milk, whole", "it's", "?", "NA", None],
    }
    assert result.X.categories[2] == ("tea", "milk, whole", "it's", "?", "NA", "unused")
    assert result.y.tolist() == ["no", "yes", "no", "yes", "yes", "no"]
    assert result.lines.tolist() == [9, 10, 12, 13, 14, 15]


def test_options_apply_to_declared_columns(tmp_path):
    X = reading(tmp_path, SHOP, missing="NA", nominal="count").X
    assert (cells(X)["kind"][4], X.categories[1]) == (None, (1, 3, 4))


def test_an_omitted_sparse_cell_is_zero_or_the_first_category(tmp_path):
    header = (
        "@relation r\n@attribute a numeric\n@attribute b {u,'v w'}\n@attribute c {0,1}\n@data\n"
    )
    result = reading(tmp_path, header + "{0 2.5, 2 1}\n{}\n{0 ?,1 'v w'}\n")
    assert cells(result.X) == {"a": [2.5, 0, None], "b": ["u", "u", "v w"]}
    assert result.y.tolist() == [1, 0, 0]


def test_a_short_sparse_file_cannot_hide_too_many_cells(tmp_path):
    header = "".join(f"@attribute a{j} numeric\n" for j in range(1000))
    with pytest.raises(InputError, match="--max-cells"):
        reading(tmp_path, header + "@data\n" + "{}\n" * 200_000)


def test_keel_names_its_output_and_spells_missing_its_own_way(tmp_path):
    header = "@relation r\n@attribute Kind {p, q}\n@attribute Age integer[1,9]\n"
    result = reading(tmp_path, header + "@inputs Age\n@outputs Kind\n@data\np, <null>\nq\t4\n")
    assert (cells(result.X), result.y.tolist()) == ({"Age": [None, 4]}, ["p", "q"])


def test_dates_become_days_and_strings_categories(tmp_path):
    header = "@relation r\n@attribute d date 'yyyy-MM-dd'\n@attribute s string\n@data\n"
    with pytest.warns(RefimplWarning, match="'d' looks like a date"):
        table = data.read_table(saved(tmp_path, header + "1969-12-31,'a b'\n'1970-02-01',c\n"))
    assert cells(table) == {"d": [-1, 31], "s": ["a b", "c"]}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1,1,NA,yes", "1,1,NA", "line 14 has 3 cells"),
        ("1,1,NA,yes", "1,1,NA,ye", "line 14 gives 'sold' the value 'ye'"),
        ("1,1,NA,yes", "one,1,NA,yes", "line 14 has 'one'"),
        ("1,1,NA,yes", "1,1,'NA,yes", "line 14 has a quote"),
        ("1,1,NA,yes", "1,1,NA,yes,{2}", "line 14 ends in a weight"),
        ("1,1,NA,yes", "{9 1}", "line 14 has '9 1'"),
        ("1,1,NA,yes", "{0 1", "line 14 lacks"),
        ("integer [1, 10]", "relational", "line 4 gives 'count' the type"),
        ("count", "sold", "line 6 declares 'sold' again"),
        ("@DATA", "", "line 9 should be"),
        (SHOP[SHOP.index("@DATA") :], "", "no @data"),
    ],
)
def test_damage_is_refused_with_its_line(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        reading(tmp_path, SHOP.replace(old, new))


def test_scipy_reads_what_is_written(tmp_path):
    X, y = data.load("hepatitis")
    data.write(path := tmp_path / "hepatitis.arff", X, y)
    theirs, _ = arff.loadarff(io.StringIO(path.read_text()))
    np.testing.assert_array_equal(theirs["bilirubin"], X.column("bilirubin"))
    assert theirs["class"].astype(str).tolist() == y.tolist()
