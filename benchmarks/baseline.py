"""smtsem and the direct encoding, side by side on one proof file."""

import json
import sys
from importlib.util import find_spec
from pathlib import Path
from statistics import geometric_mean, median

from tabulate import tabulate

from benchmarks.processes import measure, prove

TIMEOUT = 30
RUNS = 5
"""Fresh processes of ours, of which each proof's median counts: it takes only milliseconds."""


def compare(cases: Path, baseline: Path) -> str:
    """The baseline's time is its build time plus its best solver's."""
    runs = [prove(cases) for _ in range(RUNS)]
    results, ours = runs[0]
    for index, result in enumerate(results):
        result["seconds"] = median(run[0][index]["seconds"] for run in runs)
    solvers = [name for name in ("z3", "bitwuzla", "cvc5") if find_spec(name)]
    options = [f"--solver={name}" for name in solvers]
    theirs = measure(sys.executable, baseline, cases, f"--timeout={TIMEOUT}", *options)
    rows, ratios = [], []
    for result, line in zip(results, theirs.output.splitlines(), strict=True):
        direct = json.loads(line)
        if "unsupported" in direct:
            continue
        solved = [
            direct[name]["seconds"] for name in solvers if direct[name]["verdict"] != "unknown"
        ]
        seconds = direct["build_seconds"] + min(solved, default=TIMEOUT)
        ratios.append(seconds / result["seconds"])
        verdict = result["verdict"] if result["ok"] else f"WRONG: {result['verdict']}"
        shown = f"{seconds:.2f}{'' if solved else ' (timeout)'}"
        rows.append(
            [result["name"], verdict, f"{result['seconds']:.4f}", shown, f"{ratios[-1]:.0f}"]
        )
    headers = ["Workload", "Verdict", "smtsem (s)", "Baseline (s)", "Ratio"]
    return (
        f"{tabulate(rows, headers, 'github', disable_numparse=True)}\n\n"
        f"Geometric mean {geometric_mean(ratios):.0f}, lowest {min(ratios):.1f}, "
        f"against the best of {', '.join(solvers)}.\n"
        f"Peak memory {ours.megabytes:.0f} MB, against {theirs.megabytes:.0f} MB."
    )
