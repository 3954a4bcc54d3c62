"""The kernels. Narrow formats are computed in doubles, in a way that still rounds only once."""

from collections.abc import Callable, Sequence
from functools import partial, reduce

import numpy as np

from smtsem.core.floats import F64, Format, Rounding
from smtsem.core.ops import Op, ones
from smtsem.emulator.arrays import Array, Kernel, convert, dtype
from smtsem.emulator.floats.encoding import TO_INTEGRAL, decode, encode
from smtsem.emulator.floats.exact import double_result

_quietly = np.errstate(all="ignore")


def _sum(a: Array, b: Array, format_: Format, rounding: Rounding) -> Array:
    """For a narrow format the sum is rounded to odd, which a second rounding cannot spoil."""
    total: Array = -(-a - b) if rounding == "down" else a + b  # for the sign of an exact zero
    if format_ == F64:
        return total
    part_of_b = total - a
    error = (a - (total - part_of_b)) + (b - part_of_b)
    moves = (abs(error) > 0) & (total.view(np.uint64) & 1 == 0)
    return np.where(moves, np.nextafter(total, np.copysign(np.inf, error)), total)


def _fused(
    a: Array, b: Array, c: Array, scale: Array, format_: Format, rounding: Rounding
) -> Array:
    product = a * b
    if format_ == F64:
        product = np.where(np.isinf(c) & np.isfinite(a) & np.isfinite(b), 0.0, product)
    return np.asarray(np.ldexp(_sum(product, c, format_, rounding), scale))


_IN_DOUBLES: dict[str, Callable[..., Array]] = {
    "fadd": _sum,
    "fmul": lambda a, b, *_: a * b,
    "ffma": _fused,
    "fdiv": lambda a, b, *_: a / b,
    "fsqrt": lambda a, *_: np.sqrt(a),
    "fldexp": lambda a, count, *_: np.ldexp(a, count),
    "fround": lambda a, _, rounding: TO_INTEGRAL[rounding](a),
    "ffromint": lambda high, low, format_, _: _sum(high, low, format_, "even"),
}


def _rounded(op: Op, operands: Sequence[Array], sources: Sequence[Array]) -> Array:
    """The result from doubles. `sources` are the bit patterns whose NaNs it passes on."""
    format_, rounding = op.params[:2]
    values = _IN_DOUBLES[op.name](*operands, format_, rounding)
    bits = encode(values, format_, rounding)
    if format_ == F64 and op.name != "fround" and (op.name == "ffma" or rounding != "even"):
        bits = _recomputed(op, bits, operands)
    return _with_nans(bits, values, format_, sources)


def _recomputed(op: Op, bits: Array, operands: Sequence[Array]) -> Array:
    finite = reduce(np.logical_and, map(np.isfinite, operands))
    columns = [np.broadcast_to(each, bits.shape)[finite].tolist() for each in (bits, *operands)]
    bits = bits.copy()
    bits[finite] = [
        double_result(op.name, op.params[1], *row) for row in zip(*columns, strict=True)
    ]
    return bits


def _with_nans(bits: Array, values: Array, format_: Format, sources: Sequence[Array]) -> Array:
    is_nan = np.isnan(values)
    if not is_nan.any():
        return bits
    chosen = np.zeros_like(bits)
    for source in sources:
        passed_on = (source | format_.quiet) * (source & format_.sign - 1 > format_.infinity)
        chosen = np.maximum(chosen, passed_on)
    return np.where(is_nan, np.where(chosen == 0, format_.invalid, chosen), bits)


def _arithmetic(op: Op) -> Kernel:
    format_ = op.params[0]
    scale = [np.array(sum(op.params[2:]), np.int32)] if op.name == "ffma" else []

    def arithmetic(*bits: Array) -> Array:
        values = [decode(each, format_) for each in bits]
        if op.name == "ffma":
            product = values[0] * values[1]
            bits = (_with_nans(np.zeros_like(bits[0]), product, format_, bits[:2]), bits[2])
        return _rounded(op, values + scale, bits)

    return _quietly(arithmetic)


def _ldexp(op: Op) -> Kernel:
    format_ = op.params[0]
    # Enough to take any value out of its format's range, and no narrow one out of a double's.
    limit = 2 * (format_.bias + format_.fraction_bits) + 4

    def ldexp(bits: Array, count: Array) -> Array:
        bounded = np.clip(count.view(np.int32), -limit, limit)
        return _rounded(op, [decode(bits, format_), bounded], [bits])

    return _quietly(ldexp)


def _convert(op: Op) -> Kernel:
    format_, rounding, source = op.params
    gained = format_.fraction_bits - source.fraction_bits

    def converted(bits: Array) -> Array:
        values = decode(bits, source)
        fraction = bits.astype(np.uint64) & source.smallest_normal - 1
        payload = convert(fraction << max(gained, 0) >> max(-gained, 0), op.width)
        sign = convert(bits >> source.width - 1, op.width) << op.width - 1
        nan = sign | format_.infinity | format_.quiet | payload
        return np.where(np.isnan(values), nan, encode(values, format_, rounding))

    return _quietly(converted)


def _from_integer(op: Op) -> Kernel:
    is_signed, width = op.params[2:]

    def from_integer(bits: Array) -> Array:
        whole = bits.astype(np.uint64) << 64 - width
        whole = (whole.view(np.int64) if is_signed else whole) >> 64 - width
        low = whole & ones(32)
        return _rounded(op, [(whole - low).astype(np.float64), low.astype(np.float64)], [])

    return _quietly(from_integer)


def _to_integer(op: Op) -> Kernel:
    format_, is_signed = op.params
    end = 1 << op.width - is_signed

    def to_integer(bits: Array) -> Array:
        values = np.maximum(np.trunc(decode(bits, format_)), -float(end) if is_signed else 0.0)
        inside = np.where(values < float(end), values, 0.0)
        if op.width > 64:
            whole = np.asarray(np.frompyfunc(int, 1, 1)(inside))
        else:
            whole = inside.astype(np.int64 if is_signed else np.uint64).view(np.uint64)
        whole[values >= float(end)] = end - 1
        return convert(whole & ones(op.width), op.width)

    return _quietly(to_integer)


def _order(op: Op) -> Kernel:
    magnitude = dtype(op.width)(ones(op.width - 1))
    return lambda bits: bits ^ (bits >> op.width - 1) * magnitude


def _is_nan(op: Op) -> Kernel:
    format_ = op.params[0]
    return lambda bits: bits & format_.sign - 1 > format_.infinity


def _flush(op: Op) -> Kernel:
    format_ = op.params[0]
    return lambda bits: np.where(bits & format_.infinity, bits, bits & format_.sign)


def _sine(turns: Array) -> Array:
    """Reduced first, so that it is exact at each quarter turn."""
    near_zero = turns - np.rint(turns)
    folded = np.where(abs(near_zero) > 0.25, np.copysign(0.5, near_zero) - near_zero, near_zero)
    return np.where(turns == 0, turns, np.sin(2 * np.pi * folded))


_FUNCTIONS: dict[str, Callable[[Array], Array]] = {
    "rcp": np.reciprocal,
    "rsq": lambda x: 1 / np.sqrt(x),
    "sqrt": np.sqrt,
    "exp2": np.exp2,
    "log2": np.log2,
    "sin": _sine,
    "cos": lambda turns: _sine(0.25 - abs(turns - np.rint(turns))),
}


def _scrambled(source: int, width: int, bits: Array) -> Array:
    """Stands in for a function of which nothing is known."""
    mixed = np.ones((1, 1), np.uint64)
    for low in range(0, source, 32):
        mixed = (mixed ^ convert(bits >> low & ones(32), 64)) * 0x9E3779B97F4A7C15
        mixed ^= mixed >> 32
    return convert(mixed & ones(width), width)


def _approximate(op: Op) -> Kernel:
    format_, name, *operand_width = op.params
    if operand_width:
        return partial(_scrambled, operand_width[0], op.width)
    if format_ is None:
        return lambda likely, _: likely

    def approximate(bits: Array) -> Array:
        values = _FUNCTIONS[name](decode(bits, format_))
        return _with_nans(encode(values, format_, "even"), values, format_, [bits])

    return _quietly(approximate)


KERNELS: dict[str, Callable[[Op], Kernel]] = {
    **dict.fromkeys(["fadd", "fmul", "ffma", "fdiv", "fsqrt", "fround"], _arithmetic),
    "fldexp": _ldexp,
    "fconvert": _convert,
    "ffromint": _from_integer,
    "ftoint": _to_integer,
    "forder": _order,
    "fisnan": _is_nan,
    "fflush": _flush,
    "fapprox": _approximate,
}
