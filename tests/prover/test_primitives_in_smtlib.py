"""The emulator's kernel and the solver's text for each primitive agree."""

import pytest

from smtsem.core.locations import Location
from smtsem.core.ops import Op
from smtsem.core.settings import Settings
from smtsem.emulator.arrays import integers
from smtsem.emulator.kernels import kernel
from smtsem.graph import Graph
from smtsem.prover.samples import Sampler
from smtsem.prover.smtlib import print_query
from smtsem.prover.solver import Solver, Status

UNARY = ["not", "popcount", "clz", "ctz", "reverse"]
BINARY = "and or xor add sub mul mulhi udiv urem sdiv srem shl lshr ashr umin umax smin smax"


def operations(width):
    yield from ((Op(name, width), [width]) for name in UNARY)
    yield from ((Op(name, width), [width] * 2) for name in BINARY.split())
    yield from ((Op(name, 1, (width,)), [width] * 2) for name in ("eq", "ult", "slt"))
    yield from (
        (Op(name, width + n, (width,)), [width]) for name in ("zext", "sext") for n in (1, 32)
    )
    yield Op("select", width), [1, width, width]
    yield Op("concat", width + 33, (width, 1, 32)), [width, 1, 32]
    yield from ((Op("extract", width, (low, width + 32)), [width + 32]) for low in (0, 3, 32))


@pytest.mark.parametrize("width", [1, 2, 5, 16, 32, 33, 64, 65, 128])
def test_kernel_and_text_agree(width):
    solver, sampler = Solver(Settings()), Sampler(32, seed=width)
    for op, widths in operations(width):
        graph = Graph(32)
        operands = [sampler.values(each, varying=False) for each in widths]
        results = integers(kernel(op)(*operands))
        wrong = []
        for row, result in enumerate(results):
            args = [graph.const(int(x[row, 0]), w) for x, w in zip(operands, widths, strict=True)]
            unfolded = graph.add_node(op, tuple(args))
            wrong.append(graph.relation("!=", unfolded, graph.const(result, op.width)))
            assert 0 <= result < 1 << op.width, op
        assert solver.check(print_query(graph.or_(*wrong)).query).status is Status.UNSAT, op


def test_a_wrong_result_would_be_seen():
    graph = Graph(32)
    value = graph.input(Location("x", 8))
    claim = graph.relation("!=", graph.make("popcount", value), graph.make("ctz", value))
    assert Solver(Settings()).check(print_query(claim).query).status is Status.SAT
