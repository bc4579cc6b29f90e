import json

import pytest

from refimpl.cli import main

QUICK = ["compare", "ecoli", "--methods", "hellinger-tree,gini-tree", "--repeats", "2"]


def test_the_text_gives_advice_the_reading_the_scores_and_the_baseline(capsys):
    assert main(QUICK) == 0
    text = " ".join(capsys.readouterr().out.split())
    for words in ("Use ", "336 rows", "AUROC", "Brier", "gini-tree", "significant"):
        assert words in text
    assert f"always-negative has an accuracy of {301 / 336:.1%}" in text


def test_json_is_the_same_for_a_seed_and_not_for_another(capsys):
    def aurocs(*flags):
        assert main([*QUICK, "--json", *flags]) == 0
        return json.loads(capsys.readouterr().out)["scores"]["gini-tree"]["auroc"]

    assert aurocs() == aurocs("--jobs", "2") != aurocs("--seed", "1")


def test_costs_rank_the_methods(capsys):
    assert main([*QUICK, "--json", "--cost-fp", "1", "--cost-fn", "5"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["measure"] == "cost"
    assert sum(result["baselines"]["always-negative"]["cost"]) / 4 == pytest.approx(5 * 35 / 336)


def test_the_page_has_its_pictures(tmp_path):
    assert main([*QUICK, "--html", str(tmp_path / "page.html")]) == 0
    assert (tmp_path / "page.html").read_text(encoding="utf-8").count("<figure") == 4


def test_an_unknown_method_lists_the_known_ones(capsys):
    assert main(["compare", "ecoli", "--methods", "svm"]) == 2
    assert "smoteboost" in capsys.readouterr().err
