"""Runs steps: reads the operands, evaluates the routine and writes the results."""

from collections.abc import Callable
from typing import Generic

from smtsem.core.errors import Position
from smtsem.core.locations import Location
from smtsem.core.ops import Op
from smtsem.core.program import Entry, Operand, Program, Routine, Step
from smtsem.executor.blocks import Schedule
from smtsem.executor.paths import AND, Arrival, Path
from smtsem.executor.state import State, V
from smtsem.executor.walk import Walk

DEFAULT_UNROLL = 64


class Executor(Generic[V]):
    """Runs one side from `entry`.

    `side` names its unspecified values. A loop whose exit is not known runs `unroll` trips, and
    then sets CUT_SHORT. `observer` sees each step with its path condition and the state after it.
    """

    def __init__(
        self,
        entry: State[V],
        side: str = "after",
        unroll: int = DEFAULT_UNROLL,
        observer: Callable[[Step, V, State[V]], None] | None = None,
    ) -> None:
        self.entry = entry
        self.domain = entry.domain
        self.side = side
        self.unroll = unroll
        self.observer = observer
        self.rules: set[str] = set()
        self.choices: dict[Location, Position] = {}
        """The unspecified values met, in order."""
        self.cut_loop: Position | None = None
        self.executed = 0
        self._always = Path.always(self.domain)
        self._path = self._always.condition
        self._site: tuple[int, ...] = ()
        self._position = Position("")

    def run(self, program: Program) -> State[V]:
        walk = Walk(self, program.steps)
        walk.arrive(0, Arrival(self._always, self.entry.copy()))
        walk.visit(Schedule(program).nested())
        self._path = self._always.condition
        return walk.take(len(program.steps)).state

    def step(
        self, step: Step, state: State[V], path: V | None = None, site: tuple[int, ...] = ()
    ) -> None:
        """`site` tells this run of the step from all others: its index, and each loop's trip."""
        self._path = self._always.condition if path is None else path
        self._site, self._position = site, step.position
        results = self.evaluate(step.routine, step.reads, state)
        for location, value in zip(step.writes, results, strict=True):
            state.write(location, value)
        if self.observer:
            self.observer(step, self._path, state)

    def evaluate(self, routine: Routine, reads: tuple[Operand, ...], state: State[V]) -> list[V]:
        """The routine's outputs."""
        apply, read = self.domain.apply, state.read
        slots = [read(x) if type(x) is Location else self._operand(x, state) for x in reads]
        slot = slots.__getitem__
        for op, operands in routine.code:
            if op.name == "unspecified":
                slots.append(self._choose(op, slots[operands[0]]))
            else:
                slots.append(apply(op, tuple(map(slot, operands))))
        for rule, condition in routine.rules:
            if rule not in self.rules:
                leaned_on = apply(AND, (self._path, slots[condition]))
                if self.domain.truth(leaned_on) is not False:
                    self.rules.add(rule)
        return [slots[result] for result in routine.results]

    def _operand(self, operand: Operand, state: State[V]) -> V:
        if isinstance(operand, Op):
            return self.domain.apply(operand, ())
        if isinstance(operand, Entry):
            return self.entry.read(operand.location)
        assert isinstance(operand, Routine)
        return self.evaluate(operand, operand.inputs, state)[0]

    def _choose(self, op: Op, likely: V) -> V:
        # The name must not depend on which paths ran, for the emulator skips more than terms do.
        rule, number = op.params
        site = ".".join(map(str, (*self._site, number)))
        choice = Location(f"{self.side}/{rule}/{site}", op.width, varying=True)
        self.choices[choice] = self._position
        return self.domain.choose(choice, likely)
