"""Tells which accesses cannot touch the same bytes, by their form or else by the assumptions."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from smtsem.core.locations import other_lane
from smtsem.core.ops import index_width, signed
from smtsem.graph import Node, factors
from smtsem.terms.base import Rewriter
from smtsem.terms.memory_places import Place, Span, Spread, can_overlap, span_of, spread_of

_MARGINS = (1 << 16, 1 << 12, 1 << 8)
"""Once two accesses are shown apart, their neighbours within these distances are tried too."""
_MOST_REFUSALS = 2


class Access(NamedTuple):
    """Its span holds only the lanes that may be enabled."""

    span: Span
    enabled: Node


@dataclass
class _Answers:
    """What the solver said about the distance between two bases."""

    impossible: list[range] = field(default_factory=list)
    refusals: int = 0
    margins: tuple[int, ...] = _MARGINS

    def rule_out(self, distances: range) -> bool:
        return any(distances[0] in known and distances[-1] in known for known in self.impossible)


class Aliasing:
    def __init__(self, terms: Rewriter) -> None:
        self.terms = terms
        self._spans: dict[tuple[str, Node], Span] = {}
        self._spreads: dict[Hashable, Spread] = {}
        self._answers: dict[Hashable, _Answers] = {}
        self._lanes: dict[Node, tuple[int, ...]] = {}

    def span(self, space: str, address: Node, size: int) -> Span:
        if (space, address) not in self._spans:
            self._spans[space, address] = span_of(self.terms, space, address, 0)
        return self._spans[space, address].part(0, size)

    def possible_lanes(self, enabled: Node) -> tuple[int, ...]:
        """Those in which no table among its conjuncts is false."""
        if enabled not in self._lanes:
            rows = [each.op.params for each in factors(enabled) if each.fixed]
            self._lanes[enabled] = tuple(
                lane for lane in range(self.terms.wave) if all(row[lane % len(row)] for row in rows)
            )
        return self._lanes[enabled]

    def access(self, span: Span, enabled: Node) -> Access:
        return Access(span.in_lanes(self.possible_lanes(enabled)), enabled)

    def are_disjoint(self, a: Access, b: Access) -> bool:
        """Whether no enabled lane of `a` can touch a byte that one of `b` does."""
        return self._never_meet(a, b, self._pairs(a, b))

    def are_known_disjoint(self, a: Access, b: Access) -> bool:
        """The same, with no new question to the solver."""
        pairs = self._pairs(a, b)
        if self._apart_by_form(a.span, b.span, pairs):
            return True
        answers = self._answers.get(_question(a, b, pairs, False))
        return answers is not None and answers.rule_out(_distances_that_meet(a.span, b.span))

    def _pairs(self, a: Access, b: Access) -> str:
        return "same" if a.span.owner is b.span.owner is self.terms.lane else "all"

    def lanes_are_apart(self, access: Access, insist: bool = False) -> bool:
        """Whether no two enabled lanes can touch one byte. `insist` always asks the solver."""
        span = access.span
        if span.owner is self.terms.lane or len(span.place.pattern.lanes) == 1:
            return True
        return self._never_meet(access, access, "other", insist)

    def lanes_never_straddle(self, access: Access, unit: int) -> bool:
        """Whether any two lanes touch the same bytes or none in common: no head meets a tail."""
        span = access.span
        parts = span.part(0, unit), span.part(unit, span.size - unit)
        return span.size == unit or self.are_disjoint(*[Access(x, access.enabled) for x in parts])

    def _never_meet(self, a: Access, b: Access, pairs: str, insist: bool = False) -> bool:
        if self._apart_by_form(a.span, b.span, pairs):
            return True
        return (insist or self.terms.has_assumptions) and self._by_solver(a, b, pairs, insist)

    def _apart_by_form(self, x: Span, y: Span, pairs: str) -> bool:
        if not self._can_overlap(x.place, x.size, y.place, y.size, pairs):
            return True
        is_wide = x.low.width < x.place.width
        return is_wide and not self._can_overlap(x.low, x.size, y.low, y.size, pairs)

    def _can_overlap(self, a: Place, a_size: int, b: Place, b_size: int, pairs: str) -> bool:
        key = (a.base, b.base, a.width, pairs == "same")
        if key not in self._spreads:
            self._spreads[key] = spread_of(*key)
        return can_overlap(a, a_size, b, b_size, self._spreads[key], pairs)

    def _by_solver(self, a: Access, b: Access, pairs: str, insist: bool) -> bool:
        """An answer is kept as a range of distances, so that one serves a whole run of accesses."""
        answers = self._answers.setdefault(_question(a, b, pairs, insist), _Answers())
        meeting = _distances_that_meet(a.span, b.span)
        if answers.rule_out(meeting):
            return True
        if answers.refusals == _MOST_REFUSALS:
            return False
        if not self._rules_out(a, b, pairs, meeting, insist):
            answers.refusals += 1
            return False
        while answers.margins:
            wider = range(meeting.start - answers.margins[0], meeting.stop + answers.margins[0])
            if self._rules_out(a, b, pairs, wider, insist):
                meeting = wider
                break
            answers.margins = answers.margins[1:]
        answers.impossible.append(meeting)
        return True

    def _rules_out(self, a: Access, b: Access, pairs: str, distances: range, insist: bool) -> bool:
        about = () if insist else _must_be_constrained(a.span, b.span)
        return self.terms.is_impossible(self._at_distance(a, b, pairs, distances), about)

    def meeting(self, a: Access, b: Access) -> Node:
        """That `a` in this lane touches a byte that `b` does, in a lane that a new input names."""
        pairs = "same" if a.span.owner else "all"
        return self._at_distance(a, b, pairs, _distances_that_meet(a.span, b.span))

    def _at_distance(self, a: Access, b: Access, pairs: str, distances: range) -> Node:
        """That `a` minus `b`, both less their offsets, is in the range."""
        terms, width = self.terms, a.span.place.width
        own = terms.extract(terms.lane, 0, index_width(terms.wave))
        other = own if pairs == "same" else terms.input(other_lane(terms.wave))
        x, y = (terms.extract(each.span.address, 0, width) for each in (a, b))
        offsets = [each.span.start - each.span.place.offset for each in (a, b)]
        shift = terms.const(offsets[0] - offsets[1] - distances.start, width)
        distance = terms.make("add", terms.make("sub", x, terms.gather(y, other)), shift)
        return terms.and_(
            terms.compare("ult", distance, terms.const(len(distances), width)),
            a.enabled,
            terms.gather(b.enabled, other),
            terms.not_(terms.eq(own, other)) if pairs == "other" else terms.true,
        )


def _question(a: Access, b: Access, pairs: str, insist: bool) -> Hashable:
    """All that an answer depends on but the distance."""
    x, y = a.span.place, b.span.place
    return x.base, x.pattern, a.enabled, y.base, y.pattern, b.enabled, pairs, insist


def _distances_that_meet(a: Span, b: Span) -> range:
    gap = signed((a.place.offset - b.place.offset) % (1 << a.place.width), a.place.width)
    return range(1 - a.size - gap, b.size - gap)


def _must_be_constrained(a: Span, b: Span) -> list[tuple[Node, ...]]:
    """Unless an assumption bears on some term of each group, the two are free to meet."""
    width, ours, theirs = a.place.width, a.place.base, b.place.base
    anywhere = [(atom,) for atom, factor in ours ^ theirs if _spans(atom, factor, width)]
    return [(a.address, b.address), *anywhere]


def _spans(atom: Node, factor: int, width: int) -> bool:
    """Whether the term alone can carry an address across half of the space."""
    return abs(signed(factor, width)) << atom.width >= 1 << width - 1
