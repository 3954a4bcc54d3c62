"""What a number in the text puts on the bus: an inline constant, or a 32-bit literal."""

import math
from functools import cache
from typing import NamedTuple

from smtsem import holes
from smtsem.core.errors import InputError
from smtsem.core.floats import FORMATS
from smtsem.core.ops import ones, signed
from smtsem.emulator.floats.exact import round_ratio
from smtsem.holes import Hole, Integer

_INLINE_FLOATS = (0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0)
_INVERSE_TWO_PI = {"f16": 0x3118, "bf16": 0x3E22, "f32": 0x3E22F983, "f64": 0x3FC45F306DC9C882}


class ConstantType(NamedTuple):
    width: int
    """The bits that an integer in the text may have."""
    format: str
    """The format that a float in the text takes."""


# An integer operand takes a float constant as an f32, even where it reads only 16 bits of it.
CONSTANT_TYPES = {
    "b16": ConstantType(16, "f32"),
    "f16": ConstantType(16, "f16"),
    "bf16": ConstantType(16, "bf16"),
    "b32": ConstantType(32, "f32"),
    "pk_f16": ConstantType(32, "f16"),
    "twin_f16": ConstantType(32, "f16"),  # an inline float fills both halves
    "pk_bf16": ConstantType(32, "bf16"),
    "b64": ConstantType(64, "f64"),
    "f64": ConstantType(64, "f64"),
}


FIELD_RANGES = {"any": (-(1 << 63), ones(63)), "simm16": (-0x8000, 0xFFFF), "u16": (0, 0xFFFF)}


class Constant(NamedTuple):
    bits: Integer
    """In two's complement, so it may be negative."""
    is_literal: bool


def encode_constant(
    number: Integer | float, type_: str, forced: bool = False, is_signed: bool = False
) -> Constant:
    """`type_` is a key of CONSTANT_TYPES, and `forced` says that `lit(...)` was written."""
    width, format_ = CONSTANT_TYPES[type_]
    if width == 64:
        return _wide(number, type_, forced, is_signed)
    if isinstance(number, float):
        if type_ == "b16":
            float_bits(number, "f16")  # only to check its range
        number = float_bits(number, format_)
    elif not holes.within(number, -(1 << width - 1), ones(width)):
        raise InputError(f"{_shown(number)} does not fit in {width} bits")
    elif isinstance(number, Hole) and (width == 32 or type_ == "b16"):
        return _either_way(number, forced)
    elif type_ != "b16":
        # One spelling for each value: negative for -16 to -1, and otherwise unsigned.
        if holes.within(number, ones(width) - 15, ones(width)):
            number = holes.calculate("-", number, 1 << width)
        elif not holes.within(number, -16, ones(width)):
            number = holes.calculate("+", number, 1 << width)
    if not forced and _is_inline(number, type_):
        return Constant(number, False)
    # The literal of a 16-bit float has zeros above it; that of a 16-bit integer has its sign.
    return Constant(holes.calculate("&", number, ones(32 if type_ == "b16" else width)), True)


def _either_way(number: Hole, forced: bool) -> Constant:
    """The same bits arrive inline or not. If that is open, the demanding case is assumed."""
    return Constant(number, forced or number.low < -16 or number.high > 64)


def _wide(number: Integer | float, type_: str, forced: bool, is_signed: bool) -> Constant:
    if (
        isinstance(number, Hole)
        and type_ != "f64"
        and holes.within(number, 0, ones(32 - is_signed))
    ):
        return _either_way(number, forced)
    is_float = isinstance(number, float)
    bits = signed(float_bits(number, "f64"), 64) if isinstance(number, float) else number
    if not forced and _is_inline(bits, "f64"):
        return Constant(bits, False)
    if is_float and type_ != "f64":
        raise InputError("a 64-bit integer operand takes no float literal")
    if is_float:
        return Constant(holes.known(bits) & ~ones(32), True)
    if not holes.within(bits, -(1 << 31), ones(32)):
        raise InputError(f"{_shown(bits)} does not fit in a literal, which has 32 bits")
    low = holes.calculate("&", bits, ones(32))
    extended = holes.calculate("-", holes.calculate("^", low, 1 << 31), 1 << 31)
    if type_ == "f64":
        return Constant(holes.calculate("<<", extended, 32), True)
    return Constant(extended if is_signed else low, True)


def reformatted_inline(bits: int, old: str, new: str) -> int:
    """An inline float's bits in another format. An inline integer stays as it is."""
    return dict(zip(inline_floats(old), inline_floats(new), strict=True)).get(bits, bits)


@cache
def inline_floats(format_: str) -> list[int]:
    return [_INVERSE_TWO_PI[format_], *(float_bits(x, format_) for x in _INLINE_FLOATS)]


def _is_inline(bits: Integer, type_: str) -> bool:
    if isinstance(bits, int):
        return -16 <= bits <= 64 or bits in _inline_patterns(type_)
    return holes.within(bits, -16, 64) or any(
        holes.within(bits, pattern, pattern) for pattern in _inline_patterns(type_)
    )


@cache
def _inline_patterns(type_: str) -> frozenset[int]:
    width, format_ = CONSTANT_TYPES[type_]
    patterns = inline_floats(format_)
    if type_ == "twin_f16":
        patterns = [each << 16 | each for each in patterns]
    return frozenset([*patterns, *(signed(each, width) for each in patterns if width == 64)])


def float_bits(number: float, name: str) -> int:
    """Rounded to nearest even. As in LLVM, precision may be lost but range may not."""
    format_ = FORMATS[name]
    sign = format_.sign if math.copysign(1, number) < 0 else 0
    if number == 0 or math.isinf(number):
        return sign | (format_.infinity if number else 0)
    ratio = abs(number).as_integer_ratio()
    magnitude = round_ratio(ratio, format_, "even")
    underflows = magnitude < format_.smallest_normal and (
        round_ratio(ratio, format_, "down") != round_ratio(ratio, format_, "up")
    )
    if underflows or magnitude == format_.infinity:
        raise InputError(f"{number} is out of the range of {name}")
    return sign | magnitude


def _shown(number: Integer) -> str:
    return hex(holes.bounds(number)[0])
