"""Arithmetic on single doubles through Python's integers, where numpy's would round wrongly."""

import math
from collections.abc import Callable
from typing import TypeAlias

from smtsem.core.floats import F64, Format, Rounding

Ratio: TypeAlias = tuple[int, int]
"""A numerator and a positive denominator."""

_ROOT_BITS = 64


def round_ratio(ratio: Ratio, format_: Format, rounding: Rounding) -> int:
    """The bit pattern of a rational number, which is not zero."""
    top, bottom = abs(ratio[0]), ratio[1]
    negative = ratio[0] < 0
    exponent = top.bit_length() - bottom.bit_length()
    if top << max(-exponent, 0) < bottom << max(exponent, 0):
        exponent -= 1
    exponent = max(exponent, 1 - format_.bias)
    shift = format_.fraction_bits - exponent
    bottom <<= max(-shift, 0)
    units, rest = divmod(top << max(shift, 0), bottom)
    if rounding in ("even", "away"):
        outward = True
        units += 2 * rest + (units & 1 | (rounding == "away")) > bottom
    else:
        outward = rounding == ("down" if negative else "up")
        units += outward and rest > 0
    magnitude = (exponent + format_.bias - 1 << format_.fraction_bits) + units
    return min(magnitude, format_.infinity - (not outward)) | format_.sign * negative


def _sum(a: Ratio, b: Ratio) -> Ratio:
    return a[0] * b[1] + b[0] * a[1], a[1] * b[1]


def _product(a: Ratio, b: Ratio) -> Ratio:
    return a[0] * b[0], a[1] * b[1]


def _quotient(a: Ratio, b: Ratio) -> Ratio:
    return a[0] * b[1] * b[0], a[1] * b[0] * b[0]


def _root(a: Ratio) -> Ratio:
    """Not the root itself if that is irrational, but a number that rounds like it."""
    square = max(a[0], 0) * a[1] << 2 * _ROOT_BITS
    root = math.isqrt(square)
    return 2 * root + (root * root != square), a[1] << _ROOT_BITS + 1


def _scaled(a: Ratio, count: Ratio) -> Ratio:
    return a[0] << max(count[0], 0), a[1] << max(-count[0], 0)


_OPERATIONS: dict[str, Callable[..., Ratio]] = {
    "fadd": _sum,
    "fmul": _product,
    "ffma": lambda a, b, c, count: _scaled(_sum(_product(a, b), c), count),
    "fdiv": _quotient,
    "fsqrt": _root,
    "fldexp": _scaled,
    "ffromint": _sum,
}


def double_result(name: str, rounding: Rounding, fallback: int, *operands: float) -> int:
    """An operation's result on finite doubles; `fallback` where that is zero or not a number."""
    ratio = _OPERATIONS[name](*[operand.as_integer_ratio() for operand in operands])
    return round_ratio(ratio, F64, rounding) if ratio[0] else fallback
