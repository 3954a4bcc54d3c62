"""Where lanes meet: gathers compose, and a mask's bits undo the ballot that made it."""

from itertools import pairwise

from smtsem.core.ops import MOVES_BITS, Op, ones
from smtsem.graph import Node, placed_parts
from smtsem.terms.base import Rewriter, Rule
from smtsem.terms.bitwise import BITWISE


def _gather(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    source, index = args
    if not source.varying or index is terms.extract(terms.lane, 0, index.width):
        return source
    if source is terms.lane:
        return terms.resize(index, 32)
    if source.name == "gather":
        return terms.gather(source.args[0], terms.gather(source.args[1], index))
    if source.name in MOVES_BITS:
        return terms.apply(source.op, tuple([terms.gather(part, index) for part in source.args]))
    if source.name == "select" and index.name == "extract" and index.args[0].name == "ctz":
        return _from_first_lane(terms, source, index)
    if source.name == "lanebit" and index.value is not None:
        mask = source.args[0]
        return terms.extract(mask, index.value % mask.width, 1)
    if source.name == "select" and source.args[0].fixed and index.fixed:
        chosen = terms.gather(source.args[0], index).value
        if chosen is not None:
            return terms.gather(source.args[1 if chosen else 2], index)
    return None


def _from_first_lane(terms: Rewriter, source: Node, index: Node) -> Node | None:
    """The first lane of a mask is in it, unless the mask is empty: then it is lane 0."""
    mask = index.args[0].args[0]
    if mask.varying or mask.width != terms.wave or index.op.params[0]:
        return None
    inside = terms.make("when", terms.lanebit(mask), source)
    if inside.index >= source.index:
        return None
    otherwise = terms.in_first_lane(source)
    return terms.select(terms.is_zero(mask), otherwise, terms.gather(inside, index))


def _ballot(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    (flag,) = args
    if not flag.varying:
        return terms.resize(flag, op.width, signed=True)
    if flag.name == "lanebit" and flag.args[0].width == op.width:
        return flag.args[0]
    return None


def _is_lane_wise(mask: Node) -> bool:
    """Whether `lanebit` of it says more than that some bit is read."""
    return mask.fixed or (mask.args[0] if mask.name == "extract" else mask).name in (
        "ballot",
        *BITWISE,
    )


def _masked(terms: Rewriter, mask: Node) -> Node | None:
    """The bits of a mask that had some stretches cleared or set, and the rest left in place."""
    words: dict[int, Node] = {}
    kept = set_ = 0
    for low, part in placed_parts(mask):
        if part.value is not None:
            set_ |= part.value << low
            continue
        word, start = (part.args[0], part.op.params[0]) if part.name == "extract" else (part, 0)
        if words.setdefault(low - start, word) is not word:
            return None
        kept |= ones(part.width) << low
    starts = [mask.width, *words]
    spans = [high - low for high, low in pairwise(starts)]
    if starts[-1] or spans != [word.width for word in words.values()] or kept == ones(mask.width):
        return None
    whole = terms.concat(*words.values())
    kept_bits, set_bits = (terms.lanebit(terms.const(bits, mask.width)) for bits in (kept, set_))
    return terms.or_(terms.and_(terms.lanebit(whole), kept_bits), set_bits)


def _lane_bit(terms: Rewriter, op: Op, args: tuple[Node, ...]) -> Node | None:
    (mask,) = args
    if mask.name == "ballot":
        return mask.args[0]
    if mask.name in BITWISE:
        return terms.make(mask.name, *map(terms.lanebit, mask.args))
    if mask.name == "select":
        return terms.select(mask.args[0], *map(terms.lanebit, mask.args[1:]))
    if mask.name == "sext" and mask.args[0].width == 1:
        return mask.args[0]
    if mask.name == "extract" and mask.args[0].name == "ballot":
        lanes = [mask.op.params[0] + lane % mask.width for lane in range(terms.wave)]
        return terms.gather(mask.args[0].args[0], terms.table(lanes, 32))
    if mask.name == "concat" and (bits := _masked(terms, mask)):
        return bits
    if mask.op == Op("concat", 64, (32, 32)) and any(map(_is_lane_wise, mask.args)):
        return terms.select(terms.extract(terms.lane, 5, 1), *map(terms.lanebit, mask.args))
    return None


RULES: dict[str, Rule] = {"gather": _gather, "ballot": _ballot, "lanebit": _lane_bit}
