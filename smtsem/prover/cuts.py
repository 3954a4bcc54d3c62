"""Chooses how much of two nodes' history a proof of their equality needs to see."""

import heapq
from collections.abc import Hashable, Iterator
from operator import attrgetter
from typing import TypeAlias

from smtsem.emulator.arrays import Array
from smtsem.graph import Node, cone
from smtsem.prover.samples import Sampler
from smtsem.prover.simulation import Inputs, Simulation

Cut: TypeAlias = frozenset[Node]
"""Nodes taken to be free. Equality under a cut is equality; a difference is only a lead."""

_BOTH = 3


def _can_cut(node: Node) -> bool:
    return bool(node.args)


def shared_cut(a: Node, b: Node, most: int) -> Cut | None:
    """The latest nodes that both depend on, if no more than `most` others stand above them."""
    sides = {a: 1, b: 2}
    heap = sorted([(-a.index, a), (-b.index, b)])
    cut = []
    while heap:
        node = heapq.heappop(heap)[1]
        side = sides[node]
        if side == _BOTH and _can_cut(node):
            cut.append(node)
        elif node.args:
            most -= 1
            if most < 0:
                return None
            for arg in node.args:
                if arg not in sides:
                    heapq.heappush(heap, (-arg.index, arg))
                sides[arg] = sides.get(arg, 0) | side
    return frozenset(cut)


def growing_cuts(a: Node, b: Node, most: int) -> Iterator[Cut]:
    """Each one level deeper than the last, until more than `most` nodes stand above it."""
    inside = {a, b}
    frontier = {arg for node in inside for arg in node.args} - inside
    while len(inside) <= most:
        yield frozenset(filter(_can_cut, frontier))
        if not any(node.args for node in frontier):
            return
        inside |= frontier
        frontier = {arg for node in frontier for arg in node.args} - inside


def shape(a: Node, b: Node, cut: Cut, named: frozenset[Node]) -> Hashable:
    """Equal for two pairs only if they differ in nothing but their leaves outside `named`."""
    numbers: dict[Node, int] = {}
    items: list[Hashable] = []
    pending = [b, a]
    while pending:
        node = pending.pop()
        if node in numbers:
            items.append(numbers[node])
            continue
        numbers[node] = len(numbers)
        if node in named:
            items.append((node, node in cut))
        elif node in cut or node.name == "input":
            items.append((node.width, node.varying))
        else:
            items.append(node.op)
            pending += node.args
    return tuple(items)


class CutTester:
    """Tells from random values whether a pair stands a chance under a cut."""

    def __init__(self, sampler: Sampler, inputs: Inputs) -> None:
        self._sampler = sampler
        self._inputs = inputs
        self._pool: dict[tuple[int, bool, int], Array] = {}

    def agree(self, a: Node, b: Node, cut: Cut) -> bool:
        leaves = {}
        for k, node in enumerate(sorted(cut, key=attrgetter("index"))):
            key = (node.width, node.varying, k)
            if key not in self._pool:
                self._pool[key] = self._sampler.values(node.width, node.varying)
            leaves[node] = self._pool[key]
        x, y = Simulation([a, b], leaves).run(self._inputs)
        return bool((x == y).all())

    def tightened(self, a: Node, b: Node, cut: Cut) -> Cut:
        """The cut moved up past all that the agreement does not need."""
        inside = cone([a, b], cut)
        while inside:
            node = inside.pop()
            if node not in cut and node not in (a, b) and _can_cut(node):
                reached = cone([a, b], cut | {node})
                higher = (cut | {node}).intersection(reached)
                if self.agree(a, b, higher):
                    cut, inside = higher, [each for each in reached if each.index < node.index]
        return cut
