"""Predicated execution: both ways of a branch run, and their states are joined."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Generic

from smtsem.core.errors import Undecided
from smtsem.core.locations import CUT_SHORT, TAKEN
from smtsem.core.program import Step
from smtsem.executor.blocks import Block, Loop
from smtsem.executor.paths import NOT, Arrival, Path, met
from smtsem.executor.state import V
from smtsem.graph import Graph

if TYPE_CHECKING:
    from smtsem.executor.run import Executor

STEP_LIMIT = 2_000_000
KNOWN_TRIP_LIMIT = 10_000
"""For a loop in a proof that no state can leave earlier, unless `unroll` is greater."""


class Walk(Generic[V]):
    """Visits blocks in their schedule. A jump back to a header waits there for the next trip."""

    def __init__(self, executor: "Executor[V]", steps: Sequence[Step]) -> None:
        self.executor = executor
        self.domain = executor.domain
        self.steps = steps
        self.waiting: dict[int, list[Arrival[V]]] = {}
        self._trips: list[int] = []
        """For each loop around the current block."""
        self._loops: list[Loop] = []
        self._not_over_bits: set[int] = set()

    def arrive(self, start: int, arrival: Arrival[V]) -> None:
        self.waiting.setdefault(start, []).append(arrival)

    def at(self, start: int) -> Arrival[V] | None:
        """All that waits at a block, as one."""
        arrivals = self.waiting.get(start)
        if arrivals and len(arrivals) > 1:
            arrivals[:] = [met(arrivals)]
        return arrivals[0] if arrivals else None

    def take(self, start: int) -> Arrival[V]:
        return met(self.waiting.pop(start))

    def visit(self, items: Sequence[Block | Loop]) -> None:
        for item in items:
            if isinstance(item, Loop):
                if not item.members.isdisjoint(self.waiting):
                    self._loop(item)
            elif item.start in self.waiting and item.end > item.start:
                self._block(item)

    def _loop(self, loop: Loop) -> None:
        self._try_by_bits(loop)
        self._loops.append(loop)
        self._trips.append(0)
        open_trips, most_trips = 0, math.inf  # the emulator stops only at STEP_LIMIT
        if isinstance(self.domain, Graph):
            most_trips = max(self.executor.unroll, KNOWN_TRIP_LIMIT)
        while True:
            started = self.at(loop.header)
            self.visit(loop.items)
            again = self.at(loop.header)
            if again is None:
                break
            self._trips[-1] += 1
            # A trip that no state can leave the loop in does not count toward the bound.
            if started and again.path is not started.path:
                open_trips += self.domain.is_symbolic(again.path.condition)
            if open_trips >= self.executor.unroll or self._trips[-1] >= most_trips:
                self._cut_short(loop)
                break
        self._loops.pop()
        self._trips.pop()

    def _try_by_bits(self, loop: Loop) -> None:
        entered_at = loop.members.intersection(self.waiting)
        if entered_at != {loop.header} or loop.header in self._not_over_bits:
            return
        if not isinstance(self.domain, Graph):
            return
        from smtsem.executor.bit_loops import run_by_bits

        if not run_by_bits(self, loop):
            self._not_over_bits.add(loop.header)

    def _cut_short(self, loop: Loop) -> None:
        self.executor.cut_loop = self.steps[loop.last_jump].position
        arrival = self.take(loop.header)
        arrival.state.write(CUT_SHORT, Path.always(self.domain).condition)
        self.arrive(len(self.steps), arrival)

    def _block(self, block: Block) -> None:
        executor, (path, state) = self.executor, self.take(block.start)
        executor.executed += block.end - block.start
        if executor.executed > STEP_LIMIT:
            position = self.steps[block.start].position
            raise Undecided(f"still running after {STEP_LIMIT} steps", position)
        for index in range(block.start, block.end):
            executor.step(self.steps[index], state, path.condition, (index, *self._trips))
        target = self.steps[block.end - 1].target
        if target is None:
            self.arrive(block.end, Arrival(path, state))
        else:
            self.branch(Arrival(path, state), state.values.pop(TAKEN), target, block.end)

    def branch(self, arrival: Arrival[V], taken: V, target: int, next_: int) -> None:
        domain, (path, state) = self.domain, arrival
        known = domain.truth(taken)
        if known is not None:
            self.arrive(target if known else next_, arrival)
            return
        jumping, staying = path.part(domain, taken), path.part(domain, domain.apply(NOT, (taken,)))
        if self._is_ruled_out(jumping, target, next_):
            self.arrive(next_, arrival)
        elif self._is_ruled_out(staying, next_, target):
            self.arrive(target, arrival)
        else:
            self.arrive(next_, Arrival(staying, state.copy()))
            self.arrive(target, Arrival(jumping, state))

    def _is_ruled_out(self, path: Path[V], way: int, other_way: int) -> bool:
        """Thought is spent only on whether a loop goes on, which saves the most."""
        inside = self._loops[-1].members if self._loops else frozenset()
        if way in inside and other_way not in inside:
            return self.is_impossible(path.condition)
        return self.domain.truth(path.condition) is False

    def is_impossible(self, condition: V) -> bool:
        """A domain may offer this, for an answer that takes more thought than `truth`."""
        ask = getattr(self.domain, "is_impossible", None)
        return bool(ask(condition)) if ask else self.domain.truth(condition) is False
