import pytest
from sklearn.linear_model import LogisticRegression

from refimpl.costs import Benefits
from refimpl.metrics import auroc
from refimpl.trees import DecisionTree
from refimpl.tuning import LocalSampling, SamplingWrapper
from tests.tuning.samples import two_bells

TREE = DecisionTree(smoothing=None)

# Three places, with 2 positives in 50 rows, 10 in 35, and 30 in 40.
X = [[0]] * 50 + [[1]] * 35 + [[2]] * 40
Y = [1] * 2 + [0] * 48 + [1] * 10 + [0] * 25 + [1] * 30 + [0] * 10
PLACES = [[0], [1], [2]]


def test_worked_example_in_which_each_part_gets_its_own_amount():
    # The first place has too few positives to search. In the second, flagging pays (10 * 5 > 25),
    # and SMOTE at 200% brings that about. The third is flagged already.
    model = LocalSampling(TREE, objective=Benefits.from_costs(fp=1, fn=5)).fit(X, Y)
    assert model.predict_proba(PLACES)[:, 1].tolist() == [2 / 50, 30 / 55, 30 / 40]
    assert sorted(map(bool, model.traces_)) == [False, True, True]


def test_each_part_is_corrected_by_its_own_prior():
    calls = iter(range(10**6))  # a score that always rises asks for all the sampling there is
    model = LocalSampling(TREE, objective=lambda y, p: next(calls), min_gain=0, n_folds=3).fit(X, Y)
    raw = model.estimator_.predict_proba(PLACES)[:, 1]
    assert raw.tolist() == [2 / 50, 210 / (210 + 10), 12 / (12 + 210)]
    assert model.predict_proba(PLACES)[:, 1] == pytest.approx([2 / 50, 10 / 35, 30 / 40])


def test_with_one_part_the_search_is_the_wrappers():
    rows, y, _ = two_bells(200, 0.15)
    options = {"n_folds": 2, "random_state": 0}
    local = LocalSampling(DecisionTree(max_depth=2), max_depth=0, **options).fit(rows, y)
    wrapper = SamplingWrapper(DecisionTree(max_depth=2), **options).fit(rows, y)
    assert local.traces_ == [wrapper.trace_]


def test_ranks_new_rows_nearly_as_well_as_the_truth_with_a_foreign_model():
    (rows, y, _), (new, truth, true) = two_bells(400, 0.1), two_bells(2000, 0.1, seed=1)
    model = LocalSampling(LogisticRegression(), n_folds=2, random_state=0).fit(rows, y)
    assert auroc(truth, model.predict_proba(new)[:, 1]) > auroc(truth, true) - 0.05
