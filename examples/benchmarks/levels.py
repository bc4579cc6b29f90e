"""How often each test of significance rejects when nothing differs."""

import argparse

from harness import store
from nulls import SOUND, UNSOUND, rejection_rates

LEVELS = (0.1, 0.05, 0.01)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000, help="simulated runs per situation")
    parser.add_argument("--store", action="store_true", help="keep the results for the docs")
    args = parser.parse_args()
    results = {"runs": args.runs, "levels": LEVELS, "sound": {}, "unsound": {}}
    for kind, situations in (("sound", SOUND), ("unsound", UNSOUND)):
        for name, situation in situations.items():
            rates = results[kind][name] = rejection_rates(situation, args.runs, LEVELS)
            print(f"{name:56}", *(f"{rate:7.2%}" for rate in rates), flush=True)
    if args.store:
        store("levels", results)


if __name__ == "__main__":
    main()
