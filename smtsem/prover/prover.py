"""Proves terms true in every lane, or finds inputs that make one false."""

from collections.abc import Sequence
from functools import cached_property

from smtsem.graph import Node, cone
from smtsem.prover.extremes import with_bare_extremes
from smtsem.prover.premises import Premises, conjuncts
from smtsem.prover.queries import Question, ask
from smtsem.prover.samples import Sampler, constants_in
from smtsem.prover.search import Search
from smtsem.prover.solver import Solver, Status
from smtsem.prover.trials import NEAR_INPUTS, Trials
from smtsem.simulation import Inputs, holds, wave_of
from smtsem.terms import Terms


class Prover:
    """Finds inputs that make terms false, where `assumptions` hold, or proves that none do."""

    def __init__(self, terms: Terms, solver: Solver, assumptions: Sequence[Node] = ()) -> None:
        self.terms = terms
        self.solver = solver
        self.premises = Premises(terms, assumptions)
        self.boundary: int | None = None
        """If two programs are compared, the index of the last node of the one that ran first."""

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
        trials = Trials(self.terms, self.solver, self.premises, [self.terms.false], None)
        return Search(trials).solve(self.terms.false, self.premises.all)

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
        if not goals:
            return None
        return Search(Trials(self.terms, self.solver, self.premises, goals, self.example)).run(
            self.boundary
        )

    def _is_ruled_out(self, condition: Node) -> bool:
        """Whether the assumptions plainly make a condition false in every lane."""
        nodes = cone([condition])
        premises = self.premises.about(nodes)
        if not premises or len(nodes) > NEAR_INPUTS:
            return condition is self.terms.false
        question = Question(self.terms.not_(condition), premises)
        return ask(question, self.terms.wave, self.solver, 0.05).status is Status.UNSAT
