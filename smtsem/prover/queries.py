"""Asks the solver whether a goal can fail, leaving out at first what makes that hard."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from smtsem.core.ops import COMMUTATIVE
from smtsem.emulator.arrays import Array, row
from smtsem.graph import Node, cone
from smtsem.prover.enumeration import holds_for_every_input
from smtsem.prover.flatten import Flattener
from smtsem.prover.opaque import UNINTERPRETED, is_hard
from smtsem.prover.smtlib import Printed, distinct_lanes, print_query
from smtsem.prover.solver import Solver, Status
from smtsem.simulation import Simulation
from smtsem.terms import Terms

_EAGER_PAIRS = 100
_FEW_ROWS = 8


@dataclass
class Reply:
    status: Status
    lanes: dict[Node, dict[int, int]] = field(default_factory=dict)
    """With SAT, the values of leaves by lane; a uniform leaf has lane 0."""
    calls: list[tuple[Node, tuple[int, ...], int]] = field(default_factory=list)
    """With SAT, the operands and result of each uninterpreted function."""
    freed_lanes: bool = False
    """Whether a ballot or a premise was approximated."""
    freed_arithmetic: bool = False
    freed_memory: bool = False
    """Whether a load from stored memory, or a comparison of memories, was left free."""


class Question(NamedTuple):
    """Can `goal` be false in some lane, while `premises` are true in all?"""

    goal: Node
    premises: Sequence[Node] = ()
    cut: Container[Node] = ()
    exact_lanes: bool = False
    exact_arithmetic: bool = False
    lane: int | None = None
    """Ask about this lane alone."""


def ask(question: Question, wave: int, solver: Solver, effort: float = float("inf")) -> Reply:
    if holds_for_every_input(question.goal, question.cut, effort):
        return Reply(Status.UNSAT)
    flattener = Flattener(wave, question.cut, question.exact_lanes, question.exact_arithmetic)
    flat = flattener.flat
    lane = flattener.own_lane if question.lane is None else flattener.lane(question.lane)
    formula = flattener.counterexample_to(question.goal, question.premises, lane)
    nodes = cone([formula])
    if _false_in_each_row(flat, formula, nodes):
        return Reply(Status.UNSAT)
    hard = [] if question.exact_arithmetic else [node for node in nodes if is_hard(node)]
    free = dict.fromkeys([*hard, *(node for node in nodes if node.name in UNINTERPRETED)])
    pairs = _eager_pairs(free)
    while True:
        formula = flat.and_(formula, *[_congruence(flat, a, b) for a, b in pairs])
        printed = print_query(formula, free)
        answer = solver.check(printed.query, effort)
        reply = Reply(
            answer.status,
            freed_lanes=not flattener.is_exact,
            freed_arithmetic=bool(hard),
            freed_memory=flattener.freed_memory,
        )
        if answer.status is not Status.SAT:
            return reply
        pairs = _read_model(reply, flattener, list(free), printed, answer.model, question.lane)
        if not pairs:
            return reply


def _false_in_each_row(flat: Terms, formula: Node, nodes: list[Node]) -> bool:
    """Whether folding alone settles it, once the tables are given each of their few joint rows."""
    tables = [node for node in nodes if node.name == "table"]
    lanes = distinct_lanes(tables)
    if len(lanes) > _FEW_ROWS or any(node.name == "gather" for node in nodes):
        return formula is flat.false
    rows = ({table: flat.const(table.op.params[k], table.width) for table in tables} for k in lanes)
    return all(flat.substitute([formula], each)[0] is flat.false for each in rows)


def _eager_pairs(calls: dict[Node, None]) -> list[tuple[Node, Node]]:
    """With many calls, a pair is tied together only once a model has parted it."""
    if len(calls) ** 2 > 2 * _EAGER_PAIRS:
        return []
    return [(a, b) for a, b in combinations(calls, 2) if a.op == b.op]


def _congruence(flat: Terms, a: Node, b: Node) -> Node:
    orders = [b.args, b.args[::-1]] if a.name in COMMUTATIVE else [b.args]
    same = flat.or_(*[flat.and_(*map(flat.eq, a.args, operands)) for operands in orders])
    return flat.or_(flat.not_(same), flat.eq(a, b))


def _read_model(
    reply: Reply,
    flattener: Flattener,
    calls: list[Node],
    printed: Printed,
    model: Sequence[int],
    fixed_lane: int | None,
) -> list[tuple[Node, Node]]:
    """Fill in the reply, and return the calls to which the model gave inconsistent results."""
    lane = printed.lanes[model[-1]] if len(printed.lanes) > 1 else fixed_lane or 0
    given = {
        node: row([value], node.width)
        for node, value in zip(printed.variables, model, strict=False)
    }
    reads = [read for each in flattener.reads.values() for read in each]
    roots = [node for read in reads for node in (read.lane, read.value) if node]
    roots += [node for call in calls for node in (call, *call.args)]
    unasked = [n for n in cone(roots) if n not in given and n.name in UNINTERPRETED]
    given |= {node: row([0], node.width) for node in unasked}
    arrays: dict[Node, Array] = dict(zip(roots, Simulation(roots, given).run({}), strict=True))

    def value(node: Node) -> int:
        return int(arrays[node][0, lane % arrays[node].shape[1]])

    for read in reads:
        reply.lanes.setdefault(read.leaf, {})[value(read.lane) if read.lane else 0] = value(
            read.value
        )
    first: dict[object, Node] = {}
    asked = set(printed.variables)
    parted = []
    for call in calls:
        if call in asked:
            operands = tuple(map(value, call.args))
            key = (call.op, *(sorted(operands) if call.name in COMMUTATIVE else operands))
            twin = first.setdefault(key, call)
            if value(twin) != value(call):
                parted.append((twin, call))
            reply.calls.append((call, operands, value(call)))
    return parted
