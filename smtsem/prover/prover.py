"""The order of attack: same node, simulate, sweep, one generic lane, exact."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from smtsem.core.errors import InternalError, Undecided
from smtsem.core.locations import Location
from smtsem.emulator.arrays import Array, dtype
from smtsem.emulator.memory import Memory
from smtsem.emulator.memory import batch as memories
from smtsem.graph import Node, cone
from smtsem.prover.cuts import CutTester
from smtsem.prover.extremes import with_bare_extremes
from smtsem.prover.opaque import APPROXIMATE
from smtsem.prover.premises import Premises, conjuncts
from smtsem.prover.queries import Question, Reply, ask
from smtsem.prover.reductions import IDEMPOTENT, same_reduction
from smtsem.prover.samples import WAVES, Sampler, constants_in
from smtsem.prover.simulation import Inputs, Simulation, holds, wave_of
from smtsem.prover.solver import Solver, Status
from smtsem.prover.sweep import QUICK, THOROUGH, Signatures, Sweeper
from smtsem.terms import Terms

_SMALL_GOAL = 600
_MOST_RARE_EVENTS = 16
_NEAR_INPUTS = 12


class Prover:
    """Finds inputs that make terms false, where `assumptions` hold, or proves that none do."""

    def __init__(self, terms: Terms, solver: Solver, assumptions: Sequence[Node] = ()) -> None:
        self.terms = terms
        self.solver = solver
        self.premises = Premises(terms, assumptions)

    @cached_property
    def example(self) -> Inputs | None:
        """One wave in which the assumptions hold; None if they cannot."""
        premises = self.premises.simulation
        if not self.premises.all:
            return {}
        sampler = Sampler(self.terms.wave, constants_in(premises.nodes))
        batch = sampler.inputs(premises.locations)
        valid = holds(premises.run(batch))
        if valid.any():
            return wave_of(batch, int(valid.argmax()))
        return _Search(self, [self.terms.false], batch).solve(self.terms.false, self.premises.all)

    def satisfy(self, condition: Node) -> Inputs | None:
        """One wave in which the condition is true in some lane."""
        return self.falsify([self.terms.not_(condition)])

    def falsify(self, goals: Sequence[Node]) -> Inputs | None:
        """One wave in which some goal is false in some lane. None is a proof.

        Raises Undecided if neither is found.
        """
        goals = conjuncts(self.terms, goals)
        if not goals or self.example is None:
            return None
        goals = conjuncts(self.terms, with_bare_extremes(self.terms, goals, self._is_ruled_out))
        return _Search(self, goals).run() if goals else None

    def _is_ruled_out(self, condition: Node) -> bool:
        """Whether the assumptions plainly make a condition false in every lane."""
        nodes = cone([condition])
        premises = self.premises.about(nodes)
        if not premises or len(nodes) > _NEAR_INPUTS:
            return condition is self.terms.false
        question = Question(self.terms.not_(condition), premises)
        return ask(question, self.terms.wave, self.solver, 0.05).status is Status.UNSAT


def _drops_lanes(node: Node) -> bool:
    """Whether the node combines lanes in a way that forgets most of them."""
    return node.name in IDEMPOTENT and node.width > 1 and any(x.name == "gather" for x in node.args)


class _Search:
    def __init__(self, prover: Prover, goals: list[Node], batch: Inputs | None = None) -> None:
        self.terms, self.solver, self.premises = prover.terms, prover.solver, prover.premises
        self.goals = goals
        self.simulation = Simulation([*goals, *self.premises.all])
        self.sampler = Sampler(self.terms.wave, constants_in(self.simulation.nodes))
        if batch is None:
            batch = self.sampler.inputs(self.simulation.locations)
            batch |= self.sampler.around(prover.example or {}, self.premises.simulation)
        self.batch = batch
        self.seen = Signatures(self.terms)

    def run(self) -> Inputs | None:
        if (found := self._simulate(self.batch, self.seen)) is not None:
            return found
        if (found := self._provoke(self.simulation.nodes, _NEAR_INPUTS, 0.01)) is not None:
            return found
        tester = CutTester(self.sampler, self.batch)
        sweeper = Sweeper(self.terms, self.premises, self.solver, tester)
        goals = [goal for goal in self.goals if not self._is_reduction(goal)]
        if (found := self._spotlight(goals)) is not None:
            return found
        for level in (QUICK, THOROUGH):
            goals = conjuncts(self.terms, sweeper.sweep(goals, self.seen, level))
            if level is QUICK and (found := self._collide(goals)) is not None:
                return found
            open_goals = []
            for goal in goals:
                try:
                    found = self._attempt(goal, 4 * level.effort)
                except Undecided:
                    self.solver.time_left()
                    open_goals.append(goal)
                if found is not None:
                    return found
            goals = open_goals
            if not goals:
                return None
            self.seen = Signatures(self.terms)
            remaining = Simulation(goals)
            remaining.run(self.batch, self.seen.see)
            if (found := self._provoke(remaining.nodes, None, 4 * level.effort)) is not None:
                return found
        for goal in goals:
            if (found := self.solve(goal, self.premises.about(cone([goal])))) is not None:
                return found
        return None

    def _attempt(self, goal: Node, effort: float) -> Inputs | None:
        if self._is_reduction(goal):
            return None
        nodes = cone([goal])
        if len(nodes) > _SMALL_GOAL * effort:
            raise Undecided("too large to try yet")
        return self.solve(goal, self.premises.about(nodes), effort)

    def _is_reduction(self, goal: Node) -> bool:
        """Whether the goal is an equality, perhaps in fixed lanes only, that counting proves."""
        terms, exempt = self.terms, self.terms.false
        if goal.name == "or" and goal.args[1].fixed:
            goal, exempt = goal.args
        if goal.name != "eq":
            return False
        zero = terms.const(0, goal.args[0].width)
        return same_reduction(terms, *[terms.select(exempt, zero, side) for side in goal.args])

    def _simulate(self, batch: Inputs, seen: Signatures | None = None) -> Inputs | None:
        """A wave of the batch that is allowed and fails."""
        values = self.simulation.run(batch, seen.see if seen else None)
        count = len(self.goals)
        failing = holds(values[count:]) & ~holds(values[:count])
        return wave_of(batch, int(failing.argmax())) if failing.any() else None

    def _spotlight(self, goals: list[Node]) -> Inputs | None:
        """Set each lane apart in turn. A lane that a maximum drops rarely shows in random data."""
        nodes = cone(goals)
        if not any(_drops_lanes(node) for node in nodes):
            return None
        alone = np.eye(self.terms.wave, dtype=bool)
        apart = np.concatenate([alone, ~alone])
        batch = wave_of(self.batch, 1)
        for location, values in batch.items():
            if values.shape[1] > 1:
                batch[location] = np.where(apart, values[:, :1], values[:, 1:2])
        return self._simulate(batch)

    def _provoke(self, nodes: list[Node], most_nodes: int | None, effort: float) -> Inputs | None:
        """Have the solver flip comparisons that never fired, and see what follows from that."""
        return self._flip(self._rare_events(nodes, most_nodes), effort)

    def _collide(self, goals: list[Node]) -> Inputs | None:
        nodes = cone(goals)
        if not any(node.name == "store" for node in nodes):
            return None
        from smtsem.prover.collisions import telling_overlaps

        return self._flip(telling_overlaps(self.terms, nodes), QUICK.effort)

    def _flip(self, events: Iterator[Node], effort: float) -> Inputs | None:
        batch, replies = self.batch, []
        for event in events:
            question = Question(event, self.premises.about(cone([event])), exact_arithmetic=True)
            reply = ask(question, self.terms.wave, self.solver, effort)
            if reply.status is Status.SAT:
                replies.append(reply)
                if (found := self._simulate(self._overlaid(batch, reply))) is not None:
                    return found
        if len(replies) < 2:
            return None
        for reply in replies:
            batch = self._overlaid(batch, reply)
        return self._simulate(batch)

    def _rare_events(self, nodes: list[Node], most_nodes: int | None) -> Iterator[Node]:
        """Conditions that were true throughout the batch."""
        sizes: dict[Node, int] = {}
        users, count = {arg for node in nodes for arg in node.args} - self.premises.nodes, 0
        for node in nodes:
            sizes[node] = min(1 + sum(sizes[arg] for arg in node.args), 1 << 20)
            always = self.seen.of.get(node)
            if (
                node.name in ("eq", "ult", "slt")
                and node in users
                and isinstance(always, Node)
                and always.value is not None
                and (most_nodes is None or sizes[node] <= most_nodes)
            ):
                yield node if always.value else self.terms.not_(node)
                count += 1
                if count == _MOST_RARE_EVENTS:
                    return

    def _overlaid(self, batch: Inputs, reply: Reply) -> Inputs:
        """The batch with a model's values: in its own lanes, and in odd waves in all others too."""
        overlaid = dict(batch)
        for leaf, lanes in reply.lanes.items():
            if leaf.name != "input":
                continue
            shape = (WAVES, self.terms.wave if leaf.varying else 1)
            values: Array = np.zeros(shape, dtype(leaf.width))
            values[:] = batch.get(leaf.location, False)
            values[1::2] = next(iter(lanes.values()))
            for lane, value in lanes.items():
                values[:, lane] = value
            overlaid[leaf.location] = values
        chunks: dict[Location, dict[int, bytes]] = {}
        for call, (address, *_), value in reply.calls:
            if call.name == "initial" and (space := call.op.params[0]).name == "input":
                data = value.to_bytes(call.width // 8, "little")
                chunks.setdefault(space.location, {})[address] = data
        return overlaid | {
            each: memories([Memory.from_chunks(its)]) for each, its in chunks.items()
        }

    def solve(
        self, goal: Node, premises: Sequence[Node], effort: float = float("inf")
    ) -> Inputs | None:
        """Ask about the whole goal, more exactly each time that a model turns out to be false."""
        question = Question(goal, premises)
        while True:
            reply = self._ask_whole_or_by_lane(question, effort)
            if reply.status is Status.UNSAT:
                return None
            if reply.status is Status.UNKNOWN:
                raise Undecided("the solver gave up")
            if (found := self._simulate(self._overlaid(self.batch, reply))) is not None:
                return found
            if reply.freed_lanes:
                question = replace(question, exact_lanes=True)
            elif reply.freed_arithmetic:
                question = replace(question, exact_arithmetic=True)
            elif reply.freed_memory:
                question = self._without_stores(question)
            elif any(call.name in APPROXIMATE for call, _, _ in reply.calls):
                raise Undecided("the claim rests on a function that is not modelled exactly")
            else:
                raise InternalError("the solver's model does not hold on the emulator's arithmetic")

    def _without_stores(self, question: Question) -> Question:
        from smtsem.terms.memory_lowering import lowered

        goal, *premises = lowered(self.terms.memories, question.goal, question.premises)
        return Question(goal, premises)

    def _ask_whole_or_by_lane(self, question: Question, effort: float) -> Reply:
        """In one lane the tables are constants, which can make a hard question easy."""
        wave = self.terms.wave
        has_tables = any(node.name in ("table", "gather") for node in cone([question.goal]))
        if effort < float("inf") or not (question.goal.varying and has_tables):
            return ask(question, wave, self.solver, effort)
        for lane in range(wave):
            reply = ask(replace(question, lane=lane), wave, self.solver)
            if reply.status is not Status.UNSAT:
                break
        return reply
