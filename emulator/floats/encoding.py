"""Between bit patterns and doubles, which hold every value of every format."""

from collections.abc import Callable

import numpy as np

from smtsem.core.floats import BF16, F16, F32, F64, Format, Rounding
from smtsem.emulator.arrays import Array, dtype

_NATIVE = {F16: (np.uint16, np.float16), F32: (np.uint32, np.float32), F64: (np.uint64, np.float64)}


def _nearest_away(values: Array) -> Array:
    whole = np.trunc(values)
    return np.where(abs(values - whole) >= 0.5, whole + np.sign(values), whole)


TO_INTEGRAL: dict[Rounding, Callable[[Array], Array]] = {
    "even": np.rint,
    "up": np.ceil,
    "down": np.floor,
    "zero": np.trunc,
    "away": _nearest_away,
}


def decode(bits: Array, format_: Format) -> Array:
    if format_ == BF16:
        return decode(bits << 16, F32)
    integer, native = _NATIVE[format_]
    return bits.astype(integer, copy=False).view(native).astype(np.float64, copy=False)


def encode(values: Array, format_: Format, rounding: Rounding) -> Array:
    """The values rounded to a format. What a NaN gives is left to the caller."""
    if format_ == F64 or (rounding == "even" and format_ in _NATIVE):
        integer, native = _NATIVE[format_]
        bits = values.astype(native, copy=False).view(integer)
        return bits.astype(dtype(format_.width), copy=False)
    finite, negative = np.isfinite(values), np.signbit(values)
    values = np.where(finite, values, 0.0)
    exponent = np.frexp(np.maximum(abs(values), 2.0 ** (1 - format_.bias)))[1] - 1
    units = abs(TO_INTEGRAL[rounding](np.ldexp(values, format_.fraction_bits - exponent)))
    below = exponent.astype(np.int64) + format_.bias - 1
    magnitude = (below << format_.fraction_bits) + units.astype(np.int64)
    stays_finite = (rounding == "zero") | np.where(negative, rounding == "up", rounding == "down")
    magnitude = np.minimum(magnitude, format_.infinity - stays_finite)
    magnitude = np.where(finite, magnitude, format_.infinity)
    return np.where(negative, magnitude | format_.sign, magnitude).astype(np.uint32)
