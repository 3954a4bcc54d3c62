"""Addresses as a symbolic base plus a constant for each lane, and whether two spans can overlap."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from smtsem.core.locations import OFFSET_WIDTHS
from smtsem.core.ops import ones, signed
from smtsem.emulator.arrays import Array
from smtsem.graph import Node
from smtsem.terms.base import Rewriter, Sum
from smtsem.terms.conditions import largest
from smtsem.terms.sums import combined, sum_of

_WIDEST_PATTERN = 1 << 48
_MOST_OPENINGS = 32

Base = frozenset[tuple[Node, int]]
"""A sum of atoms, each with its factor."""


@dataclass(frozen=True, eq=False)
class Pattern:
    """The offsets of some lanes. Equal patterns are one object."""

    lanes: tuple[int, ...]
    offsets: tuple[int, ...]
    least: int
    most: int


@lru_cache(maxsize=1 << 14)
def pattern_of(lanes: tuple[int, ...], offsets: tuple[int, ...]) -> Pattern:
    return Pattern(lanes, offsets, min(offsets), max(offsets))


class Place(NamedTuple):
    """`base + offset + pattern[lane]`, modulo 2**width."""

    base: Base
    offset: int
    pattern: Pattern
    width: int

    def moved(self, distance: int) -> "Place":
        return Place(self.base, self.offset + distance & ones(self.width), *self[2:])

    def in_lanes(self, lanes: tuple[int, ...]) -> "Place":
        if len(lanes) == len(self.pattern.lanes):
            return self
        offsets = tuple([self.pattern.offsets[lane] for lane in lanes])
        return Place(self.base, self.offset, pattern_of(lanes, offsets), self.width)


class Span(NamedTuple):
    """The bytes that each lane of an access touches."""

    address: Node
    start: int
    """The distance of the first byte from `address`."""
    size: int
    place: Place
    low: Place
    """The same modulo 2**32, where sums of 32 bits inside a wider address can be seen."""
    owner: Node | None
    """In private memory, the lane whose bytes they are."""

    def part(self, start: int, size: int) -> "Span":
        moved = self.place.moved(start), self.low.moved(start)
        return Span(self.address, self.start + start, size, *moved, self.owner)

    def in_lanes(self, lanes: tuple[int, ...]) -> "Span":
        return self._replace(place=self.place.in_lanes(lanes), low=self.low.in_lanes(lanes))

    @property
    def key(self) -> Hashable:
        return self.place, self.size, self.owner

    def first_byte(self, terms: Rewriter) -> Node:
        return advanced(terms, self.address, self.start, self.place.width)


def advanced(terms: Rewriter, address: Node, distance: int, width: int) -> Node:
    """An address some bytes on, wrapping within its low `width` bits."""
    if not distance:
        return address
    low = terms.make("add", terms.extract(address, 0, width), terms.const(distance, width))
    return terms.insert(address, 0, low)


def span_of(terms: Rewriter, space: str, address: Node, size: int) -> Span:
    width = OFFSET_WIDTHS[space]
    owner = terms.extract(address, width, address.width - width) if address.width > width else None
    offset = terms.extract(address, 0, width)
    place = _place(terms, offset, width)
    return Span(address, 0, size, place, place if width == 32 else _place(terms, offset, 32), owner)


def _place(terms: Rewriter, address: Node, width: int) -> Place:
    total = combined(width, (1, sum_of(terms, address)))
    for _ in range(_MOST_OPENINGS):
        for atom, factor in total.atoms.items():
            if inner := _opened(terms, atom, factor, width):
                total = combined(width, (1, total), (-factor, Sum({atom: 1}, 0)), (factor, inner))
                break
        else:
            break
    tables = {atom: factor for atom, factor in total.atoms.items() if atom.fixed}
    rows = [[factor * value for value in table.op.params] for table, factor in tables.items()]
    row = [sum(column) for column in zip(*rows, strict=True)] or [0] * terms.wave
    offsets = tuple([signed(value - row[0] & ones(width), width) for value in row])
    if max(map(abs, offsets)) > _WIDEST_PATTERN:
        tables, row, offsets = {}, [0], (0,) * terms.wave
    base = frozenset(item for item in total.atoms.items() if item[0] not in tables)
    pattern = pattern_of(tuple(range(terms.wave)), offsets)
    return Place(base, total.offset + row[0] & ones(width), pattern, width)


def _opened(terms: Rewriter, atom: Node, factor: int, width: int) -> Sum | None:
    """The atom as a sum of others, where its own wrapping cannot matter or cannot happen."""
    if atom.fixed:
        return None
    if atom.name == "sext" and not factor << atom.args[0].width & ones(width):
        return Sum({atom.args[0]: 1}, 0)
    inner = sum_of(terms, atom)
    if atom in inner.atoms:
        return None
    most = inner.offset + sum(k * largest(each) for each, k in inner.atoms.items())
    return inner if not factor << atom.width & ones(width) or not most >> atom.width else None


def is_uniform(base: Base) -> bool:
    return not any(atom.varying for atom, _ in base)


class Spread(NamedTuple):
    """What one base minus another can be: a multiple of `step` from `least` to `most`."""

    step: int
    least: int
    most: int


def spread_of(a: Base, b: Base, width: int, same_lane: bool) -> Spread:
    factors: dict[tuple[Node, int], int] = {}
    for sign, base in ((1, a), (-1, b)):
        for atom, factor in base:
            key = (atom, sign if atom.varying and not same_lane else 0)
            factors[key] = factors.get(key, 0) + sign * factor
    steps = [(signed(k & ones(width), width), atom) for (atom, _), k in factors.items()]
    reaches = [step * largest(atom) for step, atom in steps]
    return Spread(
        math.gcd(*[step for step, _ in steps]),
        sum(min(reach, 0) for reach in reaches),
        sum(max(reach, 0) for reach in reaches),
    )


@lru_cache(maxsize=1 << 12)
def _differences(a: Pattern, b: Pattern, pairs: str) -> list[int]:
    """The offsets of `a` minus those of `b`, ascending, over `all`, `same` or `other` lanes."""
    table: Array = np.subtract.outer(a.offsets, b.offsets)
    if pairs != "all":
        table = table[np.equal.outer(a.lanes, b.lanes) == (pairs == "same")]
    differences: list[int] = np.unique(table).tolist()
    return differences


def can_overlap(a: Place, a_size: int, b: Place, b_size: int, spread: Spread, pairs: str) -> bool:
    """False only if no byte of `a` is one of `b`, in any two lanes that `pairs` allows."""
    step, least, most = spread
    modulus, middle = 1 << a.width, (least + most) // 2
    gap = signed(a.offset - b.offset + middle & modulus - 1, a.width) - middle
    lowest = gap + least + a.pattern.least - b.pattern.most
    highest = gap + most + a.pattern.most - b.pattern.least
    wraps = lowest - b_size <= -modulus or highest + a_size >= modulus
    if not wraps and (highest <= -a_size or lowest >= b_size):
        return False
    # They overlap if the bases' difference plus the patterns' is from `first` to `last`.
    first, last = 1 - a_size - gap, b_size - 1 - gap
    differences = _differences(a.pattern, b.pattern, pairs)
    if wraps:
        step = math.gcd(step, modulus)
    else:
        start, end = bisect_left(differences, first - most), bisect_right(differences, last - least)
        differences = differences[start:end]
    return any(not step or (last - each) % step <= last - first for each in differences)
