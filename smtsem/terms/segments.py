"""Operations that act on each stretch of bits by itself."""

from itertools import pairwise

from smtsem.core.ops import ones
from smtsem.graph import Node, placed_parts
from smtsem.terms.base import Rewriter

_MOST_EDGES = 4
"""A constant with more changes between 0 and 1 stays a mask, for slices would cost more."""


def _plain_bits(node: Node) -> tuple[int, int, int]:
    """Masks of the bits known to be 0 and 1, and of those at which a new part starts."""
    zeros = set_ = starts = 0
    for low, part in placed_parts(node):
        starts |= 1 << low
        if part.value is not None:
            edges = (part.value ^ part.value << 1) & ones(part.width) & ~1
            if edges.bit_count() <= _MOST_EDGES:
                zeros |= (ones(part.width) ^ part.value) << low
                set_ |= part.value << low
                starts |= edges << low
    return zeros, set_, starts


def side_by_side(terms: Rewriter, name: str, a: Node, b: Node) -> Node | None:
    """`a name b` as a concatenation, if in each bit one operand is a constant that settles it."""
    if (a.name != "concat" and name in ("xor", "add")) or b.name not in ("concat", "const"):
        return None
    (a_zeros, a_ones, a_starts), (b_zeros, b_ones, b_starts) = _plain_bits(a), _plain_bits(b)
    settled = a_zeros | b_zeros | (a_ones | b_ones if name in ("and", "or") else 0)
    if settled != ones(a.width):
        return None
    starts = a_starts | b_starts | 1 << a.width
    cuts = []
    while starts:
        cuts.append(starts.bit_length() - 1)
        starts ^= 1 << cuts[-1]
    parts = [
        terms.make(name, terms.extract(a, low, high - low), terms.extract(b, low, high - low))
        for high, low in pairwise(cuts)
    ]
    return terms.concat(*parts)


def by_halves(terms: Rewriter, name: str, args: tuple[Node, ...]) -> Node:
    """A 64-bit operation done on each register, as machine code does it."""

    def half(low: int) -> Node:
        return terms.make(name, *[x if x.width == 1 else terms.extract(x, low, 32) for x in args])

    return terms.concat(half(32), half(0))
