import json

import pytest

from refimpl.cli import main

QUICK = ["stress", "haberman", "--methods", "hellinger-tree,gini-tree", "--folds", "2"]


def test_json_holds_the_choice_under_the_stated_chances(capsys):
    words = ["--scenarios", "mar=3,prior-rise", "--severities", "0.5", "--feature", "0"]
    assert main([*QUICK, *words, "--cost-fp", "1", "--cost-fn", "3", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["measures"][0], result["severities"]) == ("benefit", [0, 0.5])
    mar, rise = result["curves"]["benefit"][0]
    expected = result["selections"]["expected"]["values"]["hellinger-tree"]
    assert expected == pytest.approx(0.75 * sum(mar) / 2 + 0.25 * sum(rise) / 2)
    assert len(result["tipping_points"]) == 4


def test_label_noise_is_shown_but_has_no_say(capsys):
    assert main([*QUICK, "--severities", "0.5", "--floor", "0.99"]) == 0
    text = " ".join(capsys.readouterr().out.split())
    assert "The choice leaves out label_noise" in text
    assert "fails the floor of 0.99 even without a shift" in text


def test_the_page_has_a_picture_for_each_scenario(tmp_path, capsys):
    page = tmp_path / "page.html"
    assert main([*QUICK, "--scenarios", "mnar,label_noise", "--html", str(page)]) == 0
    assert page.read_text(encoding="utf-8").count("<figure") == 2
    assert "It loses most under label_noise" in " ".join(capsys.readouterr().out.split())


def test_the_loss_under_mnar_includes_the_hidden_column(tmp_path, capsys):
    rows = [f"{i % 2 * 100 + i}.5,0,{i % 2}" for i in range(80)]  # the first column tells all
    (file := tmp_path / "easy.csv").write_text("\n".join(["debt,flat,class", *rows]))
    words = ["--scenarios", "mnar,mcar", "--severities", "0.2", "--feature", "debt"]
    assert main(["stress", str(file), *QUICK[2:], *words]) == 0
    text = " ".join(capsys.readouterr().out.split())
    assert "It loses most under mnar: its AUROC goes from 1.000 to 0.500" in text


@pytest.mark.parametrize(
    "words", [["--scenarios", "flood"], ["--severities", "much"], ["--feature", "height"]]
)
def test_bad_flags_exit_with_2_and_are_named(capsys, words):
    assert main([*QUICK, *words]) == 2
    assert words[1] in capsys.readouterr().err
