"""One wave's address space as a concrete value. A batch is an object array of shape (waves, 1)."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from smtsem.emulator.arrays import Array

_CORNER_WORDS = np.array(
    [*[0] * 4, 1, 2, 4, 0x80, 0xFF, 0x8000, 0xFFFF, 0x3F800000, 2**31 - 1, 2**31, *[2**32 - 1] * 2],
    np.uint64,
)


class Bytes(NamedTuple):
    """Some bytes, each with its address."""

    addresses: Array
    data: Array


_NO_BYTES = Bytes(np.empty(0, np.uint64), np.empty(0, np.uint8))


class Run:
    """The bytes of some stores in a row. They are only sorted once something looks among them."""

    __slots__ = ("_parts", "_sorted", "count", "highest", "lowest")

    def __init__(self, parts: "tuple[Run, ...] | Callable[[], Bytes]", lowest: int, highest: int):
        self._parts = parts
        self._sorted: Bytes | None = None
        self.count: int = sum(each.count for each in parts) if isinstance(parts, tuple) else 1
        self.lowest, self.highest = lowest, highest
        """No address lies outside these."""

    @staticmethod
    def of(addresses: Array, data: Array) -> "Run":
        return Run(lambda: Bytes(addresses, data), int(addresses.min()), int(addresses.max()))

    @staticmethod
    def joined(*runs: "Run") -> "Run":
        return Run(runs, min(run.lowest for run in runs), max(run.highest for run in runs))

    def _in_order(self) -> list[Bytes]:
        if self._sorted:
            return [self._sorted]
        if isinstance(self._parts, tuple):
            return [each for run in self._parts for each in run._in_order()]
        return [self._parts()]

    def sorted(self) -> Bytes:
        """By address. Of several bytes for one address, the last is kept."""
        if not self._sorted:
            addresses, data = map(np.concatenate, zip(*self._in_order(), strict=True))
            order = addresses.argsort(kind="stable")
            ascending = addresses[order]
            last = np.ones(len(order), bool)
            last[:-1] = ascending[1:] != ascending[:-1]
            self._sorted, self._parts = Bytes(ascending[last], data[order[last]]), ()
        return self._sorted

    def overlay(self, addresses: Array, data: Array) -> Array:
        """Put its bytes into `data`, and say where."""
        held = self.sorted()
        places = held.addresses.searchsorted(addresses)
        hit: Array = held.addresses.take(places, mode="clip") == addresses
        np.copyto(data, held.data.take(places, mode="clip"), where=hit)
        return hit


@dataclass(eq=False, slots=True)
class Memory:
    """Never changed. A byte that nothing set is zero, or pseudo-random if there is a `seed`."""

    given: Run | None = None
    seed: int = 0
    written: tuple[Run, ...] = ()
    """Oldest first. Each has more stores than the next, so there are only a few."""
    log: list[Array] | None = None
    """Collects the addresses whose content on entry was looked at."""

    @staticmethod
    def from_chunks(chunks: Mapping[int, bytes], seed: int = 0) -> "Memory":
        """With each string of bytes at its address. Later ones cover earlier ones."""
        runs = [
            Run.of(_span(start, len(data)), np.frombuffer(data, np.uint8))
            for start, data in chunks.items()
            if data
        ]
        return Memory(Run.joined(*runs) if runs else None, seed)

    def _held(self) -> Bytes:
        runs = [*([self.given] if self.given else []), *self.written]
        return Run.joined(*runs).sorted() if runs else _NO_BYTES

    def chunks(self) -> dict[int, bytes]:
        """All that was given or written, as the longest strings of adjacent bytes."""
        addresses, data = self._held()
        if not addresses.size:
            return {}
        starts = np.flatnonzero(np.diff(addresses) != 1) + 1
        pieces = zip(np.split(addresses, starts), np.split(data, starts), strict=True)
        return {int(where[0]): piece.tobytes() for where, piece in pieces}

    def read(self, address: int, size: int) -> bytes:
        return self.bytes_at(_span(address, size)).tobytes()

    def bytes_at(self, addresses: Array) -> Array:
        data = background(np.uint64(self.seed), addresses)
        self.overlay(addresses, data, 0, 2**64)
        return data

    def overlay(self, addresses: Array, data: Array, lowest: int, highest: int) -> None:
        """Replace the background in `data` by what was given or written at `addresses`.

        Those lie from `lowest` to `highest`.
        """
        if self.given:
            self.given.overlay(addresses, data)
        near = [run for run in self.written if run.lowest <= highest and lowest <= run.highest]
        covered = [run.overlay(addresses, data) for run in near]
        if self.log is not None:
            self.log.append(addresses[~np.logical_or.reduce(covered)] if covered else addresses)

    def stored(self, run: Run) -> "Memory":
        written = self.written
        while written and written[-1].count <= run.count:
            written, run = written[:-1], Run.joined(written[-1], run)
        return Memory(self.given, self.seed, (*written, run), self.log)

    def differences(self, other: "Memory") -> Array:
        """The addresses at which two memories with one background differ."""
        if self is other:
            return _NO_BYTES.addresses
        (addresses, data), (their_addresses, their_data) = self._held(), other._held()
        if not np.array_equal(addresses, their_addresses):
            addresses = np.union1d(addresses, their_addresses)
            data, their_data = (replace(x, log=None).bytes_at(addresses) for x in (self, other))
        differing: Array = addresses[data != their_data]
        for each in (self, other):
            if each.log is not None:
                each.bytes_at(differing)
        return differing

    def watched(self) -> "Memory":
        """A copy to run from, which notes the bytes that loads and comparisons depend on."""
        return replace(self, log=[])

    def bytes_read(self) -> "Memory":
        """Of a watched memory: only the bytes noted so far, with zero everywhere else."""
        if not self.log or not (addresses := np.unique(np.concatenate(self.log))).size:
            return Memory()
        return Memory(Run.of(addresses, replace(self, log=None).bytes_at(addresses)))


def batch(memories: Iterable[Memory]) -> Array:
    """The emulator's value for an address space: one memory for each wave, or one for all."""
    return np.fromiter(memories, object).reshape(-1, 1)


def background(seeds: Array | np.uint64, addresses: Array) -> Array:
    """The bytes that nothing set.

    With an odd seed half of the words are corner cases, and with a quarter of the seeds all words
    are aligned, as pointers must be.
    """
    if not seeds.any():
        return np.zeros(np.broadcast_shapes(seeds.shape, addresses.shape), np.uint8)
    mixed = ((addresses >> 2) + seeds) * 0x9E3779B97F4A7C15
    mixed = (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93
    mixed ^= mixed >> 32
    words = np.where(mixed >> 63 & seeds, _CORNER_WORDS[mixed >> 59 & 15], mixed)
    words = np.where(seeds & 6 == 6, words & ~np.uint64(15), words)
    return np.asarray((words >> (addresses & 3) * 8).astype(np.uint8) * (seeds != 0))


def _span(start: int, size: int) -> Array:
    return np.arange(size, dtype=np.uint64) + np.uint64(start)
