"""Pseudocode as a side of a proof: it runs once for the whole wave."""

from collections.abc import Sequence

import numpy as np

from smtsem.core.errors import InputError, Position, SmtsemError, Source
from smtsem.core.locations import Location
from smtsem.core.program import Program, Routine
from smtsem.core.targets import Machine
from smtsem.graph import Node
from smtsem.holes import Hole
from smtsem.pseudocode.lowering import Lowering
from smtsem.pseudocode.sharing import shared_form
from smtsem.pseudocode.storage import LaneArray, LaneLoop, MustUnroll
from smtsem.pseudocode.stray_writes import check_writes, root, stray_read, targets
from smtsem.pseudocode.syntax import Syntax, parse
from smtsem.pseudocode.values import Operand, Type, Value

_FEWEST_LANES = 8
_ASSIGNING = ("assign", "update", "loop", "declare")


def read_pseudocode(source: Source, machine: Machine, holes: Sequence[Hole] = ()) -> Program:
    body = parse(source)
    check_writes(body)
    routine = lower_wave(body, machine, holes)
    writers = [each for each in body.walk() if each.kind in ("assign", "update")]
    to_registers = [each for each in writers if root(each.parts[0]).text in ("VGPR", "SGPR")]
    # One step cannot tell its statements apart, so a wrong value is blamed on the last writer.
    position = max((each.position for each in to_registers or writers), default=source.start)
    line = source.text.splitlines()[position.line - source.start.line] if writers else ""
    return Program((routine.step(position, line.strip()),))


def lower_wave(
    body: Syntax, machine: Machine, holes: Sequence[Hole] = (), as_lanes: bool = True
) -> Routine:
    """Each loop over lanes runs once, as lanes, unless its trips turn out to need each other."""
    unrolled = set() if as_lanes else {each.position for each in body.walk() if each.kind == "loop"}
    while True:
        lowering = _WaveLowering(machine, holes, unrolled, as_lanes)
        try:
            lowering.run(body)
        except MustUnroll:
            continue
        routine = lowering.recorder.finish()
        needed = {loop for mark, loop in lowering.carried.items() if mark in routine.inputs}
        if not needed:
            return routine
        unrolled |= needed


class _WaveLowering(Lowering):
    def __init__(
        self, machine: Machine, holes: Sequence[Hole], unrolled: set[Position], shares: bool
    ) -> None:
        super().__init__(machine, per_lane=False)
        self.holes = holes
        self.unrolled = unrolled
        self.shares = shares
        self.carried: dict[Location, Position] = {}
        """Stand-ins for values left by another trip. If one is used, its loop must be unrolled."""

    def unknown(self, name: str) -> SmtsemError:
        return stray_read(name) or super().unknown(name)

    def in_lane(self, value: Node, lane: Node) -> Node:
        if self.shares and lane.value is not None:
            return shared_form(self.recorder, value, lane.value, self.path)
        return value

    def loop(self, syntax: Syntax, counter: str, trips: range, body: Syntax) -> bool:
        over_lanes = trips.start >= 0 and trips.stop <= self.machine.wave
        if (
            self.lane_loop
            or syntax.position in self.unrolled
            or not (over_lanes and len(trips) >= _FEWEST_LANES)
        ):
            return super().loop(syntax, counter, trips, body)
        try:
            self._loop_as_lanes(syntax.position, counter, trips, body)
        except (MustUnroll, InputError) as reason:
            self.unrolled.add(syntax.position)
            raise MustUnroll from reason
        return True

    def _loop_as_lanes(self, loop: Position, counter: str, trips: range, body: Syntax) -> None:
        recorder, assigned = self.recorder, targets(body, _ASSIGNING)
        names = {root(target).text for target in assigned} - {"VGPR", "SGPR", *self.frame.arrays}
        masks = {name: mask for name in sorted(names) if (mask := self._as_mask(name, assigned))}
        private = sorted(name for name in names - masks.keys() if not self.registers(name))
        self._current_loop = loop
        self._forget(private, loop)
        types = {name: self.value(name).type for name in private if name in self.frame.variables}
        self.frame.variables[counter] = Value(recorder.lane)
        running = recorder.table([int(lane in trips) for lane in range(recorder.wave)], 1)
        outer_exits, self._exits = self._exits, {}
        self.lane_loop = LaneLoop(np.ones(recorder.wave, bool), masks)
        self.under(running, lambda: self.run(body))
        self.lane_loop, self._exits = None, outer_exits
        if any(self.value(name).type != type_ for name, type_ in types.items()):
            raise MustUnroll
        self._forget([*private, counter], loop)
        for name, mask in masks.items():
            self._store_named(name, recorder.ballot(mask.node))

    def _as_mask(self, name: str, assigned: list[Syntax]) -> LaneArray | None:
        """A value of one bit for each lane, if the loop assigns it only bit by bit."""
        whole = self.find(name)
        mine = [t.parts[0] if t.kind == "view" else t for t in assigned if root(t).text == name]
        if (
            isinstance(whole, Value)
            and whole.width == self.machine.wave
            and all(t.kind == "index" and self.as_mask(t.parts[0]).kind == "name" for t in mine)
        ):
            return LaneArray(Type("u", 1), self.recorder.lanebit(whole.node))
        return None

    def _forget(self, names: list[str], loop: Position) -> None:
        for name in names:
            if name in self.frame.variables:
                self.frame.variables[name] = self._carried(self.value(name).type, loop)

    def unset(self, like: Operand) -> Operand:
        if self.lane_loop:
            return self._carried(self.integers.typed(like).type, self._current_loop)
        return super().unset(like)

    def _carried(self, type_: Type, loop: Position) -> Value:
        mark = Location(f".carried{len(self.carried)}", type_.width)
        self.carried[mark] = loop
        return Value(self.recorder.input(mark), type_.kind)
