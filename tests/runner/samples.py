"""Small proof files for the tests of the commands."""

import json

ADD = "v_add_u32 v0, v1, v2"
SWAPPED = "v_add_u32 v0, v2, v1"
WRONG = "s_nop 0\nv_sub_u32 v0, v2, v1"
# Finding a product of two 32-bit primes keeps a solver busy for far longer than any test runs.
HARD = f"""
[[proof]]
name = "hard"
target = "gfx942"
program.pseudocode = "SGPR[2] = 0"
ensure = ["64'U(s0) * 64'U(s1) != {3267000013 * 4093082899}ULL"]
"""


def proof(name, after=SWAPPED, before=ADD, **keys):
    keys = {"name": name, "target": "gfx942", "before.asm": before, "after.asm": after} | keys
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in keys.items()]
    return "\n".join(["[[proof]]", *lines, ""])


def write(folder, *proofs, name="proofs.toml"):
    path = folder / name
    path.write_text("".join(proofs), encoding="utf-8")
    return path


def verdicts(results):
    return {result["name"]: result["verdict"] for result in results}
