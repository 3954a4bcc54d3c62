"""Sums up stretches of a chain of stores, so that a load passes many of them in one step."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from smtsem.core.ops import ones, signed
from smtsem.graph import Node
from smtsem.terms.memory_aliasing import Access, Aliasing
from smtsem.terms.memory_stores import Stored

_MOST_HULLS = 8
_WIDEST_HULL = 1 << 24

_Hulls = dict[Hashable, Access]
"""For each base and pattern, one access that covers all the stores that have them."""


class _Stretch(NamedTuple):
    """The stores from one down to `below`. Their number is a power of two."""

    stores: int
    below: Node
    hulls: _Hulls | None
    """None if they are too scattered."""


class Stretches:
    def __init__(self, aliasing: Aliasing, stored: Callable[[Node], Stored]) -> None:
        self._aliasing = aliasing
        self._stored = stored
        self._from: dict[Node, _Stretch] = {}

    def past(self, store: Node, access: Access) -> Node:
        """The memory under `store`, or one further down if `access` misses all that is between."""
        stores, below, hulls = self._stretch(store)
        is_apart = self._aliasing.are_known_disjoint
        if stores > 1 and hulls and all(is_apart(access, hull) for hull in hulls.values()):
            return below
        return store.args[0]

    def _stretch(self, top: Node) -> _Stretch:
        pending, memory = [], top
        while memory.name == "store" and memory not in self._from:
            pending.append(memory)
            memory = memory.args[0]
        for store in reversed(pending):
            access = self._stored(store).access
            key = access.span.place.base, access.span.place.pattern, access.span.owner
            stretch = _Stretch(1, store.args[0], {key: access})
            while (lower := self._from.get(stretch.below)) and lower.stores == stretch.stores:
                hulls = self._joined(stretch.hulls, lower.hulls)
                stretch = _Stretch(2 * lower.stores, lower.below, hulls)
            self._from[store] = stretch
        return self._from[top]

    def _joined(self, upper: _Hulls | None, lower: _Hulls | None) -> _Hulls | None:
        if not (upper and lower):
            return None
        hulls = upper | {
            key: self._hull(upper[key], access) if key in upper else access
            for key, access in lower.items()
        }
        is_narrow = all(hull.span.size <= _WIDEST_HULL for hull in hulls.values())
        return hulls if is_narrow and len(hulls) <= _MOST_HULLS else None

    def _hull(self, a: Access, b: Access) -> Access:
        width = a.span.place.width
        gap = signed(b.span.place.offset - a.span.place.offset & ones(width), width)
        start, end = min(gap, 0), max(a.span.size, gap + b.span.size)
        enabled = a.enabled if a.enabled is b.enabled else self._aliasing.terms.true
        return Access(a.span.part(start, end - start), enabled)
