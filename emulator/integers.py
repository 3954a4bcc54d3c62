"""The lane-wise integer operations."""

import operator
from collections.abc import Callable

import numpy as np

from smtsem.core.ops import Op, ones
from smtsem.emulator.arrays import Array, Kernel, convert, dtype, row


def _is_native(width: int) -> bool:
    return width in (32, 64)


def _wrapping(function: Kernel, width: int) -> Kernel:
    if _is_native(width):
        return function
    held, mask = max(width, 2), ones(width)
    return lambda *args: convert(function(*[convert(x, held) for x in args]) & mask, width)


def _as_signed(values: Array, width: int) -> Array:
    if _is_native(width):
        return values.view(f"i{width // 8}")
    sign = 1 << width - 1
    held: Array = convert(values, max(width, 2)).astype(object if width > 64 else np.int64)
    return np.asarray((held ^ sign) - sign)


def _from_signed(values: Array, width: int) -> Array:
    if _is_native(width) and values.dtype != object:
        return values.astype(dtype(width))
    return (values & ones(width)).astype(dtype(width))


def _on_signed(function: Kernel) -> Callable[[Op], Kernel]:
    return lambda op: (
        lambda a, b: _from_signed(
            function(_as_signed(a, op.width), _as_signed(b, op.width)), op.width
        )
    )


def _shift(function: Kernel) -> Callable[[Op], Kernel]:
    def build(op: Op) -> Kernel:
        # numpy already gives 0 past the element's width; Python's integers would grow instead.
        if op.width > 64:
            return _wrapping(lambda a, n: function(a, np.minimum(n, op.width)), op.width)
        return _wrapping(function, op.width)

    return build


def _arithmetic_shift(op: Op) -> Kernel:
    def shift(value: Array, count: Array) -> Array:
        signed = _as_signed(value, op.width)
        count = np.minimum(convert(count, max(op.width, 2)), op.width - 1)
        return _from_signed(signed >> count.astype(signed.dtype), op.width)

    return shift


def _unsigned_division(op: Op) -> Kernel:
    def divide(a: Array, b: Array) -> Array:
        divisor = np.maximum(b, 1)
        if op.name == "urem":
            return np.where(b == 0, a, a % divisor)
        return np.where(b == 0, row([ones(op.width)], max(op.width, 2)), a // divisor)

    return _wrapping(divide, op.width)


def _signed_division(op: Op) -> Kernel:
    unsigned = _unsigned_division(op._replace(name="u" + op.name[1:]))
    negate = _wrapping(operator.neg, op.width)

    def divide(a: Array, b: Array) -> Array:
        a_negative, b_negative = _as_signed(a, op.width) < 0, _as_signed(b, op.width) < 0
        result = unsigned(np.where(a_negative, negate(a), a), np.where(b_negative, negate(b), b))
        flipped = a_negative if op.name == "srem" else a_negative ^ b_negative
        return np.where(flipped, negate(result), result)

    return divide


def _high_product(op: Op) -> Kernel:
    wide = 2 * op.width
    return lambda a, b: convert(convert(a, wide) * convert(b, wide) >> op.width, op.width)


def _popcount(op: Op) -> Kernel:
    count: Kernel = np.frompyfunc(int.bit_count, 1, 1) if op.width > 64 else np.bitwise_count
    return lambda value: convert(count(value), op.width)


def _leading_zeros(op: Op) -> Kernel:
    count, invert = _popcount(op), _invert(op)

    def zeros(value: Array) -> Array:
        for step in range((op.width - 1).bit_length()):
            value = value | value >> (1 << step)
        return count(invert(value))

    return zeros


def _trailing_zeros(op: Op) -> Kernel:
    below_lowest, count = _wrapping(lambda x: ~x & (x - 1), op.width), _popcount(op)
    return lambda value: count(below_lowest(value))


def _reverse(op: Op) -> Kernel:
    def reverse(value: Array) -> Array:
        result = value & 1
        for bit in range(1, op.width):
            result = result << 1 | value >> bit & 1
        return result

    return _wrapping(reverse, op.width)


def _invert(op: Op) -> Kernel:
    if op.width == 1 or _is_native(op.width):
        return operator.invert
    return lambda value: value ^ ones(op.width)


def _select(condition: Array, if_true: Array, if_false: Array) -> Array:
    if condition.size == 1:
        return if_true if condition.item() else if_false
    return np.where(condition, if_true, if_false)


def _extract(op: Op) -> Kernel:
    low, source = op.params
    needs_mask = (low + op.width < source and not _is_native(op.width)) or source > 64

    def extract(value: Array) -> Array:
        value = value >> low if low else value
        return convert(value & ones(op.width) if needs_mask else value, op.width)

    return extract


def _pair(high: Array, low: Array) -> Array:
    """Two words as one value, without the wide temporaries that shifting would need."""
    waves, lanes = map(max, high.shape, low.shape)
    words = np.empty((waves, lanes, 2), "<u4")
    words[..., 0], words[..., 1] = low, high
    return words.view("<u8")[..., 0]


def _concat(op: Op) -> Kernel:
    if op.params == (32, 32):
        return _pair

    def concat(*parts: Array) -> Array:
        result = convert(parts[0], op.width)
        for part, width in zip(parts[1:], op.params[1:], strict=True):
            result = result << width | convert(part, op.width)
        return result

    return concat


def _sign_extend(op: Op) -> Kernel:
    sign = 1 << op.params[0] - 1
    extend = _wrapping(lambda value: (value ^ sign) - sign, op.width)
    return lambda value: extend(convert(value, op.width))


def _constant(op: Op) -> Kernel:
    values = row(op.params, op.width)
    return lambda: values


KERNELS: dict[str, Callable[[Op], Kernel]] = {
    "const": _constant,
    "table": _constant,
    "not": _invert,
    "and": lambda _: operator.and_,
    "or": lambda _: operator.or_,
    "xor": lambda _: operator.xor,
    "add": lambda op: _wrapping(operator.add, op.width),
    "sub": lambda op: _wrapping(operator.sub, op.width),
    "mul": lambda op: _wrapping(operator.mul, op.width),
    "mulhi": _high_product,
    "udiv": _unsigned_division,
    "urem": _unsigned_division,
    "sdiv": _signed_division,
    "srem": _signed_division,
    "shl": _shift(operator.lshift),
    "lshr": _shift(operator.rshift),
    "ashr": _arithmetic_shift,
    "umin": lambda _: np.minimum,
    "umax": lambda _: np.maximum,
    "smin": _on_signed(np.minimum),
    "smax": _on_signed(np.maximum),
    "popcount": _popcount,
    "clz": _leading_zeros,
    "ctz": _trailing_zeros,
    "reverse": _reverse,
    "eq": lambda _: operator.eq,
    "ult": lambda _: operator.lt,
    "slt": lambda op: lambda a, b: _as_signed(a, *op.params) < _as_signed(b, *op.params),
    "select": lambda _: _select,
    "when": lambda _: lambda _condition, value: value,
    "extract": _extract,
    "concat": _concat,
    "zext": lambda op: lambda value: convert(value, op.width),
    "sext": _sign_extend,
}
