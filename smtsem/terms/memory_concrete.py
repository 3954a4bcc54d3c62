"""Stores whose addresses are all known, so that only their values and orders of lanes are open.

A counterexample is checked in this form, to see whether any order of lanes would have matched.
"""

from collections.abc import Callable, Sequence
from functools import reduce

from smtsem.core.locations import OFFSET_WIDTHS
from smtsem.core.ops import index_width, ones
from smtsem.graph import Graph, Node
from smtsem.terms.memory_stores import Write


def is_concrete(write: Write) -> bool:
    return write.address.fixed and write.dwords.fixed and write.enabled.fixed


def _in_lane(node: Node, lane: int) -> int:
    value: int = node.op.params[lane if node.varying else 0]
    return value


def _advanced(space: str, address: int, distance: int) -> int:
    wrap = ones(OFFSET_WIDTHS[space])
    return address & ~wrap | address + distance & wrap


def bytes_written(write: Write, wave: int) -> dict[int, list[tuple[int, int]]]:
    """For each address, the lanes that write it, each with which of its bytes."""
    writers: dict[int, list[tuple[int, int]]] = {}
    for lane in range(wave):
        for byte in range(write.size * _in_lane(write.enabled, lane)):
            if _in_lane(write.dwords, lane) >> byte // 4 & 1:
                address = _advanced(write.space, _in_lane(write.address, lane), byte)
                writers.setdefault(address, []).append((lane, byte))
    return writers


class ConcreteChain:
    def __init__(
        self, terms: Graph, space: str, writes: Sequence[Write], on_entry: Callable[[Node], Node]
    ) -> None:
        """The writes come latest first. `on_entry` gives the byte at an address under them all."""
        self.terms, self.space, self.on_entry = terms, space, on_entry
        self._writers = [(write, bytes_written(write, terms.wave)) for write in writes]

    def load(self, address: Node, size: int) -> Node:
        terms, value = self.terms, None
        for start in dict.fromkeys(address.op.params):
            places = [_advanced(self.space, start, byte) for byte in reversed(range(size))]
            found = terms.concat(*[self._byte(terms.const(at, address.width)) for at in places])
            is_here = terms.eq(address, terms.const(start, address.width))
            value = terms.select(is_here, found, value) if value else found
        assert value
        return value

    def _byte(self, address: Node) -> Node:
        for write, writers in self._writers:
            if lanes := writers.get(address.op.params[0]):
                return self._last_of(write, lanes)
        return self.on_entry(address)

    def _last_of(self, write: Write, lanes: list[tuple[int, int]]) -> Node:
        terms = self.terms
        values, orders = [], []
        for number, byte in lanes:
            lane = terms.const(number, index_width(terms.wave))
            values.append(terms.extract(terms.gather(write.value, lane), 8 * byte, 8))
            orders.append(terms.concat(terms.gather(write.rank, lane), lane))
        if len(set(values)) == 1:
            return values[0]
        last = reduce(lambda a, b: terms.make("umax", a, b), orders)
        value = values[0]
        for order, other in zip(orders[1:], values[1:], strict=True):
            value = terms.select(terms.eq(order, last), other, value)
        return value
