"""Code as a graph of effects, with the two ways in which the checks travel over it."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from heapq import heappop, heappush
from itertools import pairwise
from typing import NamedTuple, TypeVar

from smtsem.core.errors import Position
from smtsem.listings.module import RETURN_JUMP
from smtsem.waits import masks
from smtsem.waits.effects import Effect

State = TypeVar("State")
Trail = TypeVar("Trail", bound=Hashable)
_LEAVES = frozenset(["end", "indirect_jump"])


class Node(NamedTuple):
    effect: Effect
    position: Position
    text: str
    target: int | None = None
    falls_through: bool = True


def node_for(effect: Effect, position: Position, text: str, target: int | None) -> Node:
    if text == RETURN_JUMP:
        effect = replace(effect, traits=effect.traits | {"return"}, reads=masks.RETURN_ADDRESS)
        text = "s_setpc_b64 s[30:31]"
    if not effect.traits.isdisjoint(_LEAVES):
        return Node(effect, position, text, None, False)
    return Node(effect, position, text, target, "jump" not in effect.traits)


class Code:
    """The index just past the last node is the exit."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self.nodes = nodes
        self.effects = [node.effect for node in nodes]
        self.traits: frozenset[str] = frozenset().union(*{each.traits for each in self.effects})
        jumps = [i for i, n in enumerate(nodes) if n.target is not None or not n.falls_through]
        targets = [target for i in jumps if (target := nodes[i].target) is not None]
        starts = sorted({0, len(nodes), *targets, *(i + 1 for i in jumps)})
        self._ends = dict(pairwise(starts))
        self.entries: list[int] = []
        self._arrivals: dict[int, list[int]] = {}
        """For the start of each block that can be reached, the nodes that lead to it."""
        self._enter(0)
        if "indirect_jump" in self.traits:
            for start in self._ends:
                if start not in self._arrivals:
                    self._enter(start)
        self.blocks = [range(s, end) for s, end in self._ends.items() if s in self._arrivals]

    def _enter(self, entry: int) -> None:
        self.entries.append(entry)
        self._arrivals[entry] = []
        pending = [entry]
        while pending:
            start = pending.pop()
            for successor in self._successors(start):
                if successor not in self._arrivals:
                    self._arrivals[successor] = []
                    pending.append(successor)
                self._arrivals[successor].append(self._ends[start] - 1)

    def _successors(self, start: int) -> list[int]:
        if start not in self._ends:
            return []
        end = self._ends[start]
        last = self.nodes[end - 1]
        return [end] * last.falls_through + ([] if last.target is None else [last.target])

    def flow_forward(
        self,
        initial: State,
        transfer: Callable[[State, range], State],
        join: Callable[[State, State], State],
    ) -> State | None:
        """Runs blocks until their states settle, and gives the state at the exit if any."""
        states = dict.fromkeys(self.entries, initial)
        queue, queued = sorted(states), set(states)
        while queue:
            start = heappop(queue)
            queued.remove(start)
            state = transfer(states[start], range(start, self._ends.get(start, start)))
            for successor in self._successors(start):
                joined = join(states[successor], state) if successor in states else state
                if successor not in states or joined != states[successor]:
                    states[successor] = joined
                    if successor not in queued:
                        queued.add(successor)
                        heappush(queue, successor)
        return states.get(len(self.nodes))

    def look_back(
        self, index: int, trail: Trail, visit: Callable[[int, Trail], Trail | None]
    ) -> None:
        """Visits the nodes on every path that leads to one, nearest first, until None is given."""
        arrivals = self._arrivals
        pending: list[tuple[int, Trail]] = []
        seen: set[tuple[int, Trail]] = set()
        further: Trail | None = trail
        while True:
            while further is not None and index not in arrivals:
                index -= 1
                further = visit(index, further)
            if further is not None and (index, further) not in seen:
                seen.add((index, further))
                pending += [(earlier, further) for earlier in arrivals[index]]
            if not pending:
                return
            index, trail = pending.pop()
            further = visit(index, trail)
