"""Every float primitive, and seeded operands that reach its corners."""

import random

from smtsem.core.floats import BF16, F16, F32, F64, FORMATS
from smtsem.core.ops import Op
from smtsem.emulator.arrays import row

ROUNDINGS = ("even", "up", "down", "zero", "away")
ARITY = {"fadd": 2, "fmul": 2, "ffma": 3, "fdiv": 2, "fsqrt": 1, "fround": 1}


def primitives():
    """Each operation with its operands: a format, or the width of an integer."""
    for format_ in FORMATS.values():
        width = format_.width
        yield Op("forder", width, (format_,)), [format_]
        yield Op("fflush", width, (format_,)), [format_]
        yield Op("fisnan", 1, (format_,)), [format_]
        for signed in (False, True):
            for size in (1, 8, 16, 32, 64, 130):
                yield Op("ftoint", size, (format_, signed)), [format_]
        for rounding in ROUNDINGS:
            for name, arity in ARITY.items():
                yield Op(name, width, (format_, rounding)), [format_] * arity
            for scale in (-format_.bias // 2, format_.bias // 2):
                yield Op("ffma", width, (format_, rounding, scale)), [format_] * 3
            yield Op("fldexp", width, (format_, rounding)), [format_, 32]
            for source in (F16, BF16, F32, F64):
                yield Op("fconvert", width, (format_, rounding, source)), [source]
            for signed, size in ((True, 1), (False, 16), (True, 32), (False, 64), (True, 64)):
                yield Op("ffromint", width, (format_, rounding, signed, size)), [size]


def width_of(kind):
    return kind if isinstance(kind, int) else kind.width


def _sparse(generator, width):
    """Runs of zeros and ones make ties and carries."""
    bits = generator.getrandbits(width)
    if generator.random() < 0.7:
        bits = bits >> generator.randrange(width + 1) << generator.randrange(width + 1)
        bits += generator.choice([0, 0, 0, 1, -1])
    return bits % (1 << width)


def _float(generator, format_):
    top, bias, size = 2 * format_.bias + 1, format_.bias, format_.fraction_bits
    exponent = generator.choice(
        [
            generator.choice([0, 0, 1, top - 1, top, bias]),
            generator.randint(0, top),
            bias + generator.randint(-3, 3),
            bias + generator.randint(-size - 3, size + 3),
            bias + generator.choice([7, 15, 16, 31, 32, 63, 64, 127, -15, -25, -127, -150]),
        ]
    )
    sign = generator.choice([0, format_.sign])
    return sign | exponent % (top + 1) << size | _sparse(generator, size)


def operands(op, kinds, count, seed=0):
    """`count` tuples of bit patterns."""
    generator = random.Random(f"{op} {seed}")

    def one(kind):
        if not isinstance(kind, int):
            return _float(generator, kind)
        if op.name == "fldexp" and generator.random() < 0.8:
            return generator.randint(-3, 3) * generator.randint(0, op.params[0].bias) % (1 << 32)
        return _sparse(generator, kind)

    return [tuple(map(one, kinds)) for _ in range(count)]


def columns(rows, kinds):
    return [row([each[i] for each in rows], width_of(kind)) for i, kind in enumerate(kinds)]
