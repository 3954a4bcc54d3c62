"""Float instructions on values where the qualifiers show."""

import pytest
from ptx.ptx_running import run

ONE, TWO, HALF, SIGN, NAN, INF = 0x3F800000, 0x40000000, 0x3F000000, 1 << 31, 0x7FC00000, 0x7F800000
TINY = 0x33000000  # 2 ** -25


@pytest.mark.parametrize(
    ("text", "a", "b", "expected"),
    [
        ("add.f32 d, a, b", ONE, TINY, ONE),
        ("add.rp.f32 d, a, b", ONE, TINY, ONE + 1),
        ("sub.rz.f32 d, a, b", ONE, TINY, ONE - 1),
        ("sub.rm.f32 d, a, b", ONE, ONE, SIGN),
        ("add.f32 d, a, b", 1, 2, 3),
        ("add.ftz.f32 d, a, b", SIGN | 1, SIGN | 2, SIGN),
        ("mul.ftz.f32 d, a, b", 0x00800000, HALF, 0),
        ("add.sat.f32 d, a, b", ONE, ONE, ONE),
        ("add.sat.f32 d, a, b", INF, SIGN | INF, 0),
        ("mul.f32 d, a, -0.5", TWO, 0, SIGN | ONE),
        ("add.f64 d, a, 0f3F800000", 0, 0, 0x3FF << 52),
        ("fma.rn.f32 d, a, a, b", ONE + 0x800, SIGN | ONE + 0x1000, 0x33800000),
        ("add.f16x2 d, a, b", 0x3C004000, 0x3C003C00, 0x40004200),
        ("fma.rn.relu.f16 d, a, b, b", 0xC000, 0x3C00, 0),
        ("div.rz.f32 d, a, b", ONE, 0x40400000, 0x3EAAAAAA),
        ("rcp.rn.f32 d, a", 0x40400000, 0, 0x3EAAAAAB),
        ("sqrt.rp.f32 d, a", TWO, 0, 0x3FB504F4),
        ("neg.ftz.f32 d, a", 1, 0, SIGN),
        ("abs.f16x2 d, a", 0xBC00C000, 0, 0x3C004000),
        ("copysign.f32 d, a, b", SIGN, TWO, SIGN | TWO),
        ("min.f32 d, a, b", 0, SIGN, SIGN),
        ("min.f32 d, a, b", INF + 1, TWO, TWO),
        ("max.NaN.f32 d, a, b", NAN, TWO, 0x7FFFFFFF),
        ("min.xorsign.abs.f32 d, a, b", SIGN | TWO, ONE, SIGN | ONE),
        ("testp.normal.f32 d, a", 0, 0, 1),
        ("testp.subnormal.f32 d, a", 1, 0, 1),
        ("setp.ne.f32 d, a, b", NAN, ONE, 0),
        ("setp.neu.f32 d, a, b", NAN, ONE, 1),
        ("setp.ltu.f32 d, a, b", ONE, ONE, 0),
        ("setp.leu.f32 d, a, b", ONE, ONE, 1),
        ("setp.gtu.f32 d, a, b", TWO, ONE, 1),
        ("setp.geu.f32 d, a, b", ONE, TWO, 0),
        ("setp.equ.f32 d, a, b", 0, SIGN, 1),
        ("setp.eq.ftz.f32 d, a, b", 1, SIGN, 1),
        ("setp.num.f32 d, a, b", ONE, NAN, 0),
        ("setp.lt.f16x2 _|d, a, b", 0x3C004000, 0x40003C00, 1),
        ("set.lt.f16x2.f16x2 d, a, b", 0x3C004000, 0x40003C00, 0x3C000000),
        ("set.lt.u32.f16x2 d, a, b", 0x3C004000, 0x40003C00, 0xFFFF0000),
        ("slct.b32.f32 d, 1, 2, a", NAN, 0, 2),
        ("cvt.rni.s32.f32 d, a", 0x40200000, 0, 2),
        ("cvt.rmi.s32.f32 d, a", SIGN | HALF, 0, 0xFFFFFFFF),
        ("cvt.rzi.u8.f32 d, a", 0x44000000, 0, 255),
        ("cvt.rpi.ftz.u32.f32 d, a", 1, 0, 0),
        ("cvt.rzi.s32.f32 d, a", NAN, 0, 0),
        ("cvt.rzi.u64.f32 d, a", NAN, 0, 1 << 63),
        ("cvt.rzi.s32.f64 d, a", 0x7FF8 << 48, 0, SIGN),
        ("cvt.rz.f32.u32 d, a", 0xFFFFFFFF, 0, 0x4F7FFFFF),
        ("cvt.rn.f32.s8 d, a", 0x1FF, 0, SIGN | ONE),
        ("cvt.rpi.f32.f32 d, a", HALF, 0, ONE),
        ("cvt.sat.f32.f32 d, a", TWO, 0, ONE),
        ("cvt.ftz.f64.f32 d, a", 1, 0, 0),
        ("cvt.rn.f16.f32 d, a", 0x47800000, 0, 0x7C00),
        ("cvt.rn.satfinite.f16.f32 d, a", 0x47800000, 0, 0x7BFF),
        ("cvt.rn.bf16x2.f32 d, a, b", ONE, TWO, 0x3F804000),
    ],
)
def test_result(text, a, b, expected):
    assert run(text + ";", a=a, b=b)["d"][0] == expected


def test_only_a_nan_result_is_unspecified():
    assert run("add.rn.f32 d, a, b;", a=INF, b=SIGN | INF)["rules"] == {"ptx-nan"}
    assert run("add.rn.f32 d, a, b;", a=INF, b=INF)["rules"] == set()


@pytest.mark.parametrize(
    ("text", "may_fuse"),
    [
        ("mul.f32 t, a, b; add.f32 d, c, t;", True),
        ("mul.f32 a, a, b; sub.f32 d, a, c;", True),
        ("mul.rn.f32 t, a, b; add.f32 d, t, c;", False),
        ("mul.f32 t, a, b; add.rn.f32 d, t, c;", False),
        ("mul.f32 t, a, b; mov.f32 t, c; add.f32 d, t, c;", False),
    ],
)
def test_contraction_needs_both_to_lack_a_rounding(text, may_fuse):
    assert ("ptx-contraction" in run(text)["rules"]) == may_fuse
