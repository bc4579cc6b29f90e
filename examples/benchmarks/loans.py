"""German credit: the held-out cost per loan at threshold 0.5, one tuned threshold and one per loan.

The data has no rates, so two are assumed, and the money is illustrative.
"""

import argparse

import harness
import numpy as np
from sklearn.ensemble import RandomForestClassifier

from refimpl import data
from refimpl.costs import Benefits
from refimpl.ensembles import Bagging
from refimpl.tuning import Calibrated, CostSensitive

MARGIN = 0.05  # a year, on the whole amount: what refusing a good loan forgoes
LOSS = 0.5  # the share of a bad loan that is never recovered
MODELS = {"bagged Hellinger trees": Bagging(), "scikit-learn's forest": RandomForestClassifier()}


def benefits_of(loans):
    amount, years = loans.column("credit_amount"), loans.column("duration") / 12
    return Benefits.from_costs(fp=MARGIN * amount * years, fn=LOSS * amount)


def refusals(model, X, y, new, seed):
    """Which new loans each rule refuses. Thresholds and calibration see only X and y."""
    options = {"benefits": benefits_of, "positive": "bad", "random_state": seed}
    tuned = CostSensitive(model, threshold="tuned", **options).fit(X, y)
    priced = CostSensitive(Calibrated(model), **options).fit(X, y)
    bad = priced.classes_.tolist().index("bad")
    return {
        "lend to everybody": np.zeros(len(new), dtype=bool),
        "lend to nobody": np.ones(len(new), dtype=bool),
        "threshold 0.5": priced.predict_proba(new)[:, bad] > 0.5,
        "one tuned threshold": tuned.decide(new),
        "a threshold for each loan": priced.decide(new),
    }


def cost_per_loan(model, X, y, seed):
    """Under each rule, when every loan is held out once in five folds."""
    costs = {}
    for train, test in data.stratified_folds(y, random_state=seed):
        for rule, refused in refusals(model, X[train], y[train], X[test], seed).items():
            realised = benefits_of(X[test]).realised(y[test], refused, positive="bad")
            costs[rule] = costs.get(rule, 0) - realised.sum() / len(y)
    return costs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5, help="how many shuffles of the folds")
    parser.add_argument("--store", action="store_true", help="keep the results for the docs")
    args = parser.parse_args()
    X, y = data.load("german")
    costs = {}
    for name, model in MODELS.items():
        runs = [cost_per_loan(model, X, y, seed) for seed in range(args.repeats)]
        costs[name] = {rule: [run[rule] for run in runs] for rule in runs[0]}
        for rule, values in costs[name].items():
            spread = f"{min(values):.0f} to {max(values):.0f}"
            print(f"{name:<24}{rule:<27}{np.mean(values):5.0f} ({spread})")
    if args.store:
        results = {"margin": MARGIN, "loss": LOSS, "costs": costs}
        harness.store("loans", results, peers=["scikit-learn"])


if __name__ == "__main__":
    main()
