"""Chooses the entry states of a program's vectors."""

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from smtsem.claims.runs import Runs
from smtsem.core.errors import Undecided
from smtsem.core.locations import CUT_SHORT, UNDEFINED, Location, mask_halves
from smtsem.core.obligation import Obligation
from smtsem.core.ops import ones
from smtsem.core.settings import Settings
from smtsem.emulator.arrays import row
from smtsem.graph import Node
from smtsem.prover.prover import Prover
from smtsem.prover.samples import WAVES, Sampler
from smtsem.prover.solver import Solver
from smtsem.simulation import Inputs, Simulation, holds, wave_of
from smtsem.terms import Terms
from smtsem.vectors.corners import corner_states
from smtsem.vectors.probes import UNTIDY, with_probes

UNROLL = 16
_SECONDS_FOR_A_BRANCH = 10.0
_SECONDS_TO_BE_TIDY = 1.0
_PLAINLY_RANDOM_WAVES = 12
"""The sampler's first waves, which have no special style."""


class States:
    """In all of them the code is defined and its loops end."""

    def __init__(self, obligation: Obligation, settings: Settings, seed: int) -> None:
        self.obligation = obligation
        self.settings = settings
        self.chance = random.Random(seed)
        self.wave = obligation.wave
        self.terms = terms = Terms(self.wave)
        probed = with_probes(obligation.after, self.wave)
        runs = Runs(terms, replace(obligation, after=probed.program), UNROLL)
        final = runs.after().state
        self.goals = list(dict.fromkeys(final.read(flag) for flag in probed.branches))
        self.reached: set[Node] = set()
        self.undecided = 0
        self._coverage = Simulation(self.goals)
        ends_well = [terms.not_(final.read(flag)) for flag in (UNDEFINED, CUT_SHORT)]
        self._needed = [*runs.assumptions, *ends_well]
        self._tidy = [*self._needed, terms.not_(final.read(UNTIDY))]
        written = [
            final.read(each) for each in obligation.after.written() if not each.is_bookkeeping
        ]
        read = Simulation([*written, *self._tidy, *self.goals]).locations
        self.inputs = sorted(each for each in read if _is_input(each))
        self._sampler = Sampler(self.wave, seed=seed)
        self._premises, self._allowed = self._allowed_states()

    def _prover(self, premises: Sequence[Node], seconds: float) -> Prover:
        return Prover(self.terms, Solver(replace(self.settings, timeout=seconds)), premises)

    def _allowed_states(self) -> tuple[Simulation, Inputs]:
        """With every lane on and tidy addresses, as far as the code allows that."""
        all_on = [
            self.terms.eq(self.terms.input(half), self.terms.const(-1, 32))
            for half in mask_halves("exec", self.wave)
        ]
        zeros = self._with_exec({}, -1)
        for premises, extra in ((self._tidy, all_on), (self._needed, all_on), (self._needed, [])):
            prover = self._prover([*premises, *extra], self.settings.timeout)
            simulation = prover.premises.simulation
            example = zeros if holds(simulation.run(zeros)).all() else prover.example
            if example is not None:
                return Simulation(premises), self._sampler.around(example, simulation)
        raise Undecided(f"in no state is this code defined, with at most {UNROLL} trips of a loop")

    def _with_exec(self, state: Inputs, mask: int) -> Inputs:
        halves = enumerate(mask_halves("exec", self.wave))
        return state | {half: row([mask >> 32 * i & ones(32)], 32) for i, half in halves}

    def _random(self) -> Inputs:
        index = self.chance.randrange(_PLAINLY_RANDOM_WAVES)
        return self._with_exec(wave_of(self._sampler.inputs(self.inputs), index), -1)

    def _admitted(self, state: Inputs, mask: int = -1) -> Iterator[Inputs]:
        """The state, with what the premises depend on replaced if they do not hold in it."""
        allowed = wave_of(self._allowed, self.chance.randrange(WAVES))
        allowed = {each: values for each, values in allowed.items() if each in self.inputs}
        for candidate in (self._with_exec(state, mask), self._with_exec(state | allowed, mask)):
            if holds(self._premises.run(candidate)).all():
                yield self._noted(candidate)
                return

    def _noted(self, state: Inputs) -> Inputs:
        outcomes = zip(self.goals, self._coverage.run(state), strict=True)
        self.reached.update(goal for goal, lanes in outcomes if lanes.any())
        return state

    def corners(self) -> Iterator[Inputs]:
        for state in corner_states(self.obligation.after, self.inputs, self.wave, self.chance):
            yield from self._admitted(self._random() | state)

    def random(self, count: int) -> Iterator[Inputs]:
        for _ in range(count):
            yield from self._admitted(self._random())

    def partial_exec(self, count: int | None = None) -> Iterator[Inputs]:
        """None if the code does not depend on EXEC."""
        wave = self.wave
        masks = [
            self.chance.getrandbits(wave),
            0,
            1,
            1 << wave - 1,
            ones(wave) // 3,
            ones(wave // 2),
        ]
        if not set(mask_halves("exec", wave)).isdisjoint(self.inputs):
            for mask in masks[:count]:
                yield from self._admitted(self._random(), mask)

    def solved(self) -> Iterator[Inputs]:
        """One for each branch that no state has reached so far, unless none can."""
        deadline = Solver(self.settings)
        for goal in self.goals:
            try:
                found = None if goal in self.reached else self._solve(goal, deadline.time_left())
            except Undecided:
                self.undecided += 1
                continue
            if found is not None:
                yield self._noted(self._random() | found)

    def _solve(self, goal: Node, seconds: float) -> Inputs | None:
        """A branch is first sought with tidy addresses, but only briefly."""
        found = None
        if self._tidy[-1] is not self.terms.true:
            with suppress(Undecided):
                found = self._prover(self._tidy, min(seconds, _SECONDS_TO_BE_TIDY)).satisfy(goal)
        if found is None:
            found = self._prover(self._needed, min(seconds, _SECONDS_FOR_A_BRANCH)).satisfy(goal)
        return found and {each: values for each, values in found.items() if _is_input(each)}


def _is_input(location: Location) -> bool:
    """Not an unspecified value."""
    return not location.name.startswith(("after/", "entry/"))
