"""Clears as many bits of a counterexample as it can spare."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from typing import TypeAlias

import numpy as np

from smtsem.core.locations import Location, mask_halves
from smtsem.emulator.arrays import Array, dtype, integers
from smtsem.emulator.domain import Emulator
from smtsem.graph import Node
from smtsem.simulation import Inputs, Simulation, holds

Move: TypeAlias = list[tuple[Location, int | None, int]]
"""Bits to clear: in a location, in one lane or with None in all."""

_BATCH = 128
_ROUNDS = 12
_WORK_LIMIT = 20_000_000
"""Nodes times waves; a long program's counterexample is left less tidy."""
_COSTS = {"load": 300, "store": 300}
"""In nodes. These take their waves one at a time."""
_MOST_VALUES = 12


def shrink(inputs: Inputs, goal: Node, premises: Sequence[Node], wave: int) -> Inputs:
    """Inputs under which the premises still hold and the goal still fails."""
    return _Shrinker(inputs, Simulation([goal, *premises]), wave).run()


class _Shrinker:
    def __init__(self, inputs: Inputs, simulation: Simulation, wave: int) -> None:
        self.simulation = simulation
        self.wave = wave
        self.inputs = {each: inputs[each] for each in simulation.locations if each in inputs}
        self.work = 0
        self.cost = sum(_COSTS.get(node.name, 1) for node in simulation.nodes)

    def run(self) -> Inputs:
        halves = [each for each in mask_halves("exec", self.wave) if each in self.inputs]
        lanes = range(self.wave)
        alone: list[Move] = [
            [(h, None, ~(1 << k >> 32 * (h.name == "exec_hi"))) for h in halves] for k in lanes
        ]
        self._first_of(alone if halves else [])
        self._as_many_as_possible(
            [[(each, None, -1)] for each in self._live() if each not in halves]
        )
        self._as_many_as_possible(list(self._bits(halves)))
        varying = [each for each in self._live() if each.varying]
        self._first_of(
            [[(each, j, -1) for each in varying for j in lanes if j != k] for k in lanes if varying]
        )
        self._as_many_as_possible([[(each, k, -1)] for each, k, _ in self._values(varying)])
        self._as_many_as_possible(list(self._bits([x for x in self._live() if x not in halves])))
        self._copy_plainest_lane()
        self._move_down(halves)
        return self.inputs

    def _copy_plainest_lane(self) -> None:
        """Where assumptions keep lanes from being zero, they can at least be alike."""
        rows = {x: self._spread(x, 1) for x in self._live() if x.varying and x.width}
        sizes = [sum(int(row[0, k]) for row in rows.values()) for k in range(self.wave)]
        if 2 * sizes.count(0) > self.wave:
            return
        plainest = max(range(self.wave), key=lambda k: (sizes.count(sizes[k]), -sizes[k]))

        def copied(lanes: Array) -> Inputs:
            alike = {x: np.where(lanes, row[:, [plainest]], row) for x, row in rows.items()}
            return self.inputs | alike

        spare = self._fails(copied(np.eye(self.wave, dtype=bool)))[None]
        if self._fails(copied(spare)).all():
            self.inputs = copied(spare)

    def _fails(self, batch: Inputs) -> Array:
        goal, *premises = self.simulation.run(batch)
        return holds(premises) & ~holds([goal])

    def _move_down(self, halves: list[Location]) -> None:
        """Turn the wave until lane 0 is active, unless the fault belongs to certain lanes."""
        places = {half: 32 * (half.name == "exec_hi") for half in halves}
        mask = sum(int(self.inputs[half].item()) << place for half, place in places.items())
        distance = (mask & -mask).bit_length() - 1
        if distance <= 0:
            return
        turned = self.inputs | {
            each: np.roll(self._spread(each, 1), -distance, axis=1)
            for each in self._live()
            if each.varying and each.width
        }
        for half, place in places.items():
            turned[half] = np.full((1, 1), mask >> distance >> place & 0xFFFFFFFF, dtype(32))
        if self._fails(turned).all():
            self.inputs = turned

    def _live(self) -> list[Location]:
        return [each for each, values in self.inputs.items() if not each.width or values.any()]

    def _values(self, locations: list[Location]) -> Iterator[tuple[Location, int, int]]:
        for location in locations:
            if location.width:
                values = enumerate(integers(self._spread(location, 1)))
                yield from reversed([(location, lane, value) for lane, value in values if value])

    def _bits(self, locations: list[Location]) -> Iterator[Move]:
        for location, lane, value in islice(self._values(locations), _MOST_VALUES):
            for bit in reversed(range(value.bit_length())):
                if value >> bit & 1:
                    yield [(location, lane, 1 << bit)]

    def _spread(self, location: Location, waves: int) -> Array:
        values: Array = np.empty(
            (waves, self.wave if location.varying else 1), dtype(location.width)
        )
        values[:] = self.inputs[location]
        return values

    def _after(self, moves: Sequence[Move]) -> Inputs:
        """A batch with one wave for each move."""
        changed: Inputs = {}
        for index, move in enumerate(moves):
            for location, lane, bits in move:
                if location not in changed:
                    changed[location] = self._spread(location, len(moves))
                values, where = changed[location], (index, slice(None) if lane is None else lane)
                if bits == -1 or location.width == 1:
                    values[where] = Emulator(self.wave, {}).input(location).item()
                else:
                    values[where] &= ~bits & (1 << location.width) - 1
        return self.inputs | changed

    def _still_fail(self, moves: Sequence[Move]) -> list[bool]:
        self.work += len(moves) * self.cost
        if not moves or self.work > _WORK_LIMIT:
            return [False] * len(moves)
        return list(np.broadcast_to(self._fails(self._after(moves)), len(moves)))

    def _first_of(self, moves: list[Move]) -> None:
        results = self._still_fail(moves)
        if any(results):
            self.inputs = self._after([moves[results.index(True)]])

    def _as_many_as_possible(self, moves: list[Move]) -> None:
        for start in range(0, len(moves), _BATCH):
            pending = moves[start : start + _BATCH]
            for _ in range(_ROUNDS):
                pending = [
                    m for m, ok in zip(pending, self._still_fail(pending), strict=True) if ok
                ]
                together = list(accumulate(pending))
                good = [k for k, ok in enumerate(self._still_fail(together)) if ok]
                if not good:
                    break
                self.inputs = self._after([together[good[-1]]])
                pending = pending[good[-1] + 2 :]
