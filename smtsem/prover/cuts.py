"""Chooses how much of two nodes' history a proof of their equality needs to see."""

import heapq
from collections.abc import Hashable, Iterator
from operator import attrgetter
from typing import TypeAlias

from smtsem.emulator.arrays import Array
from smtsem.graph import Node, cone
from smtsem.prover.samples import Sampler
from smtsem.simulation import Inputs, Simulation

Cut: TypeAlias = frozenset[Node]
"""Nodes taken to be free. Equality under a cut is equality; a difference is only a lead."""

_BOTH = 3
_GROWTH = (
    (2, 0),
    (4, 0),
    (4, 1),
    (8, 0),
    (8, 1),
    (8, 3),
    (16, 0),
    (16, 2),
    (16, 6),
    (64, 0),
    (64, 16),
)


def shared_cut(a: Node, b: Node, most: int, depth: int = 1 << 30, beyond: int = 0) -> Cut | None:
    """The latest nodes that both depend on, if no more than `most` others stand above them.

    It lies at most `depth` below the pair, and `beyond` below the first shared nodes.
    """
    sides = {a: 1, b: 2}
    room = {a: depth, b: depth}
    heap = sorted([(-a.index, a), (-b.index, b)])
    cut = []
    while heap:
        node = heapq.heappop(heap)[1]
        side = sides[node]
        left = min(room[node], beyond) if side == _BOTH else room[node]
        if node.args and left <= 0:
            cut.append(node)
        elif node.args:
            most -= 1
            if most < 0:
                return None
            for arg in node.args:
                if arg not in sides:
                    heapq.heappush(heap, (-arg.index, arg))
                sides[arg] = sides.get(arg, 0) | side
                room[arg] = max(room.get(arg, 0), left - 1)
    return frozenset(cut)


def growing_cuts(a: Node, b: Node, most: int) -> Iterator[Cut]:
    """Ever deeper ones, for when one side reaches far back or the shared nodes hide a fact."""
    seen = set()
    for depth, beyond in _GROWTH:
        cut = shared_cut(a, b, most, depth, beyond)
        if cut is not None and cut not in seen:
            seen.add(cut)
            yield cut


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

    def agree(self, a: Node, b: Node, cut: Cut, most_blind: int = 1 << 30) -> bool:
        """Agreement means little if a comparison never fired, so then only a small cone counts."""
        leaves = {}
        for k, node in enumerate(sorted(cut, key=attrgetter("index"))):
            key = (node.width, node.varying, k)
            if key not in self._pool:
                self._pool[key] = self._sampler.values(node.width, node.varying)
            leaves[node] = self._pool[key]
        simulation = Simulation([a, b], leaves)
        if len(simulation.nodes) > most_blind:
            watched = [n for n in simulation.nodes if n.name == "eq" and n not in cut]
            simulation = Simulation([a, b, *watched], leaves)
        x, y, *flags = simulation.run(self._inputs)
        return bool((x == y).all()) and all(flag.any() for flag in flags)

    def tightened(self, a: Node, b: Node, cut: Cut) -> Cut:
        """The cut moved up past all that the agreement does not need."""
        inside = cone([a, b], cut)
        while inside:
            node = inside.pop()
            if node not in cut and node not in (a, b) and node.args:
                reached = cone([a, b], cut | {node})
                higher = (cut | {node}).intersection(reached)
                if self.agree(a, b, higher):
                    cut, inside = higher, [each for each in reached if each.index < node.index]
        return cut
