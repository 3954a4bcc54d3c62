"""smtsem and the direct encoding, side by side on one proof file."""

import json
import sys
from importlib.util import find_spec
from math import inf
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from tabulate import tabulate

from benchmarks.processes import Measured, measure, prove

TIMEOUT = 30
QUICK = 1
"""What the baseline does in so many seconds is timed again, for one busy spell could double it."""
ROUNDS = 9
_SOLVERS = [name for name in ("z3", "bitwuzla", "cvc5") if find_spec(name)]


def compare(cases: Path, baseline: Path, folder: Path) -> str:
    """Each side's best time counts. They take turns, so that a busy spell hurts both alike."""
    directs, theirs = _direct(baseline, cases, TIMEOUT)
    best = [_seconds(direct) for direct in directs]
    # The whole start of the file, so that each workload finds the process as it did before.
    count = max((k + 1 for k, seconds in enumerate(best) if seconds < QUICK), default=1)
    start = folder / "start.toml"
    start.write_text("[[proof]]".join(cases.read_text().split("[[proof]]")[: count + 1]))
    runs = []
    for _ in range(ROUNDS):
        runs.append(prove(cases))
        best[:count] = map(min, best, map(_seconds, _direct(baseline, start, QUICK)[0]))
    results, ours = runs[0]
    rows, ratios = [], []
    for index, (result, direct, seconds) in enumerate(zip(results, directs, best, strict=True)):
        if "unsupported" in direct:
            continue
        own = min(run[0][index]["seconds"] for run in runs)
        counted = direct["build_seconds"] + TIMEOUT if seconds == inf else seconds
        ratios.append(counted / own)
        verdict = result["verdict"] if result["ok"] else f"WRONG: {result['verdict']}"
        shown = f"{counted:.3f}{' (timeout)' * (seconds == inf)}"
        rows.append([result["name"], verdict, f"{own:.4f}", shown, f"{ratios[-1]:.1f}"])
    headers = ["Workload", "Verdict", "smtsem (s)", "Baseline (s)", "Ratio"]
    return (
        f"{tabulate(rows, headers, 'github', disable_numparse=True)}\n\n"
        f"Geometric mean {geometric_mean(ratios):.0f}, lowest {min(ratios):.1f}, "
        f"against the best of {', '.join(_SOLVERS)}.\n"
        f"Peak memory {ours.megabytes:.0f} MB, against {theirs.megabytes:.0f} MB."
    )


def _direct(baseline: Path, cases: Path, timeout: int) -> tuple[list[dict[str, Any]], Measured]:
    options = [f"--solver={name}" for name in _SOLVERS]
    run = measure(sys.executable, baseline, cases, f"--timeout={timeout}", *options)
    return [json.loads(line) for line in run.output.splitlines()], run


def _seconds(direct: dict[str, Any]) -> float:
    """The build time plus the best solver's; infinite if none finished."""
    answers = [direct[name] for name in _SOLVERS if name in direct]
    solved = [answer["seconds"] for answer in answers if answer["verdict"] != "unknown"]
    return float(direct["build_seconds"] + min(solved)) if solved else inf
