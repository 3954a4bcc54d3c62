"""Float rules that the manuals give in prose or in tables, with numpy for the arithmetic."""

import ml_dtypes
import numpy as np
import pytest
from assembly.running import run as run_one
from evidence.claims import verdict
from floats.float_programs import bits, run

from smtsem.core.errors import Source
from smtsem.core.proof import Side

NAN, SIGNALING, TINY = 0x7FC00000, 0x7F800001, 2.0**-130
FLUSHING = {"ieee": False, "denormals_f32": "flush"}


def results(code, target, *columns, mode=None, register=0):
    """The operands are v1 onward, as floats unless they are integers."""
    given = [bits(each) if np.asarray(each).dtype.kind == "f" else each for each in columns]
    return run(code, target, [0, *given], mode)(register).tolist()


def same(*values):
    return bits(values).tolist()


@pytest.mark.parametrize(("modifier", "factor"), [("mul:2", 2), ("mul:4", 4), ("div:2", 0.5)])
def test_an_output_modifier(modifier, factor):
    """RDNA3 and RDNA4, section 7.2.3.1."""
    code, values = f"v_add_f32 v0, v1, v1 {modifier}", [1.5, -0.0, TINY, -3.0]
    scaled, plain = same(3 * factor, 0, 0, -6 * factor), same(3, -0.0, 2 * TINY, -6)
    assert results(code, "gfx1200", values) == scaled
    assert results(code, "gfx1100", values, mode=FLUSHING) == scaled
    assert results(code, "gfx1100", values, mode={"ieee": False}) == plain
    assert results(code, "gfx1100", [1.5], mode=FLUSHING | {"ieee": True}) == same(3)


@pytest.mark.parametrize(("dx10_clamp", "of_nan"), [(True, 0), (False, NAN)])
def test_a_clamp(dx10_clamp, of_nan):
    values = [*same(-0.0, 0.25, 1.5, -2), NAN]
    found = results(
        "v_mul_f32 v0, v1, 1.0 clamp", "gfx942", values, mode={"dx10_clamp": dx10_clamp}
    )
    assert found == [*same(0, 0.25, 1, 0), of_nan]


@pytest.mark.parametrize(("target", "result"), [("gfx1030", 1.0), ("gfx1100", 3.0)])
def test_a_dot_product_has_no_clamp_from_gfx11(target, result):
    assert results("v_dot2_f32_f16 v0, 0, 0, v1 clamp", target, [3.0]) == same(result)


@pytest.mark.parametrize("name", ["v_dot2_f32_bf16", "v_dot2_f32_f16"])
def test_a_dot_product_of_small_integers_is_exact(name):
    type_ = ml_dtypes.bfloat16 if "bf16" in name else np.float16
    a, b = (np.array(pair, type_).view(np.uint32) for pair in ([2, 3], [5, -7]))
    assert results(f"{name} v0, v1, v2, v3", "gfx950", a, b, [100.0]) == same(89)


@pytest.mark.parametrize(("name", "low", "high"), [("i16", -32767, 32767), ("u16", 0, 65535)])
def test_a_normalised_integer(name, low, high):
    values = np.float32([-2, -1, -0.3, 0, 0.4, 0.99999, 1, 7])
    wanted = np.clip(np.rint(values.astype(float) * high), low, high).astype(int) % 2**16
    assert results(f"v_cvt_pknorm_{name}_f32 v0, v1, 0", "gfx900", values) == wanted.tolist()


@pytest.mark.parametrize("byte", range(5))
@pytest.mark.parametrize(
    "code", ["v_cvt_pk_u8_f32 v3, v1, v2, v3", "v_cvt_pkaccum_u8_f32 v3, v1, v2"]
)
def test_a_conversion_to_a_byte_rounds_and_saturates(code, byte):
    found = results(code, "gfx900", [1.75, 300.0, -4.0], byte, 0x11111111, register=3)
    kept = 0x11111111 & ~(0xFF << 8 * (byte % 4))
    assert found == [kept | each << 8 * (byte % 4) for each in (2, 255, 0)]


def test_the_lighting_product():
    a, b, c = [0.0, np.inf, 3.0, 3.0], [np.inf, 0.0, 2.0, 2.0], [1.0, 1.0, 1.0, 0.0]
    lowest = np.finfo(np.float32).min
    assert results("v_mullit_f32 v0, v1, v2, v3", "gfx1100", a, b, c) == same(0, 0, 6, lowest)


@pytest.mark.parametrize("code", ["v_mad_f32 v3, v1, v2, v3", "v_mac_f32 v3, v1, v2"])
def test_a_mad_flushes_at_each_step(code):
    a, b, c = [TINY, 2.0**100, 2.0**-100, 2.0, 2.0], [2.0**100, TINY, 2.0**-30, 0.0, 3.0], [0.0] * 3
    assert results(code, "gfx900", a, b, [*c, TINY, 5.0], register=3) == same(0, 0, 0, 0, 11)


def test_the_legacy_mad_has_zero_times_anything():
    a, b = [0.0, np.inf, TINY, np.inf, 2.0], [np.inf, 0.0, np.inf, TINY, 3.0]
    assert results("v_mad_legacy_f32 v0, v1, v2, v3", "gfx900", a, b, [5.0]) == same(5, 5, 5, 5, 11)


@pytest.mark.parametrize(("target", "result"), [("gfx803", TINY), ("gfx900", 0)])
def test_only_gfx8_leaves_a_maximum_unflushed(target, result):
    """LLVM's supportsMinMaxDenormModes."""
    assert results("v_max_f32 v0, v1, -1.0", target, [TINY], mode=FLUSHING) == same(result)


@pytest.mark.parametrize("target", ["gfx803", "gfx1030"])
@pytest.mark.parametrize("ieee", [True, False])
def test_a_minimum_of_nans_before_gfx11(target, ieee):
    """V_MIN_F32 in the Vega and RDNA2 manuals."""
    [one] = same(1)
    a, b = [SIGNALING, one, NAN, one, NAN], [one, SIGNALING, one, NAN, NAN + 1]
    signaled = SIGNALING | NAN if ieee else one
    found = results("v_min_f32 v0, v1, v2", target, a, b, mode={"ieee": ieee})
    assert found == [signaled, signaled, one, one, NAN + 1]


@pytest.mark.parametrize(
    ("denominator", "numerator", "powers", "flag"),
    [
        (0, 96, (64, 0), 1),
        (0, 95, (0, 0), 0),
        (-20, -104, (64, 64), 0),
        (-20, -103, (0, 0), 0),
        (-130, -60, (64, 64), 0),
        (127, 100, (-64, -64), 0),
        (125, 100, (0, 0), 0),
        (40, -100, (0, 64), 1),
    ],
)
def test_the_cases_of_a_division_scale(denominator, numerator, powers, flag):
    """The pseudocode's thresholds. It says nothing of the operand that is passed on."""
    operands = 1.5 * 2.0**denominator, 1.25 * 2.0**numerator
    for operand, power in zip(operands, powers, strict=True):
        entry = dict(zip(("v1", "v2", "v3"), same(operand, *operands), strict=True))
        ran = run_one("v_div_scale_f32 v0, vcc, v1, v2, v3", "gfx900", entry | {"exec": 1})
        assert ([ran.value("v0")], ran.value("vcc")) == (same(operand * 2.0**power), flag)


@pytest.mark.parametrize(("name", "function"), [("exp", np.exp2), ("log", np.log2)])
def test_the_legacy_transcendentals(name, function):
    values = np.float32([0.25, 4, 16])
    assert results(f"v_{name}_legacy_f32 v0, v1", "gfx900", values) == same(*function(values))


@pytest.mark.parametrize(
    ("code", "target", "inside", "outside", "rule"),
    [
        ("v_sin_f32 v0, v1", "gfx803", 256.0, -257.0, "sine-range"),
        ("v_cvt_scalef32_f32_fp8 v0, v0, v1", "gfx950", 2.0**127, np.inf, "scale-is-nan"),
        ("v_cvt_scalef32_pk_fp8_f32 v0, v0, v0, v1", "gfx950", 2.0**127, np.inf, "scale-is-nan"),
    ],
)
def test_where_a_documented_range_ends(code, target, inside, outside, rule):
    for value in (inside, outside):
        assert (rule in run_one(code, target, {"v1": same(value)[0]}).rules) == (value == outside)


@pytest.mark.parametrize(("name", "scale"), [("f32_fp8", 2.0**-40), ("f32_bf8", 2.0**90)])
def test_a_scale_is_a_whole_exponent(name, scale):
    type_ = ml_dtypes.float8_e4m3fn if "fp8" in name else ml_dtypes.float8_e5m2
    code = np.array([1.5, 0, 0, 0], type_).view(np.uint32)
    assert results(f"v_cvt_scalef32_{name} v0, v1, v2", "gfx950", code, [scale]) == same(
        1.5 * scale
    )


@pytest.mark.parametrize(
    ("denominator", "numerator", "result"), [(1.0, 2.0**100, 3.0), (2.0**127, 1.0, 3.0)]
)
def test_a_division_scale_leaves_any_other_operand_alone(denominator, numerator, result):
    code = "v_div_scale_f32 v0, vcc, v1, v2, v3"
    assert results(code, "gfx900", [3.0], [denominator], [numerator]) == same(result)


def test_a_division_scale_flags_a_zero_denominator():
    [found] = results("v_div_scale_f32 v0, vcc, v1, 0, v1", "gfx900", [3.0])
    assert found & NAN == NAN


@pytest.mark.parametrize(
    ("target", "of_two"), [("gfx1100", SIGNALING), ("gfx1200", SIGNALING | NAN)]
)
def test_a_minimum_of_two_nans_is_the_first_from_gfx11(target, of_two):
    found = results("v_min_f32 v0, v1, v2", target, [SIGNALING], [NAN + 2], mode={"ieee": False})
    assert found == [of_two]


def test_gfx12_has_no_ieee_mode():
    assert results("v_min_num_f32 v0, v1, 1.0", "gfx1200", [SIGNALING]) == same(1)


def test_an_ieee_minimum_prefers_a_signaling_nan():
    a, b = [SIGNALING, NAN + 2, SIGNALING], [NAN + 2, SIGNALING, SIGNALING + 4]
    assert results("v_minimum_f32 v0, v1, v2", "gfx1200", a, b) == [SIGNALING | NAN] * 3


def test_the_legacy_fmac_adds_to_its_destination():
    code = "v_fmac_dx9_zero_f32 v3, v1, v2"
    assert results(code, "gfx1100", [0.0, 2.0], [np.inf, 3.0], [5.0], register=3) == same(5, 11)


@pytest.mark.parametrize(("name", "target"), [("fma", "gfx906"), ("mad", "gfx900")])
@pytest.mark.parametrize(("source", "value"), [("|v2|", 3), ("-v2", 3), ("-|v2|", -3), ("v2", -3)])
def test_the_signs_of_a_mixed_source(name, target, source, value):
    code = f"v_{name}_mix_f32 v0, v1, {source}, v1"
    assert results(code, target, [2.0], [-3.0]) == same(2 * value + 2)


@pytest.mark.parametrize(("name", "target", "value"), [("fma", "gfx906", 1), ("mad", "gfx900", 0)])
def test_only_a_mixed_mad_flushes_a_half(name, target, value):
    for sources, selects in (("v1, v2", "1,0,0"), ("v2, v1", "0,1,0")):
        code = f"v_{name}_mix_f32 v0, {sources}, 0 op_sel_hi:[{selects}]"
        assert results(code, target, [1], [2.0**24]) == same(value)


def test_only_single_precision_roots_flush():
    """The notes on V_SQRT_F32 and V_SQRT_F16."""
    assert results("v_sqrt_f32 v0, v1", "gfx900", [TINY]) == [0]
    assert results("v_sqrt_f16 v0, v1", "gfx900", [1]) == [0x0C00]


@pytest.mark.parametrize(("exponent", "boost"), [(1967, 0), (1968, 128)])
def test_a_segment_of_two_over_pi_is_scaled_up_for_a_huge_operand(exponent, boost):
    """V_TRIG_PREOP_F64's pseudocode: the segment's last bit is worth 2 ** scale."""
    [high] = results("v_trig_preop_f64 v[2:3], v[0:1], 0", "gfx900", [exponent << 20], register=3)
    scale = boost - 53 - (exponent - 1077)
    assert scale + 40 < (high >> 20) - 1023 <= scale + 52


@pytest.mark.parametrize("name", ["fp8", "bf8"])
def test_gfx942_has_one_code_for_what_is_not_finite(name):
    code, mode = f"v_cvt_pk_{name}_f32 v0, v1, 0", {"fp16_overflow": True}
    assert results(code, "gfx942", [np.nan, np.inf], mode=mode) == [0x80, 0x80]


@pytest.mark.parametrize(
    ("code", "target"),
    [
        ("v_dot2_f32_f16 v0, v1, v2, v3", "gfx942"),
        ("v_dot2_f16_f16 v0, v1, v2, v3", "gfx1100"),
        ("v_dot4_f32_fp8_bf8 v0, v1, v2, v3", "gfx1200"),
        ("v_cvt_sr_f16_f32 v0, v1, v2", "gfx950"),
        ("v_cvt_scalef32_sr_fp8_f32 v0, v1, v2, v3", "gfx950"),
    ],
)
def test_a_result_that_is_not_exactly_known_rests_on_every_operand(code, target):
    """No manual says how these round, so not even an operand's last bit may be changed."""
    for operand in ("v1", "v2", "v3")[: code.count(",")]:
        last = 1 << 23 if "scale" in code and operand == "v3" else 1
        changed = f"v_xor_b32 {operand}, {last}, {operand}"
        before = Side("asm", Source(code))
        assume = ["v0 == 0", "v1 == 0x3c003c00", "v2 == 0x3c003c00", "v3 == 0x4f000000"]
        after = f"{changed}\n{code}\n{changed}"
        assert verdict(after, before=before, target=target, assume=assume) == "unknown"
