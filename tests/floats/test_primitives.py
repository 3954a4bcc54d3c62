"""The kernels against exact rational arithmetic, Z3's float theory and the solver's circuits."""

import math
from bisect import bisect_left
from fractions import Fraction

import pytest
import z3
from floats.float_samples import columns, operands, primitives, width_of

from smtsem.core.floats import F32, FORMATS
from smtsem.core.locations import Location
from smtsem.core.ops import Op, signed
from smtsem.emulator.arrays import integers, row
from smtsem.emulator.kernels import kernel
from smtsem.graph import Graph, cone
from smtsem.softfloat import EXPANDED, expand

pytestmark = pytest.mark.filterwarnings("error")


def cases(name, count):
    for op, kinds in primitives():
        if op.name == name:
            rows = operands(op, kinds, count)
            if name == "ffma":
                rows[::3] = cancelling(op, rows[::3])
            yield op, kinds, rows, integers(kernel(op)(*columns(rows, kinds)))


def cancelling(op, rows):
    """Each addend becomes minus the rounded product, which leaves only the rounding error."""
    format_ = op.params[0]
    products = integers(kernel(op._replace(name="fmul"))(*columns(rows, [format_] * 2)))
    return [(a, b, p ^ format_.sign) for (a, b, _), p in zip(rows, products, strict=True)]


@pytest.mark.parametrize("name", sorted(EXPANDED))
def test_circuits_agree_with_kernels(name):
    for op, kinds, rows, expected in cases(name, 300):
        graph = Graph(32)
        inputs = [graph.input(Location(f"x{i}", width_of(kind))) for i, kind in enumerate(kinds)]
        result = expand(graph, op, inputs)
        values = dict(zip(inputs, columns(rows, kinds), strict=True))
        for node in cone([result]):
            if node not in values:
                assert node.name not in EXPANDED
                values[node] = kernel(node.op)(*[values[arg] for arg in node.args])
        for given, got, wanted in zip(rows, integers(values[result]), expected, strict=True):
            assert got == wanted, (op, [hex(bits) for bits in given])


def value_of(bits, format_):
    """Infinity counts as the next power of two, as rounding has it."""
    exponent, fraction = divmod(bits % format_.sign, format_.smallest_normal)
    units = fraction + format_.smallest_normal * (exponent > 0)
    scale = Fraction(2) ** (max(exponent, 1) - format_.bias - format_.fraction_bits)
    return units * scale * (-1 if bits & format_.sign else 1)


def rounded(exact, format_, rounding):
    """By a search among all bit patterns, for a number that is not zero."""
    size = abs(exact)
    above = bisect_left(range(format_.infinity), size, key=lambda bits: value_of(bits, format_))
    below = above - (value_of(above, format_) != size or above == format_.infinity)
    excess = 2 * size - value_of(above, format_) - value_of(below, format_)
    outward = {
        "even": excess > 0 or (excess == 0 and below % 2),
        "away": excess >= 0,
        "up": exact > 0,
        "down": exact < 0,
        "zero": False,
    }[rounding]
    return (above if outward else below) | format_.sign * (exact < 0)


EXACT = {
    "fadd": lambda a, b: a + b,
    "fmul": lambda a, b: a * b,
    "ffma": lambda a, b, c: a * b + c,
    "fdiv": lambda a, b: b and a / b,
    "fconvert": lambda a: a,
}


@pytest.mark.parametrize("name", EXACT)
def test_kernels_round_the_exact_result_once(name):
    checked = 0
    for op, kinds, rows, results in cases(name, 12):
        for given, result in zip(rows, results, strict=True):
            finite = all(bits % kinds[0].sign < kinds[0].infinity for bits in given)
            if exact := finite and EXACT[name](*[value_of(bits, kinds[0]) for bits in given]):
                exact *= Fraction(2) ** sum(op.params[2:] if name == "ffma" else ())
                assert result == rounded(exact, *op.params[:2]), (op, given)
                checked += 1
    assert checked > 100


def sort_of(format_):
    return z3.FPSort(format_.exponent_bits, format_.fraction_bits + 1)


def in_z3(op, kinds, given):
    modes = {"even": z3.RNE, "up": z3.RTP, "down": z3.RTN, "zero": z3.RTZ, "away": z3.RNA}
    mode, sort = modes[op.params[1]](), sort_of(op.params[0])
    args = [z3.BitVecVal(bits, width_of(kind)) for bits, kind in zip(given, kinds, strict=True)]
    if op.name == "ffromint":
        return (z3.fpSignedToFP if op.params[2] else z3.fpUnsignedToFP)(mode, args[0], sort)
    args = [z3.fpBVToFP(arg, sort_of(kinds[0])) for arg in args]
    if op.name == "fconvert":
        return z3.fpFPToFP(mode, args[0], sort)
    functions = {"fadd": z3.fpAdd, "fmul": z3.fpMul, "ffma": z3.fpFMA, "fdiv": z3.fpDiv}
    return (functions | {"fsqrt": z3.fpSqrt, "fround": z3.fpRoundToIntegral})[op.name](mode, *args)


@pytest.mark.parametrize("name", [*EXACT, "fsqrt", "fround", "ffromint"])
def test_kernels_agree_with_z3(name):
    for op, kinds, rows, results in cases(name, 15):
        if name == "ffma" and op.params[2:]:
            continue
        for given, result in zip(rows, results, strict=True):
            ours = z3.fpBVToFP(z3.BitVecVal(result, op.width), sort_of(op.params[0]))
            assert z3.is_true(z3.simplify(ours == in_z3(op, kinds, given))), (op, given)


def test_conversion_to_integers_truncates_and_saturates():
    for op, [format_], rows, results in cases("ftoint", 60):
        low = -(1 << op.width - 1) if op.params[1] else 0
        for (bits,), result in zip(rows, results, strict=True):
            whole = math.trunc(value_of(bits, format_))
            if bits % format_.sign >= format_.infinity:
                whole *= (bits % format_.sign == format_.infinity) << 256
            expected = min(max(whole, low), low + (1 << op.width) - 1)
            assert (signed(result, op.width) if op.params[1] else result) == expected


@pytest.mark.parametrize(
    ("a", "b", "result"),
    [
        (0x7F800001, 0x3F800000, 0x7FC00001),
        (0x7FC00001, 0x7F800002, 0x7FC00002),
        (0x7FC00005, 0xFFC00001, 0xFFC00001),
        (0x7F800000, 0xFF800000, 0xFFC00000),
    ],
)
def test_which_nan_a_sum_gives(a, b, result):
    add = kernel(Op("fadd", 32, (F32, "even")))
    assert integers(add(row([a, b], 32), row([b, a], 32))) == [result, result]


@pytest.mark.parametrize("format_", FORMATS.values())
def test_operands_broadcast_between_waves_and_lanes(format_):
    op = Op("ffma", format_.width, (format_, "zero"))
    lanes = row([format_.one, format_.invalid, 0], format_.width)
    assert kernel(op)(lanes, lanes.T, lanes[:, :1]).shape == (3, 3)
