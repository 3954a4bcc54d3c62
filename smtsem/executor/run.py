"""Predicated execution: both ways of a branch run, and their states are joined."""

from collections.abc import Callable
from typing import Generic

from smtsem.core.errors import Position, Undecided
from smtsem.core.locations import CUT_SHORT, TAKEN, Location
from smtsem.core.ops import Op, constant
from smtsem.core.program import Entry, Operand, Program, Routine, Step
from smtsem.executor.blocks import Schedule
from smtsem.executor.state import State, V

DEFAULT_UNROLL = 64
STEP_LIMIT = 2_000_000
_AND, _OR, _NOT = Op("and", 1), Op("or", 1), Op("not", 1)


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
        self._true = self.domain.apply(constant(1, 1), ())
        self._path = self._true
        self._site: tuple[int, ...] = ()
        self._position = Position("")

    def run(self, program: Program) -> State[V]:
        schedule, steps = Schedule(program), program.steps
        exit_ = len(steps)
        waiting = {0: (self._true, self.entry.copy())}
        trips: dict[int, int] = {}
        open_trips: dict[int, int] = {}
        entered_under: dict[int, V] = {}
        executed = 0
        while len(waiting) > 1 or exit_ not in waiting:
            start = min(waiting.keys() - {exit_}, key=schedule.rank.__getitem__)
            block = schedule.blocks[start]
            self._path, state = waiting.pop(start)
            entered_under[start] = self._path
            executed += block.end - start
            if executed > STEP_LIMIT:
                raise Undecided(f"still running after {STEP_LIMIT} steps", steps[start].position)
            trip = [trips.get(header, 0) for header in schedule.enclosing(start)]
            for index in range(start, block.end):
                self._site = (index, *trip)
                self.step(steps[index], state)
            for successor, path, onward in self._branch(steps[block.end - 1], block.end, state):
                if schedule.rank[successor] <= schedule.rank[start]:
                    trips[successor] = trips.get(successor, 0) + 1
                    if path is not entered_under.get(successor) and self.domain.is_symbolic(path):
                        open_trips[successor] = open_trips.get(successor, 0) + 1
                    if open_trips.get(successor, 0) >= self.unroll:
                        self.cut_loop = steps[block.end - 1].position
                        onward.write(CUT_SHORT, self._true)
                        successor = exit_
                elif successor in schedule.loops:
                    trips[successor] = open_trips[successor] = 0
                if successor in waiting:
                    other_path, other = waiting[successor]
                    onward = other.joined(other_path, onward)
                    path = self.domain.apply(_OR, (other_path, path))
                waiting[successor] = (path, onward)
        self._path = self._true
        return waiting[exit_][1]

    def _branch(self, last: Step, next_: int, state: State[V]) -> list[tuple[int, V, State[V]]]:
        """Each way on that can be taken: where to, under what condition, and its own state."""
        if last.target is None:
            return [(next_, self._path, state)]
        apply, truth = self.domain.apply, self.domain.truth
        taken = state.values.pop(TAKEN)
        jumping = apply(_AND, (self._path, taken))
        if truth(jumping) is False:
            return [(next_, self._path, state)]
        staying = apply(_AND, (self._path, apply(_NOT, (taken,))))
        if truth(staying) is False:
            return [(last.target, self._path, state)]
        return [(next_, staying, state.copy()), (last.target, jumping, state)]

    def step(self, step: Step, state: State[V]) -> None:
        self._position = step.position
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
                leaned_on = apply(_AND, (self._path, slots[condition]))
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
