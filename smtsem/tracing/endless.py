"""Notices that one wave on the emulator will never leave its loop.

If all that the branches of a trip depend on is the same after the trip as before it, then every
later trip takes the same way. The rest of the state, such as a sum, may well go on changing.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from smtsem.core.errors import Undecided
from smtsem.core.locations import ACTIVE, EXEC_HI, EXEC_LO, TAKEN, Location
from smtsem.core.ops import MEMORY_WIDTH
from smtsem.core.program import Program, Step
from smtsem.emulator.arrays import Array
from smtsem.executor import State

_WINDOW = 2000
"""Steps that are watched at a time. The gaps between windows double."""


class LoopWatch:
    """Call `see` after each step. It raises Undecided once the run is sure to be endless."""

    def __init__(self, program: Program) -> None:
        jumps = Counter(id(step) for step in program.steps if step.target is not None)
        self._jumps = {jump for jump, places in jumps.items() if places == 1}
        self._steps = 0
        self._opens_at = _WINDOW
        self._window: list[Step] = []
        self._first_visits: dict[int, tuple[int, State[Array]] | None] = {}
        """Of each jump in this window; None once a trip has been judged."""

    def see(self, step: Step, state: State[Array]) -> None:
        self._steps += 1
        if self._steps < self._opens_at:
            return
        self._window.append(step)
        if id(step) in self._jumps:
            self._visit(step, state)
        if len(self._window) == _WINDOW:
            self._opens_at, self._window, self._first_visits = 2 * self._steps, [], {}

    def _visit(self, jump: Step, state: State[Array]) -> None:
        if id(jump) not in self._first_visits:
            self._first_visits[id(jump)] = len(self._window), state.copy()
        elif first := self._first_visits[id(jump)]:
            self._first_visits[id(jump)] = None
            start, earlier = first
            if all(_same(each, earlier, state) for each in _deciders(self._window[start:])):
                message = "this loop never ends: a trip changes nothing that its branches depend on"
                raise Undecided(message, jump.position)


def _deciders(trip: Sequence[Step]) -> set[Location]:
    """What the branches of this trip, and of those that repeat it, depend on at its start."""
    deciders = {TAKEN}
    while True:
        needed = set(deciders)
        for step in reversed(trip):
            if step.target is not None or not needed.isdisjoint(step.writes):
                needed.difference_update(step.writes)
                needed.update(_read_by(step))
        if needed <= deciders:
            return deciders
        deciders |= needed


def _read_by(step: Step) -> Iterator[Location]:
    for location in step.locations_read():
        yield from (ACTIVE, EXEC_LO, EXEC_HI) if location == ACTIVE else (location,)


def _same(location: Location, earlier: State[Array], later: State[Array]) -> bool:
    old, new = earlier.read(location), later.read(location)
    return old is new or (location.width != MEMORY_WIDTH and bool((old == new).all()))
