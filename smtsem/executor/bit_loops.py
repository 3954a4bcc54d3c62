"""Loops that take one set bit of a mask on each trip, as a wave reduction does.

Unrolled trip by trip, such a loop reads lanes that depend on the whole mask. Here it is run bit by
bit instead: step `j` is the trip that takes bit `j`, and counts only if that bit is set. Each step
checks that it leaves the mask as the next expects it; if one does not, nothing has been changed.
"""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any, NamedTuple

from smtsem.core.locations import ACTIVE, TAKEN, Location, display_order
from smtsem.core.ops import ACCUMULATING, MOVES_BITS, identity, ones
from smtsem.core.program import Step
from smtsem.executor.blocks import Block, Loop
from smtsem.executor.mask_bits import Bits, MaskBits
from smtsem.executor.paths import Arrival, Path
from smtsem.executor.state import State
from smtsem.executor.walk import Walk
from smtsem.graph import Graph, Node, cone
from smtsem.pseudocode.sharing import form_for_all_lanes

Registers = tuple[Location, ...]


class _Trip(NamedTuple):
    again: State[Node] | None
    """Back at the header; None if this trip never gets there."""
    exit: int | None
    """Where the trip leaves the loop if its bit was the last."""
    leaving: State[Node] | None


def run_by_bits(walk: Walk[Any], loop: Loop) -> bool:
    """Run the trips in which the mask is not 0, if it is such a loop; the walk does the rest."""
    blocks = [item for item in loop.items if isinstance(item, Block)]
    if len(blocks) < len(loop.items):
        return False
    for registers in _possible_masks(walk.steps, blocks, loop):
        for lowest_first in (True, False):
            if _BitLoop(walk, loop, registers).run(lowest_first):
                return True
    return False


def _possible_masks(steps: Sequence[Step], blocks: list[Block], loop: Loop) -> Iterator[Registers]:
    """The registers, changed in the loop, that a test for leaving it is about."""
    changed = {
        x for block in blocks for step in steps[block.start : block.end] for x in step.writes
    }
    groups: list[Sequence[object]] = []
    for block in blocks:
        *body, jump = steps[block.start : block.end]
        if TAKEN in jump.writes and not loop.members.issuperset(block.successors):
            tests = [step for step in body if not set(step.writes).isdisjoint(jump.reads)]
            groups += [jump.reads, *(x for test in tests[-1:] for x in (test.writes, test.reads))]
    found: dict[Registers, None] = {}
    for group in groups:
        words = [x for x in changed.intersection(group) if x.width == 32 and not x.varying]
        if len(words) in (1, 2):
            words.sort(key=lambda word: (word.name.endswith("_hi"), display_order(word)))
            found[tuple(words)] = None
    return iter(found)


class _BitLoop:
    def __init__(self, walk: Walk[Node], loop: Loop, registers: Registers) -> None:
        assert isinstance(walk.domain, Graph)
        self.walk, self.loop, self.registers = walk, loop, registers
        self.graph: Graph = walk.domain
        self.entry = walk.take(loop.header)
        walk.arrive(loop.header, self.entry)
        self.mask = self.graph.concat(*[self.entry.state.read(x) for x in reversed(registers)])
        self.bits = MaskBits(walk.domain, self.mask)

    def run(self, lowest_first: bool) -> bool:
        width = self.mask.width
        if self.mask.fixed:
            return False
        at_header = leaving = self.entry.state
        exits = set()
        for place in range(width) if lowest_first else reversed(range(width)):
            rest = ones(width) ^ ones(place + 1) if lowest_first else ones(place)
            trip = self._trip(at_header, 1 << place, rest)
            if trip is None:
                return False
            exits.add(trip.exit)
            if len(exits) > 1:
                return False
            at_header = self._merged(place, trip.again, at_header) if trip.again else at_header
            leaving = self._merged(place, trip.leaving, leaving) if trip.leaving else leaving
        # The emulator numbers unspecified values by trip, so it could not replay those of a bit.
        values = [*at_header.values.values(), *leaving.values.values()]
        if self.bits.choices and not self.bits.choices.isdisjoint(cone(values)):
            return False
        self._finish(exits.pop(), at_header, leaving)
        return True

    def _with_mask(self, state: State[Node], bits: Bits) -> dict[Location, Node]:
        changed = state.copy()
        for index, register in enumerate(self.registers):
            low = 32 * index
            word = Bits(bits.if_clear >> low & ones(32), bits.if_set >> low & ones(32), low)
            changed.write(register, self.bits.node(word, 32))
        return changed.values

    def _trip(self, at_header: State[Node], bit: int, rest: int) -> _Trip | None:
        """One trip from a mask of `bit` and whichever of `rest` were set on entry."""
        executor = copy(self.walk.executor)
        executor.domain, executor.choices = self.bits, {}
        walk = Walk(executor, self.walk.steps)
        state = State(self.bits, self._with_mask(at_header, Bits(bit, bit | rest)))
        walk.arrive(self.loop.header, Arrival(Path.always(self.bits), state))
        walk.visit(self.loop.items)
        exits = {start: walk.take(start) for start in list(walk.waiting)}
        again = exits.pop(self.loop.header, None)
        left = self._with_mask(State(self.bits), Bits(0, rest))
        for arrival in (again, *exits.values()):
            if arrival and any(arrival.state.read(x) is not left[x] for x in self.registers):
                return None
        if not exits:
            return _Trip(again.state, None, None) if again else None
        exit_, leaving = exits.popitem()
        is_last = self.graph.is_zero(self.bits.node(Bits(0, rest), self.mask.width))
        if exits or leaving.path.condition is not is_last:
            return None
        return _Trip(again.state if again else None, exit_, leaving.state)

    def _finish(self, exit_: int | None, at_header: State[Node], leaving: State[Node]) -> None:
        walk, header, (path, state) = self.walk, self.loop.header, self.entry

        def emptied(state: State[Node]) -> State[Node]:
            return State(walk.domain, self._with_mask(state, Bits(0, 0)))

        del walk.waiting[header]
        is_empty = path.part(walk.domain, self.graph.is_zero(self.mask))
        if exit_ is None:
            walk.arrive(header, Arrival(path, emptied(at_header)))
        elif walk.is_impossible(is_empty.condition):
            walk.arrive(exit_, Arrival(path, emptied(leaving)))
        else:
            has_bits = path.part(walk.domain, self.graph.not_(is_empty.own))
            walk.arrive(exit_, Arrival(has_bits, emptied(leaving)))
            walk.arrive(header, Arrival(is_empty, emptied(state)))

    def _merged(self, place: int, new: State[Node], old: State[Node]) -> State[Node]:
        """`new` if the mask has this bit, else `old`."""
        changed = (new.values | old.values).keys() - {ACTIVE, *self.registers}
        merged = old.copy()
        for location in sorted(changed):
            if new.read(location) is not old.read(location):
                merged.write(location, self._if_set(place, new.read(location), old.read(location)))
        return merged

    def _if_set(self, place: int, new: Node, old: Node) -> Node:
        """In a form in which a reduction or a scan moves its lanes in a fixed pattern."""
        graph = self.graph
        if new.name in (*ACCUMULATING, "sub") and old in new.args[: 1 if new.name == "sub" else 2]:
            operand = new.args[new.args[0] is old]
            neutral = graph.const(identity(new.name, new.width), new.width)
            return graph.make(new.name, old, self._if_set(place, operand, neutral))
        if self.mask.width <= graph.wave and new.width:
            own_bit = graph.lanebit(self.mask)
            is_read = old.value is not None and (new.fixed or new.name in ("gather", *MOVES_BITS))
            source = form_for_all_lanes(graph, new, place) if is_read else None
            if source and (source.varying or source.fixed):
                return graph.gather(graph.select(own_bit, source, old), graph.const(place, 32))
            this_lane = graph.eq(graph.lane, graph.const(place, 32))
            if new.name == "select" and new.args[::2] == (this_lane, old):
                written = graph.select(this_lane, new.args[1], graph.make("when", own_bit, old))
                return graph.select(own_bit, written, old)
        return graph.select(graph.extract(self.mask, place, 1), new, old)
