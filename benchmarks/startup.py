"""What a whole process costs when there is little to prove."""

import os
import sys
from pathlib import Path
from random import Random

from tabulate import tabulate

from benchmarks.processes import SMTSEM, fastest, measure
from benchmarks.workloads.lanes import swap_lowering
from benchmarks.workloads.pairs import pair

PROOFS = Path(__file__).parent.parent / "proofs"
_SUM = pair(
    ["v_and_b32 v20, v0, v1; v_or_b32 v2, v0, v1; v_add_u32 v2, v20, v2"],
    ["v_add_u32 v2, v0, v1"],
    wrong=False,
    scratch=["v20"],
)
"""No normal form settles this, so Z3 is loaded and asked."""


def start_up(folder: Path) -> str:
    os.environ["SMTSEM_CACHE_DIR"] = str(folder / "cache")
    commands: dict[str, list[str | Path]] = {
        "`import z3, numpy, lark`": [sys.executable, "-c", "import z3, numpy, lark"]
    }
    for name, workload in (("no query", swap_lowering(Random(0), False)), ("one query", _SUM)):
        files = [folder / f"{name}-{side}.s" for side in ("before", "after")]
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
