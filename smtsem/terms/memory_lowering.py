"""The last resort: says in ordinary terms which lane of which store each byte comes from."""

import math
from collections.abc import Iterator, Sequence
from functools import partial, reduce

from smtsem.core.errors import Undecided
from smtsem.core.locations import OFFSET_WIDTHS, Location
from smtsem.core.ops import Op, index_width, ones
from smtsem.graph import Node, cone
from smtsem.memory import Update
from smtsem.terms.memory import Memories
from smtsem.terms.memory_aliasing import Access
from smtsem.terms.memory_atomics import combiner, masked
from smtsem.terms.memory_concrete import ConcreteChain, bytes_written, is_concrete
from smtsem.terms.memory_places import Span, advanced, is_uniform, spread_of
from smtsem.terms.memory_stores import Write, known_contents, since_common

_MOST_COMPARISONS = 40_000
_MOST_TURNS = 8
_TOO_MANY = "too many accesses to memory may overlap; assume that they do not"


def lowered(memories: Memories, goal: Node, premises: Sequence[Node] = ()) -> list[Node]:
    """The goal and the premises, reading memory only as it was on entry, byte by byte.

    The goal may have new inputs, for the address of a difference. The old one is true exactly
    where the new one is for all values of those.
    """
    return _Lowering(memories).run(goal, premises)


def _only_asserted(nodes: list[Node], premises: Sequence[Node]) -> set[Node]:
    """Those that only the goal reaches, and through nothing but `and` and `or`."""
    inverted = set(premises)
    for node in reversed(nodes):
        if node in inverted or node.name not in ("and", "or"):
            inverted.update(node.args)
    return set(nodes) - inverted


class _Lowering:
    def __init__(self, memories: Memories) -> None:
        self.terms, self.aliasing = memories.terms, memories.aliasing
        self._access = memories.access
        self.done: dict[Node, Node] = {}
        self.comparisons = 0
        self._chains: dict[tuple[Node, tuple[Write, ...]], ConcreteChain] = {}

    def run(self, goal: Node, premises: Sequence[Node]) -> list[Node]:
        terms, nodes = self.terms, cone([goal, *premises])
        asserted = _only_asserted(nodes, premises)
        for node in nodes:
            args = tuple([self.done[arg] for arg in node.args])
            if not node.width or node.name == "initial":
                new = node
            elif node.name == "load":
                new = self._load(node.op.params[0], node.args[0], args[1], node.width // 8)
            elif node.name == "same_memory":
                new = self._same(node, node in asserted)
            elif node.name == "in_turn":
                new = self._in_turn(node.op.params[0], *args)
            else:
                new = terms.rebuild(node, args)
            self.done[node] = new if node.varying else terms.in_first_lane(new)
        return [self.done[root] for root in (goal, *premises)]

    def _writes(self, memory: Node) -> tuple[Node, list[Write]]:
        """The memory under all stores, and their lowered operands, latest first."""
        writes = []
        while memory.name == "store":
            writes.append(self._write(Write.of(memory)))
            memory = memory.args[0]
        if memory.args:
            raise Undecided(_TOO_MANY)
        return memory, writes

    def _write(self, write: Write) -> Write:
        return Write(write.space, *[self.done[each] for each in write[1:]])

    def _spend(self, comparisons: int) -> None:
        self.comparisons += comparisons
        if self.comparisons > _MOST_COMPARISONS:
            raise Undecided(_TOO_MANY)

    def _load(self, space: str, memory: Node, address: Node, size: int) -> Node:
        terms, (entry, writes) = self.terms, self._writes(memory)
        if address.fixed and all(map(is_concrete, writes)):
            return self._concrete(space, entry, writes).load(address, size)
        span = self.aliasing.span(space, address, size)
        near = [
            write
            for write in writes
            if self.aliasing.possible_lanes(write.enabled)
            and not self.aliasing.are_disjoint(Access(span, terms.true), self._access(write))
        ]
        unit = math.gcd(4, size, *[_common_unit(span, self._access(each).span) for each in near])
        parts = []
        for start in range(0, size, unit):
            part = span.part(start, unit)
            addresses = [part.part(k, 1).first_byte(terms) for k in reversed(range(unit))]
            value = terms.concat(*[self._on_entry(space, entry, each) for each in addresses])
            for write in reversed(near):
                value = self._after(write, part.first_byte(terms), value)
            parts.append(value)
        return terms.concat(*reversed(parts))

    def _concrete(self, space: str, entry: Node, writes: list[Write]) -> ConcreteChain:
        key = (entry, tuple(writes))
        if key not in self._chains:
            on_entry = partial(self._on_entry, space, entry)
            self._chains[key] = ConcreteChain(self.terms, space, writes, on_entry)
        return self._chains[key]

    def _on_entry(self, space: str, entry: Node, address: Node) -> Node:
        terms, op = self.terms, Op("initial", 8, (space,))
        return known_contents(terms, op, entry, address) or terms.apply(op, (entry, address))

    def _after(self, write: Write, address: Node, old: Node) -> Node:
        """The unit of memory at `address` once the store is done."""
        terms = self.terms
        lane = self._last_writer(write, address)
        distance = self._distance(write, address, lane)
        bits = terms.concat(terms.extract(distance, 0, write.size.bit_length()), terms.const(0, 3))
        value = terms.gather(write.value, lane)
        if value.width > old.width:
            value = terms.make("lshr", value, terms.resize(bits, value.width))
        return terms.select(self._covers(write, address, lane), terms.resize(value, old.width), old)

    def _distance(self, write: Write, address: Node, lane: Node) -> Node:
        terms, width = self.terms, OFFSET_WIDTHS[write.space]
        start = terms.gather(terms.extract(write.address, 0, width), lane)
        return terms.make("sub", terms.extract(address, 0, width), start)

    def _covers(self, write: Write, address: Node, lane: Node) -> Node:
        """Whether that lane of the store writes the byte at `address`."""
        terms, width = self.terms, OFFSET_WIDTHS[write.space]
        distance = self._distance(write, address, lane)
        inside = [terms.compare("ult", distance, terms.const(write.size, width))]
        if not write.is_whole:
            dwords = terms.resize(terms.gather(write.dwords, lane), max(write.dwords.width, 16))
            number = terms.resize(terms.extract(distance, 2, 16), dwords.width)
            inside.append(terms.extract(terms.make("lshr", dwords, number), 0, 1))
        if address.width > width:
            owners = [terms.extract(x, width, x.width - width) for x in (address, write.address)]
            inside.append(terms.eq(owners[0], terms.gather(owners[1], lane)))
        return terms.and_(terms.gather(write.enabled, lane), *inside)

    def _last_writer(self, write: Write, address: Node) -> Node:
        """The lane whose bytes stay at `address`, if any lane writes there."""
        terms, span = self.terms, self._access(write).span
        bits = index_width(terms.wave)
        self._spend(1)
        if span.owner is terms.lane:
            return terms.extract(address, span.place.width, bits)
        if write.is_uniform and not write.enabled.varying:
            return terms.const(0, bits)
        if (lane := self._lane_by_slot(write, span, address)) is not None:
            return lane
        lanes = [terms.const(lane, bits) for lane in span.place.pattern.lanes]
        self._spend(len(lanes))
        keys = [
            terms.concat(self._covers(write, address, lane), terms.gather(write.rank, lane), lane)
            for lane in lanes
        ]
        return terms.extract(reduce(lambda a, b: terms.make("umax", a, b), keys), 0, bits)

    def _lane_by_slot(self, write: Write, span: Span, address: Node) -> Node | None:
        """Where the lanes write to evenly spaced slots, some bits of the address name the lane."""
        terms, pattern = self.terms, span.place.pattern
        distances = [offset - pattern.least for offset in pattern.offsets]
        step = math.gcd(*distances)
        step &= -step
        if step < write.size or span.owner or not is_uniform(span.place.base):
            return None
        slots = dict(
            zip([each // step % terms.wave for each in distances], pattern.lanes, strict=True)
        )
        if len(slots) < len(distances):
            return None
        lowest = terms.const(pattern.lanes[distances.index(0)], 32)
        distance = self._distance(write, address, lowest)
        slot = terms.resize(
            terms.make("lshr", distance, terms.const(step.bit_length() - 1, distance.width)), 32
        )
        return terms.gather(terms.table([slots.get(k, k) for k in range(terms.wave)], 32), slot)

    def _same(self, node: Node, is_asserted: bool) -> Node:
        terms, (a, b) = self.terms, node.args
        common, ours, theirs = since_common(a, b)
        if common is None:
            raise Undecided(_TOO_MANY)
        writes = [self._write(write) for write in (*ours, *theirs)]
        space, width = writes[0].space, writes[0].address.width

        def agree(address: Node) -> Node:
            return terms.eq(*[self._load(space, memory, address, 1) for memory in (a, b)])

        if all(map(is_concrete, writes)):
            places = {place for write in writes for place in bytes_written(write, terms.wave)}
            return terms.and_(*[agree(terms.const(place, width)) for place in sorted(places)])
        if is_asserted:
            return agree(terms.input(Location(f".difference.{node.index}", width)))
        return terms.and_(*map(terms.in_all_lanes, map(agree, dict.fromkeys(self._bytes(writes)))))

    def _bytes(self, writes: list[Write]) -> Iterator[Node]:
        for write in writes:
            for start in range(write.size):
                yield advanced(self.terms, write.address, start, OFFSET_WIDTHS[write.space])

    def _in_turn(self, update: Update, *operands: Node) -> Node:
        terms, (loaded, address, data, rank, enabled) = self.terms, operands
        bits, possible = index_width(terms.wave), self.aliasing.possible_lanes(enabled)
        order = terms.concat(rank, terms.extract(terms.lane, 0, bits))
        self._spend(len(possible))
        earlier = {
            lane: terms.and_(
                terms.gather(enabled, lane),
                terms.eq(terms.gather(address, lane), address),
                terms.compare("ult", terms.gather(order, lane), order),
            )
            for lane in (terms.const(number, bits) for number in possible)
        }
        found = loaded
        if name := combiner(update):
            for lane, is_earlier in earlier.items():
                operand = masked(terms, name, terms.gather(data, lane), is_earlier)
                found = update.apply(terms.apply, found, operand)
        elif len(possible) > _MOST_TURNS:
            raise Undecided("the lanes of this atomic may meet in too many orders")
        elif possible:
            keys = [terms.concat(met, terms.gather(order, lane)) for lane, met in earlier.items()]
            latest = reduce(lambda a, b: terms.make("umax", a, b), keys)
            has_previous = terms.extract(latest, latest.width - 1, 1)
            for _ in possible[1:]:
                left = terms.gather(update.apply(terms.apply, found, data), latest)
                found = terms.select(has_previous, left, loaded)
        return terms.select(enabled, found, terms.const(0, loaded.width))


def _common_unit(a: Span, b: Span) -> int:
    """A size of which the two accesses' lengths, and any distance between them, are multiples."""
    x, y = a.low, b.low
    step = spread_of(x.base, y.base, x.width, same_lane=False).step
    gap = x.offset - y.offset & ones(x.width)
    return math.gcd(4, b.size, step, gap, *x.pattern.offsets, *y.pattern.offsets)
