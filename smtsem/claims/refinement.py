"""Decides an obligation: for all inputs and all of `after`'s choices, some of `before`'s match."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from smtsem.claims import witnesses
from smtsem.claims.loop_bounds import within_bounds
from smtsem.claims.matching import Matching
from smtsem.claims.runs import Run, Runs
from smtsem.claims.witnesses import Witness
from smtsem.core.errors import Undecided
from smtsem.core.locations import ACTIVE, Location
from smtsem.core.obligation import Obligation
from smtsem.graph import Node, cone, dependents
from smtsem.memory import LANE_ORDER
from smtsem.prover.bindings import bind_inputs
from smtsem.prover.opaque import APPROXIMATE
from smtsem.prover.oracle import Oracle
from smtsem.prover.prover import Prover
from smtsem.prover.shrink import shrink
from smtsem.prover.solver import Solver
from smtsem.simulation import Inputs, Simulation, holds
from smtsem.terms import Terms

_MOST_GUESSES = 40


class _Attempt(NamedTuple):
    """`before` run under one witness."""

    run: Run[Node]
    choices: dict[Location, Node]
    goals: list[Node]
    finished: Node


class Refinement:
    def __init__(
        self, obligation: Obligation, solver: Solver, unroll: int, reassociate: bool = False
    ) -> None:
        self.terms = terms = Terms(obligation.wave)
        self.solver = solver
        self.reassociate = reassociate
        self.runs = Runs(terms, obligation, unroll)
        if bind_inputs(terms, self.runs.assumptions):
            self.runs = Runs(terms, obligation, unroll)
        self.prover = Prover(terms, solver, self.runs.assumptions)
        terms.oracle, terms.has_assumptions = Oracle(self.prover), bool(self.prover.premises.all)
        self.rules = set(obligation.rules)
        self._likely_in_after: dict[Location, Node] = {}

    def is_vacuous(self) -> bool:
        return self.prover.example is None

    def counterexample(self) -> Inputs | None:
        """The entry state with both sides' choices, or None if the obligation is proved."""
        self._first = self._attempt(witnesses.matching(self.terms, self._after_choices()))
        first = self._with_stores_paired(self._first)
        if not self.terms.ranked:
            self.rules.discard(LANE_ORDER)
        if not (self.after.executor.cut_loop or first.run.executor.cut_loop):
            return self._search(first)
        with within_bounds(self.prover, first.finished, self._unfinished(first)):
            return self._search(first)

    def _search(self, first: _Attempt) -> Inputs | None:
        tried, guesses = [first], self._guesses()
        goals, finished = tried[0].goals, tried[0].finished
        for _ in range(_MOST_GUESSES):
            found = self._falsify_regrouped(goals) if self.reassociate else self._falsify(goals)
            if found is None:
                self._require(finished, tried[0])
                return None
            if len(tried) == 1 and self._lookalikes_prove_it(found):
                return None
            small = self._shrunk(found)
            with suppress(Undecided):
                if small is not None and self._matching.choices_on(small) is None:
                    return self._completed(small)
            witness = None if small is not None else next(guesses, None)
            if witness is None:
                match = self._matching.choices_on(found)
                if match is None:
                    return self._completed(found)
                witness = next(guesses, None) or self._matching.as_witness(
                    match, found, goals, self._nearest.choices
                )
            tried.append(self._attempt(witness))
            goals = [self._matching.either([self.terms.and_(*each.goals) for each in tried])]
            finished = self.terms.and_(*[each.finished for each in tried])
        raise Undecided("no general choice of before's unspecified values was found")

    def _lookalikes_prove_it(self, failing: Inputs) -> bool:
        """Tried before the search for matching choices, which is slow behind a product."""
        if not self._first.choices:
            return False
        from smtsem.claims.lookalikes import lookalikes

        theirs = [self.after.state.read(each) for each in self.runs.obligation.compared]
        active = self.runs.entry.read(ACTIVE)
        found = lookalikes(self.terms, self._open.goals, theirs, self._first.choices, active)
        if not found:
            return False
        others = witnesses.matching(self.terms, self._likely_in_after)
        attempt = self._attempt(lambda choice, likely: found.get(choice) or others(choice, likely))
        attempt = self._with_stores_paired(attempt, found)
        if (
            not holds(Simulation(attempt.goals).run(failing)).all()
            or self._falsify(attempt.goals) is not None
        ):
            return False
        self._require(attempt.finished, attempt)
        return True

    def _after_choices(self) -> dict[Location, Node]:
        def note(choice: Location, likely: Node) -> Node:
            self._likely_in_after[choice] = likely
            return self.terms.input(choice)

        self.terms.chooser = note
        self.after = self.runs.after()
        if self.runs.obligation.before.steps:
            self.prover.boundary = self.terms.size
        self._ranked_in_after = list(self.terms.ranked)
        return self._likely_in_after

    def _with_stores_paired(
        self, first: _Attempt, given: dict[Location, Node] | None = None
    ) -> _Attempt:
        """The first guess, but with the order of lanes in each store taken by its address."""
        orders = [each for each in first.choices if each.name.split("/")[1] == LANE_ORDER]
        if not orders or all(goal is self.terms.true for goal in first.goals):
            return first
        from smtsem.claims.lane_orders import paired

        ranks = paired(
            self.terms, [self._open.choices[each] for each in orders], self._ranked_in_after
        )
        if all(first.choices[each] is rank for each, rank in ranks.items()):
            return first
        others = witnesses.matching(self.terms, self._likely_in_after)
        ranks |= given or {}
        return self._attempt(lambda choice, likely: ranks.get(choice) or others(choice, likely))

    def _attempt(self, witness: Witness) -> _Attempt:
        choices: dict[Location, Node] = {}

        def choose(choice: Location, likely: Node) -> Node:
            return choices.setdefault(choice, witness(choice, likely))

        self.terms.chooser = choose
        before = self.runs.before()
        self.terms.chooser = None
        goals = [check.holds for check in self.runs.checks(before, self.after)]
        self.rules |= before.executor.rules | self.after.executor.rules
        return _Attempt(before, choices, goals, self.runs.finished(before, self.after))

    def _falsify(self, goals: list[Node]) -> Inputs | None:
        """Exact goals come first, for a failure of the others may prove nothing."""
        goals = [goal for goal in goals if goal is not self.terms.true]
        nodes = cone(goals)
        inexact = dependents(nodes, {node for node in nodes if node.name in APPROXIMATE})
        found = self.prover.falsify([goal for goal in goals if goal not in inexact])
        return (
            self.prover.falsify(list(filter(inexact.__contains__, goals)))
            if found is None
            else found
        )

    def _falsify_regrouped(self, goals: list[Node]) -> Inputs | None:
        """A counterexample must differ in which numbers are summed, as well as in its result."""
        from smtsem.prover.regrouping import RULE, regrouped

        loose = regrouped(self.terms, goals)
        if loose == goals:
            return self._falsify(goals)
        self.rules.add(RULE)
        with suppress(Undecided):
            if self.prover.falsify(loose) is None:
                return None
        either = list(map(self.terms.or_, goals, loose))
        found = self.prover.falsify(either)
        if found is None or not self._open.choices:
            return found
        # The search for matching choices compares exactly, so here they must have no say.
        for place, value in enumerate(Simulation(either).run(found)):
            if not value.all():
                inputs = shrink(found, either[place], self.prover.premises.all, self.terms.wave)
                if self._matching.goals_on(inputs)[place].fixed:
                    return inputs
        raise Undecided("the sums could not be matched, and before has unspecified values")

    def _require(self, finished: Node, attempt: _Attempt) -> None:
        if self.prover.falsify([finished]) is not None:
            raise self._unfinished(attempt)

    def _unfinished(self, attempt: _Attempt) -> Undecided:
        loop = self.after.executor.cut_loop or attempt.run.executor.cut_loop
        if loop is None:  # only PTX gives up without a loop
            return Undecided("threads on different paths may meet at .sync instructions")
        return Undecided(
            f"this loop may run more than {self.runs.unroll} times; raise unroll", loop
        )

    def _shrunk(self, found: Inputs) -> Inputs | None:
        """Keeps a check false that before's nearest choices do not mend; None if they mend all."""
        goals = list(map(self.terms.or_, self._first.goals, self._nearest.goals))
        for goal, value in zip(goals, Simulation(goals).run(found), strict=True):
            if not value.all():
                return shrink(found, goal, self.prover.premises.all, self.terms.wave)
        return None

    @cached_property
    def _nearest(self) -> _Attempt:
        """`before` with the choices that would give `after`'s results, where any can."""
        return self._attempt(self._inverse) if self._first.choices else self._first

    @cached_property
    def _inverse(self) -> Witness:
        before, after = self._open.run.state, self.after.state
        pairs = [(before.read(x), after.read(x)) for x in self.runs.obligation.compared]
        return witnesses.solved_for(self.terms, pairs, set(self._open.choices.values()))

    @cached_property
    def _open(self) -> _Attempt:
        """`before` with its unspecified values as inputs."""
        if not self._first.choices:
            return self._first
        return self._attempt(lambda choice, _: self.terms.input(choice))

    @cached_property
    def _matching(self) -> Matching:
        return Matching(self.terms, self.solver, self._open.goals, self._open.choices)

    def _guesses(self) -> Iterator[Witness]:
        if self._likely_in_after:
            yield witnesses.likely
        yield self._inverse

    def _completed(self, inputs: Inputs) -> Inputs:
        """With what assumptions fixed, all of before's choices, and those of after that count."""
        counted = Simulation(self._open.goals).locations
        after_choices = {c: self.terms.input(c) for c in counted if c in self._likely_in_after}
        derived = self.terms.bindings | self._nearest.choices | after_choices
        values = Simulation(list(derived.values())).run(inputs)
        return inputs | dict(zip(derived, values, strict=True))
