"""Each primitive: its special cases around the arithmetic of finite numbers."""

from collections.abc import Sequence
from functools import partial, reduce

from smtsem.core.floats import F32, Format, Rounding
from smtsem.core.ops import Op, ones
from smtsem.graph import Graph, Node
from smtsem.ieee import Ieee
from smtsem.softfloat.numbers import Number, Numbers

SIMPLE = frozenset(["fisnan", "forder", "fflush"])
"""Those whose circuits are too small to be worth hiding from a solver."""
EXPANDED = frozenset([
    "fadd", "fmul", "ffma", "fdiv", "fsqrt", "fround", "fldexp", "fconvert", "ffromint", "ftoint",
    *SIMPLE,
])  # fmt: skip


def expand(graph: Graph, op: Op, args: Sequence[Node]) -> Node:
    """The result of an operation in EXPANDED, from integer operations alone."""
    result: Node = getattr(Circuit(graph, op), op.name)(*args)
    return result


class Circuit(Ieee):
    def __init__(self, graph: Graph, op: Op) -> None:
        super().__init__(graph, op.params[0])
        self.op = op
        formats = [each for each in op.params if isinstance(each, Format)]
        self.numbers = Numbers(graph, max(formats + [F32] * (op.name in ("ffromint", "ftoint"))))

    @property
    def rounding(self) -> Rounding:
        rounding: Rounding = self.op.params[1]
        return rounding

    def unpacked(self, bits: Node) -> Number:
        return self.numbers.unpacked(bits, self.format)

    def packed(self, number: Number) -> Node:
        return self.numbers.packed(number, self.format, self.rounding)

    def signed(self, sign: Node, magnitude: int) -> Node:
        return self.graph.concat(sign, self.graph.const(magnitude, self.format.width - 1))

    def either_infinite(self, a: Node, b: Node) -> Node:
        return self.graph.or_(self.is_infinite(a), self.is_infinite(b))

    def with_nans(self, result: Node, invalid: Node, *operands: Node) -> Node:
        graph = self.graph
        flags = [self.is_nan(operand) for operand in operands]
        quiet = [graph.make("or", operand, self.const(self.format.quiet)) for operand in operands]
        offered = [graph.select(*pair, self.const(0)) for pair in zip(flags, quiet, strict=True)]
        result = graph.select(invalid, self.const(self.format.invalid), result)
        return graph.select(graph.or_(*flags), reduce(partial(graph.make, "umax"), offered), result)

    def fadd(self, a: Node, b: Node) -> Node:
        graph = self.graph
        smaller = graph.compare("ult", self.magnitude(a), self.magnitude(b))
        total = self.numbers.sum(self.unpacked(a), self.unpacked(b), smaller, self.rounding)
        result = graph.select(
            self.either_infinite(a, b), graph.select(smaller, b, a), self.packed(total)
        )
        invalid = graph.and_(self.is_infinite(a), graph.eq(a, self.negated(b)))
        return self.with_nans(result, invalid, a, b)

    def _zero_times_infinity(self, a: Node, b: Node) -> Node:
        has_zero = self.graph.or_(self.is_zero(a), self.is_zero(b))
        return self.graph.and_(self.either_infinite(a, b), has_zero)

    def fmul(self, a: Node, b: Node) -> Node:
        product = self.numbers.product(self.unpacked(a), self.unpacked(b))
        infinity = self.signed(product.sign, self.format.infinity)
        result = self.graph.select(self.either_infinite(a, b), infinity, self.packed(product))
        return self.with_nans(result, self._zero_times_infinity(a, b), a, b)

    def ffma(self, a: Node, b: Node, c: Node) -> Node:
        graph, numbers = self.graph, self.numbers
        x = numbers.normalised(numbers.product(self.unpacked(a), self.unpacked(b)))
        y = numbers.normalised(self.unpacked(c))
        y = y._replace(significand=numbers.padded(y.significand, x.significand.width))
        # A zero's exponent means nothing, so it sorts by its highest bit, which is clear.
        x_key, y_key = (
            graph.concat(
                numbers.top(each.significand, 1),
                numbers.plus(each.exponent, 1 << numbers.exponent_width - 1),
                each.significand,
            )
            for each in (x, y)
        )
        total = numbers.sum(x, y, graph.compare("ult", x_key, y_key), self.rounding)
        total = total._replace(exponent=numbers.plus(total.exponent, sum(self.op.params[2:])))
        is_huge, infinity = self.either_infinite(a, b), self.signed(x.sign, self.format.infinity)
        result = graph.select(self.is_infinite(c), c, self.packed(total))
        opposed = graph.and_(is_huge, graph.eq(c, self.negated(infinity)))
        return self.with_nans(
            graph.select(is_huge, infinity, result), opposed, self.product_nan(a, b), c
        )

    def product_nan(self, a: Node, b: Node) -> Node:
        """The product if that is a NaN, and else zero."""
        return self.with_nans(self.const(0), self._zero_times_infinity(a, b), a, b)

    def fdiv(self, a: Node, b: Node) -> Node:
        graph, numbers, size = self.graph, self.numbers, self.format.fraction_bits + 1
        x, y = (numbers.normalised(self.unpacked(each)) for each in (a, b))
        rest, divisor = (graph.resize(each.significand, size + 1) for each in (x, y))
        digits = []
        for _ in range(size + 2):
            digits.append(graph.relation(">=", rest, divisor))
            rest = graph.select(digits[-1], graph.make("sub", rest, divisor), rest)
            rest = numbers.padded(graph.extract(rest, 0, size), size + 1)
        sign = graph.make("xor", x.sign, y.sign)
        exponent = graph.make("sub", x.exponent, y.exponent)
        result = self.packed(Number(sign, exponent, graph.concat(*digits, numbers.nonzero(rest))))
        result = graph.select(self.is_infinite(b), self.signed(sign, 0), result)
        is_pole = graph.or_(self.is_infinite(a), self.is_zero(b))
        result = graph.select(is_pole, self.signed(sign, self.format.infinity), result)
        invalid = graph.and_(is_pole, graph.or_(self.is_zero(a), self.is_infinite(b)))
        return self.with_nans(result, invalid, a, b)

    def fsqrt(self, a: Node) -> Node:
        graph, numbers, size = self.graph, self.numbers, self.format.fraction_bits + 2
        sign, exponent, bits = numbers.normalised(self.unpacked(a))
        square = graph.select(
            graph.extract(exponent, 0, 1),
            numbers.padded(bits, 2 * size),
            graph.resize(numbers.padded(bits, 2 * size - 1), 2 * size),
        )
        root = rest = graph.false
        for place in reversed(range(size)):
            rest = graph.concat(rest, graph.extract(square, 2 * place, 2))
            rest = graph.resize(rest, root.width + 3)
            trial = graph.resize(graph.concat(root, graph.const(1, 2)), rest.width)
            fits = graph.relation(">=", rest, trial)
            rest = graph.select(fits, graph.make("sub", rest, trial), rest)
            root = graph.concat(root, fits)
        half = numbers.plus(graph.make("ashr", exponent, numbers.exponent(1)), 1)
        result = self.packed(Number(sign, half, graph.concat(root, numbers.nonzero(rest))))
        invalid = graph.and_(sign, graph.not_(self.is_zero(a)))
        return self.with_nans(graph.select(self.is_infinite(a), a, result), invalid, a)

    def _where_finite(self, a: Node, result: Node) -> Node:
        is_special = self.graph.eq(self.exponent(a), self.exponent(self.const(-1)))
        return self.graph.select(is_special, self.quieted(a), result)

    def fround(self, a: Node) -> Node:
        graph, numbers = self.graph, self.numbers
        sign, exponent, bits = self.unpacked(a)
        units = numbers.exponent(self.format.fraction_bits)
        distance = graph.make("sub", units, exponent)
        fixed = numbers.shifted_right(numbers.padded(bits, bits.width + 2), distance)
        increment = graph.resize(numbers.increments(sign, fixed, self.rounding), bits.width)
        whole = graph.make("add", numbers.top(fixed, bits.width), increment)
        result = numbers.packed(Number(sign, units, whole), self.format, "zero")
        return graph.select(graph.compare("slt", exponent, units), result, self.quieted(a))

    def fldexp(self, a: Node, count: Node) -> Node:
        graph, number = self.graph, self.unpacked(a)
        limit = 2 * (self.format.bias + self.format.fraction_bits) + 4
        count = graph.make("smin", count, graph.const(limit, 32))
        count = graph.make("smax", count, graph.const(-limit, 32))
        exponent = graph.make("add", number.exponent, graph.resize(count, number.exponent.width))
        return self._where_finite(a, self.packed(number._replace(exponent=exponent)))

    def fconvert(self, a: Node) -> Node:
        graph, numbers = self.graph, self.numbers
        source = Circuit(graph, self.op._replace(params=self.op.params[2:]))
        size = self.format.fraction_bits
        payload = source.fraction(source.quieted(a))
        payload = numbers.top(numbers.padded(payload, max(size, payload.width)), size)
        special = graph.concat(source.sign(a), self.exponent(self.const(-1)), payload)
        is_special = graph.or_(source.is_nan(a), source.is_infinite(a))
        return graph.select(is_special, special, self.packed(numbers.unpacked(a, source.format)))

    def _negated_if(self, condition: Node, whole: Node) -> Node:
        negated = self.graph.make("sub", self.graph.const(0, whole.width), whole)
        return self.graph.select(condition, negated, whole)

    def ffromint(self, whole: Node) -> Node:
        sign = self.numbers.top(whole, 1) if self.op.params[2] else self.graph.false
        magnitude = self.graph.resize(self._negated_if(sign, whole), whole.width + 1)
        return self.packed(Number(sign, self.numbers.exponent(whole.width), magnitude))

    def ftoint(self, a: Node) -> Node:
        graph, numbers, width = self.graph, self.numbers, self.op.width
        is_signed = self.op.params[1]
        sign, exponent, bits = self.unpacked(a)
        aligned = numbers.padded(bits, max(bits.width, width + 1))
        distance = graph.make("sub", numbers.exponent(width - 1), exponent)
        whole = numbers.top(numbers.shifted_right(aligned, distance), width)
        too_large = graph.or_(
            graph.relation(">=", exponent, numbers.exponent(width - is_signed), signed=True),
            self.is_infinite(a),
        )
        greatest = graph.const(ones(width - is_signed), width)
        if is_signed:
            limit = graph.select(sign, graph.not_(greatest), greatest)
            result = graph.select(too_large, limit, self._negated_if(sign, whole))
            gives_zero = self.is_nan(a)
        else:
            result = graph.select(too_large, greatest, whole)
            gives_zero = graph.or_(self.is_nan(a), sign)
        return graph.select(gives_zero, graph.const(0, width), result)

    def is_nan(self, value: Node) -> Node:
        return self.graph.compare("ult", self.const(self.format.infinity), self.magnitude(value))

    fisnan = is_nan

    def forder(self, a: Node) -> Node:
        flipped = self.graph.make("xor", a, self.const(self.format.sign - 1))
        return self.graph.select(self.sign(a), flipped, a)

    def fflush(self, a: Node) -> Node:
        graph, fraction = self.graph, self.fraction(a)
        kept = graph.select(
            graph.is_zero(self.exponent(a)), graph.const(0, fraction.width), fraction
        )
        return graph.insert(a, 0, kept)
