"""What a whole process costs when there is little to prove."""

import os
import sys
from pathlib import Path
from random import Random

from tabulate import tabulate

from benchmarks.processes import SMTSEM, fastest, measure
from benchmarks.workloads.arithmetic import branches_to_select
from benchmarks.workloads.lanes import swap_lowering

PROOFS = Path(__file__).parent.parent / "proofs"


def start_up(folder: Path) -> str:
    os.environ["SMTSEM_CACHE_DIR"] = str(folder / "cache")
    commands: dict[str, list[str | Path]] = {
        "`import z3, numpy, lark`": [sys.executable, "-c", "import z3, numpy, lark"]
    }
    for name, generate in (("no query", swap_lowering), ("one query", branches_to_select)):
        workload = generate(Random(0), False)
        files = [folder / f"{generate.__name__}-{side}.s" for side in ("before", "after")]
        files[0].write_text(workload["before.asm"])
        files[1].write_text(workload["after.asm"])
        options = [f"--scratch={each}" for each in workload["scratch"]]
        commands[f"`equiv`, {name}"] = [
            SMTSEM,
            "equiv",
            *files,
            "--target=gfx950",
            "--no-cache",
            *options,
        ]
    commands["`prove proofs`, cached"] = [SMTSEM, "prove", PROOFS]
    cold = measure(SMTSEM, "prove", PROOFS).seconds
    times = dict(zip(commands, fastest(*commands.values()), strict=True)) | {
        "`prove proofs`, cold": cold
    }
    unit = next(iter(times.values()))
    rows = [[name, seconds, seconds / unit] for name, seconds in times.items()]
    return tabulate(rows, ["Process", "Seconds", "Ratio"], "github", floatfmt=".2f")
