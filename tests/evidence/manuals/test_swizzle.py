"""ds_swizzle against outside evidence, since the audit has only part of its pseudocode."""

from itertools import product

import pytest

from smtsem.assembly.reader import read_assembly
from smtsem.core.errors import Source
from smtsem.core.locations import register
from smtsem.core.targets import machine_for
from smtsem.emulator.domain import Emulator
from smtsem.emulator.states import state_from_json
from smtsem.executor import Executor, State

GROUP = range(32)
# Sources numbered from 1, as the CDNA4 manual's worked examples for DS_SWIZZLE_B32 give them.
WORKED = {
    0xE000: "1 11 9 19 5 15 d 1d 3 13 b 1b 7 17 f 1f 2 12 a 1a 6 16 e 1e 4 14 c 1c 8 18 10 20",
    0xE010: "1 9 5 d 3 b 7 f 2 a 6 e 4 c 8 10 11 19 15 1d 13 1b 17 1f 12 1a 16 1e 14 1c 18 20",
}


def sources(offset, target, active=-1):
    """The lane that each lane reads, numbered from 1; 0 where it gets 0."""
    program = read_assembly(
        Source(f"ds_swizzle_b32 v1, v0 offset:{offset}"), machine_for(target, 64)
    )
    entry = state_from_json({"v0": list(range(1, 65)), "exec": active}, 64)
    return Executor(State(Emulator(64, entry))).run(program).read(register("v", 1))[0].tolist()


def in_both_groups(pattern):
    return [base + source + 1 for base in (0, 32) for source in pattern]


@pytest.mark.parametrize("target", ["gfx803", "gfx900", "gfx1100"])
def test_the_manuals_worked_examples(target):
    for offset, listed in WORKED.items():
        assert sources(offset, target) == in_both_groups([int(n, 16) - 1 for n in listed.split()])
    assert sources(0xE01F, target) == in_both_groups(GROUP)
    assert sources(0xC020, target) == in_both_groups([*GROUP[1:], 0])
    assert sources(0xC420, target) == in_both_groups([31, *GROUP[:31]])
    assert sources(0xC021, target)[:8] == [1, 4, 3, 6, 5, 8, 7, 10]
    assert sources(0xC421, target)[:8] == [31, 2, 1, 4, 3, 6, 5, 8]


def macros():
    """What LLVM's AMDGPUModifierSyntax says that each does."""
    for size in (2, 4, 8, 16, 32):
        yield f"SWAP,{size // 2}", [lane ^ size // 2 for lane in GROUP]
        yield f"REVERSE,{size}", [lane - lane % size + size - 1 - lane % size for lane in GROUP]
        for chosen in (0, size // 2, size - 1):
            yield f"BROADCAST,{size},{chosen}", [lane - lane % size + chosen for lane in GROUP]
    for quad in product(range(4), repeat=4):
        yield f"QUAD_PERM,{','.join(map(str, quad))}", [n - n % 4 + quad[n % 4] for n in GROUP]
    for count in GROUP:
        yield f"ROTATE,0,{count}", [(lane + count) % 32 for lane in GROUP]
        yield f"ROTATE,1,{count}", [(lane - count) % 32 for lane in GROUP]
    yield 'BITMASK_PERM,"01pip"', [8 | lane & 7 ^ 2 for lane in GROUP]


def test_llvms_macros():
    for macro, pattern in macros():
        assert sources(f"swizzle({macro})", "gfx900") == in_both_groups(pattern), macro


def test_an_inactive_source_gives_zero():
    assert sources("swizzle(SWAP,1)", "gfx900", active=0b1101)[:4] == [0, 0, 4, 3]
