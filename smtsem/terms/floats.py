"""Float operations. Each rewrite is exact, in NaN payloads and in the sign of zero too."""

from smtsem.core.floats import Format, Rounding
from smtsem.core.ops import Op, signed
from smtsem.graph import Node
from smtsem.ieee import Ieee
from smtsem.terms.base import Rewriter, Rule


def neutral_zero(format_: Format, rounding: Rounding) -> int:
    """The zero whose addition changes no number, not even the other zero."""
    return 0 if rounding == "down" else format_.sign


def _fused(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    a, b, c = args
    if not b.fixed and (a.fixed or a.index > b.index):
        return terms.apply(op, (b, a, c))
    format_, rounding, *scale = op.params
    if not scale and b.value == format_.one:
        return Ieee(terms, format_).rounded("fadd", rounding, a, c)
    if not scale and c.value == neutral_zero(format_, rounding):
        return Ieee(terms, format_).rounded("fmul", rounding, a, b)
    return None


def _product(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    (a, b), format_ = args, op.params[0]
    if b.value == format_.one + format_.smallest_normal:
        return terms.apply(op._replace(name="fadd"), (a, a))
    return None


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


def _comes_from(op: Op, value: Node) -> bool:
    """Whether the value is a result of `op`, perhaps in another lane."""
    return (value.args[0] if value.name == "gather" else value).op == op


def _flush(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    return args[0] if _comes_from(op, args[0]) else None


def _order(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    """It cancels through moves, so that a tree of float maxima is a tree of integer ones."""
    (value,) = args
    if value.op == op:
        return value.args[0]
    if value.name == "gather":
        return terms.gather(terms.apply(op, value.args[:1]), value.args[1])
    if value.name == "select" and value.args[0].fixed:
        return terms.select(value.args[0], *[terms.apply(op, (arm,)) for arm in value.args[1:]])
    return None


RULES: dict[str, Rule] = {
    "ffma": _fused,
    "fmul": _product,
    "fldexp": _scaled,
    "fdiv": _quotient,
    "fflush": _flush,
    "forder": _order,
}
