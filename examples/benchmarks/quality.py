"""AUROC beside other libraries' ensembles: 100 trees each, on the same 5x2 folds.

All options are defaults. Other libraries get categories one-hot and missing values as NaN.
"""

import numpy as np
from harness import argument_parser, data_sets, store
from imblearn.ensemble import BalancedRandomForestClassifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from threadpoolctl import threadpool_limits

from refimpl.ensembles import AdaBoost, Bagging, HellingerForest
from refimpl.experiments import compare
from refimpl.stats import friedman, nemenyi
from refimpl.trees import DecisionTree


def methods(table):
    def encoded(model):
        one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        columns = make_column_transformer((one_hot, table.nominal), remainder="passthrough")
        return make_pipeline(columns, model)

    return {
        "HellingerForest": HellingerForest(),
        "Bagging": Bagging(),
        "AdaBoost": AdaBoost(n_estimators=100),
        "DecisionTree": DecisionTree(),
        "RandomForestClassifier": encoded(RandomForestClassifier()),
        "HistGradientBoostingClassifier": encoded(
            HistGradientBoostingClassifier(early_stopping=False)
        ),
        "BalancedRandomForestClassifier": encoded(BalancedRandomForestClassifier()),
    }


def default_boosting(table, y):
    """The mean AUROC of AdaBoost as it comes, on the same folds, and the rounds that it runs."""
    result = compare(["adaboost"], table, y)
    rounds = len(AdaBoost().fit(table, y).estimators_)
    return {"auroc": result.scores["adaboost"]["auroc"].mean(), "rounds": rounds}


def main():
    args = argument_parser(__doc__).parse_args()
    aurocs, boosting = {}, {}
    for name, (table, y) in data_sets(args.folders).items():
        table = table.drop(np.flatnonzero(np.isnan(table.values).all(axis=0)))
        with threadpool_limits(1):
            scores = compare(methods(table), table, y).scores
            boosting[name] = default_boosting(table, y)
        aurocs[name] = {method: scores[method]["auroc"].mean() for method in scores}
        print(f"{name:20}", *(f"{value:.3f}" for value in aurocs[name].values()), flush=True)
    names, matrix = list(aurocs[name]), np.array([list(row.values()) for row in aurocs.values()])
    ranks = friedman(matrix).mean_ranks
    for j in np.argsort(ranks):
        print(f"{names[j]:32} mean rank {ranks[j]:.2f}  mean AUROC {matrix[:, j].mean():.3f}")
    wins = sum(boosting[name]["auroc"] > aurocs[name]["DecisionTree"] for name in aurocs)
    print(f"AdaBoost as it comes beats one tree on {wins} of {len(aurocs)} sets")
    print(f"critical difference {nemenyi(matrix).critical_difference:.2f}")
    if args.store:
        store(
            "quality", {"auroc": aurocs, "boosting": boosting}, ["scikit-learn", "imbalanced-learn"]
        )


if __name__ == "__main__":
    main()
