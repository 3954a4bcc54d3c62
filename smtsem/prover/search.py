"""The order of attack: simulate, algebra, sweep, one generic lane, exact."""

from collections.abc import Iterator, Sequence

from smtsem.core.errors import InternalError, Undecided
from smtsem.graph import Node, cone
from smtsem.prover.algebra import holds_by_algebra
from smtsem.prover.cuts import CutTester
from smtsem.prover.opaque import APPROXIMATE, not_exact
from smtsem.prover.premises import conjuncts
from smtsem.prover.queries import Question, Reply, ask
from smtsem.prover.solver import Status
from smtsem.prover.sweep import ACROSS, QUICK, THOROUGH, Sweeper
from smtsem.prover.trials import NEAR_INPUTS, Trials
from smtsem.simulation import Inputs

_NODES_PER_SECOND = 600
"""How large a goal is worth a query of limited effort."""


class Search:
    def __init__(self, trials: Trials) -> None:
        self.trials = trials
        self.terms, self.solver, self.premises = trials.terms, trials.solver, trials.premises
        self.goals = trials.goals
        """Those still open."""

    def run(self, boundary: int | None) -> Inputs | None:
        """Failing inputs; None is a proof."""
        for found in self._stages(boundary):
            if found is not None or not self.goals:
                return found
        raise AssertionError("the last stage decides or raises")

    def _stages(self, boundary: int | None) -> Iterator[Inputs | None]:
        trials = self.trials
        yield trials.at_random()
        yield trials.provoke(self.goals, NEAR_INPUTS, 0.01)
        if trials.certain:
            self._drop_certain()
        self._drop_roundings()
        self.goals = [
            g for g in self.goals if not holds_by_algebra(self.terms, g, self.solver, 0.05)
        ]
        yield trials.spotlight(self.goals)
        sweeper = Sweeper(
            self.terms, self.premises, self.solver, CutTester(trials.sampler, trials.batch)
        )
        if boundary is not None:
            self.goals = conjuncts(
                self.terms, sweeper.sweep(self.goals, trials.seen, ACROSS, boundary)
            )
            yield None
            trials.observe(self.goals)
        for level in (QUICK, THOROUGH):
            self.goals = conjuncts(self.terms, sweeper.sweep(self.goals, trials.seen, level))
            if level is QUICK:
                yield trials.collide(self.goals)
            yield self._solve_each(4 * level.effort)
            trials.observe(self.goals)
            yield trials.provoke(self.goals, None, 4 * level.effort)
        yield self._solve_each(float("inf"))

    def _drop_certain(self) -> None:
        """A comparison that cannot fire would keep all that follows it from merging."""
        terms, known = self.terms, {}
        for event in self.trials.certain:
            known[event], known[terms.not_(event)] = terms.true, terms.false
        self.goals = conjuncts(terms, terms.substitute(self.goals, known))
        self.trials.observe(self.goals)

    def _drop_roundings(self) -> None:
        if any(node.name == "load" for node in self.trials.simulation.nodes):
            from smtsem.prover.alignment import with_plain_addresses

            plain = with_plain_addresses(self.terms, self.goals)
            if plain != self.goals:
                self.goals = conjuncts(self.terms, plain)
                self.trials.observe(self.goals)

    def _solve_each(self, effort: float) -> Inputs | None:
        """Drop the goals that are proved. Without a limit, one that stays open is Undecided."""
        still_open: dict[Node, Undecided] = {}
        for goal in self.goals:
            try:
                if (found := self._attempt(goal, effort)) is not None:
                    return found
            except Undecided as reason:
                self.solver.time_left()
                still_open[goal] = reason
        if still_open and effort == float("inf"):
            raise next(iter(still_open.values()))
        self.goals = list(still_open)
        return None

    def _attempt(self, goal: Node, effort: float) -> Inputs | None:
        if holds_by_algebra(self.terms, goal, self.solver, effort):
            return None
        nodes = cone([goal])
        if len(nodes) > _NODES_PER_SECOND * effort:
            raise Undecided("too large to try yet")
        return self.solve(goal, self.premises.about(nodes), effort)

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
            if (found := self.trials.near(reply)) is not None:
                return found
            if reply.freed_lanes:
                question = question._replace(exact_lanes=True)
            elif reply.freed_arithmetic:
                question = question._replace(exact_arithmetic=True)
            elif reply.freed_memory:
                question = self._without_stores(question)
            elif any(call.name in APPROXIMATE for call, _, _ in reply.calls):
                raise not_exact(call for call, _, _ in reply.calls)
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
            reply = ask(question._replace(lane=lane), wave, self.solver)
            if reply.status is not Status.UNSAT:
                break
        return reply
