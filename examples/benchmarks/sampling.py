"""SMOTE to 50/50 beside imbalanced-learn's: CPU time on real sets, and memory on many rows."""

import subprocess
import sys
from functools import partial

import harness
import numpy as np
from imblearn import over_sampling

from refimpl.sampling import SMOTE

LARGE = """
import sys, numpy as np
from {module} import SMOTE
rows = int(sys.argv[1])
X = np.random.default_rng(0).{draw}.astype(float)
assert len(SMOTE().fit_resample(X, np.arange(3 * rows) < rows)[1]) == 4 * rows
"""
# A child inherits its parent's peak, so a small process in between starts it and reports on it.
METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_maxrss, used.ru_utime + used.ru_stime)
"""
DRAWS = {
    "continuous": "normal(size=(3 * rows, 20))",
    "0 or 1, full of ties": "binomial(1, 0.05, size=(3 * rows, 20))",
}
PEERS = {"refimpl": "refimpl.sampling", "imbalanced-learn": "imblearn.over_sampling"}


def speed(sets):
    """Only numeric sets without missing cells, since imbalanced-learn's SMOTE takes no others."""
    results = {}
    for name, (table, labels) in sets.items():
        if table.nominal.any() or np.isnan(table.values).any():
            continue
        X, y = table.values, np.unique(labels, return_inverse=True)[1]
        samplers = SMOTE(random_state=0), over_sampling.SMOTE(random_state=0)
        works = [partial(sampler.fit_resample, X, y) for sampler in samplers]
        ours, theirs = harness.cpu_seconds(*works, repeats=15)
        shape = {"rows": len(X), "columns": X.shape[1], "minority": int(np.bincount(y).min())}
        results[name] = shape | {"refimpl": ours, "imbalanced-learn": theirs}
        print(f"{name:<16} {ours * 1000:7.2f} ms {theirs * 1000:7.2f} ms {ours / theirs:5.2f}")
    return results


def footprint(module, draw, rows):
    """The peak resident memory and the CPU time of a whole process, imports included."""
    work = [sys.executable, "-c", LARGE.format(module=module, draw=draw), str(rows)]
    output = subprocess.check_output([sys.executable, "-c", METER, *work], text=True)
    peak, seconds = map(float, output.split())
    return {"megabytes": peak * (1 if sys.platform == "darwin" else 1024) / 1e6, "seconds": seconds}


def main():
    parser = harness.argument_parser(__doc__)
    parser.add_argument("--rows", type=int, default=20_000, help="minority rows in the large run")
    args = parser.parse_args()
    times = speed(harness.data_sets(args.folders))
    ratio = harness.geometric_mean(t["refimpl"] / t["imbalanced-learn"] for t in times.values())
    print(f"geometric mean of the ratios: {ratio:.2f}")
    large = {
        kind: {peer: footprint(module, draw, args.rows) for peer, module in PEERS.items()}
        for kind, draw in DRAWS.items()
    }
    for kind, peers in large.items():
        for peer, used in peers.items():
            print(f"{kind:<22} {peer:<17} {used['megabytes']:5.0f} MB {used['seconds']:5.1f} s")
    if args.store:
        results = {"sets": times, "ratio": ratio, "minority_rows": args.rows, "large": large}
        harness.store("sampling", results, peers=["imbalanced-learn", "scikit-learn"])


if __name__ == "__main__":
    main()
