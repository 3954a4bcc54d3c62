"""What the audit does not reach, against models made from the manuals' text: clamp and lanes."""

import random
from itertools import product

import pytest
from assembly.running import run
from evidence.claims import verdict

from smtsem.core.state_json import in_lane

LANES = range(64)


def final_state(code, entry=None, *, target, **machine):
    return run(code, target, entry, **machine).state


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
    results = lanes_of(final_state(f"{code} clamp", entry, target="gfx900"), "v0")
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
    state = final_state(code, entry, target="gfx900")
    read = signed if kind == "i" else lambda value, _: value
    for lane, (bottom, top) in enumerate(
        zip(lanes_of(state, "v0"), lanes_of(state, "v1"), strict=True)
    ):
        exact = read(a[lane], 32) * read(b[lane], 32) + read(c[lane], 64)
        assert read(top << 32 | bottom, 64) == min(max(exact, low), high)


@pytest.mark.parametrize(("target", "reach"), [("gfx900", 64), ("gfx1100", 32), ("gfx1200", 64)])
@pytest.mark.parametrize("seed", range(3))
def test_the_highest_active_sender_wins_a_permute(target, reach, seed):
    choices = random.Random(seed)
    active = choices.getrandbits(64) | choices.getrandbits(64)
    addresses = [choices.getrandbits(32) for _ in LANES]
    entry = {"exec": active, "v0": 7, "v1": addresses, "v2": [100 + lane for lane in LANES]}
    state = final_state("ds_permute_b32 v0, v1, v2 offset:6", entry, target=target, wave=64)
    received = {
        lane - lane % reach + (addresses[lane] + 6) // 4 % reach: 100 + lane
        for lane in LANES
        if active >> lane & 1
    }
    assert lanes_of(state, "v0") == [received.get(n, 0) if active >> n & 1 else 7 for n in LANES]


@pytest.mark.parametrize("count", range(8))
def test_a_wide_add_shifts_by_at_most_four(count):
    """The notes on V_LSHL_ADD_U64 in the CDNA4 manual."""
    state = final_state(f"v_lshl_add_u64 v[0:1], 3, {count}, 1", target="gfx950")
    assert lanes_of(state, "v0")[0] == (3 << (count if count <= 4 else 0)) + 1


@pytest.mark.parametrize(
    ("target", "errata", "source_of"),
    [
        ("gfx900", True, lambda lane, named: named),
        ("gfx1030", True, lambda lane, named: lane & 32 | named & 31),
        ("gfx1030", False, lambda lane, named: named),
        ("gfx1100", True, lambda lane, named: lane & 32 | named & 31),
        ("gfx1100", False, lambda lane, named: named & 31),
    ],
)
def test_a_backward_permute_reaches_what_its_manual_says(target, errata, source_of):
    named = [lane * 37 % 64 for lane in LANES]
    entry = {"v1": [4 * each + 0x101 for each in named], "v2": list(LANES)}
    state = final_state("ds_bpermute_b32 v0, v1, v2", entry, target=target, wave=64, errata=errata)
    assert lanes_of(state, "v0") == list(map(source_of, LANES, named))


@pytest.mark.parametrize("name", ["v_permlane16", "v_permlanex16"])
@pytest.mark.parametrize(("fi", "bound_ctrl"), [(0, 0), (0, 1), (1, 0)])
@pytest.mark.parametrize("selects", ["_b32 v0, v1, s0, s1", "_var_b32 v0, v1, v2"])
def test_a_permlane_with_an_inactive_source(name, selects, fi, bound_ctrl):
    """RDNA4, section 7.1."""
    choices = random.Random(0)
    active, columns = choices.getrandbits(64), choices.getrandbits(64)
    picked = [columns >> 4 * (lane % 16) & 15 for lane in LANES]
    entry = {"exec": active, "s0": columns % 2**32, "s1": columns >> 32, "v2": picked}
    entry |= {"v0": 7, "v1": [100 + lane for lane in LANES]}
    code = f"{name}{selects} op_sel:[{fi},{bound_ctrl}]"
    found = lanes_of(final_state(code, entry, target="gfx1200", wave=64), "v0")
    for lane in LANES:
        source = (lane & 48 ^ 16 * ("x" in name)) + picked[lane]
        fetched = 100 + source if fi or active >> source & 1 else 0 if bound_ctrl else 7
        assert found[lane] == (fetched if active >> lane & 1 else 7)


@pytest.mark.parametrize(("size", "fi"), [(16, 0), (16, 1), (32, 0)])
def test_a_swap_leaves_open_only_what_an_inactive_partner_gives(size, fi):
    code = f"v_permlane{size}_swap_b32_e64 v0, v1" + " fi:1" * fi
    claim = f"!exec[lane] || !(lane & {size}) || v0 == at(old(v1), lane ^ {size})"
    assert verdict(code, claim, target="gfx950") == ("proved" if fi else "refuted")
    assert verdict(code, f"!exec[lane ^ {size}] || {claim}", target="gfx950") == "proved"


@pytest.mark.parametrize(("target", "scc"), [("gfx90a", 0), ("gfx1030", 0), ("gfx942", 1)])
@pytest.mark.parametrize("kind", "iu")
def test_scc_after_a_scalar_maximum(kind, target, scc):
    """The Vega, CDNA2 and RDNA2 manuals have S0 > S1, and the later ones S0 >= S1."""
    for first, wanted in ((4, 0), (5, scc), (6, 1)):
        assert final_state(f"s_max_{kind}32 s0, {first}, 5", target=target)["scc"] == wanted


def test_what_only_older_manuals_list():
    entry = {"v0": 0x11223344, "v1": 0x8000012C, "v2": 7}
    for code, target, result in [
        ("v_sat_pk_u8_i16 v0, v1", "gfx1030", 0x00FF),
        ("v_mul_lo_i32 v0, v1, v2", "gfx900", 0x80000834),
        ("v_swap_b32 v0, v2", "gfx900", 7),
    ]:
        assert lanes_of(final_state(code, entry, target=target, wave=64), "v0")[0] == result


@pytest.mark.parametrize("seed", [1, 0x40000001, 0x80000000, 0xC0000123])
def test_a_step_of_the_random_generator(seed):
    """V_PRNG_B32 in the CDNA4 manual."""
    wanted = (seed << 1) % 2**32 ^ 197 * (seed >> 31)
    assert run("v_prng_b32 v0, v1", "gfx950", {"v1": seed}).value("v0") == wanted


@pytest.mark.parametrize(("name", "size"), [("s_bfe_u32 s0, s2", 32), ("s_bfe_i64 s[0:1], 5", 64)])
def test_a_field_as_wide_as_its_operand_is_left_open(name, size):
    rules = [run(f"{name}, {each << 16}", "gfx942").rules for each in (size - 1, size)]
    assert rules == [(), ("scalar-field-too-wide",)]


@pytest.mark.parametrize(("target", "source"), [("gfx803", 0), ("gfx900", 1)])
def test_without_errata_gfx8_has_no_rotating_swizzle(target, source):
    ran = run("ds_swizzle_b32 v0, v1 offset:0xc020", target, {"v1": [0, 1]}, errata=False)
    assert ran.value("v0") == source


@pytest.mark.parametrize(("low", "high", "negated"), list(product((0, 1), repeat=3)))
def test_the_halves_of_a_packed_source(low, high, negated):
    """RDNA4, section 7.7. The sums with -0 leave each half as it is."""
    tail = f"op_sel:[{low},0] op_sel_hi:[{high},1] neg_lo:[{negated},0] neg_hi:[{1 - negated},0]"
    entry = {"v1": 0x40003C00, "v2": 0x3F800000, "v3": 0x40000000, "v6": 0x80008000}
    code = f"v_pk_add_f16 v0, v1, v6 {tail}\nv_pk_add_f32 v[4:5], v[2:3], 0 {tail}"
    ran, halves, words = run(code, "gfx942", entry), (0x3C00, 0x4000), (0x3F800000, 0x40000000)
    assert ran.value("v0") == (halves[high] << 16 | halves[low]) ^ 1 << (15 if negated else 31)
    assert ran.value("v4") == words[low] ^ negated << 31
    assert ran.value("v5") == words[high] ^ (1 - negated) << 31


def test_sdwa_writes_the_lower_word():
    code = "v_mov_b32_sdwa v0, v1 dst_sel:WORD_0 dst_unused:UNUSED_PAD"
    assert run(code, "gfx900", {"v1": 0x12345678}).value("v0") == 0x5678


@pytest.mark.parametrize(("last", "masks"), [(15, "bank_mask:8"), (31, "row_mask:2 bank_mask:8")])
def test_a_row_broadcast_gives_its_own_last_lane_no_source(last, masks):
    ran = run(f"v_mov_b32 v0, v1 row_bcast:{last} {masks}", "gfx900", {"exec": 1 << last})
    assert ran.rules == ("dpp-broadcast-low-lanes",)


def test_a_wave_shift_gives_the_last_lane_nothing():
    entry = {"v0": 7, "v1": list(LANES)}
    assert run("v_mov_b32 v0, v1 wave_shl:1", "gfx900", entry).lanes("v0")[62:] == [63, 7]
