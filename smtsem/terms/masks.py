"""What a mask says about the values that are read and written under it."""

from smtsem.core.ops import MOVES_BITS, Op
from smtsem.graph import Node
from smtsem.terms.base import Rewriter, Rule, TruthTable
from smtsem.terms.bitwise import BITWISE, aligned, truth_table

_DEEPEST_WHEN = 24
_DEEPEST_NARROW = 8
_MOST_CONJUNCTS = 64


def masked_write(terms: Rewriter, mask: Node, new: Node, old: Node) -> Node | None:
    """A simpler form of `mask ? new : old`."""
    if new.name == "select" and new.args[0] is mask:
        return terms.select(mask, new.args[1], old)
    if old.width and (narrower := _changes_only(terms, mask, new, old)):
        return narrower
    if old.name == "select":
        earlier = old.args[0]
        if earlier is mask or (earlier.name == "and" and mask in earlier.args):
            return terms.select(mask, new, old.args[2])
        if old.width and (both_ways := _if_else(terms, mask, new, old)):
            return both_ways
    resolves = terms.has_assumptions and mask.varying and _reads_stores(new)
    if resolves and (resolved := terms.make("when", mask, new)) is not new:
        return terms.select(mask, resolved, old)
    if not mask.varying:
        for flag in flags_cleared_by(terms, mask):
            if _agree_with_no_lane_on(terms, flag, new, old):
                return old
    return None


def _changes_only(terms: Rewriter, mask: Node, value: Node, old: Node) -> Node | None:
    """A masked write, less the lanes in which it puts back what the register held."""
    if value.name != "select" and old.name != "select":
        return None
    read = Op("when", old.width), (mask, old)
    kept = old, terms.apply(*read) if terms.was_asked_for(*read) else old
    if value in kept:
        return old
    if value.name == "select" and value.args[2] in kept:
        return terms.select(terms.and_(mask, value.args[0]), value.args[1], old)
    if value.name == "select" and value.args[1] in kept:
        return terms.select(terms.and_(mask, terms.not_(value.args[0])), value.args[2], old)
    return None


def _if_else(terms: Rewriter, mask: Node, value: Node, earlier: Node) -> Node | None:
    """Writes under the two parts of a mask, as one write of a choice under all of it."""
    first, taken, old = earlier.args
    parts = first.name == "and" and aligned(truth_table(terms, first), truth_table(terms, mask))
    if not parts or parts[1] & parts[2]:
        return None
    union = TruthTable(tuple(parts[0]), parts[1] | parts[2])
    for whole, test in (first.args, first.args[::-1]):
        both = aligned(union, truth_table(terms, whole))
        if both and both[1] == both[2]:
            choice = terms.select(terms.make("when", whole, test), taken, value)
            return terms.select(whole, choice, old)
    return None


def flags_cleared_by(terms: Rewriter, condition: Node) -> list[Node]:
    """If the uniform condition says that a mask is empty, as EXECZ does, each lane's bit of it."""
    tests = condition.args if condition.name == "and" else (condition,)
    masks = [test.args[0] for test in tests if test.name == "eq" and test.args[1].value == 0]
    if [mask.width for mask in masks] == [32, 32] and terms.wave == 64:
        masks = [terms.concat(*masks), terms.concat(*reversed(masks))]
    return [terms.lanebit(mask) for mask in masks if mask.width == terms.wave]


def _agree_with_no_lane_on(terms: Rewriter, flag: Node, a: Node, b: Node) -> bool:
    """If so, skipping code where a mask is empty changes nothing."""
    if a.width == 1:
        return bool(_implied(terms, terms.make("xor", a, b), flag))
    whole = a.args[0] if a.name == "extract" else a
    if whole.name != "ballot":
        return _with_no_lane_on(terms, flag, a) is _with_no_lane_on(terms, flag, b)
    bit = whole.args[0]
    masks = map(terms.ballot, (terms.or_(bit, flag), terms.and_(bit, terms.not_(flag))))
    return any(b is (mask if a is whole else terms.apply(a.op, (mask,))) for mask in masks)


def _with_no_lane_on(terms: Rewriter, flag: Node, value: Node) -> Node:
    """The value without its latest writes, if they were made only in lanes that have the flag."""
    while value.name == "select" and _implied(terms, value.args[0], flag):
        value = value.args[2]
    return value


def decided(terms: Rewriter, given: Node, condition: Node) -> bool | None:
    """The value that `condition` must have where `given` holds, if that is plain to see."""
    if given.varying and not condition.varying:
        is_negated = condition.name == "not"
        flags = flags_cleared_by(terms, condition.args[0] if is_negated else condition)
        if any(_implied(terms, given, flag) for flag in flags):
            return is_negated
    return _implied(terms, given, condition)


def _implied(terms: Rewriter, given: Node, condition: Node) -> bool | None:
    wanted = truth_table(terms, condition)
    pending = [given]
    for _ in range(_MOST_CONJUNCTS):
        if not pending:
            break
        conjunct = pending.pop()
        if conjunct is condition:
            return True
        if both := aligned(truth_table(terms, conjunct), wanted):
            _, known, asked = both
            if known & asked in (0, known):
                return bool(known & asked)
        if conjunct.name == "and":
            pending += conjunct.args
    return None


def _reads_stores(value: Node) -> bool:
    """Whether it is a load that a store may overlap, or is made of slices of one."""
    if value.name == "load":
        return value.args[0].name == "store"
    return value.name in MOVES_BITS and any(map(_reads_stores, value.args))


def _oldest_conjunct(mask: Node) -> Node:
    for _ in range(_MOST_CONJUNCTS):
        if mask.name != "and":
            break
        mask = mask.args[0]
    return mask


def _adds_only_later_tests(terms: Rewriter, mask: Node, outer: Node, value: Node) -> bool:
    """If so, no select in the value is on one of them."""
    added = set(truth_table(terms, mask).atoms).difference(truth_table(terms, outer).atoms)
    return all(x.index > value.index and x.name not in ("lanebit", *BITWISE) for x in added)


def _when(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    given, value = args
    if given.value is not None or terms.depth > _DEEPEST_WHEN:
        return value
    if value.width == 1 and not value.fixed:
        verdict = decided(terms, given, value)
        if verdict is not None:
            return terms.const(verdict, 1)
        if value.name in BITWISE:
            return terms.apply(value.op, tuple([terms.make("when", given, x) for x in value.args]))
    if terms.has_assumptions and _reads_stores(value):
        if value.name == "load":
            return terms.load_where(given, value)
        return terms.apply(value.op, tuple([terms.make("when", given, x) for x in value.args]))
    if value.name != "select":
        return value
    # Each new mask looks only so deep, while the outermost has met the whole history.
    outer = _oldest_conjunct(given)
    if outer is not given:
        simpler = terms.make("when", outer, value)
        if terms.depth > _DEEPEST_NARROW or _adds_only_later_tests(terms, given, outer, value):
            return simpler
        if simpler is not value:
            return terms.make("when", given, simpler)
    condition = terms.make("when", given, value.args[0])
    if condition.value is not None:
        return terms.make("when", given, value.args[1 if condition.value else 2])
    return terms.select(condition, *[terms.make("when", given, arm) for arm in value.args[1:]])


RULES: dict[str, Rule] = {"when": _when}
