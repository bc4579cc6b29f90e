"""Where scikit-learn, SciPy and imbalanced-learn agree with the oracle, and what a check costs."""

import importlib
import sys
import warnings
from pathlib import Path

import numpy as np
from harness import argument_parser, cpu_seconds, data_sets, store
from sklearn.tree import DecisionTreeClassifier

from refimpl.oracle import audit_tree, check
from refimpl.oracle.own import FAST_PATH

SEEDS = 3


def adapter(library):
    return importlib.import_module("with_" + library.replace("-", "_"))


def tallies(library):
    verdict = check(adapter(library), shrink=False)
    return {
        tally.operation: {
            "passed": len(tally.passed),
            "failed": tally.failed,
            "unsupported": len(tally.unsupported),
        }
        for tally in verdict.tallies
    }


def tree_audits(sets):
    """scikit-learn's trees as grown, and again with the root's cut moved past one more value."""
    counts = dict.fromkeys(["trees", "nodes", "cleared", "convicted when moved"], 0)
    for table, y in sets.values():
        X = table.values.astype(np.float32)
        for criterion in ("gini", "entropy"):
            for seed in range(SEEDS):
                tree = DecisionTreeClassifier(criterion=criterion, random_state=seed).fit(X, y)
                audit = audit_tree(tree, X, y)
                column = X[:, tree.tree_.feature[0]]
                tree.tree_.threshold[0] = column[column > tree.tree_.threshold[0]].min(initial=1e30)
                counts["trees"] += 1
                counts["nodes"] += audit.checked
                counts["cleared"] += audit.ok
                counts["convicted when moved"] += not audit_tree(tree, X, y).ok
    return {"sets": len(sets), "seeds": SEEDS} | counts


def main():
    args = argument_parser(__doc__).parse_args()
    sys.path.append(str(Path(__file__).parents[1] / "oracle"))
    warnings.simplefilter("ignore")
    libraries = ("scikit-learn", "scipy", "imbalanced-learn")
    own, [seconds] = check(FAST_PATH), cpu_seconds(lambda: check(FAST_PATH))
    smote = adapter("imbalanced-learn").audits()
    results = {
        "own": {"passed": own.passed, "failed": own.failed, "seconds": seconds},
        "libraries": {library: tallies(library) for library in libraries},
        "smote": {name: [audit.checked, len(audit.findings)] for name, audit in smote.items()},
        "trees": tree_audits(data_sets(args.folders)),
    }
    for name, result in results.items():
        print(name, result)
    if args.store:
        store("oracle", results, libraries)


if __name__ == "__main__":
    main()
