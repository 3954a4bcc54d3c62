"""Fresh draws of every workload, and how time and memory grow with length."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from statistics import median

from tabulate import tabulate

from benchmarks.processes import prove
from benchmarks.workloads import GENERATORS, branches, memory, peepholes, schedules
from benchmarks.workloads.pairs import Workload, proof_file

GROWING: dict[str, tuple[Callable[[Random, bool, int], Workload], int]] = {
    "peepholes": (peepholes.chain, 900),
    "peepholes-cross-lane": (partial(peepholes.chain, rules=peepholes.CROSS_LANE), 850),
    "identities": (partial(peepholes.chain, rules=peepholes.IDENTITIES), 720),
    "rescheduled": (schedules.rescheduled, 2000),
    "if-conversion": (branches.if_conversion, 340),
    "tiled-transpose": (memory.tiled_transpose, 25),
    "update-in-place": (memory.update_in_place, 400),
    "rescheduled-kernel": (memory.rescheduled_kernel, 500),
}
"""Each with a size that gives about 4,000 instructions a pair, or up to 1,000 with memory."""


def fresh_draws(folder: Path, draws: int, seed: int) -> str:
    rows = []
    for name, generate in GENERATORS.items():
        path = folder / f"{name}.toml"
        twins = {
            f"{name}-{draw}-{wrong}": generate(Random(f"{name} {seed} {draw}"), wrong)
            for draw in range(draws)
            for wrong in (False, True)
        }
        path.write_text(proof_file(twins))
        results, _ = prove(path)
        times = [result["seconds"] for result in results]
        right = sum(result["ok"] for result in results)
        rows.append(
            [name, f"{right}/{len(results)}", median(times[::2]), median(times[1::2]), max(times)]
        )
    headers = ["Workload", "Right", "Median proved (s)", "Median refuted (s)", "Slowest (s)"]
    return tabulate(rows, headers, "github", floatfmt=".3f")


def growth(folder: Path, seed: int) -> str:
    rows = []
    for name, (generate, size) in GROWING.items():
        figures = []
        for factor in (1, 10):
            workload, path = generate(Random(seed), False, size * factor), folder / "growth.toml"
            path.write_text(proof_file({name: workload}))
            runs = [prove(path) for _ in range(3)]
            length = sum(workload[f"{side}.asm"].count("\n") for side in ("before", "after"))
            seconds = min(results[0]["seconds"] for results, _ in runs)
            figures.append((length, seconds, runs[0][1].megabytes))
        ratios = [large / small for small, large in zip(*figures, strict=True)]
        rows.append([name, runs[0][0][0]["verdict"], *figures[1], *ratios])
    headers = [
        "Workload",
        "Verdict",
        "Instructions",
        "Seconds",
        "MB",
        "x length",
        "x time",
        "x memory",
    ]
    return tabulate(rows, headers, "github", floatfmt=".1f")
