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
"""Each with a size that gives about 4,000 instructions a pair, or fewer with memory."""
_GROWTH_ROUNDS = 5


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
        paths, lengths = [folder / "short.toml", folder / "long.toml"], []
        for path, factor in zip(paths, (1, 10), strict=True):
            workload = generate(Random(seed), False, size * factor)
            path.write_text(proof_file({name: workload}))
            lengths.append(sum(workload[f"{x}.asm"].count("\n") for x in ("before", "after")))
        rounds = [[prove(path) for path in paths] for _ in range(_GROWTH_ROUNDS)]
        figures = [
            (length, min(results[0]["seconds"] for results, _ in runs), runs[0][1].megabytes)
            for length, runs in zip(lengths, zip(*rounds, strict=True), strict=True)
        ]
        ratios = [large / small for small, large in zip(*figures, strict=True)]
        rows.append([name, rounds[0][1][0][0]["verdict"], *figures[1], *ratios])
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
