"""The interactive page and a report, in a real browser."""

import pytest

from refimpl.reports import Grid, Picture, Report, plot_roc, to_html
from tests.browser import CHROMIUM, Browser

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on PATH")

CUTS_AT_END = """{
  const slider = document.getElementById("ratio");
  slider.value = slider.%s;
  slider.dispatchEvent(new Event("input"));
  [...document.querySelectorAll("#slide tbody tr")].map(row => Number(row.cells[1].textContent))
}"""
LINES = '[...document.querySelectorAll("#slide line")].map(line => line.getBoundingClientRect().x)'


@pytest.fixture(scope="module")
def browser():
    with Browser() as tab:
        yield tab


def test_two_cuts_slide_and_hellingers_stays(browser, tmp_path):
    pytest.importorskip("mkdocs", reason="needs the docs extra")
    from docs.tools.preview import build

    build(["course/slide.md"], tmp_path)
    browser.open(tmp_path / "course" / "slide.html", width=380)
    assert browser.evaluate(CUTS_AT_END % "min") == [1, 1, 1]  # half-way between the two means
    before = browser.evaluate(LINES)
    hellinger, entropy, gini = browser.evaluate(CUTS_AT_END % "max")
    assert 1 == hellinger < entropy < gini
    assert browser.evaluate("document.getElementById('shown').value") == "1:1000"
    after = browser.evaluate(LINES)
    assert before[0] == after[0] < after[1] < after[2]
    assert browser.faults() == []


@pytest.mark.parametrize("width", [380, 1200])
def test_a_report_fits_loads_nothing_and_shows_names_as_text(browser, tmp_path, width):
    name = "<i>cost</i> in $ & $"
    picture = Picture(name, lambda ax: plot_roc([0, 1], {name: [0, 1]}, ax=ax), (9, 4))
    report = Report(name, "x" * 200, [picture, Grid([name] * 20, [["0.123"] * 20])])
    file = tmp_path / "report.html"
    file.write_text(to_html(report, command="refimpl compare " + "y" * 200), "utf-8")
    browser.open(file, width=width)
    assert browser.faults() == []
    assert browser.evaluate("document.querySelector('th').textContent") == name
    assert browser.evaluate("document.images.length") == 1
