"""Merges equal nodes from the inputs upward, so that each question for the solver stays small."""

import zlib
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from numpy import count_nonzero

from smtsem.emulator.arrays import Array
from smtsem.graph import Node, cone
from smtsem.prover.algebra import equal_by_algebra
from smtsem.prover.cuts import Cut, CutTester, growing_cuts, shape, shared_cut
from smtsem.prover.premises import Premises
from smtsem.prover.queries import Question, ask
from smtsem.prover.solver import Solver, Status
from smtsem.terms import Terms


class Thoroughness(NamedTuple):
    effort: float
    """For each query."""
    most_nodes: int
    """Above a cut."""
    most_blind: int
    """Above a cut under which some comparison never fired."""
    most_failures: int
    """Pairs in a row that did not merge. After a real difference nothing further will."""
    constants: bool
    """Whether to try nodes against constants and their own operands. Most such are rare events."""


ACROSS = Thoroughness(effort=0.1, most_nodes=160, most_blind=20, most_failures=24, constants=False)
QUICK = Thoroughness(effort=0.25, most_nodes=160, most_blind=20, most_failures=24, constants=False)
THOROUGH = Thoroughness(
    effort=3.0, most_nodes=1500, most_blind=1500, most_failures=60, constants=True
)
_CANDIDATES = 3
_QUERIES_FOR_A_PAIR = 3
_TIGHTENED_FIRST = range(11, 33)
"""The sizes of a pair at which tightening its cut costs less than it saves."""
_LONG = 2000
_SECOND_TRY = 0.5
"""The effort for a first pair on which the solver gave up."""


class Signatures:
    """What a batch showed of each node. Nodes with one signature may be equal."""

    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self.of: dict[Node, Hashable] = {}
        """A node that never varied between waves has that constant or table."""

    def see(self, node: Node, values: Array) -> None:
        if node.fixed or not node.width:
            return
        item = values.item
        if item(0) == item(-values.shape[1]) and not count_nonzero(values != values[:1]):
            self.of[node] = self._terms.from_array(values[:1], node.width)
            return
        if node.varying and item(0) == item(0, -1) and not count_nonzero(values != values[:, :1]):
            values = values[:, :1]
        digest = hash(tuple(values.flat)) if node.width > 64 else zlib.crc32(values.tobytes())
        self.of[node] = (node.width, digest)


class Sweeper:
    def __init__(self, terms: Terms, premises: Premises, solver: Solver, tester: CutTester) -> None:
        self.terms, self.premises, self.solver, self.tester = terms, premises, solver, tester
        self._level = QUICK
        self._failures = 0
        self._is_long = False
        self._too_hard = False
        """Whether the solver gave up on this pair, as it then would under any deeper cut."""
        self._shapes: dict[Hashable, bool | None] = {}
        """True if proved, False if the solver did not, None if random values differ."""

    def sweep(
        self,
        goals: Sequence[Node],
        seen: Signatures,
        level: Thoroughness,
        boundary: int | None = None,
    ) -> list[Node]:
        """Goals that are equal to these wherever the premises hold.

        With a `boundary`, only whole words after it are matched with those before it. That is all
        that most pairs need, and chance equalities within one side can be very hard to prove.
        """
        self._level, self._failures = level, 0
        self._shapes = {key: result for key, result in self._shapes.items() if result}
        swept: dict[Node, Node] = {}
        settled: dict[Node, Node] = {}
        classes: dict[Hashable, list[Node]] = {}
        nodes = cone(goals)
        self._is_long = len(nodes) > _LONG
        for node in nodes:
            rebuilt = self.terms.rebuild(node, tuple([swept[arg] for arg in node.args]))
            if rebuilt not in settled:
                signature = seen.of.get(node)
                settled[rebuilt] = rebuilt
                if (
                    signature is not None
                    and not rebuilt.fixed
                    and not (boundary and _is_flag(rebuilt))
                ):
                    members = classes.setdefault(signature, [])
                    is_first_side = node.index <= (boundary or 0)
                    if not is_first_side and (twin := self._twin(rebuilt, signature, members)):
                        settled[rebuilt] = twin
                    elif is_first_side or boundary is None:
                        members.append(rebuilt)
            swept[node] = settled[rebuilt]
        return [swept[goal] for goal in goals]

    def _twin(self, node: Node, signature: Hashable, members: list[Node]) -> Node | None:
        if isinstance(signature, Node):
            if not self._level.constants:
                return None
            candidates = [signature, *members[-1:]]
        else:
            candidates = members[: -_CANDIDATES - 1 : -1]
        for candidate in candidates:
            if self._failures >= self._level.most_failures:
                break
            if (self._level.constants or candidate not in node.args) and self.equal(
                node, candidate
            ):
                # What must be uniform, such as a mask, cannot stand on a node that looks varying.
                return candidate if node.varying else self.terms.in_first_lane(candidate)
        return None

    def equal(self, a: Node, b: Node) -> bool:
        """True only if they are equal in every lane wherever the premises hold."""
        self.solver.time_left()
        most = self._level.most_nodes
        shared = shared_cut(a, b, most)
        named = self.premises.nodes
        if shared is not None and self._shapes.get(shape(a, b, shared, named)):
            self._failures = 0
            return True
        if equal_by_algebra(self.terms, a, b, shared):
            self._failures = 0
            return True
        queries, self._too_hard = 0, False
        for cut in self._cuts(a, b, shared):
            key = shape(a, b, cut, named)
            if key not in self._shapes:
                self._shapes[key] = self._equal_under(a, b, cut)
            if self._shapes[key]:
                self._failures = 0
                return True
            queries += self._shapes[key] is False
            if queries == _QUERIES_FOR_A_PAIR or self._too_hard:
                break
        self._failures += 1 + queries
        return False

    def _cuts(self, a: Node, b: Node, shared: Cut | None) -> Iterator[Cut]:
        if shared is not None:
            yield shared
        yield from growing_cuts(a, b, self._level.most_nodes)

    def _equal_under(self, a: Node, b: Node, cut: Cut) -> bool | None:
        if not self.tester.agree(a, b, cut, self._level.most_blind):
            return None
        effort = self._level.effort
        if self._equal_higher(a, b, cut) or self._solve(a, b, cut, effort):
            return True
        tight = self.tester.tightened(a, b, cut) if self._too_hard else cut
        if tight != cut and self._solve(a, b, tight, effort):
            return True
        # In a long program, a missed merge makes many pairs above it fail too, and more slowly.
        is_costly = self._is_long and not self._failures and effort < _SECOND_TRY
        return self._too_hard and is_costly and self._solve(a, b, tight, _SECOND_TRY)

    def _equal_higher(self, a: Node, b: Node, cut: Cut) -> bool:
        """Without what one identity happens to stand on, its many uses have one shape."""
        if len(cone([a, b], cut)) not in _TIGHTENED_FIRST:
            return False
        tight = self.tester.tightened(a, b, cut)
        key = shape(a, b, tight, self.premises.nodes)
        if tight != cut and key not in self._shapes and self._solve(a, b, tight, ACROSS.effort):
            self._shapes[key] = True
        return bool(self._shapes.get(key))

    def _solve(self, a: Node, b: Node, cut: Cut, effort: float) -> bool:
        premises = self.premises.about(cone([a, b], cut))
        goal = self.terms.plain_equality(a, b)
        for exact_arithmetic in (False, True):
            question = Question(goal, premises, cut, exact_arithmetic=exact_arithmetic)
            reply = ask(question, self.terms.wave, self.solver, effort)
            if reply.status is not Status.SAT or not reply.freed_arithmetic:
                break
        self._too_hard = reply.status is Status.UNKNOWN
        return reply.status is Status.UNSAT


def _is_flag(node: Node) -> bool:
    return node.width == 1 or (node.name == "sext" and node.args[0].width == 1)
