"""python -m soundness, with tests/ and the project's root on the path."""

import argparse
import json
import sys
import time
from collections import Counter
from dataclasses import asdict
from pathlib import Path

from tabulate import tabulate

from soundness.campaign import try_pair

_COLUMNS = ("proved", "refuted", "unknown", "unsupported", "error", "skipped", "plain", "faults")


def summary(records):
    counts = Counter()
    for record in records:
        marks = [record["verdict"], "plain" * record["plain"], "faults" * bool(record["fault"])]
        counts.update((kind, mark) for kind in (record["kind"], "all") for mark in marks)
    kinds = sorted({kind for kind, _ in counts}, key=lambda kind: (kind == "all", kind))
    rows = [[kind, *(counts[kind, column] for column in _COLUMNS)] for kind in kinds]
    return tabulate(rows, ["pairs", *_COLUMNS], "github")


def main():
    parser = argparse.ArgumentParser(description="Run the soundness campaign.")
    parser.add_argument("count", type=int, help="how many pairs")
    parser.add_argument("--first", type=int, default=0, help="the number of the first pair")
    parser.add_argument("--timeout", type=float, default=2.0, help="seconds for each proof")
    parser.add_argument("--log", type=Path, help="add each outcome to this file, and count it all")
    args = parser.parse_args()
    records = []
    for number in range(args.first, args.first + args.count):
        started = time.process_time()
        outcome = try_pair(number, args.timeout)
        records.append(asdict(outcome) | {"text": "", "cpu": time.process_time() - started})
        if outcome.fault:
            print(
                f"# pair {number} is {outcome.verdict}: {outcome.fault}\n{outcome.text}", flush=True
            )
        if args.log:
            with args.log.open("a", encoding="utf-8") as log:
                print(json.dumps(records[-1]), file=log)
    if args.log:
        lines = args.log.read_text(encoding="utf-8").splitlines()
        records = list({each["number"]: each for each in map(json.loads, lines)}.values())
    print(summary(records))
    print(f"{len(records)} pairs, {sum(each['cpu'] for each in records):.0f} s of CPU")
    return any(each["fault"] for each in records)


if __name__ == "__main__":
    sys.exit(main())
