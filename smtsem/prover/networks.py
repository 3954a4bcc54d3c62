"""Sorting networks. Two that agree on zeros and ones agree on all numbers."""

from collections.abc import Container

from smtsem.core.locations import Location
from smtsem.graph import Node, Where, cone
from smtsem.prover.queries import Question, ask
from smtsem.prover.reductions import routes
from smtsem.prover.solver import Solver, Status
from smtsem.terms import Terms

_FEWEST_COMPARATORS = 4
_ORDERS = ({"umin": "and", "umax": "or"}, {"smin": "and", "smax": "or"})


def _outside(gates: Container[str]) -> Where:
    """All that a network does not consist of."""
    return Where(lambda node: not (node.name in gates or routes(node)))


def same_network(wave: int, a: Node, b: Node, solver: Solver, effort: float) -> bool:
    """True only if `a` and `b` are equal in every lane.

    Whether a value exceeds some threshold passes through a minimum as `and`, and through a maximum
    as `or`. Values that exceed the same thresholds are equal.
    """
    for gates in _ORDERS:
        outside = _outside(gates)
        nodes = cone([a, b], outside)
        if sum(node.name in gates and node not in outside for node in nodes) < _FEWEST_COMPARATORS:
            continue
        first, second = (set(filter(outside.__contains__, cone([x], outside))) for x in (a, b))
        if first != second:
            continue
        terms, exceeds = Terms(wave), dict[Node, Node]()
        for node in nodes:
            if node in outside:
                exceeds[node] = terms.input(Location(f"x{len(exceeds)}", 1, node.varying))
            elif node.name == "gather":
                exceeds[node] = terms.gather(
                    exceeds[node.args[0]], terms.apply(node.args[1].op, ())
                )
            elif node.name == "select":
                arms = [exceeds[arm] for arm in node.args[1:]]
                exceeds[node] = terms.select(terms.apply(node.args[0].op, ()), *arms)
            else:
                exceeds[node] = terms.make(gates[node.name], *[exceeds[arg] for arg in node.args])
        if _agree(terms, exceeds[a], exceeds[b], solver, effort):
            return True
    return False


def _agree(terms: Terms, a: Node, b: Node, solver: Solver, effort: float) -> bool:
    # As one ballot, each lane's gates are built once, where a generic lane would multiply them.
    question = Question(terms.in_all_lanes(terms.eq(a, b)), exact_lanes=True)
    if not any(node.name in ("gather", "table") for node in cone([a, b])):
        question = Question(terms.eq(a, b))
    return ask(question, terms.wave, solver, effort).status is Status.UNSAT
