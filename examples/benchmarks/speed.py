"""CPU time on one thread beside scikit-learn, from the table to the fitted model.

scikit-learn gets the same matrix, with categories as codes, which is its fastest input.
"""

import multiprocessing
import resource
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from harness import argument_parser, cpu_seconds, data_sets, geometric_mean, store

from refimpl.ensembles import Bagging, HellingerForest
from refimpl.metrics import auroc
from refimpl.trees import DecisionTree


def continuous(n_rows):
    """20 normal columns. The top 5% of a noisy function of three of them are positive."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 20))
    risk = X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=n_rows)
    return X, (risk > np.quantile(risk, 0.95)).astype(int)


def on_real_sets(folders):
    from sklearn.ensemble import BaggingClassifier, RandomForestClassifier

    for name, (table, y) in data_sets(folders).items():
        bagging, their_bagging, their_unrestricted_forest, forest, their_forest = cpu_seconds(
            partial(Bagging(n_estimators=30, random_state=0).fit, table, y),
            partial(BaggingClassifier(n_estimators=30, random_state=0).fit, table.values, y),
            partial(
                RandomForestClassifier(30, max_features=None, random_state=0).fit, table.values, y
            ),
            partial(HellingerForest(100, random_state=0).fit, table, y),
            partial(RandomForestClassifier(100, random_state=0).fit, table.values, y),
        )
        ratios = bagging / min(their_bagging, their_unrestricted_forest), forest / their_forest
        print(f"{name:20} bagging {ratios[0]:.2f}x  forest {ratios[1]:.2f}x", flush=True)
        yield {"name": name, "shape": table.shape, "bagging": ratios[0], "forest": ratios[1]}


def on_made_up_rows():
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.metrics import roc_auc_score
    from sklearn.tree import DecisionTreeClassifier

    def ratio(ours, theirs):
        return float(np.divide(*cpu_seconds(ours, theirs)))

    X, y = continuous(20_000)
    yield (
        "one_tree",
        ratio(lambda: DecisionTree().fit(X, y), lambda: DecisionTreeClassifier().fit(X, y)),
    )

    forests = HellingerForest(random_state=0), RandomForestClassifier(random_state=0)
    fitted = [forest.fit(X[:10_000], y[:10_000]) for forest in forests]
    yield "predict", ratio(*(partial(forest.predict_proba, X[10_000:]) for forest in fitted))

    rng = np.random.default_rng(0)
    labels = (rng.random(1_000_000) < 0.05).astype(int)
    scores = rng.normal(labels)
    yield "auroc", ratio(lambda: auroc(labels, scores), lambda: roc_auc_score(labels, scores))

    tables = continuous(100_000), continuous(10_000)
    for name, model in [
        ("their_tree", DecisionTreeClassifier()),
        ("tree", DecisionTree()),
        ("bagging", Bagging(n_estimators=10, random_state=0)),
    ]:
        yield f"ten_times_the_rows_{name}", ratio(*(partial(model.fit, *Xy) for Xy in tables))
    large, small = (rows_at_splits(model.fit(*Xy)) for Xy in tables)
    yield "ten_times_the_rows_work", large / small


def rows_at_splits(ensemble):
    """The work that any exact search must do: each row, once for every split that it meets."""
    return sum(tree.nodes_.counts[~tree.nodes_.is_leaf].sum() for tree in ensemble.estimators_)


def peak_megabytes():
    """The peak memory of a whole process that bags 100 trees on 100,000 rows."""
    Bagging(random_state=0).fit(*continuous(100_000))
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux counts kilobytes


def main():
    args = argument_parser(__doc__).parse_args()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh_process:
        results = {"peak_megabytes": fresh_process.submit(peak_megabytes).result()}
    sets = list(on_real_sets(args.folders))
    results |= {work: geometric_mean(row[work] for row in sets) for work in ("bagging", "forest")}
    results |= dict(on_made_up_rows())
    for name, figure in results.items():
        print(f"{name:30} {figure:.2f}")
    if args.store:
        store("speed", results | {"sets": sets}, peers=["scikit-learn"])


if __name__ == "__main__":
    main()
