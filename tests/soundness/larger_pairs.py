"""Pairs for the prover's special methods: reductions, loops over bits, and memory in IR."""

from functools import partial

from benchmarks.workloads import arithmetic, branches, lanes, memory
from smtsem.core.errors import Source
from smtsem.core.targets import machine_for
from smtsem.core.tools import find_tool
from smtsem.llvm.compiler import Compiler
from soundness.assembly_pairs import Writer, finished, is_control, random_machine
from soundness.pairs import Pair, mutated
from soundness.portable_pairs import mutated_listing

_WORKLOADS = [
    lanes.swap_lowering,
    lanes.dynamic_shuffle,
    arithmetic.byte_permute,
    arithmetic.multiply_add,
    arithmetic.branches_to_select,
    partial(branches.if_conversion, blocks=5),
    partial(memory.update_in_place, rows=10),
    *[partial(each, operations=lanes.SUMS) for each in (lanes.reduction, lanes.scan)],
    *[partial(each, operations=lanes.EXTREMES) for each in (lanes.reduction, lanes.scan)],
]


def network_pair(random):
    table = random.choice(_WORKLOADS)(random, False) | {"waits": False}
    is_equal = random.random() < 0.2
    if not is_equal:
        side = random.choice(["before.asm", "after.asm"])
        table[side] = "\n".join(mutated(random, table[side].splitlines(), r"\bv\d+\b", is_control))
    return Pair("workload", table, is_equal)


_STEPS = [
    "v_readlane_b32 s32, v0, s30; s_{op} s1, s1, s32",
    "v_readlane_b32 s32, v0, s30; v_writelane_b32 v1, s1, s30; s_{op} s1, s1, s32",
    "s_{op} s1, s1, s30",
    "v_readlane_b32 s32, v0, s30; v_xor_b32 v1, s32, v1",
]
_CLEARS = ["s_bitset0_B s[28:29], s30", "s_lshl_B MASK, 1, s30; s_xor_B s[28:29], s[28:29], MASK"]


def bit_loop_pair(random):
    """A loop that takes one set bit of a mask on each trip, with its test first or last."""
    writer = Writer(random, machine_for(random.choice(["gfx1030", "gfx1100", "gfx1200"]), 32))
    writer.has_range = False
    fields = {"op": random.choice(["add_u32", "xor_b32", "max_u32", "min_i32", "sub_u32"])}
    start = f"s_and_B s[28:29], {random.choice(['EXEC', 'VCC'])}, {random.choice([15, 0x8421, -1])}"
    step = random.choice(_STEPS)

    def loop():
        trip = f"s_ff1_i32_B s30, s[28:29]; {step}; {random.choice(_CLEARS)}"
        test = "s_cmp_lg_u32 s28, 0"
        forms = [
            f"{start}; s_cbranch_scc0 L; L1:; {trip}; {test}; s_cbranch_scc1 L1; L:",
            f"{start}; L1:; {test}; s_cbranch_scc0 L; {trip}; s_branch L1; L:",
        ]
        return writer.lines(random.choice(forms), fields)

    pair = finished("bit-loop", writer, loop(), loop(), slip=0.3)
    pair.table["unroll"] = 33
    return pair


def _accesses(random):
    """Statements on %p and %q, each of which may stand anywhere."""
    statements = []
    for n in range(random.randint(2, 3)):
        type_ = random.choice(["i32", "i32", "i16", "i8"])
        base, offset = random.choice("ppq"), random.choice([0, 0, 4, 8])
        place = f"%at{n} = getelementptr i8, PTR %{base}, i32 {offset}\n"
        value = random.choice(["%x", "%y", "7"]) if type_ == "i32" else str(n)
        if random.random() < 0.6:
            statements.append(f"{place}store {type_} {value}, PTR %at{n}, align 1")
        else:
            widened = (
                "or i32 %loaded{0}, 0" if type_ == "i32" else f"sext {type_} %loaded{{0}} to i32"
            )
            load = f"%loaded{n} = load {type_}, PTR %at{n}, align 1"
            statements.append(f"{place}{load}\n%value{n} = {widened.format(n)}")
    return statements


def _with_loop(statements, space, trips):
    """The loaded values are mixed, and go through a loop from which lanes leave one by one."""
    lines, total = list(statements), "%x"
    for n in range(3):
        if any(f"%value{n} =" in each for each in statements):
            lines.append(f"%total{n} = xor i32 {total}, %value{n}")
            total = f"%total{n}"
    if trips:
        lines.append(
            f"%last = and i32 %y, {trips}\nbr label %loop\nloop:\n"
            f"%i = phi i32 [0, %entry], [%next, %loop]\n"
            f"%sum = phi i32 [{total}, %entry], [%new, %loop]\n"
            "%new = add i32 %sum, %i\n%next = add i32 %i, 1\n%more = icmp ult i32 %i, %last\n"
            "br i1 %more, label %loop, label %done\ndone:"
        )
        total = "%new"
    body = "\n".join(lines)
    header = "define i32 @f(PTR noundef %p, PTR noundef %q, i32 noundef %x, i32 noundef %y)"
    text = f"{header} {{\nentry:\n{body}\nret i32 {total}\n}}\n"
    return text.replace("PTR", f"ptr addrspace({space})")


def _memory_functions(random, spaces):
    """A function, and one with a statement moved, or a number changed, or neither."""
    space, trips = random.choice(spaces), random.choice([0, 0, 1, 3])
    statements = _accesses(random)
    other = list(statements)
    if random.random() < 0.7:
        other = list(dict.fromkeys(mutated(random, statements, r"%[pq]\b")))
    return (_with_loop(each, space, trips) for each in (statements, other))


def ir_memory_pair(random):
    machine, (before, after) = random_machine(random), _memory_functions(random, [1, 3, 5])
    table = {"target": machine.target, "wave": machine.wave, "unroll": 6}
    return Pair("ir-memory", table | {"before.llvm": before, "after.llvm": after}, before == after)


def compiled_memory_pair(random):
    machine, (source, stated) = random_machine(random), _memory_functions(random, [1, 3])
    code = Compiler(machine.target, machine.wave, ("-O2",), find_tool("llc")).compile(
        Source(source)
    )
    code = mutated_listing(random, code) if random.random() < 0.3 else code
    table = {"target": machine.target, "wave": machine.wave, "waits": False, "unroll": 6}
    return Pair("ir-memory-llc", table | {"before.llvm": stated, "after.asm": code})
