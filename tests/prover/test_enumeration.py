import pytest

from smtsem.core.locations import Location
from smtsem.graph import Graph
from smtsem.prover.enumeration import holds_for_every_input


def product_differs_from(wanted, low_bits=9):
    """Of two fields that lie apart in one register, and a flag."""
    graph = Graph(32)
    word, flag = graph.input(Location("v0", 32, True)), graph.input(Location("scc", 1))
    a, b = (graph.resize(graph.extract(word, *field), 32) for field in ((1, low_bits), (24, 8)))
    product = graph.make("mul", a, b)
    return graph.or_(graph.not_(flag), graph.relation("!=", product, graph.const(wanted, 32)))


@pytest.mark.parametrize(("wanted", "holds"), [(521, True), (511 * 255, False), (509 * 251, False)])
def test_one_failing_input_is_found(wanted, holds):
    assert holds_for_every_input(product_differs_from(wanted), (), 1.0) is holds


def test_too_many_bits_prove_nothing():
    assert not holds_for_every_input(product_differs_from(2**31 - 1, low_bits=22), (), 1e9)
