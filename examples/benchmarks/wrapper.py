"""What the sampling wrapper costs and what it brings, around one Hellinger tree.

Time is that of one search and fit on the whole table. Scores are means over two outer folds, so
the search never sees the rows on which it is judged.
"""

import numpy as np
from harness import argument_parser, cpu_seconds, data_sets, store

from refimpl.core.labels import positive_class
from refimpl.data import stratified_folds
from refimpl.metrics import auroc, f_measure
from refimpl.trees import DecisionTree
from refimpl.tuning import LocalSampling, SamplingWrapper, cross_validate


def measure(X, y):
    y = y == positive_class(y, rarer=True)
    tree, folds = DecisionTree(), stratified_folds(y, 2, random_state=0)
    wrapper = SamplingWrapper(tree, random_state=0)
    (seconds,) = cpu_seconds(lambda: wrapper.fit(X, y), repeats=1)

    def held_out(model, metric):
        results = cross_validate(model, X, y, folds, random_state=0)
        return round(float(np.mean([metric(y[r.test], r.scores(True)) for r in results])), 4)

    def f_at_half(actual, p):
        return f_measure(actual, p > 0.5)

    return {
        "rows": len(y),
        "seconds": round(seconds, 2),
        "trials": len(wrapper.trace_),
        "keep": wrapper.keep_,
        "percent": wrapper.percent_,
        "auroc": {
            "tree": held_out(tree, auroc),
            "wrapper": held_out(SamplingWrapper(tree), auroc),
            "local": held_out(LocalSampling(tree), auroc),
        },
        "f_measure": {
            "tree": held_out(tree, f_at_half),
            "wrapper": held_out(SamplingWrapper(tree, objective="f_measure"), f_at_half),
        },
    }


if __name__ == "__main__":
    args = argument_parser(__doc__).parse_args()
    results = {}
    for name, (X, y) in data_sets(args.folders).items():
        results[name] = measure(X, y)
        print(name, results[name], flush=True)
    if args.store:
        store("wrapper", results)
