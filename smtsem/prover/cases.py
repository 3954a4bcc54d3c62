"""Splits on the comparisons that decide a minimum or a maximum, which SAT is slow to connect."""

from collections.abc import Container
from itertools import product

from smtsem.core.ops import ACCUMULATING, EXTREMES, MOVES_BITS
from smtsem.graph import Node, Where, cone
from smtsem.terms import Terms

_MOST_TESTS = 3
_LANE_WISE = frozenset([*ACCUMULATING, *MOVES_BITS, "not", "sub", "mul", "select", "ult", "slt"])


def same_in_each_case(terms: Terms, a: Node, b: Node, cut: Container[Node]) -> bool:
    """True only if `a` and `b` are equal in every lane."""
    # Each lane is in a case of its own, so nothing is replaced where other lanes could see it.
    leaves = Where(lambda node: node in cut or node.name not in _LANE_WISE)
    nodes = cone([a, b], leaves)
    extremes = [node for node in nodes if node.name in EXTREMES and node not in leaves]
    tests = [node for node in nodes if any(_decides(node, each) for each in extremes)]
    if not 0 < len(tests) <= _MOST_TESTS:
        return False
    kept = {node: node for node in nodes if node in leaves}
    for truths in product((0, 1), repeat=len(tests)):
        known = dict(kept)
        for test, is_less in zip(tests, truths, strict=True):
            low, high = test.args if is_less else test.args[::-1]
            known[test] = terms.const(is_less, 1)
            known |= {x: low if "min" in x.name else high for x in extremes if _decides(test, x)}
        x, y = terms.substitute([a, b], known)
        if x is not y:
            return False
    return True


def _decides(test: Node, extreme: Node) -> bool:
    return test.name == f"{extreme.name[0]}lt" and {*test.args} == {*extreme.args}
