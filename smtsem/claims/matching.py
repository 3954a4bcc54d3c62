"""Whether some choice of `before`'s unspecified values mends a wave that failed under a guess."""

from collections.abc import Mapping

from smtsem.claims import witnesses
from smtsem.core.locations import Location
from smtsem.core.ops import Op
from smtsem.emulator.arrays import Array, integers
from smtsem.emulator.domain import Emulator
from smtsem.graph import Node, cone, dependents
from smtsem.prover.opaque import APPROXIMATE, not_exact
from smtsem.prover.prover import Prover
from smtsem.prover.solver import Solver
from smtsem.simulation import Inputs, Simulation, holds
from smtsem.terms import Terms

_MOST_GENERALISED = 32
_JOINS_LANES = ("gather", "ballot", "store", "in_turn")


class Matching:
    """`goals` have the unspecified values of `before` as the inputs in `choices`."""

    def __init__(
        self, terms: Terms, solver: Solver, goals: list[Node], choices: Mapping[Location, Node]
    ) -> None:
        self.terms, self.solver, self.goals = terms, solver, goals
        self.choices = list(choices.values())
        nodes = cone(goals)
        approximate = {node for node in nodes if node.name in APPROXIMATE}
        self._unsettled = dependents(nodes, approximate | set(self.choices))
        """All that the inputs alone do not fix."""
        self._lanes_choose_alone = not any(node.name in _JOINS_LANES for node in self._unsettled)
        """Whether no lane's choice bears on another lane, so each may follow its own witness."""

    def goals_on(self, inputs: Inputs) -> list[Node]:
        """What is left of the goals once all that these inputs settle is constant."""
        terms, unsettled = self.terms, self._unsettled
        needed = {arg for node in unsettled for arg in node.args} | set(self.goals)
        spaces = [node for node in cone(needed - unsettled) if not node.width]
        needed |= {arg for node in spaces for arg in node.args}
        settled = [node for node in needed - unsettled if node.width]
        values = Simulation(settled).run(inputs)
        fixed = {n: terms.from_array(v, n.width) for n, v in zip(settled, values, strict=True)}
        for space in (node for node in spaces if node.name == "input"):
            held = Emulator(terms.wave, inputs).input(space.location).item()
            fixed[space] = terms.apply(Op("contents", space.width, (held,)), ())
        return terms.substitute(self.goals, fixed)

    def choices_on(self, inputs: Inputs) -> Inputs | None:
        """Choices with which `before` matches on these inputs; None if there can be none."""
        terms, goals = self.terms, self.goals_on(inputs)
        nodes = cone(goals)
        sources = {node for node in nodes if node in self._unsettled or node.name in APPROXIMATE}
        still_open = dependents(nodes, sources)
        closed = Simulation([goal for goal in goals if goal not in still_open])
        if not holds(closed.run(inputs)).all():
            return None
        all_hold = terms.and_(*[terms.in_all_lanes(goal) for goal in goals if goal in still_open])
        match = Prover(terms, self.solver).satisfy(all_hold)
        if match is not None and not self.choices:
            raise not_exact(nodes)
        return match

    def either(self, successes: list[Node]) -> Node:
        """That one of several witnesses works."""
        if not self._lanes_choose_alone:
            successes = [self.terms.in_all_lanes(success) for success in successes]
        return self.terms.or_(*successes)

    def as_witness(
        self, match: Inputs, inputs: Inputs, failed: list[Node], general: Mapping[Location, Node]
    ) -> witnesses.Witness:
        """The matching choices as constants, but for those that `general` gives as well."""
        lane = integers(Simulation([self.terms.and_(*failed)]).run(inputs)[0]).index(0)

        def counted(values: Array) -> Array:
            return values[:, [lane % values.shape[1]]] if self._lanes_choose_alone else values

        chosen, wave, goals = {}, dict(inputs), Simulation(self.goals)
        for node, values in zip(self.choices, Simulation(self.choices).run(match), strict=True):
            wave[node.location] = counted(values)
            chosen[node.location] = self.terms.from_array(counted(values), node.width)
        guesses = [*general.items()][::-1][:_MOST_GENERALISED]
        guessed = Simulation([term for _, term in guesses]).run(inputs)
        for (choice, term), values in zip(guesses, guessed, strict=True):
            if all(counted(each).all() for each in goals.run(wave | {choice: values})):
                wave[choice], chosen[choice] = values, term
        return witnesses.given(chosen)
