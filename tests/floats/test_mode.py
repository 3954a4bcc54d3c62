import pytest
from floats.float_programs import bits, run

from smtsem.core.errors import InputError
from smtsem.core.mode import Mode


@pytest.mark.parametrize(
    ("value", "register"),
    [
        ({}, 0x3F0),
        ("0x3C0", 0x3C0),
        (0x7000F0, 0xF0),
        ({"round": "zero", "round_f32": "up"}, 0x3FD),
        ({"denormals_f16_f64": "flush-input", "denormals": "flush"}, 0x380),
        ({"ieee": False, "dx10_clamp": False, "fp16_overflow": True}, 0x8000F0),
    ],
)
def test_reading_a_mode(value, register):
    mode = Mode.from_json(value)
    assert mode == Mode(register) == Mode.from_json(mode.to_json())


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ({"denormal": "flush"}, "did you mean 'denormals'"),
        ({"round": "nearest"}, "one of nearest-even, up, down, zero"),
        ({"ieee": "no"}, "one of false, true"),
        *((value, "MODE register") for value in ("flush", True, -1, 1 << 32, 1.0, [])),
    ],
)
def test_a_bad_mode(value, message):
    with pytest.raises(InputError, match=message):
        Mode.from_json(value)


ONE, MINUS_ZERO, SIGNALING, QUIET = 0x3F800000, 0x80000000, 0x7F800001, 0x7FC00001
FLUSH, NOT_IEEE = {"denormals": "flush"}, {"denormals": "flush", "ieee": False}


@pytest.mark.parametrize(
    ("target", "mode", "code", "a", "b", "result"),
    [
        ("gfx942", {}, "v_add_f32 v2, v0, v1", ONE, 1, ONE),
        ("gfx942", {"round_f32": "up"}, "v_add_f32 v2, v0, v1", ONE, 1, ONE + 1),
        ("gfx942", {"round_f16_f64": "up"}, "v_add_f32 v2, v0, v1", ONE, 1, ONE),
        ("gfx942", {"round_f16_f64": "up"}, "v_cvt_f16_f32 v2, v0", ONE + 1, 0, 0x3C01),
        ("gfx942", {"round": "down"}, "v_sub_f32 v2, v0, v1", ONE, ONE, MINUS_ZERO),
        ("gfx942", {"round": "up"}, "v_cvt_pkrtz_f16_f32 v2, v0, v1", ONE + 1, 0, 0x3C00),
        ("gfx942", {"denormals": "flush-input"}, "v_add_f32 v2, v0, v1", 0x800000, 1, 0x800000),
        ("gfx942", {"denormals": "flush-output"}, "v_add_f32 v2, v0, v1", 0x800000, 1, 0x800001),
        ("gfx942", {"denormals": "flush-input"}, "v_mul_f32 v2, -0.5, v0", 0x800000, 0, 0x80400000),
        ("gfx942", {"denormals": "flush-output"}, "v_mul_f32 v2, -0.5, v0", 1 << 23, 0, MINUS_ZERO),
        ("gfx942", {"denormals_f32": "flush"}, "v_add_f16 v2, v0, v1", 1, 1, 2),
        ("gfx803", FLUSH, "v_max_f32 v2, v0, v1", 1, 0, 1),
        ("gfx900", FLUSH, "v_max_f32 v2, v0, v1", 1, 0, 0),
        ("gfx942", {}, "v_rcp_f32 v2, v0", 0x400000, 0, 0x7F800000),
        ("gfx1100", {}, "v_max_f32 v2, v0, v1", SIGNALING, ONE, QUIET),
        ("gfx1100", NOT_IEEE, "v_max_f32 v2, v0, v1", SIGNALING, ONE, ONE),
        ("gfx1200", {}, "v_max_num_f32 v2, v0, v1", SIGNALING, ONE, ONE),
        ("gfx942", {}, "v_add_f32_e64 v2, v0, v1 clamp", QUIET, 0, 0),
        ("gfx942", {"dx10_clamp": False}, "v_add_f32_e64 v2, v0, v1 clamp", QUIET, 0, QUIET),
        ("gfx1200", {"dx10_clamp": False}, "v_add_f32_e64 v2, v0, v1 clamp", QUIET, 0, 0),
        ("gfx942", FLUSH, "v_add_f32_e64 v2, v0, v1 div:2", ONE, 0, ONE),
        ("gfx942", NOT_IEEE, "v_add_f32_e64 v2, v0, v1 div:2", ONE, 0, bits(0.5)),
        ("gfx1200", {}, "v_add_f32_e64 v2, v0, v1 mul:4", ONE, 0, bits(4)),
        ("gfx1200", {}, "v_mul_f32_e64 v2, v0, v1 mul:2", ONE, MINUS_ZERO, 0),
        ("gfx942", {}, "v_add_f16 v2, v0, v1", 0x7BFF, 0x7BFF, 0x7C00),
        ("gfx942", {"fp16_overflow": True}, "v_add_f16 v2, v0, v1", 0xFBFF, 0xFBFF, 0xFBFF),
        ("gfx942", {"fp16_overflow": True}, "v_add_f16 v2, v0, v1", 0x7C00, 0x7BFF, 0x7C00),
    ],
)
def test_what_the_mode_changes(target, mode, code, a, b, result):
    assert run(code, target, [a, b], mode)(2)[0] == result
