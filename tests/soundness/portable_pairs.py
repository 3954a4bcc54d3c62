"""LLVM IR and PTX, against their own kind and against assembly."""

import re
from dataclasses import replace

from smtsem.core.errors import Source
from smtsem.core.tools import TRIPLE, find_tool, run_tool
from smtsem.llvm.compiler import Compiler
from smtsem.llvm.random_functions import Statement, Value, random_function
from soundness.assembly_pairs import REGISTER, Writer, is_control, random_machine
from soundness.pairs import KEY, Pair, mutated, with_another_number

_SIBLINGS = [
    ("ult", "ule", "slt"), ("ugt", "uge", "sgt"), ("zext", "sext"), ("lshr", "ashr"),
    ("nsw", "nuw", ""), ("exact", ""), ("disjoint", ""), ("true", "false"), ("umin", "smin"),
    ("add", "add nsw", "add nuw"), ("or", "or disjoint"), ("shl", "shl nuw"), ("noundef", ""),
    ("fadd", "fadd nnan", "fadd nsz"), ("fmul", "fmul ninf"), ("trunc", "trunc nuw"),
]  # fmt: skip
_SAME_VALUE = [
    "%{n}.a = xor i32 {0}, -1\n%{n} = sub i32 -1, %{n}.a",
    "%{n}.a = and i32 {0}, %p0\n%{n}.b = xor i32 %p0, -1\n%{n}.c = and i32 {0}, %{n}.b\n"
    "%{n} = add i32 %{n}.a, %{n}.c",
    "%{n}.a = mul i32 {0}, 3\n%{n} = mul i32 %{n}.a, -1431655765",
]
_TRAP = (
    "%watched = add i32 {0}, 0\n%{n}.hit = icmp eq i32 %watched, " + KEY + "\n"
    "%{n} = select i1 %{n}.hit, i32 HARM, i32 {0}"
)


def _function(random, machine):
    function = random_function("f", machine, random, 6)
    first = Value("%p0", "i32")
    return replace(function, parameters=tuple(dict.fromkeys((first, *function.parameters))))


def _with_detour(random, function, template):
    """All later uses of one 32-bit value go through the template."""
    statements, new = list(function.statements), Value("%detour", "i32")
    places = [i for i, each in enumerate(statements) if each.result.type == "i32"]
    at = random.choice(places) + 1 if places else 0
    old = statements[at - 1].result if at else function.parameters[0]
    later = [
        replace(each, operands=tuple(new if x == old else x for x in each.operands))
        for each in statements[at:]
    ]
    statements[at:] = [Statement(new, template, (old,)), *later]
    result = new if function.result == old else function.result
    return replace(function, statements=tuple(statements), result=result)


def slipped(random, text):
    words = [
        (match, group)
        for group in _SIBLINGS
        for match in re.finditer(rf"\b({'|'.join(filter(None, group))})\b(?! (nsw|nuw|disj))", text)
    ]
    if words and random.random() < 0.7:
        match, group = random.choice(words)
        return text[: match.start()] + random.choice(group) + text[match.end() :]
    lines = text.split("\n")
    places = [i for i, line in enumerate(lines) if not re.search("amdgcn|<|i1 |i8 ", line)]
    at = random.choice(places)
    lines[at] = with_another_number(random, lines[at])
    return "\n".join(lines)


def _variant(random, function):
    """Its text, whether it is equal to the function, and what is watched."""
    roll = random.random()
    if roll < 0.3:
        return _with_detour(random, function, random.choice(_SAME_VALUE)).text(), False, ""
    if roll < 0.6:
        trap = _TRAP.replace("HARM", random.choice(["%p0", "poison", "7"]))
        return _with_detour(random, function, trap).text(), False, "watched"
    if roll < 0.9:
        return slipped(random, function.text()), False, ""
    return function.text(), True, ""


def ir_pair(random):
    machine = random_machine(random)
    function = _function(random, machine)
    text, is_equal, watched = _variant(random, function)
    before, after = random.sample([function.text(), text], 2)
    table = {"target": machine.target, "wave": machine.wave}
    table |= {"before.llvm": before, "after.llvm": after}
    return Pair("ir", table, is_equal, watched)


def optimised_pair(random):
    machine = random_machine(random)
    function = _function(random, machine)
    options = [f"-mtriple={TRIPLE}", f"-mcpu={machine.target}", "-S"]
    options += [f"-mattr=+wavefrontsize{machine.wave}", "-passes=instcombine<no-verify-fixpoint>"]
    folded = run_tool(find_tool("opt"), options, function.text()).stdout
    text, _, watched = _variant(random, function)
    table = {"target": machine.target, "wave": machine.wave}
    table |= {"before.llvm": text, "after.llvm": folded}
    return Pair("ir-opt", table, False, watched)


def mutated_listing(random, code):
    def is_fixed(line):
        return not re.match(r"\t(v_|ds_|s_(?!setpc|code_end))", line) or is_control(line)

    return "\n".join(mutated(random, code.split("\n"), REGISTER, is_fixed))


def compiled_pair(random):
    """Never called equal, for the compiler has faults of its own."""
    machine = random_machine(random)
    function = _function(random, machine)
    compiler = Compiler(machine.target, machine.wave, ("-O2",), find_tool("llc"))
    code, text, watched = compiler.compile(Source(function.text())), function.text(), ""
    roll = random.random()
    if roll < 0.4:
        text, _, watched = _variant(random, function)
    elif roll < 0.75:
        code = mutated_listing(random, code)
    table = {"target": machine.target, "wave": machine.wave, "waits": False, "unroll": 6}
    table |= {"before.llvm": text, "after.asm": code}
    return Pair("ir-llc", table, False, watched)


# Each has PTX, other PTX with the same meaning, and assembly.
_PTX = [
    (
        "sub.s32 D, A, B",
        "not.b32 T, B; add.s32 T, T, 1; add.s32 D, A, T",
        "v_sub_u32 {d}, {a}, {b}",
    ),
    ("xor.b32 D, A, B", "lop3.b32 D, A, B, C, 0x3c", "v_xor_b32 {d}, {a}, {b}"),
    ("min.s32 D, A, B", "setp.lt.s32 P, A, B; selp.b32 D, A, B, P", "v_min_i32 {d}, {a}, {b}"),
    (
        "max.u32 D, A, B",
        "setp.lt.u32 P, A, B; mov.b32 D, A; @P mov.b32 D, B",
        "v_max_u32 {d}, {a}, {b}",
    ),
    (
        "mad.lo.u32 D, A, B, C",
        "mul.lo.s32 T, B, A; add.u32 D, T, C",
        "v_mul_lo_u32 v20, {a}, {b}; v_add_u32 {d}, v20, {c}",
    ),
    (
        "shl.b32 D, A, B",
        "shf.l.clamp.b32 D, 0, A, B",
        "v_cmp_gt_u32 MASK, 32, {b}; v_lshlrev_b32 v20, {b}, {a}; v_cndmask_b32 {d}, 0, v20, MASK",
    ),
    (
        "bfe.u32 D, A, {n}, 8",
        "shr.u32 T, A, {n}; and.b32 D, T, 255",
        "v_bfe_u32 {d}, {a}, {n}, 8",
    ),
    (
        "prmt.b32 D, A, B, 0x5432",
        "shf.r.wrap.b32 D, A, B, 16",
        "v_alignbit_b32 {d}, {b}, {a}, 16",
    ),
    ("popc.b32 D, A", "brev.b32 T, A; popc.b32 D, T", "v_bcnt_u32_b32 {d}, {a}, 0"),
    ("add.rn.f32 D, A, B", "add.rn.f32 D, B, A", "v_add_f32 {d}, {a}, {b}"),
    (
        "shfl.sync.bfly.b32 D, A, 16, 31, -1",
        "mov.u32 T, %laneid; xor.b32 T, T, 16; shfl.sync.idx.b32 D, A, T, 31, -1",
        "ds_swizzle_b32 {d}, {a} offset:0x401f",
    ),
]
_PTX_TRAP = "mov.b32 watched, A; setp.eq.u32 hit, watched, " + KEY + "; @hit not.b32 D, D"


def _ptx_lines(code, fields):
    names = {"T": "temporary", "P": "flag"} | {k.upper(): f"r{fields[k][1:]}" for k in "dabc"}
    code = re.sub(r"\b[A-DTP]\b", lambda match: names[match[0]], code.format(**fields))
    return [f"{line.strip()};" for line in code.split(";")]


def ptx_pair(random):
    writer, against_assembly = Writer(random, random_machine(random)), random.random() < 0.5
    writer.has_range = False
    before, after = [], []
    while len(before) < random.randint(1, 4):
        fields, (ptx, other, code) = writer.fields(), random.choice(_PTX)
        if writer.is_valid(lines := writer.lines(code, fields)):
            before += _ptx_lines(ptx, fields)
            after += lines if against_assembly else _ptx_lines(other, fields)
            last = fields
    roll, watched = random.random(), ""
    if roll < 0.35:
        after = mutated(random, after, REGISTER if against_assembly else r"\br\d\b")
    elif roll < 0.65:
        before, watched = before + _ptx_lines(_PTX_TRAP, last), "watched"
    table = {"target": writer.machine.target, "wave": writer.machine.wave, "waits": False}
    table["before.ptx"] = "\n".join(before)
    table["after.asm" if against_assembly else "after.ptx"] = "\n".join(after)
    if against_assembly:
        numbers = sorted(set(re.findall(r"\br(\d)\b", table["before.ptx"])))
        table |= {f"bind.r{number}": f"v{number}" for number in numbers}
    elif watched:
        table["scratch"] = ["watched", "hit"]
        table["after.ptx"] += "\nmov.b32 watched, 0; setp.eq.u32 hit, 0, 1;"
    if random.random() < 0.5:
        table["assume"] = ["exec == -1"]
    return Pair("ptx-assembly" if against_assembly else "ptx", table, roll >= 0.65, watched)
