"""Turns terms over all lanes into a formula about one, by pushing gathers down to the inputs."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from smtsem.core.errors import Undecided
from smtsem.core.locations import Location
from smtsem.core.ops import Op, index_width
from smtsem.graph import Node
from smtsem.softfloat import EXPANDED, SIMPLE, expand, outline
from smtsem.terms import Terms

SIZE_LIMIT = 1_500_000
_MOST_COMPUTED_LANES = 24
"""Nested gathers by computed indices multiply; past this many, a source is read lane by lane."""

_LOADS = ("load", "initial")
_LEFT_FREE = ("same_memory", "in_turn")

_Key = tuple[Node, Node | None]


class Read(NamedTuple):
    """A leaf's value in some lane, both as flat terms. A uniform leaf has no lane."""

    leaf: Node
    lane: Node | None
    value: Node


class Flattener:
    """Builds flat terms in a store of its own. In them a table is its entry for the chosen lane.

    Nodes in `cut` are free, like inputs. Unless `exact`, so is a ballot: then a formula that
    cannot be true proves something, but one that can is only a lead.
    """

    def __init__(
        self, wave: int, cut: Container[Node] = (), exact: bool = True, expand_floats: bool = True
    ) -> None:
        self.flat = Terms(wave)
        self.cut = cut
        self.exact = exact
        self.expand_floats = expand_floats
        self.freed_memory = False
        self.is_exact = True
        """Whether nothing has been approximated so far."""
        self.reads: dict[Node, list[Read]] = {}
        self.ballots: list[Node] = []
        """Those left free."""
        self.own_lane = self.flat.extract(self.flat.lane, 0, index_width(wave))
        self.lanes_used: dict[Node, None] = {}
        self._computed_lanes = 0
        self._done: dict[_Key, Node] = {}

    def lane(self, number: int) -> Node:
        return self.flat.const(number, self.own_lane.width)

    def at(self, node: Node, lane: Node) -> Node:
        """The value of `node` in a lane that a flat term gives."""
        done = self._done
        root = (node, lane if node.varying else None)
        self.lanes_used.setdefault(lane)
        stack = [root]
        while stack:
            key = stack[-1]
            if key in done:
                stack.pop()
                continue
            needed = self._operands(*key)
            missing = [each for each in needed if each not in done]
            if missing:
                stack += reversed(missing)
            else:
                done[key] = self._build(*key, [done[each] for each in needed])
                if self.flat.size > SIZE_LIMIT:
                    raise Undecided("the formula for the solver would be too large")
        return done[root]

    def _every_lane(self, node: Node) -> list[_Key]:
        return [(node, self.lane(k) if node.varying else None) for k in range(self.flat.wave)]

    def _operands(self, node: Node, lane: Node | None) -> list[_Key]:
        if node in self.cut or node.name in _LEFT_FREE:
            return []
        if node.name in _LOADS:
            return [(node.args[1], lane if node.args[1].varying else None)]
        if node.name == "ballot":
            return self._every_lane(node.args[0]) if self.exact else []
        if node.name != "gather":
            return [(arg, lane if arg.varying else None) for arg in node.args]
        source, index = node.args
        first = (index, lane if index.varying else None)
        source_lane = self._done.get(first)
        if source_lane is None:
            return [first]
        if source_lane not in self.lanes_used:
            if not source_lane.fixed and source.args and source not in self.cut:
                if self._computed_lanes >= _MOST_COMPUTED_LANES:
                    return [first, *self._every_lane(source)]
                self._computed_lanes += 1
            self.lanes_used[source_lane] = None
        return [first, (source, source_lane if source.varying else None)]

    def _build(self, node: Node, lane: Node | None, args: list[Node]) -> Node:
        flat, name = self.flat, node.name
        if node.fixed:
            value = flat.apply(node.op, ())
            return flat.gather(value, lane) if lane else value
        if name == "input" or node in self.cut:
            return self._read(node, lane)
        if name in _LEFT_FREE:
            self.freed_memory = True
            return self._read(node, lane)
        if name in _LOADS:
            memory = node.args[0]
            self.freed_memory |= name == "load"
            return flat.apply(Op("initial", node.width, (memory,)), (args[0],))
        if name in EXPANDED and (self.expand_floats or name in SIMPLE):
            return expand(flat, node.op, args)
        if name in EXPANDED or name == "fapprox":
            return outline(flat, node.op, args)
        if name == "ballot":
            if self.exact:
                return flat.concat(*reversed(args))
            self.is_exact = False
            self.ballots.append(node)
            return self._variable(node.width)
        if name == "gather":
            return args[1] if len(args) == 2 else flat.pick(args[0], args[1:])
        if name == "only":
            return flat.select(args[0], args[1], flat.const(0, node.width))
        if name == "lanebit":
            assert lane
            return self.bit(args[0], lane)
        return flat.apply(node.op, tuple(args))

    def bit(self, mask: Node, lane: Node) -> Node:
        flat = self.flat
        place = flat.resize(flat.resize(lane, index_width(mask.width)), mask.width)
        return flat.extract(flat.make("lshr", mask, place), 0, 1)

    def _variable(self, width: int) -> Node:
        return self.flat.apply(Op("input", width, (Location(f"x{self.flat.size}", width),)), ())

    def _read(self, leaf: Node, lane: Node | None) -> Node:
        """A new variable, unless the lane turns out to be one that was read before."""
        earlier = self.reads.setdefault(leaf, [])
        value = self._variable(leaf.width)
        for read in reversed(earlier):
            assert lane and read.lane
            if lane.value is None or read.lane.value is None:
                value = self.flat.select(self.flat.eq(lane, read.lane), read.value, value)
        earlier.append(Read(leaf, lane, value))
        return value

    def counterexample_to(self, goal: Node, premises: Sequence[Node], lane: Node) -> Node:
        """True if the goal fails in `lane` while the premises hold in every lane."""
        flat = self.flat
        facts = [flat.not_(self.at(goal, lane))]
        if self.exact:
            lanes = [self.lane(k) for k in range(flat.wave)]
        else:
            lanes = list(self.lanes_used)[: flat.wave + 1]
        for premise in premises:
            facts += [self.at(premise, each) for each in (lanes if premise.varying else lanes[:1])]
            self.is_exact &= self.exact or not premise.varying
        for ballot in list(self.ballots):
            mask = self.at(ballot, lane)
            for each in lanes[:8]:
                facts.append(flat.eq(self.bit(mask, each), self.at(ballot.args[0], each)))
        return flat.and_(*facts)
