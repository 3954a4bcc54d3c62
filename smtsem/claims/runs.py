"""Runs both sides of an obligation and says what must hold, over either value domain."""

from collections.abc import Callable
from typing import Generic, NamedTuple

from smtsem.core.locations import ACTIVE, CUT_SHORT, UNDEFINED, Location, poison_of
from smtsem.core.obligation import Obligation
from smtsem.core.ops import Op, constant
from smtsem.core.program import Step
from smtsem.executor import Domain, Executor, State
from smtsem.executor.state import V
from smtsem.memory import SAME_MEMORY


class Check(NamedTuple, Generic[V]):
    subject: Location | Step
    """What is compared, or the `ensure`."""
    holds: V


class Run(NamedTuple, Generic[V]):
    executor: Executor[V]
    state: State[V]


class Runs(Generic[V]):
    def __init__(self, domain: Domain[V], obligation: Obligation, unroll: int) -> None:
        self.domain = domain
        self.obligation = obligation
        self.unroll = unroll
        self.entry = Executor(State(domain), "entry", unroll).run(obligation.setup)
        executor = Executor(self.entry, "assume")
        self.assumptions = [_truth(executor, step, self.entry) for step in obligation.assumptions]

    def before(self) -> Run[V]:
        executor = Executor(self.entry, "before", self.unroll)
        return Run(executor, executor.run(self.obligation.before))

    def after(self, observer: Callable[[Step, V, State[V]], None] | None = None) -> Run[V]:
        executor = Executor(self.entry, "after", self.unroll, observer)
        return Run(executor, executor.run(self.obligation.after))

    def checks(self, before: Run[V], after: Run[V]) -> list[Check[V]]:
        """Each holds too where `before` is undefined, and where a loop was cut short."""
        old, new = before.state, after.state
        checks = [Check(UNDEFINED, self._not(new.read(UNDEFINED)))]
        checks += [Check(each, self._refines(each, old, new)) for each in self.obligation.compared]
        checks += [
            Check(each, self._kept(each, old, new)) for each in self.obligation.in_inactive_lanes
        ]
        checks += [
            Check(step, _truth(after.executor, step, new)) for step in self.obligation.ensures
        ]
        exempt = self._or(old.read(UNDEFINED), self._or(old.read(CUT_SHORT), new.read(CUT_SHORT)))
        return [Check(subject, self._or(exempt, holds)) for subject, holds in checks]

    def finished(self, before: Run[V], after: Run[V]) -> V:
        """Whether no loop was cut short where that could matter."""
        cut = self._or(before.state.read(CUT_SHORT), after.state.read(CUT_SHORT))
        return self._or(before.state.read(UNDEFINED), self._not(cut))

    def _refines(self, location: Location, old: State[V], new: State[V]) -> V:
        apply, width = self.domain.apply, location.width
        a, b = old.read(location), new.read(location)
        if not width:
            return apply(SAME_MEMORY, (a, b))
        inactive = apply(constant(0, 1), ())
        if location in self.obligation.active_only:
            active = self.entry.read(ACTIVE)
            a, b = (apply(Op("when", width), (active, value)) for value in (a, b))
            inactive = self._not(active)
        equal, poison = Op("eq", 1, (width,)), poison_of(location)
        same = apply(equal, (a, b))
        if poison in old.values or poison in new.values:
            cared = apply(Op("not", width), (old.read(poison),))
            a, b, spoiled = (apply(Op("and", width), (x, cared)) for x in (a, b, new.read(poison)))
            clean = apply(equal, (spoiled, apply(constant(0, width), ())))
            same = apply(Op("and", 1), (self._or(same, apply(equal, (a, b))), clean))
        return self._or(inactive, same)

    def _kept(self, location: Location, old: State[V], new: State[V]) -> V:
        apply, width, active = self.domain.apply, location.width, self.entry.read(ACTIVE)
        inactive = self._not(active)
        a, b = (apply(Op("when", width), (inactive, state.read(location))) for state in (old, new))
        return self._or(active, apply(Op("eq", 1, (width,)), (a, b)))

    def _or(self, a: V, b: V) -> V:
        return self.domain.apply(Op("or", 1), (a, b))

    def _not(self, a: V) -> V:
        return self.domain.apply(Op("not", 1), (a,))


def _truth(executor: Executor[V], condition: Step, state: State[V]) -> V:
    return executor.evaluate(condition.routine, condition.reads, state)[0]
