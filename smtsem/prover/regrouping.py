"""Lets float sums be regrouped, by turning them into integer sums.

A float sum becomes `value(weight(a) + weight(b) + ...)`, for two functions of which nothing is
known. What holds for all such functions holds if a sum depends only on how often each summand
occurs in it, and the prover's normal forms for integer sums do the counting.
"""

from collections.abc import Sequence
from typing import NamedTuple

from smtsem.core.floats import Format, Rounding
from smtsem.core.ops import Op
from smtsem.graph import Node, cone
from smtsem.ieee import Ieee
from smtsem.prover.reductions import same_reduction
from smtsem.terms import Terms
from smtsem.terms.floats import neutral_zero

RULE = "reassociate"
_WIDTH = 48
_MOST_SUMMANDS = 1 << _WIDTH - 1
"""So that no count wraps."""
_DEEPEST = 100


class _Addition(NamedTuple):
    format: Format
    rounding: Rounding
    flushes: bool


class _Summands(NamedTuple):
    """The neutral zero is left out. The other zero changes only a sum that has nothing else."""

    weight: Node
    size: Node
    has_other_zero: Node


class _Mixed(NamedTuple):
    """A value that is a sum where `is_sum` holds, and `plain` elsewhere."""

    addition: _Addition
    summands: _Summands
    most: int
    """A bound on the number of summands."""
    is_sum: Node
    plain: Node


def regrouped(terms: Terms, goals: Sequence[Node]) -> list[Node]:
    """Goals that can be proved only if these hold up to the grouping of their float sums."""
    regrouper = _Regrouper(terms)
    for node in cone(goals):
        regrouper.visit(node)
    return [regrouper.goal(goal) for goal in goals]


def _as_move(terms: Terms, node: Node) -> Node:
    """The same value with a gather or a select on top, if its pieces are all moved alike."""
    if node.name not in ("extract", "concat"):
        return node
    parts = [_as_move(terms, part) for part in node.args]
    first = parts[0]
    steering = {"gather": 1, "select": 0}.get(first.name)
    if steering is None or any(
        part.name != first.name or part.args[steering] is not first.args[steering] for part in parts
    ):
        return node
    args = tuple(
        arg if i == steering else terms.apply(node.op, tuple([part.args[i] for part in parts]))
        for i, arg in enumerate(first.args)
    )
    # Not through `terms`, which would push the move back into the pieces.
    return Node(first.op._replace(width=node.width), args, node.index)


class _Regrouper:
    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self._new: dict[Node, Node] = {}
        self._mixed: dict[Node, _Mixed] = {}
        self._plain: dict[tuple[Node, _Addition], tuple[_Summands, int]] = {}
        self._depth = 0

    def visit(self, node: Node) -> Node:
        """The node with its sums replaced. Visiting operands first keeps the recursion shallow."""
        if node not in self._new:
            args = tuple([self.visit(arg) for arg in node.args])
            mixed = self._as_sum(node) or self._moved_sum(node)
            if mixed and mixed.most < _MOST_SUMMANDS:
                self._mixed[node] = mixed
                self._new[node] = self.terms.select(mixed.is_sum, self._value(mixed), mixed.plain)
            else:
                self._new[node] = self.terms.rebuild(node, args)
        return self._new[node]

    def goal(self, goal: Node) -> Node:
        """An equality of sums in some fixed lanes becomes one of their summands in those lanes."""
        terms, exempt, claim = self.terms, self.terms.false, goal
        if goal.name == "or" and goal.args[1].fixed:
            claim, exempt = goal.args
        sides = [self._mixed.get(arg) for arg in claim.args] if claim.name == "eq" else []
        if not (sides and sides[0] and sides[1] and sides[0].addition == sides[1].addition):
            return self._new[goal]
        a, b = sides[0], sides[1]
        x, y = a.summands, b.summands
        alike = terms.and_(a.is_sum, b.is_sum, terms.eq(x.has_other_zero, y.has_other_zero))
        if terms.or_(exempt, alike) is not terms.true:
            return self._new[goal]
        # Equal weights for all functions mean equal summands, and so equal sizes.
        return terms.or_(exempt, terms.eq(x.weight, y.weight))

    def _unknown(self, name: object, operand: Node, width: int = _WIDTH) -> Node:
        return self.terms.apply(Op("fapprox", width, (None, name, operand.width)), (operand,))

    def _value(self, mixed: _Mixed) -> Node:
        terms, (weight, size, has_other_zero) = self.terms, mixed.summands
        if weight.varying and mixed.most >= terms.wave:
            # After a butterfly all lanes hold the total, which must be seen to be uniform.
            first = terms.in_first_lane(weight)
            weight = first if same_reduction(terms, weight, first) else weight
        only_zeros = terms.and_(has_other_zero, terms.is_zero(size))
        operands = terms.concat(weight, only_zeros)
        return self._unknown(("value", mixed.addition), operands, mixed.addition.format.width)

    def _as_sum(self, node: Node) -> _Mixed | None:
        flushes = node.name == "fflush"
        top = node.args[0] if flushes else node
        if top.name not in ("fadd", "ffma") or top.op.params[2:]:
            return None
        format_, rounding = top.op.params
        if format_ != node.op.params[0]:
            return None
        addition, operands = _Addition(format_, rounding, flushes), top.args
        if flushes and any(self.terms.apply(node.op, (x,)) is not x for x in operands):
            return None
        a, a_most = self._summands(operands[-1], addition)
        if top.name == "fadd":
            b, b_most = self._summands(operands[0], addition)
        else:
            b, b_most = self._product(self.visit(operands[0]), self.visit(operands[1]), addition), 1
        total = _Summands(*map(self.terms.make, ("add", "add", "or"), a, b))
        return _Mixed(addition, total, a_most + b_most, self.terms.true, self._zero(node))

    def _count(self, counts: Node) -> Node:
        """In twos, for a choice of 1 or 0 becomes a concatenation, which moves are pushed into."""
        return self.terms.select(counts, self.terms.const(2, _WIDTH), self.terms.const(0, _WIDTH))

    def _zero(self, like: Node) -> Node:
        return self.terms.const(0, like.width)

    def _moved_sum(self, node: Node) -> _Mixed | None:
        terms, move = self.terms, _as_move(self.terms, node)
        if move.name not in ("gather", "select") or not node.width:
            return None
        sources = move.args[:1] if move.name == "gather" else move.args[1:]
        for source in sources:
            self.visit(source)
        known = [self._mixed[source] for source in sources if source in self._mixed]
        if not known:
            return None
        addition = known[0].addition
        flags, plains = zip(*[self._split(source, addition) for source in sources], strict=True)
        summands, most = self._moved_summands(move, addition)
        is_sum = self._moved(move, flags)
        plain = self._zero(node) if is_sum is terms.true else self._moved(move, plains)
        return _Mixed(addition, summands, most, is_sum, plain)

    def _split(self, node: Node, addition: _Addition) -> tuple[Node, Node]:
        mixed = self._mixed.get(node)
        if mixed and mixed.addition == addition:
            return mixed.is_sum, mixed.plain
        return self.terms.false, self.visit(node)

    def _moved(self, move: Node, sources: Sequence[Node]) -> Node:
        if move.name == "gather":
            return self.terms.gather(sources[0], self.visit(move.args[1]))
        return self.terms.select(self.visit(move.args[0]), *sources)

    def _moved_summands(self, move: Node, addition: _Addition) -> tuple[_Summands, int]:
        sources = move.args[:1] if move.name == "gather" else move.args[1:]
        parts, bounds = zip(*[self._summands(each, addition) for each in sources], strict=True)
        fields = [self._moved(move, field) for field in zip(*parts, strict=True)]
        return _Summands(*fields), max(bounds)

    def _summands(self, node: Node, addition: _Addition) -> tuple[_Summands, int]:
        """What the value contributes as an operand of an addition, and a bound on how many."""
        value = self.visit(node)
        mixed = self._mixed.get(node)
        if mixed and mixed.addition == addition:
            return mixed.summands, mixed.most
        if (node, addition) not in self._plain:
            move = _as_move(self.terms, node)
            self._depth += 1
            if move.name in ("gather", "select") and self._depth < _DEEPEST:
                self._plain[node, addition] = self._moved_summands(move, addition)
            elif addition.flushes and node.op == Op("fflush", node.width, (addition.format,)):
                self._plain[node, addition] = self._summands(node.args[0], addition)
            else:
                self._plain[node, addition] = self._leaf(value, addition), 1
            self._depth -= 1
        return self._plain[node, addition]

    def _leaf(self, value: Node, addition: _Addition) -> _Summands:
        terms, floats = self.terms, Ieee(self.terms, addition.format)
        value = floats.flushed(value) if addition.flushes else value
        neutral = floats.const(neutral_zero(addition.format, addition.rounding))
        weight = self._unknown(("weight", addition), value)
        counts = terms.not_(terms.eq(value, neutral))
        if not value.fixed:
            return _Summands(weight, self._count(counts), terms.false)
        is_zero, nothing = floats.is_zero(value), terms.const(0, _WIDTH)
        return _Summands(
            terms.select(is_zero, nothing, weight),
            self._count(terms.not_(is_zero)),
            terms.and_(is_zero, counts),
        )

    def _product(self, a: Node, b: Node, addition: _Addition) -> _Summands:
        """The product in an fma, which is not rounded."""
        terms, floats = self.terms, Ieee(self.terms, addition.format)
        factors = terms.concat(terms.make("umin", a, b), terms.make("umax", a, b))
        weight = self._unknown(("product", addition), factors)
        counts = terms.not_(terms.or_(floats.is_zero(a), floats.is_zero(b)))
        return _Summands(weight, self._count(counts), terms.false)
