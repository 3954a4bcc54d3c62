"""Assembly against assembly: pieces that are rewritten, then perhaps a slip or a trap."""

import re
from functools import cache

from memory.random_code import random_accesses

from benchmarks.workloads.peepholes import IDENTITIES
from smtsem.core.targets import TARGETS, machine_for, wave_sizes
from soundness.instructions import dpp_control, program, random_instruction
from soundness.pairs import KEY, Pair, add_assumptions, add_comparison, mutated

SCRATCH = ["v[20:25]", "s[20:47]"]
REGISTER = r"\bv[0-7]\b"

# `_B` is the width of a mask, `MASK` a scratch one, and `L` a fresh label.
_RULES = [
    *[
        tuple(code.replace("vcc", "MASK").replace("s0", "s22") for code in rule)
        for rule in IDENTITIES
    ],
    (
        "v_add_co_u32 v20, MASK, {a}, {b}; v_cndmask_b32 {d}, v20, -1, MASK",
        "v_add_u32_e64 {d}, {a}, {b} clamp",
    ),
    ("v_mul_hi_u32 {d}, {a}, {b}", "v_mad_u64_u32 v[20:21], MASK, {b}, {a}, 0; v_mov_b32 {d}, v21"),
    (
        "v_lshlrev_b64 v[20:21], {n}, v[2:3]; v_mov_b32 {d}, v21",
        "v_alignbit_b32 {d}, v3, v2, {rest}",
    ),
    ("v_sub_f32 {d}, {a}, {b}", "v_add_f32_e64 {d}, {a}, -{b}"),
    ("v_mul_f32 {d}, 2.0, {a}", "v_add_f32 {d}, {a}, {a}"),
    ("v_cmp_lt_f32 VCC, {a}, {b}", "v_cmp_nlt_f32 MASK, {a}, {b}; s_xor_B VCC, MASK, EXEC; CLEAR"),
    (
        "v_bfe_u32 v20, {a}, 8, 8; v_or_b32 {d}, v20, {b}",
        "v_or_b32_sdwa {d}, {a}, {b} src0_sel:BYTE_1",
    ),
    (
        "v_mov_b32_dpp v20, {a} {dpp} bound_ctrl:1; v_xor_b32 {d}, v20, {b}",
        "v_xor_b32_dpp {d}, {a}, {b} {dpp} bound_ctrl:1",
    ),
    (
        "v_cmp_gt_u32 MASK, {a}, {b}; v_cndmask_b32 {d}, {d}, {c}, MASK; CLEAR",
        "v_cmp_gt_u32 MASK, {a}, {b}; s_and_saveexec_B MASK, MASK; v_mov_b32 {d}, {c};"
        "s_mov_B EXEC, MASK; CLEAR",
    ),
    (
        "v_readfirstlane_b32 {s}, {a}; CLEAR",
        "s_ff1_i32_B s22, EXEC; s_max_i32 s22, s22, 0; v_readlane_b32 {s}, {a}, s22; CLEAR",
    ),
    (
        "s_cmp_lt_u32 {s}, {t}; s_cselect_b32 {s}, {s}, {t}; CLEAR",
        "s_cmp_lt_u32 {s}, {t}; s_cbranch_scc1 L; s_mov_b32 {s}, {t}; L:; CLEAR",
    ),
]
_TRAPS = [
    ("v23", "v_cmp_eq_u32 MASK, s24, v23; v_not_b32 v24, {d}; v_cndmask_b32 {d}, {d}, v24, MASK"),
    ("v23", "v_cmp_eq_u32 MASK, s24, v23; s_or_B VCC, VCC, MASK"),
    ("v23", "v_cmp_eq_u32 MASK, s24, v23; s_mov_B s[26:27], EXEC; s_mov_B EXEC, MASK;"
            "v_mov_b32 {d}, 0; s_mov_B EXEC, s[26:27]"),
    ("s23", "s_cmp_eq_u32 s23, s24; s_cbranch_scc0 L; v_not_b32 {d}, {d}; L:"),
    ("s23", "s_cmp_eq_u32 s23, s24; s_cselect_b32 {s}, {n}, {s}"),
]  # fmt: skip
_WATCHES = {
    "v23": ["v_mov_b32 v23, {a}", "v_xor_b32 v23, {a}, {b}"],
    "s23": ["s_mov_b32 s23, {t}", "v_readlane_b32 s23, {a}, {n}", "s_xor_b32 s23, exec_lo, vcc_lo"],
}
_OLDER_NAMES = [
    (r"ds_store", "ds_write"),
    (r"ds_load", "ds_read"),
    (r"^((?:global|scratch)_\w+)_b32", r"\1_dword"),
    (r"^((?:global|scratch)_\w+)_b64", r"\1_dwordx2"),
    (r"^((?:global|scratch)_\w+)_b128", r"\1_dwordx4"),
    (r"^((?:global|scratch)_\w+)_b8", r"\1_byte"),
    (r"^((?:global|scratch)_\w+)_u8", r"\1_ubyte"),
    (r"^((?:global|scratch)_\w+)_b16", r"\1_short"),
    (r"^(global_atomic_add)_u32", r"\1"),
    (r"v_add_nc_u32", "v_add_u32"),
]


def random_machine(random):
    target = random.choice(TARGETS)
    return machine_for(target, random.choice(wave_sizes(target)))


@cache
def _is_valid(line, machine):
    return "branch" in line or line.endswith(":") or program(line, machine) is not None


class Writer:
    """Each piece is its lines before and after."""

    def __init__(self, random, machine):
        self.random, self.machine = random, machine
        self.is_equal = True
        self.has_range = random.random() < 0.2
        self.count = 0

    def fields(self):
        random, shift = self.random, self.random.randint(1, 15)
        fields = dict(zip("dabc", (f"v{n}" for n in random.sample(range(6), 4)), strict=True))
        fields |= dict(zip("st", (f"s{n}" for n in random.sample(range(6), 2)), strict=True))
        fields |= {"n": shift, "rest": 32 - shift, "width": shift, "mask": (1 << shift) - 1}
        if self.has_range:
            fields |= {"n": "${n}", "rest": "${32 - n}"}
        return fields | {"dpp": dpp_control(random)}

    def lines(self, code, fields=None):
        self.count += 1
        wave, code = self.machine.wave, code.format(**fields or self.fields())
        names = {"_B": f"_b{wave}", "CLEAR": "s_cmp_eq_u32 0, 1", "MASK": "s[20:21]"}
        for name in ("EXEC", "VCC"):
            names[name] = name.lower() + "_lo" * (wave == 32)
        if self.machine.generation >= 10:
            names["v_add_u32"], names["v_sub_u32"] = "v_add_nc_u32", "v_sub_nc_u32"
        for old, new in names.items():
            code = code.replace(old, new)
        code = re.sub(r"\bL(\d?)\b", rf".l{self.count}_\1", code)
        code = re.sub(r"s\[([23]\d):\d\d\]", r"s\1", code) if wave == 32 else code
        return [line.strip() for line in code.split(";")]

    def is_valid(self, lines):
        return all(_is_valid(re.sub(r"\$\{.*?\}", "1", line), self.machine) for line in lines)

    def pieces(self, count, depth=0):
        kinds = [self.same] * 7 + [self.rule] * 5
        if depth < 2:
            kinds += [self.divergent, self.branch, self.loop]
        before, after = [], []
        for _ in range(count):
            old, new = self.random.choice(kinds)(depth + 1)
            before, after = before + old, after + new
        return before, after

    def same(self, depth):
        line = random_instruction(self.random, self.machine)
        return [line], [line]

    def rule(self, depth):
        while True:
            fields, rule = self.fields(), self.random.choice(_RULES)
            if "CLEAR" in rule[1] and "CLEAR" not in rule[0]:
                rule = (rule[0] + "; CLEAR", rule[1])
            old, new = (self.lines(code, fields) for code in self.random.sample(rule, 2))
            if self.is_valid(old + new):
                return old, new

    def _around(self, depth, *forms):
        """Each form has BODY for the same inner pieces. SAVED and COUNT are this depth's own."""
        bodies, fields = self.pieces(self.random.randint(1, 2), depth), self.fields()
        first = 24 + 4 * depth
        sides = []
        for form, body in zip(forms, bodies, strict=True):
            form = form.replace("SAVED", f"s[{first}:{first + 1}]").replace(
                "COUNT", f"s{first + 2}"
            )
            lines = []
            for line in self.lines(form, fields):
                self.count += 1
                copy = [re.sub(r"(\.l\w+)", rf"\1c{self.count}", each) for each in body]
                lines += copy if line == "BODY" else [line]
            sides.append(lines)
        return sides

    def divergent(self, depth):
        """Skipping the body where EXEC is empty is right only if the body needs EXEC."""
        start = self.random.choice(["v_cmp_lt_u32 MASK, {a}, {b}", "v_cmp_eq_u32 MASK, {n}, {a}"])
        plain = f"{start}; s_and_saveexec_B SAVED, MASK; BODY; L:; s_or_B EXEC, EXEC, SAVED"
        skipping = plain.replace("BODY", "s_cbranch_execz L; BODY")
        forms = self.random.choices([plain, skipping], k=2)
        self.is_equal &= forms[0] == forms[1]
        return self._around(depth, *forms)

    def branch(self, depth):
        test, taken, other = self.random.choice(
            [
                ("s_cmp_lt_u32 {s}, {t}", "scc0", "scc1"),
                ("s_bitcmp1_b32 {s}, {n}", "scc1", "scc0"),
                ("v_cmp_eq_u32 VCC, {a}, {b}", "vccz", "vccnz"),
                ("s_nop 0", "execnz", "execz"),
            ]
        )
        return self._around(
            depth,
            f"{test}; s_cbranch_{taken} L; BODY; L:",
            f"{test}; s_cbranch_{other} L1; s_branch L; L1:; BODY; L:",
        )

    def loop(self, depth):
        again = "s_sub_u32 COUNT, COUNT, 1; s_cmp_lg_u32 COUNT, 0; s_cbranch_scc1 L1"
        if self.random.random() < 0.5:
            counted = f"s_mov_b32 COUNT, 2; L1:; CLEAR; BODY; {again}"
            return self._around(depth, counted, "CLEAR; BODY; CLEAR; BODY; CLEAR")
        rotated = f"s_and_b32 COUNT, {{s}}, 3; s_cbranch_scc0 L; L1:; BODY; {again}; L:"
        tested_first = (
            "s_and_b32 COUNT, {s}, 3; L1:; s_cmp_lg_u32 COUNT, 0; s_cbranch_scc0 L; BODY;"
            "s_sub_u32 COUNT, COUNT, 1; s_branch L1; L:"
        )
        return self._around(depth, rotated, tested_first)

    def trap(self):
        """Code that does harm only where the watched register is KEY, and leaves SCC alone."""
        watched, code = self.random.choice(_TRAPS)
        watch = self.random.choice(_WATCHES[watched])
        key = f"${{({KEY} + n - 5) & 0xffffffff}}" if self.has_range else KEY
        code = f"s_cselect_b32 s25, 1, 0; {watch}; s_mov_b32 s24, KEY; {code}; s_cmp_eq_u32 s25, 1"
        return watched, [line.replace("KEY", key) for line in self.lines(code)]

    def accesses(self):
        code = random_accesses(self.random, self.random.randint(2, 4))
        if self.machine.wave == 64:
            code = code.replace("s_mov_b32 exec_lo, -1", "s_mov_b64 exec, -1")
        for old, new in _OLDER_NAMES if self.machine.generation < 11 else ():
            code = re.sub(old, new, code, flags=re.MULTILINE)
        return [line for line in code.split("\n") if self.is_valid([line])]


def is_control(line):
    return "branch" in line or line.endswith(":")


def finished(kind, writer, before, after, slip):
    random, machine, watched = writer.random, writer.machine, ""
    roll = random.random()
    if roll < slip:
        changed = mutated(random, after, REGISTER, is_control)
        after = changed if writer.is_valid(changed) else after
    elif roll < slip + 0.3:
        watched, trap = writer.trap()
        side, at = random.choice([before, after]), random.randint(0, len(after))
        side[at:at] = trap
    table = {"target": machine.target, "wave": machine.wave, "waits": False, "unroll": 6}
    table |= {"before.asm": "\n".join(before), "after.asm": "\n".join(after)}
    if writer.has_range:
        table["each.n"] = "1..15"
    if random.random() < 0.15:
        table["mode"] = random.getrandbits(10)
    pair = Pair(kind, table, writer.is_equal and roll >= slip + 0.3, watched)
    # The float rules need the default mode, and an indexed move can read a scratch register.
    pair.is_equal &= "mode" not in table and not re.search("movrel|swaprel", table["before.asm"])
    add_assumptions(random, pair)
    written = re.findall(
        r"^(?:[vs]_(?!cmp|bitcmp)|ds_(?:load|read))\w+ ([vs]\d)\b", table["before.asm"], re.M
    )
    add_comparison(random, pair, SCRATCH, sorted(set(written)))
    return pair


def assembly_pair(random):
    writer = Writer(random, random_machine(random))
    return finished("assembly", writer, *writer.pieces(random.randint(1, 5)), slip=0.35)


def memory_pair(random):
    writer = Writer(random, random_machine(random))
    lines = writer.accesses()
    return finished("memory", writer, lines, list(lines), slip=0.65)


def ensure_pair(random):
    """Facts about the end of a program that are mostly true, or false on rare inputs."""
    writer = Writer(random, random_machine(random))
    writer.has_range = False
    lines, _ = writer.pieces(random.randint(1, 3))
    watched = random.choice(re.findall(r"^\w+ ([vs]\d)\b", "\n".join(lines), re.M) or ["v0"])
    claims = [
        f"{watched} != {KEY}",
        f"{watched} != ({KEY} ^ {1 << random.randrange(32)})",
        f"any({watched} != {KEY}) || exec != old(exec)",
        f"exec[lane] || {watched} == old({watched})",
        f"{watched}[{random.randrange(32)}] == 0 || !exec[lane]",
        "inactive_lanes_unchanged",
    ]
    table = {"target": writer.machine.target, "wave": writer.machine.wave, "waits": False}
    table |= {"unroll": 6, "program.asm": "\n".join(lines), "ensure": [random.choice(claims)]}
    pair = Pair("ensure", table, watched=watched)
    add_assumptions(random, pair)
    return pair
