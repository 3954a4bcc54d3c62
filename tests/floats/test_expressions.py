"""Floats in pseudocode."""

import pytest

from smtsem.core.errors import InputError, Source, Unsupported
from smtsem.core.targets import Machine
from smtsem.pseudocode.lowering import Lowering
from smtsem.pseudocode.syntax import parse


def evaluated(text):
    value = Lowering(Machine("gfx942", 64)).evaluate(parse(Source(text), "expression"))
    return str(value.type), value.node.value


@pytest.mark.parametrize(
    ("text", "type_", "bits"),
    [
        ("1.5F + 2", "f32", 0x40600000),
        ("16'1.0 + 1.0F", "f32", 0x40000000),
        ("16'1.0 * (1.0 / 3)", "f16", 0x3555),
        ("-0.0F", "f32", 0x80000000),
        ("-NAN.f16", "f16", 0xFE00),
        ("32'F(0xffc00000)", "f32", 0xFFC00000),
        ("isSignalNAN(64'F(32'F(0x7f800001)))", "u1", 1),
        ("isSignalNAN(f32_to_f64(32'F(0x7f800001)))", "u1", 0),
        ("NAN.f32 != NAN.f32", "u1", 1),
        ("NAN.f32 <> 1.0", "u1", 0),
        ("-0.0F >= 0", "u1", 1),
        ("16'0.25 * 16'F(2.0F ** 17)", "f16", 0x7800),
        ("f32_to_i32(-3.7F)", "i32", 0xFFFFFFFD),
        ("f32_to_u8(INF.f32)", "u8", 255),
        ("u32_to_f16(65520)", "f16", 0x7C00),
        ('ieee_convert(2.5F, "i32", "away")', "i32", 3),
        ('ieee_sqrt(2.0, "zero")', "f64", 0x3FF6A09E667F3BCC),
        ("sum(i32_to_f32(laneId))", "f32", 0x44FC0000),
        ("abs(-5LL)", "i64", 5),
    ],
)
def test_values(text, type_, bits):
    assert evaluated(text) == (type_, bits)


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        ("1.0F + 1U", InputError, "expected a float, not u32"),
        ("32'F(1)", InputError, "keeps the bits"),
        ("32'F(M0.i32)", InputError, "keeps the bits"),
        ("32'I(1.0F)", InputError, "f32_to_i32"),
        ("1.0F % 2.0", InputError, "does not take a float"),
        ("1.0 / 0", InputError, "has no value"),
        ('ieee_add(1.0, 1.0, "nearest")', InputError, '"even"'),
        ("3.0F ** 2", Unsupported, "power"),
        ("laneId.f24 + 1.0", Unsupported, "f24"),
    ],
)
def test_mistakes(text, error, message):
    with pytest.raises(error, match=message):
        evaluated(text)
