"""Records accesses to the address spaces, for pseudocode and for front ends.

An address space is one value of width 0. Bytes are little-endian, and nothing needs alignment.

    load         (memory, address); params: the space
    store        (memory, address, value, dwords, rank, enabled); params: the space, the value's
                 width. The enabled lanes write one after the other, by rank and then by lane
                 number. `dwords` has a bit for each dword of the value: whether it is written.
    in_turn      (loaded, address, data, rank, enabled); params: an Update, the wave size.
                 What each lane of an atomic finds: `loaded`, updated by the lanes before it
                 that have its address. It is 0 in the lanes that are not enabled.
    same_memory  (memory, memory), of one bit
    initial      a load of one byte from a space's input, which terms never rewrite
    contents     params: a concrete Memory
    only         (condition, value): the value where the condition holds, else 0; never rewritten
"""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from smtsem.core.errors import Unsupported
from smtsem.core.locations import OFFSET_WIDTHS, SPACES, Location
from smtsem.core.ops import MEMORY_WIDTH, Op, index_width
from smtsem.graph import Graph, Node, cone
from smtsem.recorder import Recorder

V = TypeVar("V")
LANE_ORDER = "lane-order"
"""The rule for the unspecified order in which the lanes of one access reach memory."""
SAME_MEMORY = Op("same_memory", 1)


class Update(NamedTuple):
    """What an atomic leaves in memory. Slot 0 is what it found, and slot 1 the lane's data."""

    code: tuple[tuple[Op, tuple[int, ...]], ...]
    result: int

    @staticmethod
    def of(result: Node, found: Node, data: Node) -> "Update":
        slots, code = {found: 0, data: 1}, []
        for node in cone([result], leaves=(found, data)):
            if node not in slots:
                if node.name in ("input", "unspecified"):
                    raise Unsupported("an atomic that depends on more than memory and its data")
                code.append((node.op, tuple(slots[arg] for arg in node.args)))
                slots[node] = len(slots)
        return Update(tuple(code), slots[result])

    def apply(self, apply: Callable[[Op, tuple[V, ...]], V], found: V, data: V) -> V:
        slots = [found, data]
        for op, operands in self.code:
            slots.append(apply(op, tuple(slots[operand] for operand in operands)))
        return slots[self.result]


def full_address(graph: Graph, space: str, address: Node) -> Node:
    """Private memory is each lane's own, so the lane number stands above the 32-bit offset."""
    offset = graph.resize(address, OFFSET_WIDTHS[space])
    return graph.concat(graph.lane, offset) if space == "private" else offset


def overlap(recorder: Recorder, distance: Node, size: int, other_size: int) -> Node:
    """Whether `size` bytes meet `other_size` bytes that start `distance` below them."""
    shifted = recorder.make("add", distance, recorder.const(size - 1, distance.width))
    return recorder.compare("ult", shifted, recorder.const(size + other_size - 1, distance.width))


def load(recorder: Recorder, space: str, address: Node, width: int) -> Node:
    """`width` bits, a multiple of 8, from `memory`, `lds` or `private`."""
    return load_from(recorder, recorder.read(SPACES[space]), space, address, width)


def load_from(graph: Graph, memory: Node, space: str, address: Node, width: int) -> Node:
    return graph.apply(Op("load", width, (space,)), (memory, full_address(graph, space, address)))


def store(
    recorder: Recorder,
    space: str,
    address: Node,
    value: Node,
    enabled: Node,
    dwords: Node | None = None,
) -> None:
    """Write in the lanes where `enabled` holds. Where lanes collide, any of them may win."""
    can_differ = space != "private" and (address.varying or value.varying)
    rank = _rank(recorder, enabled if can_differ else recorder.false)
    _write(recorder, space, address, value, rank, enabled, dwords)


def atomic(
    recorder: Recorder,
    space: str,
    address: Node,
    data: Node,
    enabled: Node,
    update: Callable[[Node, Node], Node],
    width: int | None = None,
) -> Node:
    """Each enabled lane in turn replaces the `found` in memory by `update(found, data)`.

    Gives what each lane found, which is as wide as `data` unless `width` says otherwise.
    """
    found = load(recorder, space, address, width or data.width)
    stand_ins = [
        recorder.input(Location(name, like.width, varying=True))
        for name, like in ((".found", found), (".data", data))
    ]
    recorded = Update.of(update(*stand_ins), *stand_ins)
    rank = _rank(recorder, recorder.false if space == "private" else enabled)
    if space != "private":
        operands = (found, full_address(recorder, space, address), data, rank, enabled)
        found = recorder.apply(Op("in_turn", found.width, (recorded, recorder.wave)), operands)
        found = recorder.make("when", enabled, found)
    _write(recorder, space, address, recorded.apply(recorder.apply, found, data), rank, enabled)
    return found


def dwords_in(width: int) -> int:
    return (width + 31) // 32


def _rank(recorder: Recorder, matters: Node) -> Node:
    """The accesses of one instruction share theirs, as the two halves of a two-address store do."""
    by_lane_number = recorder.const(0, index_width(recorder.wave))
    if matters.value == 0:
        return by_lane_number
    recorder.lean_on(LANE_ORDER, matters)
    choice = Op("unspecified", by_lane_number.width, (LANE_ORDER, -recorder.instruction))
    return recorder.apply(choice, (by_lane_number,))


def _write(
    recorder: Recorder,
    space: str,
    address: Node,
    value: Node,
    rank: Node,
    enabled: Node,
    dwords: Node | None = None,
) -> None:
    if enabled.value == 0:
        return
    memory, place = recorder.read(SPACES[space]), full_address(recorder, space, address)
    dwords = dwords or recorder.const(-1, dwords_in(value.width))
    op = Op("store", MEMORY_WIDTH, (space, value.width))
    recorder.write(SPACES[space], recorder.apply(op, (memory, place, value, dwords, rank, enabled)))
