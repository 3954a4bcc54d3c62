"""Products and quotients. Every wide product is built from those of 32 bits, so equal ones meet."""

from smtsem.core.ops import Op, signed
from smtsem.graph import Node
from smtsem.terms.base import Rewriter, Rule
from smtsem.terms.quotients import signed_quotient, unsigned_quotient
from smtsem.terms.sums import same_sum

_NARROW = (8, 16)


def low_product(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    """A narrow product, or the low bits of a wider one: only its factors' low bits matter."""
    if op.width not in _NARROW:
        return None
    factors = args if op.name == "mul" else args[0].args
    low = frozenset(terms.extract(factor, 0, op.width) for factor in factors)
    return terms.first_with(("mul", low), op, args, any(factor.varying for factor in low))


def _multiply(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    a, b = args
    if op.width == 1:
        return terms.and_(a, b)
    if b.value == 1:
        return a
    if b.value is not None:
        return same_sum(terms, op, args)
    zero = terms.const(0, op.width)
    for factor, other in ((a, b), (b, a)):
        if factor.name == "sext" and factor.args[0].width == 1:
            return terms.select(factor.args[0], terms.make("sub", zero, other), zero)
    return by_words(terms, a, b) if op.width == 64 else low_product(terms, op, args)


def by_words(terms: Rewriter, a: Node, b: Node) -> Node:
    """A product from those of its factors' halves."""
    half = a.width // 2
    a_low, b_low = terms.extract(a, 0, half), terms.extract(b, 0, half)
    a_high, b_high = terms.extract(a, half, half), terms.extract(b, half, half)
    crossed = terms.make("add", terms.make("mul", a_low, b_high), terms.make("mul", a_high, b_low))
    high = terms.make("add", terms.make("mulhi", a_low, b_low), crossed)
    return terms.concat(high, terms.make("mul", a_low, b_low))


def _high_product(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    if op.width == 32 and args[1].value is None:
        spare = sum(x.args[0].width for x in args if x.name == "concat" and x.args[0].value == 0)
        return terms.const(0, 32) if spare >= 32 else None
    wide = [terms.resize(x, 2 * op.width) for x in args]
    return terms.extract(terms.make("mul", *wide), op.width, op.width)


def _divide(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    value, divisor = args[0], args[1].value
    if divisor is None:
        return None
    is_signed = op.name[0] == "s"
    factor = signed(divisor, op.width) if is_signed else divisor
    if op.width == 32 and abs(factor).bit_count() > 1:
        quotient = (signed_quotient if is_signed else unsigned_quotient)(terms, value, factor)
        if op.name.endswith("div"):
            return quotient
        return terms.make("sub", value, terms.make("mul", quotient, args[1]))
    if is_signed or divisor.bit_count() != 1:
        return None
    if op.name == "urem":
        return terms.and_(value, terms.const(divisor - 1, op.width))
    return terms.make("lshr", value, terms.const(divisor.bit_length() - 1, op.width))


RULES: dict[str, Rule] = {
    "mul": _multiply,
    "mulhi": _high_product,
    "udiv": _divide,
    "urem": _divide,
    "sdiv": _divide,
    "srem": _divide,
}
