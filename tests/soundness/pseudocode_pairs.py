"""Pseudocode against assembly, and its loops and functions against the same code written out."""

import re

from smtsem.core.targets import machine_for
from soundness.assembly_pairs import SCRATCH, Writer, random_machine
from soundness.pairs import KEY, NUMBERS, Pair, add_assumptions, add_comparison, mutated

_LOWERINGS = [
    ("D = A ^ B", "v_xor_b32 {d}, {a}, {b}"),
    ("D = A - B", "v_sub_u32 {d}, {a}, {b}"),
    ("D = B << A[4 : 0]", "v_lshlrev_b32 {d}, {a}, {b}"),
    ("if A.i32 < B.i32 then D = A else D = B endif", "v_min_i32 {d}, {a}, {b}"),
    ("D = (A & B) | (~A & C)", "v_bfi_b32 {d}, {a}, {b}, {c}"),
    ("D = VCC[i] ? B : A", "v_cndmask_b32 {d}, {a}, {b}, VCC"),
    ("D = A * B", "v_mul_lo_u32 {d}, {b}, {a}"),
    ("D = 32'U((64'U(A) * 64'U(B)) >> 32)", "v_mul_hi_u32 {d}, {a}, {b}"),
    ("D = popcount(A) + B", "v_bcnt_u32_b32 {d}, {a}, {b}"),
    ("D = EXEC[i ^ 15] ? VGPR[i ^ 15][{k}] : 0", "v_mov_b32_dpp {d}, {a} row_mirror bound_ctrl:1"),
    ("D = EXEC[i ^ 16] ? VGPR[i ^ 16][{k}] : 0", "ds_swizzle_b32 {d}, {a} offset:0x401f"),
]


def _lane_loop(body):
    return f"for i in 0 : WAVE_SIZE - 1 do {body} endfor"


def against_assembly(random):
    writer = Writer(random, random_machine(random))
    writer.has_range = False
    before, after = [], []
    while len(before) < random.randint(1, 4):
        fields, (meaning, code) = writer.fields(), random.choice(_LOWERINGS)
        if writer.is_valid(lines := writer.lines(code, fields)):
            meaning = meaning.format(k=fields["a"][1:])
            for name in "dabc":
                meaning = re.sub(rf"\b{name.upper()}\b", f"VGPR[i][{fields[name][1:]}]", meaning)
            before.append(_lane_loop(f"if EXEC[i] then {meaning} endif"))
            after += lines
    roll, watched = random.random(), ""
    if roll < 0.3:
        before = mutated(random, before, r"(?<=\]\[)\d(?=\])")
    elif roll < 0.65:
        watched, trap = writer.trap()
        after += trap
    sides = [("pseudocode", before), ("asm", after)]
    random.shuffle(sides)
    table = {"target": writer.machine.target, "wave": writer.machine.wave, "waits": False}
    for role, (language, lines) in zip(("before", "after"), sides, strict=True):
        table[f"{role}.{language}"] = "\n".join(lines)
    pair = Pair("pseudocode-assembly", table, roll >= 0.65, watched)
    add_assumptions(random, pair)
    add_comparison(random, pair, SCRATCH, [])
    return pair


class _Body:
    """Statements about the loop variable I, whose trips may or may not depend on each other."""

    def __init__(self, random):
        self.random = random

    def lane(self):
        return self.random.choice(["I"] * 6 + ["I ^ 1", "I + 1", "31 - I", "3", "I >> 1"])

    def place(self):
        options = [f"VGPR[{self.lane()}][{self.random.randrange(3)}]"] * 7
        return self.random.choice([*options, "t", "t", "SGPR[0]", "SGPR[1]"])

    def value(self, depth=0):
        roll = self.random.random()
        if depth or roll < 0.5:
            constant = f"{abs(self.random.choice(NUMBERS))}U"
            return self.random.choice([self.place()] * 5 + ["I", constant, "EXEC_LO", "VCC_LO"])
        return f"({self.value(1)} {self.random.choice('+-^&|')} {self.value(1)})"

    def flag(self):
        masks = [f"{mask}[({self.lane()}) & 31]" for mask in ("EXEC", "VCC")]
        return self.random.choice([*masks, "EXEC[I]", f"({self.value(1)} < {self.value(1)})"])

    def statement(self, depth=0):
        roll = self.random.random()
        if roll < 0.25 and not depth:
            return f"if {self.flag()} then {self.statement(1)} else {self.statement(1)} endif"
        if roll < 0.4 and not depth:
            return f"if {self.flag()} then {self.statement(1)} endif"
        if 0.4 < roll < 0.55:
            return f"{self.random.choice(['EXEC', 'VCC', 'SGPR[1]'])}[I] = {self.flag()};"
        return f"{self.place()} = {self.value()};"


def written_out(random):
    """A loop is lowered once for all lanes where it can be; the text written out never is."""
    machine, writer = machine_for("gfx1100"), _Body(random)
    body = " ".join(writer.statement() for _ in range(random.randint(1, 2)))
    last, roll = random.choice([31, 31, 3, 7]), random.random()
    trips = [re.sub(r"\bI\b", f"{i}U", body) for i in range(last + 1)]
    loop = f"for I in 0 : {last} do {body} endfor"
    if roll < 0.4:
        stop = writer.flag()
        trips = [
            f"if !done then if {re.sub(r'I(?![A-Z])', f'{i}U', stop)} then done = 1'1U"
            f" else {trip} endif endif"
            for i, trip in enumerate(trips)
        ]
        loop = f"for I in 0 : {last} do if {stop} then break endif {body} endfor"
    start, end = "t = SGPR[2]\ndone = 1'0U\n", random.choice(["", "\nSGPR[3] = t"])
    trap = f"\nif SGPR[0] == {KEY} then SCC = 1'0U endif" if roll > 0.75 else ""
    table = {
        "target": machine.target,
        "before.pseudocode": start + loop + end,
        "after.pseudocode": start + "\n".join(trips) + end + "\nSGPR[23] = SGPR[0]" + trap,
        "scratch": ["s23"],
    }
    return Pair("pseudocode", table, not trap, "s23" if trap else "")
