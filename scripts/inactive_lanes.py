"""Writes proofs/inactive-lanes.toml: `python -m scripts.inactive_lanes`."""

import json
from collections import defaultdict
from pathlib import Path

from smtsem.audit.examples import examples
from smtsem.core.targets import TARGETS

PROOFS = Path(__file__).parent.parent / "proofs" / "inactive-lanes.toml"
EXCEPTIONS = ("v_writelane_b32",)
"""proofs/inactive-lanes-exceptions.toml refutes the claim for these."""

_HEADING = """\
# On every target, every vector instruction in specs/ leaves inactive lanes untouched.
# The exceptions are in inactive-lanes-exceptions.toml.
# Written by `python -m scripts.inactive_lanes`.
"""
_PROOF = """
[[proof]]
name = "inactive-lanes-{name}"
target = "${{target}}"
waits = false
program.asm = "${{instruction}}"
ensure = ["inactive_lanes_unchanged"]
each.target = {targets}
each.instruction = [
{instructions}]
"""


def proof_file() -> str:
    """One proof for each set of targets that share some lines."""
    targets_of: defaultdict[str, list[str]] = defaultdict(list)
    for target in TARGETS:
        for name, line in examples(target).items():
            if not name.startswith("s_") and name not in EXCEPTIONS:
                targets_of[line].append(target)
    lines_of: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
    for line, targets in sorted(targets_of.items()):
        lines_of[tuple(targets)].append(line)
    proofs = [
        _PROOF.format(
            name="-".join(targets),
            targets=json.dumps(targets),
            instructions="".join(f"  {json.dumps(line)},\n" for line in lines),
        )
        for targets, lines in sorted(lines_of.items())
    ]
    return _HEADING + "".join(proofs)


if __name__ == "__main__":
    PROOFS.write_text(proof_file(), encoding="utf-8")
