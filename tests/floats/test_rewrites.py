"""Rewrites and outlines give what the kernels give, on operands that reach the corners."""

import itertools

import pytest
from floats.float_samples import ROUNDINGS, columns, operands, primitives, width_of

from smtsem.core.floats import BF16, F16, F32, F64
from smtsem.core.locations import Location
from smtsem.core.ops import Op
from smtsem.graph import Graph
from smtsem.ieee import Ieee
from smtsem.simulation import Simulation
from smtsem.softfloat import SIMPLE, outline
from smtsem.terms import Terms


def evaluated(graph, build, kinds, count):
    places = [Location(f"x{i}", width_of(kind), varying=True) for i, kind in enumerate(kinds)]
    result = build(graph, *map(graph.input, places))
    values = columns(operands(Op("any", 0), kinds, count), kinds)
    inputs = {place: each.reshape(-1, 32) for place, each in zip(places, values, strict=True)}
    return result, Simulation([result]).run(inputs)[0]


def is_rewritten(build, kinds, count=256):
    """Asserts that terms agree with a graph that has no rewrites."""
    plain, wanted = evaluated(Graph(32), build, kinds, count)
    term, found = evaluated(Terms(32), build, kinds, count)
    assert (found == wanted).all()
    return term.op != plain.op


@pytest.mark.parametrize("name", ["fadd", "fmul", "ffma", "fdiv", "fround", "fconvert"])
def test_an_outline_is_the_operation(name):
    assert name not in SIMPLE
    for op, kinds in primitives():
        if op.name == name and op.params[0] in (F16, F32):
            results = [
                evaluated(Graph(32), lambda g, *xs, f=make, op=op: f(g, op, xs), kinds, 512)[1]
                for make in (outline, Graph.apply)
            ]
            assert (results[0] == results[1]).all(), op


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("name", ["fadd", "fmul", "ffma", "fdiv", "fldexp"])
def test_constant_operands(name, rounding):
    format_, arity = F16, 3 if name == "ffma" else 2
    sizes = [0, 1, 0x400, 0x3800, format_.one, 0x4000, 0x4200, 0x7800, format_.infinity]
    constants = [size | sign for size in sizes for sign in (0, format_.sign)]
    if name == "fldexp":
        constants = [-30, -15, -14, 0, 1, 15, 16]
    rewritten = 0
    for constant, place in itertools.product(constants, range(name == "fldexp", arity)):

        def build(graph, a, b, constant=constant, place=place):
            floats = Ieee(graph, format_)
            args = [floats.rounded("fround", "zero", a) if constant % 0x400 == 0 < place else a, b]
            args.insert(place, graph.const(constant, 32 if name == "fldexp" else 16))
            return floats.rounded(name, rounding, *args[:arity])

        rewritten += is_rewritten(build, [format_] * 2)
    assert rewritten


@pytest.mark.parametrize("name", ["fadd", "fmul", "fdiv", "fsqrt"])
@pytest.mark.parametrize(("narrow", "wide"), [(F16, F32), (F32, F64), (BF16, F64), (BF16, F32)])
def test_narrow_arithmetic_in_a_wide_format(name, narrow, wide):
    for first, second in [*zip(ROUNDINGS, ROUNDINGS, strict=True), ("even", "zero")]:

        def build(graph, *args, first=first, second=second):
            widened = [Ieee(graph, wide).converted(arg, narrow, "even") for arg in args]
            result = Ieee(graph, wide).rounded(name, first, *widened)
            return Ieee(graph, narrow).converted(result, wide, second)

        is_innocuous = first == second and (narrow, wide) != (BF16, F32)
        assert is_rewritten(build, [narrow] * (1 if name == "fsqrt" else 2), 512) == is_innocuous


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("narrow", [F16, BF16])
def test_an_fma_whose_product_is_exact(narrow, rounding):
    def build(graph, a, b, c):
        floats = Ieee(graph, F32)
        factors = [floats.converted(each, narrow, "even") for each in (a, b)]
        return floats.rounded("ffma", rounding, *factors, c)

    assert is_rewritten(build, [narrow, narrow, F32], 4096) == (narrow == F16)


@pytest.mark.parametrize("method", [Ieee.flushed, Ieee.ordinal])
def test_flush_and_order_pass_through_moves(method):
    def build(graph, a, b):
        floats, partner = Ieee(graph, F32), graph.table([n ^ 5 for n in range(32)], 32)
        moved = graph.gather(method(floats, a), partner)
        return method(floats, graph.select(graph.extract(graph.lane, 1, 1), moved, b))

    assert is_rewritten(build, [F32, F32])


@pytest.mark.parametrize("rounding", ["even", "down"])
@pytest.mark.parametrize("name", ["fadd", "fmul", "fdiv", "ffma"])
def test_quieting_an_operand_first_changes_nothing(name, rounding):
    for first, constant in itertools.product(["fadd", "fmul"], [0, F16.sign, F16.one]):

        def build(graph, a, *rest, first=first, constant=constant):
            floats = Ieee(graph, F16)
            quiet = floats.rounded(first, rounding, a, floats.const(constant))
            return floats.rounded(name, "even", quiet, *rest)

        kinds = [F16] * (3 if name == "ffma" else 2)
        is_rewritten(build, kinds, 2048)
        term, _ = evaluated(Terms(32), build, kinds, 32)
        neutral = F16.one if first == "fmul" else F16.sign * (rounding == "even")
        assert all(arg.name == "input" for arg in term.args) == (constant == neutral)


@pytest.mark.parametrize("changes", [["xor"], ["and"], ["or"], ["and", "xor"]])
def test_a_sign_is_changed_before_widening(changes):
    def build(graph, a, b):
        floats = Ieee(graph, F32)
        value = floats.converted(a, F16, "even")
        for name in changes:
            value = graph.make(name, value, floats.const(F32.sign - (name == "and")))
        return floats.rounded("fmul", "even", value, b)

    is_rewritten(build, [F16, F32], 2048)
    term, _ = evaluated(Terms(32), build, [F16, F32], 32)
    assert {arg.name for arg in term.args} == {"fconvert", "input"}
