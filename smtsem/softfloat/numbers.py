"""Finite numbers with their fields apart: unpacking, adding and rounding."""

from typing import NamedTuple

from smtsem.core.floats import Format, Rounding
from smtsem.graph import Graph, Node
from smtsem.ieee import Ieee


class Number(NamedTuple):
    """The significand's highest bit, set or not, is worth 2**exponent."""

    sign: Node
    exponent: Node
    significand: Node


class Numbers:
    """Exponents are signed, and wide enough for any intermediate result of `widest`."""

    def __init__(self, graph: Graph, widest: Format) -> None:
        self.graph = graph
        self.exponent_width = widest.exponent_bits + 4

    def exponent(self, value: int) -> Node:
        return self.graph.const(value, self.exponent_width)

    def plus(self, exponent: Node, amount: int) -> Node:
        return self.graph.make("add", exponent, self.exponent(amount)) if amount else exponent

    def nonzero(self, value: Node) -> Node:
        return self.graph.not_(self.graph.is_zero(value))

    def padded(self, value: Node, width: int) -> Node:
        """With zeros below it."""
        missing = width - value.width
        return self.graph.concat(value, self.graph.const(0, missing)) if missing else value

    def top(self, value: Node, width: int) -> Node:
        return self.graph.extract(value, value.width - width, width)

    def unpacked(self, bits: Node, format_: Format) -> Number:
        graph, fields = self.graph, Ieee(self.graph, format_)
        is_normal = self.nonzero(fields.exponent(bits))
        biased = graph.resize(fields.exponent(bits), self.exponent_width)
        exponent = self.plus(graph.select(is_normal, biased, self.exponent(1)), -format_.bias)
        return Number(fields.sign(bits), exponent, graph.concat(is_normal, fields.fraction(bits)))

    def normalised(self, number: Number) -> Number:
        """With the highest bit set, unless the number is zero."""
        graph, bits = self.graph, number.significand
        zeros = graph.make("clz", bits)
        exponent = graph.make("sub", number.exponent, graph.resize(zeros, self.exponent_width))
        return Number(number.sign, exponent, graph.make("shl", bits, zeros))

    def sticky(self, bits: Node, width: int) -> Node:
        """The highest `width` bits; the last of them is set if any bit from there on is."""
        if bits.width <= width:
            return self.padded(bits, width)
        rest = self.graph.extract(bits, 0, bits.width - width + 1)
        return self.graph.concat(self.top(bits, width - 1), self.nonzero(rest))

    def shifted_right(self, bits: Node, count: Node) -> Node:
        """By an unsigned count. Bits that are lost set the lowest one."""
        graph, width = self.graph, bits.width
        far = graph.compare("ult", self.exponent(width), count)
        count = graph.select(far, graph.const(width, width), graph.resize(count, width))
        lost = graph.and_(bits, graph.not_(graph.make("shl", graph.const(-1, width), count)))
        return graph.or_(graph.make("lshr", bits, count), graph.resize(self.nonzero(lost), width))

    def choose(self, condition: Node, a: Number, b: Number) -> Number:
        return Number(*[self.graph.select(condition, x, y) for x, y in zip(a, b, strict=True)])

    def product(self, a: Number, b: Number) -> Number:
        graph, width = self.graph, 2 * a.significand.width
        bits = graph.make("mul", *[graph.resize(each.significand, width) for each in (a, b)])
        exponent = self.plus(graph.make("add", a.exponent, b.exponent), 1)
        return Number(graph.make("xor", a.sign, b.sign), exponent, bits)

    def sum(self, a: Number, b: Number, a_is_smaller: Node, rounding: Rounding) -> Number:
        """Exact but for a sticky bit. The one with the greater exponent must be normalised."""
        graph, width = self.graph, a.significand.width + 3
        large, small = self.choose(a_is_smaller, b, a), self.choose(a_is_smaller, a, b)
        distance = graph.make("sub", large.exponent, small.exponent)
        aligned = self.shifted_right(self.padded(small.significand, width), distance)
        x = graph.resize(self.padded(large.significand, width), width + 1)
        y = graph.resize(aligned, width + 1)
        subtracts = graph.make("xor", a.sign, b.sign)
        bits = graph.select(subtracts, graph.make("sub", x, y), graph.make("add", x, y))
        cancels = graph.and_(subtracts, graph.is_zero(bits))
        sign = graph.select(cancels, graph.const(rounding == "down", 1), large.sign)
        return Number(sign, self.plus(large.exponent, 1), bits)

    def goes_outward(self, sign: Node, rounding: Rounding) -> Node:
        """Whether the rounding can increase a magnitude."""
        by_sign = {"up": self.graph.not_(sign), "down": sign, "zero": self.graph.false}
        return by_sign.get(rounding, self.graph.true)

    def increments(self, sign: Node, bits: Node, rounding: Rounding) -> Node:
        """Whether rounding away the two lowest bits, of which the last is sticky, adds one."""
        graph = self.graph
        rest, half, odd = (graph.extract(bits, place, 1) for place in range(3))
        if rounding == "even":
            return graph.and_(half, graph.or_(rest, odd))
        if rounding == "away":
            return half
        return graph.and_(self.goes_outward(sign, rounding), graph.or_(half, rest))

    def packed(self, number: Number, format_: Format, rounding: Rounding) -> Node:
        graph, size = self.graph, format_.width - 1
        sign, exponent, bits = self.normalised(number)
        bits = self.sticky(bits, format_.fraction_bits + 3)
        lowest = self.exponent(1 - format_.bias)
        is_tiny = graph.compare("slt", exponent, lowest)
        bits = graph.select(
            is_tiny, self.shifted_right(bits, graph.make("sub", lowest, exponent)), bits
        )
        field = graph.resize(self.plus(exponent, format_.bias), format_.exponent_bits)
        field = graph.select(self.top(bits, 1), field, graph.const(0, field.width))
        truncated = graph.concat(field, graph.extract(bits, 2, format_.fraction_bits))
        increment = graph.resize(self.increments(sign, bits, rounding), size)
        is_huge = graph.compare("slt", self.exponent(format_.bias), exponent)
        limit = graph.select(
            self.goes_outward(sign, rounding),
            graph.const(format_.infinity, size),
            graph.const(format_.infinity - 1, size),
        )
        overflows = graph.and_(is_huge, self.top(bits, 1))
        return graph.concat(
            sign, graph.select(overflows, limit, graph.make("add", truncated, increment))
        )
