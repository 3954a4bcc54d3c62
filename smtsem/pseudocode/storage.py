"""Things that pseudocode indexes by element or by lane: arrays, VGPRs and mask bits."""

from dataclasses import dataclass, field

import numpy as np

from smtsem.core.errors import InputError
from smtsem.core.locations import Location
from smtsem.emulator.arrays import Array
from smtsem.graph import Node
from smtsem.pseudocode.values import Type
from smtsem.recorder import Recorder


class MustUnroll(Exception):
    """The trips of a loop that was run as lanes may depend on each other."""


@dataclass(eq=False)
class ElementArray:
    type: Type
    elements: list[Node]

    def read(self, recorder: Recorder, index: Node) -> Node:
        """An index past the end that is not constant reads 0."""
        if index.value is not None:
            return self.elements[self._checked(index.value)]
        bits = min(index.width, max(1, (len(self.elements) - 1).bit_length()))
        zero = recorder.const(0, self.type.width)
        options = (self.elements + [zero] * (1 << bits))[: 1 << bits]
        element = recorder.pick(recorder.extract(index, 0, bits), options)
        if bits == index.width:
            return element
        inside = recorder.is_zero(recorder.extract(index, bits, index.width - bits))
        return recorder.select(inside, element, zero)

    def write(self, recorder: Recorder, index: Node, value: Node, enabled: Node) -> None:
        reachable = range(min(len(self.elements), 1 << index.width))
        for i in reachable if index.value is None else [self._checked(index.value)]:
            hit = recorder.and_(enabled, recorder.eq(index, recorder.const(i, index.width)))
            self.elements[i] = recorder.select(hit, value, self.elements[i])

    def _checked(self, index: int) -> int:
        if index >= len(self.elements):
            raise InputError(f"an array of {len(self.elements)} has no element {index}")
        return index


@dataclass(eq=False)
class LaneArray:
    """An array with one element for each lane, held as one varying value."""

    type: Type
    node: Node


@dataclass
class LaneLoop:
    """A loop that runs once, with trip `i` in lane `i`.

    That equals running the trips in turn if no trip writes an element that another touches.
    """

    trips: Array
    """The lanes that may reach the current statement."""
    masks: dict[str, LaneArray] = field(default_factory=dict)
    """The variables whose bits the loop assigns."""
    _touched: dict[LaneArray | Location, Array] = field(default_factory=dict)
    _written: dict[LaneArray | Location, Array] = field(default_factory=dict)

    def may_hold(self, condition: Node) -> Array:
        """The lanes in which a condition is not plainly false."""
        if condition.name == "and":
            return self.may_hold(condition.args[0]) & self.may_hold(condition.args[1])
        return condition.array[0] if condition.fixed else self.trips

    def touch(self, storage: LaneArray | Location, index: Node, writes: bool) -> None:
        wave = len(self.trips)
        if index.fixed:
            elements = np.broadcast_to(index.array[0], wave)
            if (elements[self.trips] >= wave).any():
                raise MustUnroll
            by_element = (elements == np.arange(wave)[:, None]) & self.trips
        elif writes:
            raise MustUnroll
        else:
            by_element = np.broadcast_to(self.trips, (wave, wave))
        self._touched[storage] = self._touched.get(storage, False) | by_element
        if writes:
            self._written[storage] = self._written.get(storage, False) | by_element.any(axis=1)
        shared = self._touched[storage].sum(axis=1) > 1
        if (shared & self._written.get(storage, False)).any():
            raise MustUnroll

    def scatter(self, recorder: Recorder, index: Node, value: Node, on: Node, old: Node) -> Node:
        """`old` with each trip's value in the lane that `index` names."""
        elements = np.broadcast_to(index.array[0], recorder.wave)
        sender = {int(elements[trip]): int(trip) for trip in np.flatnonzero(self.trips)}
        lanes = range(recorder.wave)
        hit = recorder.table([int(lane in sender) for lane in lanes], 1)
        source = recorder.table([sender.get(lane, lane) for lane in lanes], 32)
        if source is not recorder.lane:
            value, on = recorder.gather(value, source), recorder.gather(on, source)
        return recorder.select(recorder.and_(on, hit), value, old)
