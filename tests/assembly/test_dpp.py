import random

import pytest
from assembly.running import run

# The source of lane i, or None where it is out of range.
EVERYWHERE = {
    "quad_perm:[3,0,2,2]": lambda i: (i & ~3) + [3, 0, 2, 2][i & 3],
    "row_shl:3": lambda i: i + 3 if i % 16 < 13 else None,
    "row_shr:15": lambda i: i - 15 if i % 16 == 15 else None,
    "row_ror:5": lambda i: i // 16 * 16 + (i - 5) % 16,
    "row_mirror": lambda i: i // 16 * 16 + 15 - i % 16,
    "row_half_mirror": lambda i: i // 8 * 8 + 7 - i % 8,
}
GFX9 = {
    "wave_shl:1": lambda i: i + 1 if i < 63 else None,
    "wave_shr:1": lambda i: i - 1 if i else None,
    "wave_rol:1": lambda i: (i + 1) % 64,
    "wave_ror:1": lambda i: (i - 1) % 64,
    "row_bcast:15": lambda i: i // 16 * 16 - 1 if i >= 16 else None,
    "row_bcast:31": lambda i: 31 if i >= 32 else None,
    "row_newbcast:9": lambda i: i // 16 * 16 + 9,
}
RDNA = {"row_share:9": lambda i: i // 16 * 16 + 9, "row_xmask:6": lambda i: i ^ 6}
CASES = [("gfx942", 64, *each) for each in (EVERYWHERE | GFX9).items()] + [
    (target, wave, *each)
    for target, wave in [("gfx1030", 32), ("gfx1200", 64)]
    for each in (EVERYWHERE | RDNA).items()
]


def random_state(choices, wave):
    values = {f"v{n}": [choices.getrandbits(32) for _ in range(wave)] for n in range(4)}
    return {"exec": choices.getrandbits(wave) | choices.getrandbits(wave), **values}


@pytest.mark.parametrize(("target", "wave", "control", "source_of"), CASES)
def test_each_control_with_masks_bound_ctrl_and_fi(target, wave, control, source_of):
    choices = random.Random(control)
    for bound, fi in [(0, 0), (1, 0)] + [(0, 1), (1, 1)] * (target != "gfx942"):
        state, rows, banks = random_state(choices, wave), *choices.choices([15, 15, 10, 7], k=2)
        tail = f"row_mask:{rows} bank_mask:{banks}" + " bound_ctrl:1" * bound + " fi:1" * fi
        expected = list(state["v0"])
        for i in range(wave):
            j = source_of(i)
            readable = j is not None and (fi or state["exec"] >> j & 1)
            if state["exec"] >> i & rows >> i // 16 & banks >> i // 4 % 4 & 1 and (
                readable or bound
            ):
                expected[i] = (state["v1"][j] if readable else 0) ^ state["v2"][i]
        ran = run(f"v_xor_b32_dpp v0, v1, v2 {control} {tail}", target, state, wave)
        assert ran.lanes("v0") == expected


@pytest.mark.parametrize("fi", [0, 1])
def test_dpp8_writes_zero_for_an_inactive_source(fi):
    state, selects = random_state(random.Random(8), 32), [7, 7, 0, 1, 5, 3, 2, 6]
    ran = run(f"v_mov_b32 v0, v1 dpp8:{selects} fi:{fi}", "gfx1100", state)
    for i, value in enumerate(ran.lanes("v0")):
        j = i // 8 * 8 + selects[i % 8]
        fetched = state["v1"][j] if fi or state["exec"] >> j & 1 else 0
        assert value == (fetched if state["exec"] >> i & 1 else state["v0"][i])


@pytest.mark.parametrize(("target", "value"), [("gfx803", 0), ("gfx1030", 0), ("gfx1100", 7)])
def test_bound_ctrl_0_sets_the_bit_before_gfx11(target, value):
    assert run("v_mov_b32 v0, v1 row_shr:1 bound_ctrl:0", target, {"v0": 7}).value("v0") == value


@pytest.mark.parametrize(
    ("target", "opcode", "errata", "value"),
    [
        ("gfx950", "v_subrev_u32", True, 40 - 1),
        ("gfx950", "v_subrev_u32", False, 30 - 2),
        ("gfx1200", "v_subrev_nc_u32", True, 40 - 1),
        ("gfx1030", "v_lshlrev_b32", True, 40 << 1),
        ("gfx1100", "v_lshlrev_b32", True, 30 << 2),
    ],
)
def test_reversed_opcodes_permute_the_second_source(target, opcode, errata, value):
    state = {"v1": [1, 2], "v2": [30, 40]}
    ran = run(f"{opcode} v0, v1, v2 quad_perm:[1,0,3,2]", target, state, errata=errata)
    assert ran.value("v0") == value
    assert ("dpp-second-source" in ran.rules) == (value in (39, 80))


def test_64_bit_dpp_moves_both_registers():
    ran = run("v_mov_b64 v[0:1], v[2:3] row_newbcast:1", "gfx942", {"v2": [0, 5], "v3": [0, 6]})
    assert (ran.value("v0"), ran.value("v1")) == (5, 6)


def test_a_compare_gives_0_to_lanes_that_dpp_turns_off():
    text = "v_cmp_eq_u32_e64_dpp s0, v1, v1 row_shr:1 row_mask:1"
    assert run(text, "gfx1100", {"s0": 0xFFFFFFFF, "exec": 0xFFFFFFEF}).value("s0") == 0xFFCE


def test_neg_applies_to_the_zero_of_a_lane_out_of_range():
    text = "v_cndmask_b32_e64_dpp v0, -v1, v2, s0 row_shr:1 bound_ctrl:1"
    assert run(text, "gfx1100", {"v1": 5}).lanes("v0")[:2] == [0x80000000, 0x80000005]


@pytest.mark.parametrize(
    ("text", "target", "exec_", "rules"),
    [
        ("v_mov_b32 v0, v1 row_shr:1", "gfx942", -1, ()),
        ("v_mov_b32 v0, v1 row_shr:1", "gfx942", 2, ("dpp-inactive-source",)),
        ("v_mov_b32 v0, v1 row_shr:1 bound_ctrl:1", "gfx942", 2, ()),
        ("v_mov_b32 v0, v1 row_shr:1", "gfx1100", 2, ()),
        ("v_mov_b32 v0, v1 row_bcast:15 row_mask:0xa", "gfx942", -1, ()),
        ("v_mov_b32 v0, v1 row_bcast:31 row_mask:0xe", "gfx942", -1, ("dpp-broadcast-low-lanes",)),
        ("v_add_co_u32 v0, vcc, v1, v2 row_mirror", "gfx942", -1, ()),
        ("v_add_co_u32 v0, vcc, v1, v2 row_shr:1", "gfx942", -1, ("dpp-disabled-carry",)),
    ],
)
def test_a_rule_is_leaned_on_only_where_it_matters(text, target, exec_, rules):
    assert run(text, target, {"exec": exec_ % 2**64 if exec_ < 0 else exec_}).rules == rules
