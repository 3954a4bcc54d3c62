"""Random control flow in a whole wave, against each thread run by itself."""

import operator
import random

from ptx.ptx_running import run

from smtsem.core.errors import Unsupported

OPERATIONS = {"add.u32": operator.add, "xor.b32": operator.xor, "sub.u32": operator.sub}
BLOCKS, FUEL = 6, 9


def random_blocks(rng):
    """Each is its instructions, the register whose low bit decides its branch, and its target.

    Only the block of its number writes `own`, so those registers have one writer each.
    """
    blocks = []
    for number in range(BLOCKS):
        readable = ["x", "r0", "r1", *(f"own{n}" for n in range(BLOCKS))]
        written = ["t", rng.choice(["r0", "r1"]), f"own{number}"]
        code = []
        for to in written:
            sources = [rng.choice(readable) for _ in range(2)]
            code.append((rng.choice([*OPERATIONS]), to, *sources, to != "t" and rng.random() < 0.2))
            readable.append("t")
        blocks.append((code, rng.choice(readable), rng.randrange(BLOCKS + 1)))
    return blocks


def text_of(blocks):
    lines = [
        ".func (.reg .b32 d) f(.reg .b32 x) { .reg .b32 t, fuel, r<2>, own<9>; .reg .pred p, q;",
        f"mov.b32 r0, 1; mov.b32 r1, 2; mov.b32 fuel, {FUEL}; setp.lt.s32 q, x, 0;",
    ]
    for number, (code, decider, target) in enumerate(blocks):
        lines.append(f"L{number}:")
        lines += [f"{'@q' * guarded} {name} {to}, {a}, {b};" for name, to, a, b, guarded in code]
        lines.append(f"sub.u32 fuel, fuel, 1; and.b32 t, {decider}, 1; setp.gt.s32 p, fuel, 0;")
        lines.append(f"setp.ne.and.u32 p, t, 0, p; @p bra L{target};")
    return "\n".join([*lines, f"L{BLOCKS}: xor.b32 d, r0, r1; }}"])


def alone(blocks, x):
    """What was never set is 0, as on the emulator."""
    registers, place, fuel = {"x": x, "r0": 1, "r1": 2}, 0, FUEL
    while place < BLOCKS:
        code, decider, target = blocks[place]
        for name, to, a, b, guarded in code:
            if x >> 31 or not guarded:
                registers[to] = OPERATIONS[name](registers.get(a, 0), registers.get(b, 0)) % 2**32
        fuel -= 1
        place = target if registers.get(decider, 0) & 1 and fuel > 0 else place + 1
    return registers["r0"] ^ registers["r1"]


def test_each_lane_gets_what_it_would_alone():
    rng, compared = random.Random(11), 0
    for _ in range(60):
        blocks, x = random_blocks(rng), [rng.getrandbits(32) for _ in range(32)]
        try:
            d = run(text_of(blocks), x=x)["d"]
        except Unsupported:  # a loop with two entries
            continue
        assert d == [alone(blocks, each) for each in x], text_of(blocks)
        compared += 1
    assert compared > 20
