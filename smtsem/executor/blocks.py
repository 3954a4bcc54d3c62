"""A program's basic blocks, in the order in which predicated execution visits them."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from smtsem.core.errors import Unsupported
from smtsem.core.locations import TAKEN
from smtsem.core.ops import constant
from smtsem.core.program import Program, Step

NESTING_LIMIT = 100


class Block(NamedTuple):
    start: int
    end: int
    successors: tuple[int, ...]
    """Indices of steps; the exit is one past the last."""


class Loop(NamedTuple):
    header: int
    members: frozenset[int]
    """The starts of its blocks, those of inner loops included."""
    items: tuple["Block | Loop", ...]
    """One trip, in order."""
    last_jump: int
    """The index of the last step that leads back to the header."""


def always_jumps(step: Step) -> bool:
    routine = step.routine
    slot = routine.results[routine.outputs.index(TAKEN)] - len(routine.inputs)
    return slot >= 0 and routine.code[slot][0] == constant(1, 1)


def basic_blocks(program: Program) -> dict[int, Block]:
    """By the index of their first step."""
    steps = program.steps
    jumps = {i: step.target for i, step in enumerate(steps) if step.target is not None}
    starts = sorted({0, len(steps), *jumps.values(), *(i + 1 for i in jumps)})
    blocks = {len(steps): Block(len(steps), len(steps), ())}
    for start, end in pairwise(starts):
        successors = [jumps[end - 1]] if end - 1 in jumps else []
        if not (successors and always_jumps(steps[end - 1])):
            successors.append(end)
        blocks[start] = Block(start, end, tuple(successors))
    return blocks


class Schedule:
    """Ranks the reachable blocks so that only a loop's own edges lead to a lower rank.

    A loop's blocks rank before all that follows it, so its trips end before anything else runs.
    """

    def __init__(self, code: Program | dict[int, Block]) -> None:
        self.blocks = basic_blocks(code) if isinstance(code, Program) else code
        self.loops: dict[int, set[int]] = {}
        """The blocks of each loop, by its header."""
        order = self._reverse_postorder()
        self._find_loops(order)
        rank = {start: i for i, start in enumerate(order)}
        self._enclosing: dict[int, list[int]] = {start: [] for start in order}
        for header, body in self.loops.items():
            for start in body:
                self._enclosing[start].append(header)
        self.order = sorted(order, key=lambda s: sorted(rank[h] for h in {s, *self.enclosing(s)}))
        self.rank = {start: rank for rank, start in enumerate(self.order)}

    def enclosing(self, start: int) -> list[int]:
        """The headers of the loops around a block, outermost first."""
        return self._enclosing[start]

    def nested(self, first: int = 0, around: int | None = None) -> tuple[Block | Loop, ...]:
        """All blocks in order, with those of each loop as one item; or the items of one loop."""
        end = len(self.order) if around is None else first + len(self.loops[around])
        items: list[Block | Loop] = []
        while first < end:
            start = self.order[first]
            if start == around or start not in self.loops:
                items.append(self.blocks[start])
                first += 1
                continue
            body = self.loops[start]
            last = max(self.blocks[s].end for s in body if start in self.blocks[s].successors)
            items.append(Loop(start, frozenset(body), self.nested(first, start), last - 1))
            first += len(body)
        return tuple(items)

    def _reverse_postorder(self) -> list[int]:
        finished, seen, stack = [], {0}, [(0, sorted(self.blocks[0].successors))]
        while stack:
            start, pending = stack[-1]
            if not pending:
                finished.append(start)
                stack.pop()
            elif (successor := pending.pop()) not in seen:
                seen.add(successor)
                stack.append((successor, sorted(self.blocks[successor].successors)))
        return finished[::-1]

    def _find_loops(self, order: list[int]) -> None:
        rank = {start: i for i, start in enumerate(order)}
        predecessors: dict[int, list[int]] = {start: [] for start in order}
        for start in order:
            for successor in self.blocks[start].successors:
                predecessors[successor].append(start)
        depths: Counter[int] = Counter()
        for header in order:
            pending = [p for p in predecessors[header] if rank[p] >= rank[header]]
            while pending:
                body = self.loops.setdefault(header, {header})
                start = pending.pop()
                if start not in body and rank[start] > rank[header]:
                    body.add(start)
                    pending += predecessors[start]
            depths.update(self.loops.get(header, ()))
            if depths[header] > NESTING_LIMIT:
                raise Unsupported(f"loops nested more than {NESTING_LIMIT} deep")
