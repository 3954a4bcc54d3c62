"""What the audit does not reach, against plain models: clamp, permutes and relative moves."""

import random

import pytest

import smtsem
from smtsem.core.state_json import in_lane

LANES = range(64)


def corners(width, choices):
    top = 1 << width - 1
    picks = [0, 1, top - 1, top, 2 * top - 1, choices.getrandbits(width), choices.getrandbits(7)]
    return choices.choice(picks)


def signed(value, width):
    return value - (value >> width - 1 << width)


def lanes_of(state, register):
    return [int(in_lane(state[register], lane), 16) for lane in LANES]


def distance(a, b, width):
    fields = [
        (a >> low & (1 << width) - 1, b >> low & (1 << width) - 1) for low in range(0, 32, width)
    ]
    return sum(abs(x - y) for x, y in fields)


@pytest.mark.parametrize(
    ("code", "widths", "exact"),
    [
        ("v_add_u32 v0, v1, v2", "u32 u32 u32", lambda a, b: a + b),
        ("v_subrev_u32 v0, v1, v2", "u32 u32 u32", lambda a, b: b - a),
        ("v_sub_i32 v0, v1, v2", "i32 i32 i32", lambda a, b: a - b),
        ("v_add_i16 v0, v1, v2", "i16 i16 i16", lambda a, b: a + b),
        ("v_add_co_u32 v0, vcc, v1, v2", "u32 u32 u32", lambda a, b: a + b),
        ("v_subrev_co_u32 v0, vcc, v1, v2", "u32 u32 u32", lambda a, b: b - a),
        ("v_mul_i32_i24 v0, v1, v2", "i32 i24 i24", lambda a, b: a * b),
        ("v_mad_u32_u24 v0, v1, v2, v3", "u32 u24 u24 u32", lambda a, b, c: a * b + c),
        ("v_mad_i32_i16 v0, v1, v2, v3", "i32 i16 i16 i32", lambda a, b, c: a * b + c),
        ("v_mad_u16 v0, v1, v2, v3", "u16 u16 u16 u16", lambda a, b, c: a * b + c),
        ("v_pk_mad_i16 v0, v1, v2, v3", "i16 i16 i16 i16", lambda a, b, c: a * b + c),
        ("v_sad_u16 v0, v1, v2, v3", "u32 u32 u32 u32", lambda a, b, c: distance(a, b, 16) + c),
    ],
)
def test_clamp_saturates_the_exact_result(code, widths, exact):
    choices = random.Random(code)
    (kind, width), *sources = [(each[0], int(each[1:])) for each in widths.split()]
    columns = [[corners(size, choices) for _ in LANES] for _, size in sources]
    entry = {f"v{n}": column for n, column in enumerate(columns, 1)}
    results = lanes_of(smtsem.run(f"{code} clamp", entry, target="gfx900"), "v0")
    low, high = (-(1 << width - 1), (1 << width - 1) - 1) if kind == "i" else (0, (1 << width) - 1)
    for result, *bits in zip(results, *columns, strict=True):
        values = [signed(x, n) if k == "i" else x for x, (k, n) in zip(bits, sources, strict=True)]
        assert result % (1 << width) == min(max(exact(*values), low), high) % (1 << width)


@pytest.mark.parametrize(("kind", "low", "high"), [("u", 0, 2**64 - 1), ("i", -(2**63), 2**63 - 1)])
def test_clamp_saturates_a_wide_multiply_add(kind, low, high):
    choices = random.Random(kind)
    a, b, c = ([corners(width, choices) for _ in LANES] for width in (32, 32, 64))
    entry = {"v2": a, "v3": b, "v4": [x % 2**32 for x in c], "v5": [x >> 32 for x in c]}
    code = f"v_mad_{kind}64_{kind}32 v[0:1], vcc, v2, v3, v[4:5] clamp"
    state = smtsem.run(code, entry, target="gfx900")
    read = signed if kind == "i" else lambda value, _: value
    for lane, (bottom, top) in enumerate(
        zip(lanes_of(state, "v0"), lanes_of(state, "v1"), strict=True)
    ):
        exact = read(a[lane], 32) * read(b[lane], 32) + read(c[lane], 64)
        assert read(top << 32 | bottom, 64) == min(max(exact, low), high)


@pytest.mark.parametrize(
    ("offset", "first_eight"),
    [
        (0x041F, [1, 0, 3, 2, 5, 4, 7, 6]),
        (0x801B, [3, 2, 1, 0, 7, 6, 5, 4]),
        (0xC020, [1, 2, 3, 4, 5, 6, 7, 8]),
        (0xC420, [31, 0, 1, 2, 3, 4, 5, 6]),
        (0xE000, [0, 16, 8, 24, 4, 20, 12, 28]),
        (0xE010, [0, 8, 4, 12, 2, 10, 6, 14]),
    ],
)
def test_each_swizzle_mode(offset, first_eight):
    state = smtsem.run(
        f"ds_swizzle_b32 v1, v0 offset:{offset}", {"v0": list(LANES)}, target="gfx900"
    )
    assert lanes_of(state, "v1")[:8] == first_eight
    assert lanes_of(state, "v1")[32:40] == [lane + 32 for lane in first_eight]


@pytest.mark.parametrize(("target", "reach"), [("gfx900", 64), ("gfx1100", 32), ("gfx1200", 64)])
@pytest.mark.parametrize("seed", range(3))
def test_the_highest_active_sender_wins_a_permute(target, reach, seed):
    choices = random.Random(seed)
    active = choices.getrandbits(64) | choices.getrandbits(64)
    addresses = [choices.getrandbits(32) for _ in LANES]
    entry = {"exec": active, "v0": 7, "v1": addresses, "v2": [100 + lane for lane in LANES]}
    state = smtsem.run("ds_permute_b32 v0, v1, v2 offset:6", entry, target=target, wave=64)
    received = {
        lane - lane % reach + (addresses[lane] + 6) // 4 % reach: 100 + lane
        for lane in LANES
        if active >> lane & 1
    }
    assert lanes_of(state, "v0") == [received.get(n, 0) if active >> n & 1 else 7 for n in LANES]


@pytest.mark.parametrize(
    ("relative", "m0", "plain"),
    [
        ("s_movrels_b32 s0, s4", 3, "s_mov_b32 s0, s7"),
        ("s_movrels_b64 s[0:1], s[4:5]", 2, "s_mov_b64 s[0:1], s[6:7]"),
        ("s_movreld_b64 s[4:5], s[6:7]", 4, "s_mov_b64 s[8:9], s[6:7]"),
        ("s_movrelsd_2_b32 s0, s4", 0x20001, "s_mov_b32 s2, s5"),
        ("v_movrels_b32 v0, v4", 3, "v_mov_b32 v0, v7"),
        ("v_movreld_b32 v4, s0", 3, "v_mov_b32 v7, s0"),
        ("v_movrelsd_b32 v0, v4", 3, "v_mov_b32 v3, v7"),
        ("v_swaprel_b32 v0, v4", 0x20001, "v_swap_b32 v2, v5"),
    ],
)
def test_a_relative_move_is_a_plain_one_once_m0_is_known(relative, m0, plain):
    def verdict(index):
        return smtsem.equiv(plain, relative, target="gfx1100", assume=[f"m0 == {index}"]).verdict

    assert (verdict(m0), verdict(m0 + 2)) == ("proved", "refuted")
