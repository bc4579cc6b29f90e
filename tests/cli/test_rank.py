import json

import pytest

from refimpl.cli import main
from tests.stats.demsar import METHODS, SCORES

PLAIN = "set,a,b,c\nx,0.9,0.8,0.7\ny,0.6,0.4,0.5\nz,0.9,0.7,0.6\n"
RANKS = {"a": 1, "b": 7 / 3, "c": 8 / 3}
DEMSAR = "\n".join(",".join(map(str, row)) for row in [METHODS, *SCORES.tolist()])


@pytest.fixture
def run(tmp_path, capsys):
    def ranked(text, *flags):
        file = tmp_path / "scores.csv"
        file.write_text(text, encoding="utf-8")
        return main(["rank", str(file), *flags]), *capsys.readouterr()

    return ranked


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        (PLAIN, []),
        (PLAIN.replace(",", ";").replace(".", ","), []),
        (PLAIN + "Average,0.8,0.63,0.6\n", []),
        (PLAIN + "w,0.1,,0.9\n", ["--skip-incomplete"]),
        (PLAIN + "x,0.8,0.8,0.7\n", ["--average"]),
        ("a,b,c\n0.9,0.8,0.7\n0.6,0.4,0.5\n0.9,0.7,0.6\n", []),
        ("a,b,c\n90,80,70\n60,40,50\n90,70,60\n", []),
        (",a,b,c\n0,0.9,0.8,0.7\n1,0.6,0.4,0.5\n2,0.9,0.7,0.6\n", []),
        ("task_id,a,b,c\n31,0.9,0.8,0.7\n3,0.6,0.4,0.5\n1464,0.9,0.7,0.6\n", []),
        ("set,a,b,c\nx,90%,80%,70%\ny,60%,40%,50%\nz,90%,70%,60%\n", []),
        ("set,a,b,c\nx,0.1,0.2,0.3\ny,0.4,0.6,0.5\nz,0.1,0.3,0.4\n", ["--lower-is-better"]),
        ("Method,x,y,z\na,0.9,0.6,0.9\nb,0.8,0.4,0.7\nc,0.7,0.5,0.6\n", []),
        ("who,x,y,z\na,0.9,0.6,0.9\nb,0.8,0.4,0.7\nc,0.7,0.5,0.6\n", ["--transpose"]),
        ("set,n,a,b,c\nx,5,0.9,0.8,0.7\ny,9,0.6,0.4,0.5\nz,7,0.9,0.7,0.6\n", ["--drop", "n"]),
        ("n,a,b,c\n5,0.9,0.8,0.7\n9,0.6,0.4,0.5\n7,0.9,0.7,0.6\n", ["--drop", "n"]),
        ("n,a,b,c\n5,90,80,70\n9,60,40,50\n7,90,70,60\n", ["--drop", "n"]),
    ],
)
def test_varied_files_give_the_same_ranks(run, text, flags):
    code, out, _ = run(text, "--json", *flags)
    assert (code, json.loads(out)["mean_ranks"]) == (0, pytest.approx(RANKS))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN + "w,0.1,,0.9\n", "'b' has no score on 'w'"),
        (PLAIN + "x,0.8,0.8,0.7\n", "use --average"),
        (PLAIN + "w,0.1,crashed,0.9\n", "line 5"),
        ("set,a,b\nx,0.1,0.2\n", "at least two data sets"),
        ("set,a\nx,0.1\ny,0.2\n", "two methods"),
        ("set,method,auc\nx,a,0.1\nx,b,0.2\ny,a,0.3\ny,b,0.4\n", "column 'method'"),
    ],
)
def test_unusable_files_are_refused(run, text, message):
    code, out, err = run(text)
    assert (code, out) == (2, "")
    assert message in err


def test_a_column_of_folds_is_pointed_out(run):
    assert "'fold' is ranked as a method" in run("set,fold,a\nx,1,0.5\ny,2,0.6\n")[2]


def test_the_diagram_places_methods_and_bars(run):
    out = run("a,b,c\n" + "0.9,0.8,0.7\n" * 6)[1]  # 28 characters a rank; the difference is 1.35
    expected = [
        "+" + "-" * 27 + "+" + "-" * 27 + "+",
        "o a (1.00)",
        " " * 28 + "o b (2.00)",
        " " * 56 + "o c (3.00)",
        "[" + "=" * 27 + "]",
        " " * 28 + "[" + "=" * 27 + "]",
        "|" + "-" * 37 + "| 1.35",
    ]
    assert "\n".join(expected) in out
    assert "Significantly worse, at 95% confidence: c." in " ".join(out.split())


def test_json_holds_the_published_figures(run):
    result = json.loads(run(DEMSAR, "--format", "json")[1])
    assert result["friedman"]["statistic"] == pytest.approx(10.2283, abs=5e-5)
    assert result["critical_difference"] == pytest.approx(1.2536, abs=5e-5)
    assert result["ticks"] == {"90": ["C4.5"], "95": [], "99": []}


@pytest.mark.parametrize(
    ("form", "escaped"), [("markdown", r"| a\_1&amp;"), ("latex", r"a\_1\& & 1.00")]
)
def test_names_stay_text_in_markup(run, tmp_path, form, escaped):
    page = tmp_path / "rank.html"
    code, out, _ = run(PLAIN.replace(",a,", ",a_1&,"), "--format", form, "--html", str(page))
    assert (code, escaped in out, "<figure" in page.read_text(encoding="utf-8")) == (0, True, True)


def test_nothing_differs(run):
    code, out, _ = run("set,a,b,c\nx,1,1,1\ny,1,1,1\n")
    assert (code, "a, b, c share the first rank" in out, "nan" in out) == (0, True, False)
