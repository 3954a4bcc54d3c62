"""Builds IEEE 754 operations in a graph. Nothing here depends on a target or its mode."""

from smtsem.core.floats import Format, Rounding
from smtsem.core.ops import Op
from smtsem.graph import Graph, Node


class Ieee:
    """Operations on the bit patterns of one format."""

    def __init__(self, graph: Graph, format_: Format) -> None:
        self.graph = graph
        self.format = format_

    def const(self, bits: int) -> Node:
        return self.graph.const(bits, self.format.width)

    def rounded(self, name: str, rounding: Rounding, *args: Node) -> Node:
        """One of fadd, fmul, ffma, fdiv, fsqrt, fround and fldexp."""
        return self.graph.apply(Op(name, self.format.width, (self.format, rounding)), args)

    def converted(self, value: Node, source: Format, rounding: Rounding) -> Node:
        rounding = "even" if self.format.holds(source) else rounding
        op = Op("fconvert", self.format.width, (self.format, rounding, source))
        return self.graph.apply(op, (value,))

    def from_integer(self, value: Node, signed: bool, rounding: Rounding) -> Node:
        """Of an integer of at most 64 bits."""
        rounding = "even" if value.width <= self.format.fraction_bits else rounding
        op = Op("ffromint", self.format.width, (self.format, rounding, signed, value.width))
        return self.graph.apply(op, (value,))

    def to_integer(self, value: Node, width: int, signed: bool) -> Node:
        """Truncated and saturated. A NaN gives 0."""
        return self.graph.apply(Op("ftoint", width, (self.format, signed)), (value,))

    def approximated(self, function: str, value: Node) -> Node:
        return self.graph.apply(Op("fapprox", value.width, (self.format, function)), (value,))

    def sign(self, value: Node) -> Node:
        return self.graph.extract(value, value.width - 1, 1)

    def exponent(self, value: Node) -> Node:
        return self.graph.extract(value, self.format.fraction_bits, self.format.exponent_bits)

    def fraction(self, value: Node) -> Node:
        return self.graph.extract(value, 0, self.format.fraction_bits)

    def negated(self, value: Node) -> Node:
        return self.graph.make("xor", value, self.const(self.format.sign))

    def magnitude(self, value: Node) -> Node:
        return self.graph.make("and", value, self.const(self.format.sign - 1))

    def is_nan(self, value: Node) -> Node:
        return self.graph.apply(Op("fisnan", 1, (self.format,)), (value,))

    def is_signaling(self, value: Node) -> Node:
        quiet_bit = self.graph.extract(value, self.format.fraction_bits - 1, 1)
        return self.graph.and_(self.is_nan(value), self.graph.not_(quiet_bit))

    def is_infinite(self, value: Node) -> Node:
        return self.graph.eq(self.magnitude(value), self.const(self.format.infinity))

    def is_zero(self, value: Node) -> Node:
        return self.graph.is_zero(self.magnitude(value))

    def is_denormal(self, value: Node) -> Node:
        graph = self.graph
        return graph.and_(graph.is_zero(self.exponent(value)), graph.not_(self.is_zero(value)))

    def quieted(self, value: Node) -> Node:
        """Any other value than a signaling NaN is unchanged."""
        quiet = self.graph.make("or", value, self.const(self.format.quiet))
        return self.graph.select(self.is_signaling(value), quiet, value)

    def flushed(self, value: Node) -> Node:
        """A denormal becomes the zero of its sign."""
        return self.graph.apply(Op("fflush", value.width, (self.format,)), (value,))

    def ordinal(self, value: Node) -> Node:
        """A signed integer that orders like the float, with -0 below +0. Its own inverse."""
        return self.graph.apply(Op("forder", value.width, (self.format,)), (value,))

    def extreme(self, name: str, a: Node, b: Node) -> Node:
        """The `min` or `max` of two values that are not NaN, with -0 below +0."""
        return self.ordinal(self.graph.make("s" + name, self.ordinal(a), self.ordinal(b)))

    def unordered(self, a: Node, b: Node) -> Node:
        return self.graph.or_(self.is_nan(a), self.is_nan(b))

    def relation(self, symbol: str, a: Node, b: Node) -> Node:
        """One of == < <= > >= and <>, which a NaN makes false; or !=, which it makes true."""
        graph = self.graph
        if symbol == "!=":
            return graph.not_(self.relation("==", a, b))
        zeros = graph.and_(self.is_zero(a), self.is_zero(b))
        if symbol in ("==", "<>"):
            holds = graph.relation("==" if symbol == "==" else "!=", a, b)
        else:
            holds = graph.relation(symbol, self.ordinal(a), self.ordinal(b), signed=True)
        holds = graph.or_(holds, zeros) if "=" in symbol else graph.and_(holds, graph.not_(zeros))
        return graph.and_(graph.not_(self.unordered(a, b)), holds)
