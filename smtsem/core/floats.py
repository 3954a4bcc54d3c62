"""Float formats, and the primitive operations on their bit patterns.

The operations are IEEE 754's, with denormals. Their params start with the result's format and
the rounding, unless noted.

    fadd fmul fdiv fsqrt
    ffma         an optional third param scales the exact result by that power of two
    fround       to an integral value
    fldexp       (value, signed exponent of 32 bits)
    fconvert     third param: the operand's format
    ffromint     third and fourth params: whether the operand is signed, and its width
    ftoint       params: the operand's format, and whether the result is signed.
                 It truncates and saturates, and gives 0 for a NaN
    forder       params: the format. Maps floats to signed integers of the same order, and back
    fisnan       params: the format
    fflush       params: the format. A denormal becomes the zero of its sign
    fapprox      A function that is not known exactly. Its params are one of
                 - the format, and a name in APPROXIMATED;
                 - None and a rule's name, for operands (likely result, all that it depends on);
                 - None, any key and the one operand's width, if nothing at all is known

A NaN result is quiet. It is the operand that is a NaN; of several, the one that is greatest as
an unsigned integer once quiet; and with none, the format's `invalid`. In an fma, zero
times infinity counts as an operand that is `invalid`.
"""

from typing import Literal, NamedTuple, TypeAlias

Rounding: TypeAlias = Literal["even", "up", "down", "zero", "away"]
"""`even` and `away` round to nearest, and name where a tie goes."""

APPROXIMATED = ("rcp", "rsq", "sqrt", "exp2", "log2", "sin", "cos")
"""The argument of `sin` and `cos` is in turns."""


class Format(NamedTuple):
    exponent_bits: int
    fraction_bits: int

    @property
    def width(self) -> int:
        return 1 + self.exponent_bits + self.fraction_bits

    @property
    def bias(self) -> int:
        return (1 << self.exponent_bits - 1) - 1

    @property
    def sign(self) -> int:
        return 1 << self.exponent_bits + self.fraction_bits

    @property
    def smallest_normal(self) -> int:
        return 1 << self.fraction_bits

    @property
    def infinity(self) -> int:
        return self.sign - self.smallest_normal

    @property
    def quiet(self) -> int:
        return 1 << self.fraction_bits - 1

    @property
    def invalid(self) -> int:
        return self.sign | self.infinity | self.quiet

    @property
    def one(self) -> int:
        return self.bias << self.fraction_bits

    def holds(self, other: "Format") -> bool:
        """Whether each value of `other` is a value of this format."""
        return (
            self.exponent_bits >= other.exponent_bits and self.fraction_bits >= other.fraction_bits
        )


F16, BF16, F32, F64 = Format(5, 10), Format(8, 7), Format(8, 23), Format(11, 52)
FORMATS = {"f16": F16, "bf16": BF16, "f32": F32, "f64": F64}
