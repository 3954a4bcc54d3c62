"""A value domain that runs one wave and follows each byte back to the lanes that it came from."""

from collections.abc import Iterable, Mapping
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

import numpy as np

from smtsem.core.locations import Location
from smtsem.core.ops import MEMORY_WIDTH, Op
from smtsem.emulator.arrays import Array, integers
from smtsem.emulator.domain import Emulator

UNSPECIFIED = Location("unspecified")
_BYTEWISE = ("and", "or", "xor", "not")
_LANES = 64


class Origin(NamedTuple):
    location: Location
    lane: int | None


class Followed(NamedTuple):
    """A set of origins is an integer, with one bit for each lane of each input."""

    value: Array
    sources: Any
    """A set for each lane and byte. For an address space, one for each address stored to."""
    deciders: int = 0
    """The inputs that chose among the sources: conditions, lane indices and addresses."""


class Follower:
    def __init__(self, wave: int, inputs: Mapping[Location, Array]) -> None:
        self.wave = wave
        self._emulator = Emulator(wave, inputs)
        self._numbers: dict[Location, int] = {}

    def origins(self, followed: Followed, lane: int) -> list[Origin]:
        return self._decoded(_union(followed.sources[lane]))

    def deciders(self, followed: Followed) -> set[Location]:
        return {origin.location for origin in self._decoded(followed.deciders)}

    def input(self, location: Location) -> Followed:
        value = self._emulator.input(location)
        if location.width == MEMORY_WIDTH:
            return Followed(value, {})
        first = self._first_bit(location)
        lanes = [first << lane if location.varying else first for lane in range(self.wave)]
        return self._spread(value, location.width, np.array(lanes, object), 0)

    def choose(self, choice: Location, likely: Followed) -> Followed:
        value = self._emulator.choose(choice, likely.value)
        return self._spread(value, choice.width, self._first_bit(UNSPECIFIED), 0)

    def truth(self, condition: Followed) -> bool | None:
        return self._emulator.truth(condition.value)

    def is_symbolic(self, value: Followed) -> bool:
        return False

    def apply(self, op: Op, args: tuple[Followed, ...]) -> Followed:
        value = self._emulator.apply(op, tuple(arg.value for arg in args))
        deciders = _union(arg.deciders for arg in args)
        if op.name == "select":
            return self._select(value, op.width, *args)
        if op.name == "when":
            return args[1]._replace(value=value)
        if op.name == "gather":
            sources = args[0].sources[self._lanes(args[1])]
            return Followed(value, sources, deciders | _everything(args[1]))
        if op.name in ("load", "initial"):
            return Followed(value, self._load(op, *args), deciders | _everything(args[1]))
        if op.width == MEMORY_WIDTH and not args:
            return Followed(value, {})
        if op.name == "store":
            return Followed(value, self._store(*args), deciders | _everything(args[1]))
        if (sources := _rearranged(op, [arg.sources for arg in args])) is not None:
            return Followed(value, sources, deciders)
        arrays = [arg.sources for arg in args if not isinstance(arg.sources, dict)]
        mixed = _union(np.bitwise_or.reduce(sources, axis=1) for sources in arrays)
        return self._spread(value, op.width, mixed, deciders)

    def _spread(self, value: Array, width: int, by_lane: Any, deciders: int) -> Followed:
        """With the same sources in all bytes. A truth value can only decide."""
        sources = np.zeros((self.wave, -(-width // 8)), object)
        if width == 1:
            return Followed(value, sources, deciders | _union(np.ravel(by_lane).tolist()))
        sources[:] = np.array(by_lane, object).reshape(-1, 1)
        return Followed(value, sources, deciders)

    def _select(self, value: Array, width: int, *args: Followed) -> Followed:
        condition, yes, no = args
        chosen = np.array(self._lanes(condition), bool)
        deciders = condition.deciders | yes.deciders * bool(chosen.any())
        deciders |= no.deciders * (not chosen.all())
        if width == MEMORY_WIDTH:
            return Followed(value, (yes if chosen[0] else no).sources, deciders)
        return Followed(value, np.where(chosen[:, None], yes.sources, no.sources), deciders)

    def _load(self, op: Op, memory: Followed, address: Followed) -> Array:
        on_entry = self._first_bit(Location(op.params[0], MEMORY_WIDTH))
        rows = [
            [memory.sources.get(start + offset, on_entry) for offset in range(op.width // 8)]
            for start in self._lanes(address)
        ]
        return np.array(rows, object)

    def _store(self, *args: Followed) -> dict[int, int]:
        memory, address, data, dwords, rank, enabled = args
        starts, masks, ranks, writes = map(self._lanes, (address, dwords, rank, enabled))
        stored = dict(memory.sources)
        for lane in sorted(range(self.wave), key=ranks.__getitem__):
            for offset, origins in enumerate(data.sources[lane]):
                if writes[lane] and masks[lane] >> offset // 4 & 1:
                    stored[starts[lane] + offset] = origins
        return stored

    def _lanes(self, followed: Followed) -> list[int]:
        return integers(np.broadcast_to(followed.value[0], self.wave))

    def _first_bit(self, location: Location) -> int:
        return 1 << _LANES * self._numbers.setdefault(location, len(self._numbers))

    def _decoded(self, origins: int) -> list[Origin]:
        locations, found = list(self._numbers), []
        while origins:
            number, lane = divmod((origins & -origins).bit_length() - 1, _LANES)
            found.append(Origin(locations[number], lane if locations[number].varying else None))
            origins &= origins - 1
        return found


def _rearranged(op: Op, sources: list[Any]) -> Any:
    """The sources of an operation that keeps its bytes apart; None for any other."""
    if op.width % 8:
        return None
    if op.name in _BYTEWISE:
        return _union(sources)
    if op.name == "extract" and op.params[0] % 8 == 0:
        return sources[0][:, op.params[0] // 8 : (op.params[0] + op.width) // 8]
    if op.name == "concat" and not any(width % 8 for width in op.params):
        return np.hstack(sources[::-1])
    if op.name == "zext":
        added = np.zeros((len(sources[0]), op.width // 8 - sources[0].shape[1]), object)
        return np.hstack([sources[0], added])
    return None


def _everything(followed: Followed) -> int:
    return int(_union(followed.sources.ravel()))


def _union(sets: Iterable[Any]) -> Any:
    return reduce(or_, sets, 0)
