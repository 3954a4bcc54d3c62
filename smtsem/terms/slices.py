"""Moves of bits. Extensions and constant shifts and masks all become slices, side by side."""

from smtsem.core.ops import Op
from smtsem.graph import Node, placed_parts
from smtsem.terms import products, sums
from smtsem.terms.base import Rewriter, Rule

_ARITHMETIC = ("add", "sub", "mul")


def _extract(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    (whole,), low, width = args, op.params[0], op.width
    name = whole.name
    if name == "extract":
        return terms.extract(whole.args[0], whole.op.params[0] + low, width)
    if name == "concat":
        parts = []
        for start, part in placed_parts(whole):
            first, last = max(low, start), min(low + width, start + part.width)
            if first < last:
                parts.append(terms.extract(part, first - start, last - first))
        return terms.concat(*parts)
    if name == "sext":
        source = whole.args[0]
        first = min(low, source.width - 1)
        field = terms.extract(source, first, min(width, source.width - first))
        return terms.resize(field, width, signed=True)
    if name == "ballot" and width == 1:
        return terms.gather(whole.args[0], terms.const(low, 32))
    if name == "select" and whole.args[1].fixed and whole.args[2].fixed:
        arms = [terms.extract(arm, low, width) for arm in whole.args[1:]]
        return terms.select(whole.args[0], *arms)
    if low == 0 and name in _ARITHMETIC:
        if whole.width > 32 >= width:
            halves = [terms.extract(arg, 0, 32) for arg in whole.args]
            return terms.extract(terms.make(name, *halves), 0, width)
        if name == "mul" and not whole.args[1].fixed:
            return products.low_product(terms, op, args)
        return sums.same_sum(terms, op, args)
    return None


def _joined(terms: Rewriter, high: Node, low: Node) -> Node | None:
    """Two neighbouring parts as one, if they are pieces of one thing."""
    if high.fixed and low.fixed:
        return terms.concat(high, low)
    if high.name == "extract":
        whole, start = high.args[0], high.op.params[0] - low.width
        is_piece = low.name == "extract" and low.args[0] is whole and low.op.params[0] == start
        if is_piece or (
            start == 0 and whole.name in _ARITHMETIC and terms.extract(whole, 0, low.width) is low
        ):
            return terms.extract(whole, start, high.width + low.width)
    if high.name == "sext":
        sign = high.args[0]
        if sign.width == 1 and sign is terms.extract(low, low.width - 1, 1):
            return terms.resize(low, high.width + low.width, signed=True)
    return None


def _concat(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    parts: list[Node] = []
    for arg in args:
        for part in arg.args if arg.name == "concat" else (arg,):
            while parts and (joined := _joined(terms, parts[-1], part)):
                parts.pop()
                part = joined
            parts.append(part)
    return None if tuple(parts) == args else terms.concat(*parts)


def _zero_extend(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    return terms.concat(terms.const(0, op.width - args[0].width), args[0])


def _sign_extend(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    (source,) = args
    if source.name == "sext":
        return terms.resize(source.args[0], op.width, signed=True)
    if source.name == "concat":
        top, *rest = source.args
        return terms.concat(terms.resize(top, top.width + op.width - source.width, True), *rest)
    return None


def _shift(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    (value, amount), width = args, op.width
    count = amount.value
    if value.value == 0 or count == 0:
        return value
    if count is None:
        return None
    if op.name == "ashr":
        count = min(count, width - 1)
        return terms.resize(terms.extract(value, count, width - count), width, signed=True)
    if count >= width:
        return terms.const(0, width)
    if op.name == "shl":
        return terms.concat(terms.extract(value, 0, width - count), terms.const(0, count))
    return terms.concat(terms.const(0, count), terms.extract(value, count, width - count))


RULES: dict[str, Rule] = {
    "extract": _extract,
    "concat": _concat,
    "zext": _zero_extend,
    "sext": _sign_extend,
    "shl": _shift,
    "lshr": _shift,
    "ashr": _shift,
}
