"""A domain that follows the bits of one mask exactly, to see what a trip of a loop does to it."""

import operator
from typing import NamedTuple

from smtsem.core.locations import Location
from smtsem.core.ops import Op, ones
from smtsem.executor.state import Domain
from smtsem.graph import Graph, Node

_BITWISE = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}


class Bits(NamedTuple):
    """A value of which bit `i` depends on bit `i + shift` of the mask alone."""

    if_clear: int
    if_set: int
    shift: int = 0

    @property
    def free(self) -> int:
        return self.if_clear ^ self.if_set

    @property
    def least(self) -> int:
        return self.if_clear & self.if_set

    @property
    def most(self) -> int:
        return self.if_clear | self.if_set


class MaskBits:
    """Gives the terms of `domain`, with one node for each value that Bits can describe."""

    def __init__(self, domain: Domain[Node], mask: Node) -> None:
        assert isinstance(domain, Graph)
        self._domain, self._graph = domain, domain
        self._mask = mask
        self._known: dict[Node, Bits] = {}
        self.wave = domain.wave
        self.choices: set[Node] = set()
        """Stand-ins for the unspecified values met."""

    def node(self, bits: Bits, width: int) -> Node:
        graph = self._graph
        if not bits.free:
            return graph.const(bits.if_clear, width)
        low = (bits.free & -bits.free).bit_length() - 1
        field = graph.extract(self._mask, low + bits.shift, bits.free.bit_length() - low)
        placed = graph.insert(graph.const(0, width), low, field)
        if bits.free >> low != ones(field.width):
            placed = graph.make("and", placed, graph.const(bits.free, width))
        node = graph.make("xor", placed, graph.const(bits.if_clear, width))
        self._known[node] = bits
        return node

    def _bits(self, node: Node) -> Bits | None:
        return self._known.get(node) if node.value is None else Bits(node.value, node.value)

    def apply(self, op: Op, args: tuple[Node, ...]) -> Node:
        known = [bits for arg in args if (bits := self._bits(arg))]
        if len(known) == len(args) and any(bits.free for bits in known):
            result = _result(op, known)
            if result is not None:
                return self.node(result, op.width)
        return self._domain.apply(op, args)

    def input(self, location: Location) -> Node:
        return self._domain.input(location)

    def choose(self, choice: Location, likely: Node) -> Node:
        stand_in = self._graph.input(choice._replace(name=f".by bits {len(self.choices)}"))
        self.choices.add(stand_in)
        return stand_in

    def truth(self, condition: Node) -> bool | None:
        return self._domain.truth(condition)

    def is_symbolic(self, value: Node) -> bool:
        return self._domain.is_symbolic(value)


def _result(op: Op, args: list[Bits]) -> Bits | None:
    name, all_ones, first = op.name, ones(op.width), args[0]
    if name == "concat":
        return _concatenated(args, op.params)
    if name in ("zext", "not"):
        flip = all_ones if name == "not" else 0
        return Bits(first.if_clear ^ flip, first.if_set ^ flip, first.shift)
    if name == "extract":
        low = op.params[0]
        return Bits(
            first.if_clear >> low & all_ones, first.if_set >> low & all_ones, first.shift + low
        )
    if name in ("ctz", "clz"):
        return _zeros(name, first, op.width)
    shifts = {each.shift for each in args if each.free}
    if len(args) != 2 or len(shifts) > 1:
        return None
    second = args[1]
    if name in _BITWISE:
        combine = _BITWISE[name]
        return Bits(*map(combine, first[:2], second[:2]), shifts.pop())  # type: ignore[call-arg]
    if name == "sub":
        inverse = Bits(second.if_clear ^ all_ones, second.if_set ^ all_ones, second.shift)
        return _sum(first, inverse, 1, op.width)
    if name == "add":
        return _sum(first, second, 0, op.width)
    verdict = _comparison(name, first, second)
    return None if verdict is None else Bits(int(verdict), int(verdict))


def _concatenated(parts: list[Bits], widths: tuple[int, ...]) -> Bits | None:
    if_clear = if_set = 0
    low, shifts = sum(widths), set()
    for part, width in zip(parts, widths, strict=True):
        low -= width
        if_clear |= part.if_clear << low
        if_set |= part.if_set << low
        if part.free:
            shifts.add(part.shift - low)
    return Bits(if_clear, if_set, shifts.pop()) if len(shifts) == 1 else None


def _zeros(name: str, value: Bits, width: int) -> Bits | None:
    """Known if the first bit that can be set must be."""
    if name == "ctz":
        place = (value.most & -value.most).bit_length() - 1
    else:
        place = value.most.bit_length() - 1
    count = place if name == "ctz" else width - 1 - place
    return Bits(count, count) if value.least >> place & 1 else None


def _sum(a: Bits, b: Bits, carry: int, width: int) -> Bits | None:
    """Known if one is a constant, and the bits from the lowest free one up have 0 added to them."""
    if a.free and b.free:
        return None
    value, addend = (a, b.if_clear) if a.free else (b, a.if_clear)
    low = (value.free & -value.free) - 1
    total = (value.if_clear & low) + addend + carry & ones(width)
    if total & ~low:
        return None
    return Bits(value.if_clear & ~low | total, value.if_set & ~low | total, value.shift)


def _comparison(name: str, a: Bits, b: Bits) -> bool | None:
    if name == "eq" and (a.least & ~b.most or b.least & ~a.most):
        return False
    if name != "ult":
        return None
    if a.free == b.free and (a.if_clear ^ b.if_clear) & a.free == 0:
        return a.if_clear < b.if_clear
    return True if a.most < b.least else False if a.least >= b.most else None
