"""Float operations. Each rewrite is exact, in NaN payloads and in the sign of zero too."""

from smtsem.core.floats import Format, Rounding
from smtsem.core.ops import Op, signed
from smtsem.graph import Node
from smtsem.ieee import Ieee
from smtsem.terms.base import Rewriter, Rule

_ARITHMETIC = ("fadd", "fmul", "ffma", "fdiv", "fsqrt", "fround", "fldexp", "fconvert")


def neutral_zero(format_: Format, rounding: Rounding) -> int:
    """The zero whose addition changes no number, not even the other zero."""
    return 0 if rounding == "down" else format_.sign


def _fused(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    a, b, c = args
    if not b.fixed and (a.fixed or a.index > b.index):
        return terms.apply(op, (b, a, c))
    format_, rounding, *scale = op.params
    floats = Ieee(terms, format_)
    if scale:
        return None
    if b.value == format_.one:
        return floats.rounded("fadd", rounding, a, c)
    if b.value == format_.one | format_.sign:
        negated = terms.select(floats.is_nan(a), a, floats.negated(a))
        return floats.rounded("fadd", rounding, negated, c)
    if c.value == neutral_zero(format_, rounding):
        return floats.rounded("fmul", rounding, a, b)
    if all(_has_room(format_, _widened_from(factor, format_)) for factor in (a, b)):
        return floats.rounded("fadd", rounding, floats.rounded("fmul", rounding, a, b), c)
    return None


def _widened_from(value: Node, format_: Format) -> Format | None:
    """The format from which the value was converted to `format_`, if it was."""
    is_converted = value.name == "fconvert" and value.op.params[0] == format_
    return value.op.params[2] if is_converted else None


def _has_room(wide: Format, narrow: Format | None) -> bool:
    """Whether a product of narrow floats is exact, and rounding twice is like rounding once.

    See Figueroa, "When is double rounding innocuous?" (1995).
    """
    return (
        narrow is not None
        and wide.fraction_bits >= 2 * narrow.fraction_bits + 3
        and wide.exponent_bits >= narrow.exponent_bits + 2
    )


def _conversion(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    (value,), (narrow, rounding, wide) = args, op.params
    if (
        value.name in ("fadd", "fmul", "fdiv", "fsqrt")
        and value.op.params == (wide, rounding)
        and _has_room(wide, narrow)
        and all(_widened_from(operand, wide) == narrow for operand in value.args)
    ):
        operands = [operand.args[0] for operand in value.args]
        return Ieee(terms, narrow).rounded(value.name, rounding, *operands)
    return None


def _product(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    (a, b), format_ = args, op.params[0]
    if b.value == format_.one + format_.smallest_normal:
        return terms.apply(op._replace(name="fadd"), (a, a))
    return a if b.value == format_.one and _is_quiet(a, format_) else None


def _sum(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    a, b = args
    return a if b.value == neutral_zero(*op.params) and _is_quiet(a, op.params[0]) else None


def _is_quiet(value: Node, format_: Format) -> bool:
    """Whether the value is a result of arithmetic, and so no signaling NaN."""
    return value.name in _ARITHMETIC and value.op.params[0] == format_


def _times_power_of_two(terms: Rewriter, op: Op, value: Node, power: int) -> Node | None:
    format_ = op.params[0]
    if not -format_.bias < power <= format_.bias:
        return None
    factor = terms.const(format_.one + power * format_.smallest_normal, op.width)
    return terms.apply(op._replace(name="fmul"), (value, factor))


def _scaled(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    value, count = args
    if count.value is None:
        return None
    return _times_power_of_two(terms, op, value, signed(count.value, count.width))


def _quotient(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    (value, divisor), format_ = args, op.params[0]
    field, fraction = divmod(divisor.value or 0, format_.smallest_normal)
    if field == 0 or fraction:
        return None
    return _times_power_of_two(terms, op, value, format_.bias - field)


def _below_moves(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    """A flush or an ordering goes down through moves, to meet the one before it.

    So a tree of float maxima becomes a tree of integer ones.
    """
    (value,) = args
    if value.op == op:
        return value if op.name == "fflush" else value.args[0]
    if value.name == "gather":
        return terms.gather(terms.apply(op, value.args[:1]), value.args[1])
    if value.name == "select" and value.args[0].fixed:
        return terms.select(value.args[0], *[terms.apply(op, (arm,)) for arm in value.args[1:]])
    return None


def _unquieted(value: Node, format_: Format) -> Node:
    """Without an addition of the neutral zero or a product with one, which only quiet a NaN."""
    if value.name not in ("fadd", "fmul") or value.op.params[0] != format_:
        return value
    neutral = format_.one if value.name == "fmul" else neutral_zero(*value.op.params)
    return value.args[0] if value.args[1].value == neutral else value


def _sign_first(terms: Rewriter, value: Node, format_: Format) -> Node:
    """A widened value whose sign was then changed, as one whose sign was changed first."""
    flips = value.name == "xor" and value.args[1].value == format_.sign
    signed_ = value.args[0] if flips else value
    magnitude = signed_.args[-1] if signed_.name == "concat" else signed_
    is_rest = magnitude.op == Op("extract", format_.width - 1, (0, format_.width))
    widened = magnitude.args[0] if is_rest and magnitude is not signed_ else signed_
    narrow = _widened_from(widened, format_)
    if widened is value or narrow is None or not format_.holds(narrow):
        return value
    source = widened.args[0]
    sign = Ieee(terms, narrow).sign(source) if widened is signed_ else signed_.args[0]
    changed = terms.insert(source, narrow.width - 1, terms.not_(sign) if flips else sign)
    return terms.apply(widened.op, (changed,))


def _on_plain_operands(rule: Rule) -> Rule:
    """For an operation that quiets its operands itself."""

    def rewrite(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
        format_ = op.params[0]
        bare = tuple([_sign_first(terms, _unquieted(arg, format_), format_) for arg in args])
        return rule(terms, op, args) if bare == args else terms.apply(op, bare)

    return rewrite


RULES: dict[str, Rule] = {
    "fadd": _on_plain_operands(_sum),
    "ffma": _on_plain_operands(_fused),
    "fconvert": _conversion,
    "fmul": _on_plain_operands(_product),
    "fldexp": _scaled,
    "fdiv": _on_plain_operands(_quotient),
    "fflush": _below_moves,
    "forder": _below_moves,
}
