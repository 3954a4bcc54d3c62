"""Resolves a load against the stores before it.

Where both have one uniform base, each lane's bytes come from lanes known in advance, so the load
becomes a fixed gather. What is left is read in dwords, whatever the width of the access.
"""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from smtsem.core.ops import Op, ones, signed
from smtsem.emulator.arrays import Array
from smtsem.graph import Node
from smtsem.terms.memory_aliasing import Access, Aliasing
from smtsem.terms.memory_places import Pattern, Span, is_uniform
from smtsem.terms.memory_stores import Stored, known_contents
from smtsem.terms.memory_stretches import Stretches

_PASSED_ONE_BY_ONE = 4


class _Layer(NamedTuple):
    """Where `hit` holds, a store supplies `value`."""

    hit: Node
    value: Node


class _Sources(NamedTuple):
    """For each lane of a load: whether it lies inside a store, in which lane's, and how far in."""

    inside: Array
    lanes: Array
    starts: Array


@lru_cache(maxsize=1 << 13)
def _sources(load: Pattern, size: int, store: Pattern, stored: int, gap: int) -> _Sources | None:
    """None if some lane's bytes lie partly inside. The store's lanes must not partly overlap."""
    starts = np.subtract.outer(load.offsets, store.offsets) + gap
    whole = _wholly_inside(starts, size, stored)
    if whole is None:
        return None
    chosen = np.arange(len(whole)), whole.argmax(axis=1)
    return _Sources(whole[chosen], np.take(store.lanes, chosen[1]), starts[chosen])


class _Split(Exception):
    """A store covers only part of a piece, whose halves must be looked up on their own."""


class Loads:
    def __init__(self, aliasing: Aliasing, stored: Callable[[Node], Stored]) -> None:
        self.terms = aliasing.terms
        self.aliasing = aliasing
        self._stored = stored
        self._stretches = Stretches(aliasing, stored)
        self._resolved: dict[Hashable, Node] = {}
        self._unresolved: dict[Hashable, Node] = {}

    def load(self, op: Op, memory: Node, address: Node, wanted: Node | None = None) -> Node:
        """With `wanted`, the result is right only in the lanes where that holds."""
        space, wanted = op.params[0], wanted or self.terms.true
        span, pieces, start = self.aliasing.span(space, address, op.width // 8), [], 0
        while start < span.size:
            size = min(4 - (span.place.offset + start) % 4, span.size - start)
            pieces.append(self._piece(memory, space, span.part(start, size), wanted))
            start += size
        value = self.terms.concat(*reversed(pieces))
        # An equal address met earlier may have looked varying.
        return value if address.varying else self.terms.in_first_lane(value)

    def is_load_of(self, value: Node, memory: Node, space: str, address: Node) -> bool:
        """Whether the value is known to be what the memory already holds there."""
        part = value
        while part.name in ("concat", "extract"):
            part = part.args[0]
        if part.name != "load" or part.op.params[0] != space:
            return False
        ours, theirs = (self.aliasing.span(space, x, 0).place for x in (address, part.args[1]))
        op = Op("load", value.width, (space,))
        return ours.base == theirs.base and self.terms.apply(op, (memory, address)) is value

    def _piece(self, memory: Node, space: str, span: Span, wanted: Node) -> Node:
        """At most a dword."""
        terms, key, top = self.terms, (span.key, wanted), memory
        access, layers = Access(span, wanted), []
        missing, passed = terms.true, 0
        while (value := self._resolved.get((memory, key))) is None and memory.name == "store":
            if self.aliasing.are_disjoint(access, self._stored(memory).access):
                passed += 1
                is_far = passed > _PASSED_ONE_BY_ONE
                memory = self._stretches.past(memory, access) if is_far else memory.args[0]
                continue
            try:
                layer = self._layer(span, memory)
            except _Split:
                value = self._halves(memory, space, span, wanted)
                break
            if layer is None:
                layers += self._own_value(span, memory)
                break
            layers.append(layer)
            if layer.hit.fixed:
                missing = terms.and_(missing, terms.not_(layer.hit))
            if missing is terms.false:
                value = layers.pop().value
                break
            memory = memory.args[0]
        value = value or self._from(memory, space, span)
        for hit, supplied in reversed(layers):
            value = terms.select(hit, supplied, value)
        self._resolved[top, key] = value
        return value

    def _halves(self, memory: Node, space: str, span: Span, wanted: Node) -> Node:
        half = span.size // 2
        parts = span.part(half, span.size - half), span.part(0, half)
        return self.terms.concat(*[self._piece(memory, space, part, wanted) for part in parts])

    def _from(self, memory: Node, space: str, span: Span) -> Node:
        """Part of the load of a whole dword, which no rule looks at again."""
        terms, skipped = self.terms, span.place.offset % 4
        dword = span.part(-skipped, 4)
        key = (memory, dword.key)
        if key not in self._unresolved:
            op, address = Op("load", 32, (space,)), dword.first_byte(terms)
            known = known_contents(terms, op, memory, address)
            self._unresolved[key] = known or terms.add_node(op, (memory, address))
        return terms.extract(self._unresolved[key], 8 * skipped, 8 * span.size)

    def _layer(self, span: Span, store: Node) -> _Layer | None:
        """What the store supplies; None if that depends on more than the form of the addresses."""
        terms, (write, access, _) = self.terms, self._stored(store)
        mine, theirs = span.place, access.span.place
        is_private = span.owner is access.span.owner is terms.lane
        if mine.base != theirs.base or not write.is_whole:
            return None
        if not (is_private or (is_uniform(mine.base) and span.owner is access.span.owner is None)):
            return None
        gap = signed(mine.offset - theirs.offset & ones(mine.width), mine.width)
        if max(abs(gap), *(p.most - p.least for p in (mine.pattern, theirs.pattern))) >> 28:
            return None
        if is_private:
            sources = _own_sources(mine.pattern, span.size, theirs.pattern, access.span.size, gap)
        elif write.is_uniform or _spaced(theirs.pattern, access.span.size):
            sources = _sources(mine.pattern, span.size, theirs.pattern, access.span.size, gap)
        else:
            return None
        if sources is None:
            raise _Split
        enabled = terms.in_any_lane(write.enabled) if write.is_uniform else write.enabled
        return self._gathered(sources, write.value, enabled, span.size)

    def _gathered(self, sources: _Sources, value: Node, enabled: Node, size: int) -> _Layer:
        terms, inside = self.terms, sources.inside
        # Lanes outside read whichever lane keeps the gather simplest.
        used, own = sources.lanes[inside], np.arange(terms.wave)
        spare = used[0] if len(used) and (used == used[0]).all() else own
        spare = own if (used == own[inside]).all() else spare
        lanes = terms.table(np.where(inside, sources.lanes, spare).tolist(), 32)
        supplied = terms.const(0, 8 * size)
        for count, start in enumerate(np.unique(sources.starts[inside]).tolist()):
            part = terms.gather(terms.extract(value, 8 * start, 8 * size), lanes)
            here = terms.table((sources.starts == start).astype(int).tolist(), 1)
            supplied = terms.select(here, part, supplied) if count else part
        hit = terms.and_(terms.gather(enabled, lanes), terms.table(inside.astype(int).tolist(), 1))
        return _Layer(hit, supplied)

    def _own_value(self, span: Span, store: Node) -> list[_Layer]:
        """If no other lane wrote there, a lane that reads back its own store finds its value."""
        write, _, apart = self._stored(store)
        written = self.aliasing.span(write.space, write.address, write.size)
        start = span.place.offset - written.place.offset & ones(span.place.width)
        is_inside = (
            start + span.size <= written.size and written.part(start, span.size).key == span.key
        )
        if not (apart and is_inside and write.is_whole):
            return []
        return [_Layer(write.enabled, self.terms.extract(write.value, 8 * start, 8 * span.size))]


@lru_cache(maxsize=1 << 12)
def _spaced(pattern: Pattern, size: int) -> bool:
    return bool((np.diff(np.sort(pattern.offsets)) >= size).all())


def _own_sources(
    load: Pattern, size: int, store: Pattern, stored: int, gap: int
) -> _Sources | None:
    """As `_sources`, where each lane sees only its own store."""
    lanes = np.arange(len(load.lanes))
    starts = np.full(len(lanes), stored)
    starts[list(store.lanes)] = np.take(load.offsets, store.lanes) - store.offsets + gap
    whole = _wholly_inside(starts, size, stored)
    return None if whole is None else _Sources(whole, lanes, starts)


def _wholly_inside(starts: Array, size: int, stored: int) -> Array | None:
    """Which loads, starting so far into a store, lie inside it. None if one lies partly inside."""
    whole: Array = (starts >= 0) & (starts <= stored - size)
    return None if ((starts > -size) & (starts < stored) & ~whole).any() else whole
