"""A workload as a table of a proof file."""

import json
from collections.abc import Iterable
from typing import Any, TypeAlias

Workload: TypeAlias = dict[str, Any]
ALL_LANES = ["exec == -1"]
WAIT = "s_waitcnt lgkmcnt(0)"
FULL_MASKS = "row_mask:0xf bank_mask:0xf"


def pair(before: Iterable[str], after: Iterable[str], wrong: bool, **keys: Any) -> Workload:
    """`after_target` is the target of that side alone."""
    return {
        "expect": "refuted" if wrong else "proved",
        "target": "gfx942",
        "before.asm": _listing(before),
        "after.asm": _listing(after),
    } | {key.replace("after_", "after."): value for key, value in keys.items()}


def _listing(lines: Iterable[str]) -> str:
    """A `;` parts instructions."""
    return "".join(f"{part.strip()}\n" for line in lines for part in line.split(";"))


def lane_number(register: str) -> str:
    return f"v_mbcnt_lo_u32_b32 {register}, -1, 0; v_mbcnt_hi_u32_b32 {register}, -1, {register}"


def proof_file(workloads: dict[str, Workload]) -> str:
    """JSON's strings, integers and lists are TOML's too."""
    return "".join(
        "[[proof]]\n"
        + "".join(f"{k} = {json.dumps(v)}\n" for k, v in {"name": name, **keys}.items())
        for name, keys in workloads.items()
    )
