"""The primitive operations. All code lowers to these, and each value domain implements them.

A value is a bit vector in every lane. It is *uniform* when all lanes agree by construction, else
*varying*. Truth values have one bit. Unless noted, operands have the result's width and the
meaning is SMT-LIB's.

    const, table            params: the value, or one for each lane
    input                   params: the Location
    not and or xor add sub mul udiv urem sdiv srem shl lshr ashr umin umax smin smax
    mulhi                   the upper half of the unsigned double-width product
    popcount clz ctz        the counts of zeros give the width for 0
    reverse                 the bits in the opposite order
    eq ult slt              params: the operands' width
    select                  (condition, if true, if false)
    extract                 params: the lowest bit, the operand's width
    concat                  highest part first; params: the parts' widths
    zext sext               params: the operand's width
    gather                  (value, lane index of log2(wave) bits); params: the wave size
    ballot                  the lanes' truth values as one uniform mask
    lanebit                 bit `lane % width` of a uniform mask; params: its width, the wave size
    when                    (condition, value): the value where the condition holds, else anything
    unspecified             (likely value): any value; params: the rule's name

Floats and memory add theirs in `core/floats.py` and `emulator/memory`.
"""

from typing import Any, NamedTuple


class Op(NamedTuple):
    name: str
    width: int
    params: tuple[Any, ...] = ()


MEMORY_WIDTH = 0
"""The width of a value that is a whole address space."""

EXTREMES = ("umin", "umax", "smin", "smax")
IDEMPOTENT = ("and", "or", *EXTREMES)
ACCUMULATING = ("add", "xor", *IDEMPOTENT)
"""The associative operations by which lanes are commonly reduced."""
COMMUTATIVE = frozenset([*ACCUMULATING, "mul", "mulhi", "eq", "fadd", "fmul"])
MOVES_BITS = ("concat", "extract", "sext")


def ones(width: int) -> int:
    return (1 << width) - 1


def signed(value: int, width: int) -> int:
    return value - (value >> width - 1 << width)


def constant(value: int, width: int) -> Op:
    return Op("const", width, (value & ((1 << width) - 1),))


def aligned(offset: int, alignment: int) -> int:
    """The first multiple of `alignment` from `offset` on."""
    return offset + -offset % alignment


def index_width(wave: int) -> int:
    return wave.bit_length() - 1


def identity(name: str, width: int) -> int:
    """The value that leaves the other operand of an associative operation as it is."""
    return {
        "mul": 1,
        "and": ones(width),
        "umin": ones(width),
        "smin": ones(width - 1),
        "smax": 1 << width - 1,
    }.get(name, 0)
