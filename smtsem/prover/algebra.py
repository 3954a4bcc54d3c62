"""Equalities that hold by the laws of an operation, which a SAT solver would have to rediscover."""

from collections.abc import Iterator

from smtsem.core.ops import EXTREMES
from smtsem.graph import Node, cone
from smtsem.prover.cases import same_in_each_case
from smtsem.prover.cuts import Cut, shared_cut
from smtsem.prover.networks import same_network
from smtsem.prover.polynomials import same_polynomial
from smtsem.prover.reductions import same_reduction
from smtsem.prover.solver import Solver
from smtsem.terms import Terms

_COUNTING_HELPS = ("gather", "popcount", *EXTREMES)
_NEAR = 200


def equal_by_algebra(terms: Terms, a: Node, b: Node, shared: Cut | None) -> bool:
    """True only if they are equal in every lane. `shared` is where their histories meet."""
    if shared is None:
        return same_reduction(terms, a, b)
    inside = {node.name for node in cone([a, b], shared) if node not in shared}
    if inside.intersection(EXTREMES) and same_in_each_case(terms, a, b, shared):
        return True
    if inside.intersection(_COUNTING_HELPS) and same_reduction(terms, a, b):
        return True
    return same_polynomial(a, b, shared) or (bool(shared) and same_polynomial(a, b))


def holds_by_algebra(terms: Terms, goal: Node, solver: Solver, effort: float = 0) -> bool:
    """With some `effort`, sorting networks are tried too."""
    return any(
        equal_by_algebra(terms, a, b, shared_cut(a, b, _NEAR))
        or (effort > 0 and same_network(terms.wave, a, b, solver, effort))
        for a, b in _equalities(terms, goal)
    )


def _equalities(terms: Terms, goal: Node) -> Iterator[tuple[Node, Node]]:
    """Pairs of which any one's equality implies the goal."""
    exempt = terms.false
    if goal.name == "or" and goal.args[1].fixed:
        goal, exempt = goal.args
    elif goal.name == "or":  # as where only active lanes count
        for option in goal.args:
            yield from _equalities(terms, option) if option.name != "or" else ()
    sides = []
    if goal.name == "eq":
        sides = [goal.args]
    elif goal.name == "not" and goal.args[0].name in ("ult", "slt"):
        (larger, smaller), order = goal.args[0].args, goal.args[0].name[0]
        sides = [
            (terms.make(f"{order}max", larger, smaller), larger),
            (terms.make(f"{order}min", larger, smaller), smaller),
        ]
    elif goal.name == "not" and not goal.varying:
        sides = _as_some_lane(terms, goal.args[0])
    for a, b in sides:
        for x, y in _with_sources(a, b):
            yield terms.select(exempt, y, x), y


def _as_some_lane(terms: Terms, never: Node) -> list[tuple[Node, ...]]:
    """A value is that of some lane if it is their minimum or their maximum."""
    if never.name != "eq" or never.args[0].name != "ballot" or never.args[1].value != 0:
        return []
    test = never.args[0].args[0]
    if test.name != "eq":
        return []
    value, lanes = sorted(test.args, key=lambda each: each.varying)
    return [(value, terms.across_lanes(name, lanes)) for name in EXTREMES if not value.varying]


def _with_sources(a: Node, b: Node) -> Iterator[tuple[Node, Node]]:
    """The pair, and what both are the same slice of, or were written from under the same mask."""
    yield a, b
    if a.op == b.op and a.name == "extract":
        yield a.args[0], b.args[0]
    if a.op == b.op and a.name == "select" and a.args[::2] == b.args[::2]:
        yield a.args[1], b.args[1]
