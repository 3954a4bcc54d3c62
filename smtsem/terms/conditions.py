"""Comparisons and selects."""

from smtsem.core.ops import EXTREMES, Op, identity, ones
from smtsem.graph import Node, placed_parts, settled
from smtsem.terms.base import Rewriter, Rule
from smtsem.terms.masks import masked_write
from smtsem.terms.segments import by_halves
from smtsem.terms.sums import sum_of

_DEEPEST_BOUND = 3


def _of_choice(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    """A comparison between a constant and a choice of constants."""
    for side in (0, 1):
        choice = args[side]
        if args[1 - side].fixed and choice.name == "select":
            condition, *arms = choice.args
            if arms[0].fixed and arms[1].fixed:
                pairs = [(args[0], arm) if side else (arm, args[1]) for arm in arms]
                return terms.select(condition, *[terms.apply(op, pair) for pair in pairs])
    return None


def _equal(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    a, b = args
    if a is b:
        return terms.true
    if a.width == 1:
        return terms.not_(terms.make("xor", a, b))
    if b.fixed and a.name == "concat":
        pieces = [terms.eq(x, terms.extract(b, low, x.width)) for low, x in placed_parts(a)]
        return terms.and_(*pieces)
    if "add" in (a.name, b.name):
        x, y = sum_of(terms, a), sum_of(terms, b)
        if x.atoms == y.atoms:
            return terms.const(x.offset == y.offset, 1)
    return _of_choice(terms, op, args)


def largest(node: Node, depth: int = 0) -> int:
    """A bound on the node's unsigned value."""
    if node.fixed:
        return int(max(node.op.params))
    if node.name == "concat":
        return sum(largest(part, depth) << low for low, part in placed_parts(node))
    if node.name == "add" and depth < _DEEPEST_BOUND:
        return min(sum(largest(arg, depth + 1) for arg in node.args), ones(node.width))
    return ones(node.width)


def _less(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    a, b = args
    if a is b:
        return terms.false
    if op.name == "ult":
        if b.value == 0 or (a.value is not None and a.value >= largest(b)):
            return terms.false
        if b.value is not None and largest(a) < b.value:
            return terms.true
    return _of_choice(terms, op, args)


def _extreme(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    a, b = args
    return a if a is b or b.value == identity(op.name, op.width) else None


def _select(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    condition, a, b = args
    if arm := settled(op, args):
        return arm
    if condition.name == "not":
        return terms.select(condition.args[0], b, a)
    if simpler := masked_write(terms, condition, a, b):
        return simpler
    if op.width == 1:
        return terms.or_(terms.and_(condition, a), terms.and_(terms.not_(condition), b))
    if a.value is not None and b.value == 0 and a.value in (1, ones(op.width)):
        return terms.resize(condition, op.width, signed=a.value != 1)
    if extreme := _as_extreme(terms, condition, a, b):
        return extreme
    for guard, less in (condition.args, condition.args[::-1]) if condition.name == "and" else ():
        if less.args in ((a, b), (b, a)) and (extreme := _as_extreme(terms, less, a, b)):
            return terms.select(guard, extreme, b)
    if op.width == 64 and (condition.varying or a.varying or b.varying):
        return by_halves(terms, "select", args)
    return None


def _as_extreme(terms: Rewriter, less: Node, a: Node, b: Node) -> Node | None:
    """`less ? a : b` as a minimum or a maximum, or as one register of a 64-bit one."""
    if less.name not in ("ult", "slt"):
        return None
    wholes = less.args
    is_half = (wholes[0].width, a.width) == (64, 32)
    for low in (0, 32) if is_half else (0,) if wholes[0].width == a.width else ():
        parts = tuple([terms.extract(whole, low, a.width) for whole in wholes])
        if parts in ((a, b), (b, a)):
            name = less.name[0] + ("min" if parts[0] is a else "max")
            return terms.extract(terms.make(name, *wholes), low, a.width)
    return None


RULES: dict[str, Rule] = {
    "eq": _equal,
    "ult": _less,
    "slt": _less,
    **dict.fromkeys(EXTREMES, _extreme),
    "select": _select,
    "same_memory": lambda terms, _, args: terms.true if args[0] is args[1] else None,
}
