"""What stays known of a float operation while its arithmetic is uninterpreted.

Signs and NaNs are worked out around the operation, which is applied only to operands in a standard
form. Then a rewrite that moves a negation needs no reasoning about adders or multipliers.
"""

from collections.abc import Sequence

from smtsem.core.ops import Op
from smtsem.graph import Graph, Node
from smtsem.softfloat.operations import Circuit


def outline(graph: Graph, op: Op, args: Sequence[Node]) -> Node:
    """The same result, in a form from which something follows whatever `op` may be."""
    if op.name == "ftoint" or op.params[0] is None:
        return graph.apply(op, tuple(args))
    shaper = _Outline(graph, op)
    if op.name in ("fadd", "fmul", "fdiv", "ffma") and op.params[1] not in ("up", "down"):
        result: Node = getattr(shaper, f"outline_{op.name}")(*args)
        return result
    return shaper.quieted(graph.apply(op, tuple(args)))


class _Outline(Circuit):
    def _with_sign(self, sign: Node, value: Node) -> Node:
        return self.graph.insert(value, value.width - 1, sign)

    def _opposite(self, a: Node, b: Node) -> Node:
        return self.graph.make("xor", self.sign(a), self.sign(b))

    def outline_fadd(self, a: Node, b: Node) -> Node:
        graph, subtracts = self.graph, self._opposite(a, b)
        x, y = self.magnitude(a), self.magnitude(b)
        smaller = graph.compare("ult", x, y)
        large, small = graph.select(smaller, y, x), graph.select(smaller, x, y)
        size = graph.apply(self.op, (large, self._with_sign(subtracts, small)))
        cancels = graph.and_(subtracts, graph.eq(x, y))
        sign = graph.and_(graph.not_(cancels), graph.select(smaller, self.sign(b), self.sign(a)))
        return self.with_nans(self._with_sign(sign, size), self.is_nan(size), a, b)

    def outline_fmul(self, a: Node, b: Node) -> Node:
        size = self.graph.apply(self.op, (self.magnitude(a), self.magnitude(b)))
        is_special = [self.graph.or_(self.is_infinite(x), self.is_zero(x)) for x in (a, b)]
        invalid = self.graph.and_(*is_special, self.is_nan(size))
        return self.with_nans(self._with_sign(self._opposite(a, b), size), invalid, a, b)

    outline_fdiv = outline_fmul

    def outline_ffma(self, a: Node, b: Node, c: Node) -> Node:
        graph, x, y = self.graph, self.magnitude(a), self.magnitude(b)
        signed = self._with_sign(self._opposite(a, b), graph.make("umax", x, y))
        result = graph.apply(self.op, (signed, graph.make("umin", x, y), c))
        return self.with_nans(result, self.is_nan(result), self.product_nan(a, b), c)
