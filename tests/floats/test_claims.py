"""Float claims from end to end: regrouped sums, and what must stay unknown."""

import random

import pytest

from smtsem.claims.check import check
from smtsem.core.errors import Position, Source
from smtsem.core.mode import Mode
from smtsem.core.proof import Proof, Side

ALL_LANES = ("exec == -1",)


def decided(before, after, assume=(), outputs=None, target="gfx942", language="asm", **more):
    proof = Proof(
        "test",
        Position("test"),
        Side("asm", Source(after)),
        Side(language, Source(before)),
        target=target,
        assume=tuple(map(Source, assume)),
        outputs=outputs and tuple(map(Source, outputs)),
        waits=False,
        **more,
    )
    return check(proof)


def tree(mnemonic, controls):
    return "\n".join(f"{mnemonic}_dpp v0, v0, v0 {control}" for control in controls)


CONTROLS = [
    *(f"row_ror:{n}" for n in (1, 2, 4, 8)),
    *("quad_perm:[1,0,3,2]", "quad_perm:[2,3,0,1]", "row_half_mirror", "row_mirror"),
    "row_ror:4 bank_mask:0x5",
    "row_shr:2",
]


def test_sums_regroup_exactly_where_integer_sums_do():
    generator, verdicts = random.Random(0), []
    for _ in range(30):
        first = generator.choices(CONTROLS, k=generator.randint(2, 4))
        sides = first, generator.sample(first, len(first))
        whole = decided(*[tree("v_add_u32", side) for side in sides], ALL_LANES)
        mode = Mode.from_json({"denormals": generator.choice(["keep", "flush"])})
        floats = decided(
            *[tree("v_add_f32", side) for side in sides], ALL_LANES, reassociate=True, mode=mode
        )
        assert floats.verdict == whole.verdict, sides
        verdicts.append(floats.verdict)
    assert min(verdicts.count("proved"), verdicts.count("refuted")) >= 5


@pytest.mark.parametrize(
    ("add", "a", "b", "c"),
    [
        ("v_add_f32", "v0", "v2", "v4"),
        ("v_add_f16", "v0", "v2", "v4"),
        ("v_pk_add_f16", "v0", "v2", "v4"),
        ("v_add_f64", "v[0:1]", "v[2:3]", "v[4:5]"),
    ],
)
def test_a_regrouped_sum_lists_the_rule(add, a, b, c):
    before = f"{add} {a}, {a}, {b}\n{add} {a}, {a}, {c}"
    after = f"{add} {a}, {c}, {a}\n{add} {a}, {a}, {b}"
    result = decided(before, after, reassociate=True)
    assert (result.verdict, "reassociate" in result.rules) == ("proved", True)
    assert decided(before, after).verdict == "refuted"
    assert decided(before, after.replace(b, c), reassociate=True).verdict == "refuted"


def test_the_products_of_fmas_regroup_unrounded():
    first, second = "v_fmac_f32 v4, v0, v1\n", "v_fmac_f32 v4, v2, v3\n"
    rounded = "v_mul_f32 v5, v0, v1\nv_add_f32 v4, v4, v5\n"
    for after, verdict in ((second + first, "proved"), (second + rounded, "refuted")):
        assert decided(first + second, after, (), ["v4"], reassociate=True).verdict == verdict


def test_adding_zero_is_no_regrouping():
    before = "v_add_f32 v0, v0, v1"
    after = "v_add_f32 v0, 0, v0\n" + before
    result = decided(before, after, reassociate=True)
    assert result.verdict == "refuted"
    assert "0x80000000" in str(result.counterexample.entry["v1"])
    assert decided(before, after, ["v1 != 0x80000000"], reassociate=True).verdict == "proved"


def test_counts_of_summands_do_not_wrap():
    doubling = "v_add_f32 v0, v0, v0\n"
    assert decided(doubling * 64, doubling * 65, reassociate=True).verdict == "refuted"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("v_rcp_f32 v1, 0x40400000", "v_mov_b32 v1, 0x3eaaaaab"),
        ("v_sqrt_f32 v1, v0\nv_rcp_f32 v1, v1", "v_rsq_f32 v1, v0"),
        ("v_dot2_f32_f16 v1, 0, 0, 0", "v_mov_b32 v1, 0"),
    ],
)
def test_an_approximate_function_is_neither_proved_nor_refuted(before, after):
    result = decided(before, after, ["v0 == 0x40400000"])
    assert result.verdict == "unknown"
    assert "not modelled exactly" in result.reason


def test_an_approximate_function_is_still_a_function():
    before = "v_add_f32 v2, v0, v1\nv_rcp_f32 v2, v2"
    result = decided(before, before.replace("v0, v1", "v1, v0"))
    assert (result.verdict, result.rules) == ("proved", ("approximate-functions", "nan-payload"))


def test_any_nan_of_ir_can_span_two_registers():
    before = """
        define double @f(double %a, double %b) {
          %product = fmul double %a, %b
          %result = fneg double %product
          ret double %result
        }
    """
    pytest.importorskip("llvmlite")
    after = "f:\nv_mul_f64 v[0:1], v[0:1], -v[2:3]\ns_setpc_b64 s[30:31]"
    assert decided(before, after, language="llvm").verdict == "proved"
    assert decided(before, after.replace("-", ""), language="llvm").verdict == "refuted"


def test_a_sum_in_ir_regroups():
    before = """
        define float @f(float %a, float %b, float %c) {
          %first = fadd float %a, %b
          %result = fadd float %first, %c
          ret float %result
        }
    """
    pytest.importorskip("llvmlite")
    after = "f:\nv_add_f32 v1, v1, v2\nv_add_f32 v0, v0, v1\ns_setpc_b64 s[30:31]"
    for code, verdict in ((after, "proved"), (after.replace("v1, v2", "v2, v2"), "refuted")):
        assert decided(before, code, language="llvm", reassociate=True).verdict == verdict


def scan(mnemonic, bound=""):
    steps = [f"row_shr:{n} {bound}" for n in (1, 2, 4, 8)]
    steps += ["row_bcast:15 row_mask:0xa", "row_bcast:31 row_mask:0xc"]
    return tree(mnemonic, steps) + "\nv_readlane_b32 s0, v0, 63"


def rotations(mnemonic):
    across_rows = f"""
        v_mbcnt_lo_u32_b32 v1, -1, 0
        v_mbcnt_hi_u32_b32 v1, -1, v1
        v_lshlrev_b32 v1, 2, v1
        ds_bpermute_b32 v2, v1, v0 offset:64
        {mnemonic} v0, v0, v2
        ds_bpermute_b32 v2, v1, v0 offset:128
        {mnemonic} v0, v0, v2
        v_readfirstlane_b32 s0, v0
    """
    return tree(mnemonic, [f"row_ror:{n}" for n in (8, 4, 2, 1)]) + across_rows


@pytest.mark.parametrize("denormals", ["keep", "flush"])
def test_two_trees_over_the_wave(denormals):
    mode, numbers = Mode.from_json({"denormals": denormals}), [*ALL_LANES, "!isNAN(v0.f32)"]
    sums = rotations("v_add_f32"), scan("v_add_f32", "bound_ctrl:1")
    assert decided(*sums, ALL_LANES, ["s0"], mode=mode, reassociate=True).verdict == "proved"
    assert decided(*sums, (), ["s0"], mode=mode, reassociate=True).verdict == "refuted"
    maxima = rotations("v_max_f32"), scan("v_max_f32")
    assert decided(*maxima, numbers, ["s0"], mode=mode).verdict == "proved"
    assert decided(*maxima, ALL_LANES, ["s0"], mode=mode).verdict == "refuted"
