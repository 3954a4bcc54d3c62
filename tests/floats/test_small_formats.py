"""Conversions of the small formats, against ml_dtypes."""

import ml_dtypes
import numpy as np
import pytest
from floats.float_programs import bits, run

EIGHT_BITS = [
    ("gfx942", "fp8", ml_dtypes.float8_e4m3fnuz),
    ("gfx942", "bf8", ml_dtypes.float8_e5m2fnuz),
    ("gfx950", "fp8", ml_dtypes.float8_e4m3fn),
    ("gfx950", "bf8", ml_dtypes.float8_e5m2),
    ("gfx1200", "fp8", ml_dtypes.float8_e4m3fn),
    ("gfx1200", "bf8", ml_dtypes.float8_e5m2),
]
SIX_BITS = [("fp6", ml_dtypes.float6_e2m3fn), ("bf6", ml_dtypes.float6_e3m2fn)]
# Every bf16 is a number of some small format, a tie, or between; the offsets break the ties.
SINGLES = ((np.arange(1 << 13, dtype=np.uint32) << 19) + np.uint32([[0], [1], [2**32 - 1]])).ravel()
NUMBERS = SINGLES[SINGLES & 0x7F800000 != 0x7F800000]


def as_type(values, type_):
    with np.errstate(all="ignore"):
        return values.astype(type_)


def assert_same(found, wanted):
    """Bit for bit, but any NaN matches any other."""
    found, wanted = (as_type(each, np.float32) for each in (found, wanted))
    assert np.all((bits(found) == bits(wanted)) | np.isnan(found) & np.isnan(wanted))


@pytest.mark.parametrize(("target", "name", "type_"), EIGHT_BITS)
def test_every_code_widens(target, name, type_):
    codes = np.arange(256, dtype=np.uint8)
    found = run(f"v_cvt_f32_{name} v1, v0", target, [codes])(1)
    assert_same(found.view(np.float32), codes.view(type_))


@pytest.mark.parametrize(("target", "name", "type_"), EIGHT_BITS)
def test_narrowing_rounds_to_nearest_even(target, name, type_):
    found = run(f"v_cvt_pk_{name}_f32 v1, v0, v2 op_sel:[0,0,1]", target, [SINGLES, 0x1234])(1)
    assert np.all(found & 0xFF00FFFF == 0x1234)
    assert_same((found >> 16).astype(np.uint8).view(type_), as_type(SINGLES.view("f4"), type_))


@pytest.mark.parametrize(("target", "name", "type_"), EIGHT_BITS)
def test_the_overflow_bit_saturates(target, name, type_):
    code, greatest = f"v_cvt_pk_{name}_f32 v1, v0, v0", float(ml_dtypes.finfo(type_).max)
    found = run(code, target, [bits([1e9, -1e9])], {"fp16_overflow": True})(1)
    assert found.astype(np.uint8).view(type_).tolist() == [greatest, -greatest]


@pytest.mark.parametrize("scale", [2.0**-20, 1.0, 8.0])
def test_four_bits_with_a_scale(scale):
    type_ = ml_dtypes.float4_e2m1fn
    code = "v_cvt_scalef32_pk_fp4_f32 v2, v0, v0, v1\nv_cvt_scalef32_pk_f32_fp4 v[4:5], v2, v1"
    read = run(code, "gfx950", [NUMBERS, bits(scale)])
    wanted = as_type(np.clip(NUMBERS.view("f4").astype(float) / scale, -6, 6), type_)
    assert_same((read(2) & 15).astype(np.uint8).view(type_), wanted)
    assert_same(read(5).view(np.float32), wanted.astype(np.float32) * scale)


@pytest.mark.parametrize(("name", "type_"), SIX_BITS)
def test_six_bits_with_a_scale(name, type_):
    values = np.random.default_rng(0).integers(-600, 600, (32, 64)) / 8
    code = f"""
        v_cvt_scalef32_2xpk16_{name}_f32 v[40:45], v[0:15], v[16:31], 4.0
        v_cvt_scalef32_pk32_f32_{name} v[64:95], v[40:45], 2.0
    """
    read, greatest = run(code, "gfx950", list(bits(values))), float(ml_dtypes.finfo(type_).max)
    for place in range(32):
        source = np.clip(values[place // 2 + 16 * (place % 2)] / 4, -greatest, greatest)
        assert_same(read(64 + place).view(np.float32), as_type(source, type_).astype(float) * 2)


def test_bf16_rounds_to_nearest_even():
    singles = SINGLES + np.uint32(0x18000)
    found = run("v_cvt_pk_bf16_f32 v1, v0, 0", "gfx950", [singles])(1).astype(np.uint16)
    assert_same(found.view(ml_dtypes.bfloat16), as_type(singles.view("f4"), ml_dtypes.bfloat16))


@pytest.mark.parametrize(
    ("name", "type_"),
    [("fp8", ml_dtypes.float8_e4m3fn), ("f16", "f2"), ("bf16", ml_dtypes.bfloat16)],
)
def test_stochastic_rounding_has_no_bias(name, type_):
    value, seeds = 1 + 5 * 2.0**-13, np.arange(1 << 10, dtype=np.uint32) << 22
    found = run(f"v_cvt_sr_{name}_f32 v2, v0, v1", "gfx950", [bits(value), seeds])(2)
    rounded = found.astype(f"u{np.dtype(type_).itemsize}").view(type_).astype(float)
    assert len(set(rounded)) == 2
    assert rounded.mean() == value


@pytest.mark.parametrize(
    ("name", "type_"), [each[1:] for each in EIGHT_BITS if each[0] == "gfx950"]
)
@pytest.mark.parametrize(("wide", "wide_type"), [("f16", np.float16), ("bf16", ml_dtypes.bfloat16)])
def test_eight_bits_with_a_scale(name, type_, wide, wide_type):
    halves = np.arange(0, 1 << 16, 7, dtype=np.uint16)
    code = f"""
        v_cvt_scalef32_pk_{name}_{wide} v1, v0, 0.5
        v_cvt_scalef32_pk_{wide}_{name} v2, v1, 4.0
    """
    read = run(code, "gfx950", [halves])
    with np.errstate(all="ignore"):
        wanted = as_type(halves.view(wide_type).astype(float) * 2, type_)
    assert_same(read(1).astype(np.uint8).view(type_), wanted)
    assert_same(
        read(2).astype(np.uint16).view(wide_type), as_type(as_type(wanted, float) * 4, wide_type)
    )


@pytest.mark.parametrize(("name", "type_"), [("f16", np.float16), ("bf16", ml_dtypes.bfloat16)])
def test_stochastic_rounding_keeps_what_is_exact(name, type_):
    halves = np.arange(0, 1 << 16, 8, dtype=np.uint16).view(type_)
    inputs = [bits(as_type(halves, np.float32)), 0xFFFFFFFF]
    found = run(f"v_cvt_sr_{name}_f32 v2, v0, v1", "gfx950", inputs)(2)
    assert_same(found.astype(np.uint16).view(type_), halves)


def test_a_stochastic_conversion_with_a_scale_has_no_bias():
    value, seeds = 3 * 2.0**-12, np.arange(1 << 8, dtype=np.uint32) << 24
    found = run("v_cvt_scalef32_sr_fp8_f32 v2, v0, v1, 4.0", "gfx950", [bits(value), seeds])(2)
    assert found.astype(np.uint8).view(ml_dtypes.float8_e4m3fn).astype(float).mean() == value / 4


@pytest.mark.parametrize("byte", range(4))
def test_byte_sel_picks_the_byte_to_write_and_to_read(byte):
    code = f"v_cvt_sr_bf8_f32 v1, v0, 0 byte_sel:{byte}\nv_cvt_f32_bf8_e64 v2, v1 byte_sel:{byte}"
    read = run(code, "gfx1200", [bits(-1.5), 0x11111111])
    wanted = np.full(4, 0x11, np.uint8).view(ml_dtypes.float8_e5m2)
    wanted[byte] = -1.5
    assert (read(1)[0], read(2)[0]) == (wanted.view(np.uint32)[0], bits(-1.5))


@pytest.mark.parametrize("half", range(2))
def test_one_scaled_half_keeps_the_other(half):
    code = np.array([0, 1.5, 0, 0], ml_dtypes.float8_e4m3fn).view(np.uint32)
    line = f"v_cvt_scalef32_f16_fp8 v1, v0, 2.0 op_sel:[1,0,{half}]"
    wanted = np.array([7, 7], np.float16)
    found = run(line, "gfx950", [code, wanted.view(np.uint32)])(1)
    wanted[half] = 3
    assert found[0] == wanted.view(np.uint32)[0]


@pytest.mark.parametrize(("name", "type_"), SIX_BITS)
@pytest.mark.parametrize(("kind", "seed"), [("", ""), ("sr_", "v50, ")])
def test_six_bits_from_halves(kind, seed, name, type_):
    """Each value is exact in the narrow format, so no seed changes it."""
    codes = np.random.default_rng(0).integers(0, 64, (32, 64), np.uint8)
    halves = as_type(codes.view(type_), np.float16).view(np.uint16).astype(np.uint32)
    code = f"v_cvt_scalef32_{kind}pk32_{name}_f16 v[40:45], v[0:15], {seed}1.0"
    read = run(code, "gfx950", list(halves[::2] | halves[1::2] << 16))
    for lane in range(64):
        found = sum(int(read(40 + word)[lane]) << 32 * word for word in range(6))
        assert found == sum(int(each) << 6 * n for n, each in enumerate(codes[:, lane]))


@pytest.mark.parametrize(
    ("code", "target", "type_", "place"),
    [
        ("v_cvt_sr_fp8_f32 v2, v0, v1", "gfx942", ml_dtypes.float8_e4m3fnuz, 2),
        ("v_cvt_sr_fp8_f32 v2, v0, v1", "gfx1200", ml_dtypes.float8_e4m3fn, 2),
        ("v_cvt_scalef32_sr_pk_fp4_f32 v2, v[4:5], v1, 1.0", "gfx950", ml_dtypes.float4_e2m1fn, 2),
        (
            "v_cvt_scalef32_sr_pk32_fp6_f32 v[40:45], v[4:35], v1, 1.0",
            "gfx950",
            ml_dtypes.float6_e2m3fn,
            40,
        ),
    ],
)
def test_each_stochastic_conversion_follows_its_seed(code, target, type_, place):
    value, seeds = 1 + 2.0**-6, np.arange(64, dtype=np.uint32) << 26
    found = run(code, target, [bits(value), seeds, 0, 0, bits(value)])(place)
    first = (found % 2 ** ml_dtypes.finfo(type_).bits).astype(np.uint8)
    assert first.view(type_).astype(float).mean() == value


@pytest.mark.parametrize(("target", "name", "type_"), EIGHT_BITS[2:])
def test_a_nan_keeps_its_sign(target, name, type_):
    codes = np.array([0x7F, 0xFF], np.uint8)
    found = run(f"v_cvt_f32_{name} v1, v0", target, [codes])(1)
    assert np.signbit(found.view(np.float32)).tolist() == np.signbit(codes.view(type_)).tolist()
