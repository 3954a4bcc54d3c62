"""Turns per-lane control flow into a wave's program.

Each block runs once for each trip of the loops around it, with EXEC (and so ACTIVE) set to the
lanes that reach it, which may be none. Lanes that part meet again at the first block that they
share, so at the post-dominator at the latest, and lanes that leave a loop wait for the rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from smtsem.core.errors import Position, Unsupported
from smtsem.core.locations import ACTIVE, TAKEN, Location, mask_halves
from smtsem.core.program import Program, Step
from smtsem.executor import blocks as scheduling
from smtsem.recorder import Recorder


@dataclass(frozen=True)
class Edge:
    target: int | None
    """The index of a block. None ends these lanes."""
    condition: Location | None = None
    """One bit, read after the block's steps. None takes all the lanes that are left."""
    negated: bool = False
    moves: tuple[tuple[Location, Location], ...] = ()
    """Each destination with its source; all are copied at once, in the lanes that go this way.

    A destination serves one target, and holds its value only until that block has run.
    """


@dataclass(frozen=True)
class Block:
    position: Position
    steps: Sequence[Step]
    """None may jump. They must mask by ACTIVE what other lanes may still need."""
    edges: Sequence[Edge] = ()
    """A lane takes the first whose condition holds. If there is none, the lane ends."""


class Flow(scheduling.Schedule):
    """The order and the loops of a control-flow graph that starts at block 0."""

    def __init__(self, successors: Sequence[Sequence[int]], position: Position) -> None:
        super().__init__(
            {i: scheduling.Block(i, i + 1, tuple(each)) for i, each in enumerate(successors)}
        )
        self.predecessors: dict[int, list[int]] = {block: [] for block in self.order}
        for block in self.order:
            for successor in successors[block]:
                self.predecessors[successor].append(block)
        for header, body in self.loops.items():
            if any(set(self.predecessors[block]) - body for block in body - {header}):
                raise Unsupported("a loop with more than one entry", position)
        self._reached: dict[int, set[int]] = {}
        self._dominator: dict[int, int] = {}
        for block in self.order[1:]:
            earlier = {p for p in self.predecessors[block] if self.rank[p] < self.rank[block]}
            while len(earlier) > 1:
                latest = max(earlier, key=self.rank.__getitem__)
                earlier = earlier - {latest} | {self._dominator[latest]}
            self._dominator[block] = earlier.pop()

    def leads_to(self, start: int, goal: int) -> bool:
        """Whether one lane can run both, in this order."""
        if start not in self._reached:
            seen, pending = {start}, [start]
            while pending:
                new = set(self.blocks[pending.pop()].successors) - seen
                seen |= new
                pending += new
            self._reached[start] = seen
        return goal in self._reached[start]

    def same_lanes(self, block: int, ending: set[int]) -> int:
        """The first block that has exactly the lanes of `block`. Lanes may end in `ending`."""
        if block == 0 or block in self.loops:
            return block
        nest, start = self.enclosing(block), self._dominator[block]
        while start and self.enclosing(start) != nest:
            start = self._dominator[start]
        if self.enclosing(start) != nest:
            return block
        seen, pending = {start, block}, [start]
        while pending:
            here = pending.pop()
            successors = self.blocks[here].successors
            inside = all(self.rank[start] < self.rank[s] <= self.rank[block] for s in successors)
            if here in ending or not inside:
                return block
            pending += set(successors) - seen
            seen.update(successors)
        return self.same_lanes(start, ending)


def linearise(blocks: Sequence[Block], wave: int) -> Program:
    """The program that starts at `blocks[0]`. It restores EXEC at its end."""
    if len(blocks) == 1 and not blocks[0].edges:
        return Program(tuple(blocks[0].steps))
    return _Lineariser(blocks, wave).program()


def _arriving(block: int) -> Location:
    return Location(f".arriving.{block}", 1, varying=True)


class _Lineariser:
    def __init__(self, blocks: Sequence[Block], wave: int) -> None:
        self.blocks = blocks
        self.wave = wave
        self.exec = mask_halves("exec", wave)
        targets = [[e.target for e in block.edges if e.target is not None] for block in blocks]
        self.flow = Flow(targets, blocks[0].position)
        self.ending = {
            i
            for i, block in enumerate(blocks)
            if len(targets[i]) < len(block.edges) or all(edge.condition for edge in block.edges)
        }
        self.steps: list[Step] = []
        self.moved: set[tuple[Location, bool]] = set()

    def program(self) -> Program:
        starts: dict[int, int] = {}
        recorder = Recorder(self.wave)
        recorder.write(self._saved_exec(None), recorder.read_all(self.exec))
        recorder.write(_arriving(0), recorder.read(ACTIVE))
        self._emit(recorder, 0)
        last_blocks = {
            header: max(body, key=self.flow.rank.__getitem__)
            for header, body in self.flow.loops.items()
        }
        for block in self.flow.order:
            starts[block] = len(self.steps)
            self._enter(block)
            self.steps += self.blocks[block].steps
            self._leave(block)
            closing = [header for header, last in last_blocks.items() if last == block]
            for header in sorted(closing, key=self.flow.rank.__getitem__, reverse=True):
                recorder = Recorder(self.wave)
                recorder.write(TAKEN, recorder.in_any_lane(recorder.read(_arriving(header))))
                self._emit(recorder, block, starts[header])
        recorder = Recorder(self.wave)
        recorder.write_all(self.exec, recorder.read(self._saved_exec(None)), recorder.true)
        self._emit(recorder, self.flow.order[-1])
        return Program(tuple(self.steps))

    def _saved_exec(self, block: int | None) -> Location:
        """The lanes of a block, or those on entry."""
        return Location(f".exec.{block}", self.wave)

    def _emit(self, recorder: Recorder, block: int, target: int | None = None) -> None:
        self.steps.append(recorder.finish().step(self.blocks[block].position, target=target))

    def _enter(self, block: int) -> None:
        recorder = Recorder(self.wave)
        twin = self.flow.same_lanes(block, self.ending)
        if twin != block:
            mask = recorder.read(self._saved_exec(twin))
        elif block == 0 and block not in self.flow.loops:
            mask = recorder.read(self._saved_exec(None))
        else:
            mask = recorder.ballot(recorder.read(_arriving(block)))
        recorder.write(self._saved_exec(block), mask)
        recorder.write(_arriving(block), recorder.false)
        recorder.write_all(self.exec, mask, recorder.true)
        self._emit(recorder, block)

    def _leave(self, block: int) -> None:
        recorder = Recorder(self.wave)
        left = recorder.read(ACTIVE)
        for edge in self.blocks[block].edges:
            condition = recorder.input(edge.condition) if edge.condition else recorder.true
            otherwise = recorder.not_(condition)
            if edge.negated:
                condition, otherwise = otherwise, condition
            going, left = recorder.and_(left, condition), recorder.and_(left, otherwise)
            if edge.target is not None:
                arriving = _arriving(edge.target)
                recorder.write(arriving, recorder.or_(recorder.read(arriving), going))
            for destination, source in edge.moves:
                value = recorder.input(source)
                if not self._is_first_copy(block, edge.target, destination):
                    value = recorder.select(going, value, recorder.read(destination))
                recorder.write(destination, value)
        self._emit(recorder, block)

    def _is_first_copy(self, block: int, target: int | None, destination: Location) -> bool:
        """Whether no lane can yet be waiting at the target with a value, so no mask is needed.

        That leaves a phi of two values as one select, and a loop's counter uniform.
        """
        loops = self.flow.enclosing(block)
        key = (destination, target in loops)
        repeats = set(loops) - set(() if target is None else self.flow.enclosing(target))
        is_first = key not in self.moved and not repeats
        self.moved.add(key)
        return is_first
