"""The full study, with its mean scores kept for the docs, which compute the verdicts from them."""

from dataclasses import asdict

from harness import argument_parser, store

from refimpl.core.parallel import process_pool
from refimpl.experiments import study
from refimpl.reports import to_text
from refimpl.reports.study import study_report

KEPT = ("auroc", "brier", "cost", "moved_cost")


def compact(result):
    """For each data set and measure, one line of the methods' scores."""
    lines = {}
    for each in result.data_sets:
        scores = result.scores[each.name]
        measures = KEPT if each.kind == "imbalanced" else ("accuracy",)
        lines[each.name] = {m: " ".join(f"{s[m]:.7f}" for s in scores.values()) for m in measures}
    return {
        "settings": asdict(result.settings),
        "cpu_seconds": round(result.cpu_seconds),
        "kinds": {each.name: each.kind for each in result.data_sets},
        "methods": {each.kind: list(result.scores[each.name]) for each in result.data_sets},
        "scores": lines,
    }


def main():
    parser = argument_parser(__doc__)
    parser.add_argument(
        "--pieces", metavar="FILE", help="keep finished pieces, and resume from them"
    )
    parser.add_argument("--jobs", type=int, default=-1, help="processes (default: one per core)")
    args = parser.parse_args()
    with process_pool(args.jobs) as pool:
        result = study(args.folders or None, store=args.pieces, n_jobs=1, executor=pool)
    print(to_text(study_report(result)), f"{result.cpu_seconds / 60:.1f} CPU minutes", sep="\n")
    if args.store and not result.failures:
        store("study", compact(result))


if __name__ == "__main__":
    main()
