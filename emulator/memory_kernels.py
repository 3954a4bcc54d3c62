"""The primitive operations on address spaces; `smtsem.memory` says what each means."""

from collections.abc import Callable
from functools import partial

import numpy as np

from smtsem.core.locations import OFFSET_WIDTHS
from smtsem.core.ops import Op, ones
from smtsem.emulator.arrays import Array, Kernel, convert
from smtsem.emulator.memory import Bytes, Memory, Run, background, batch


def _byte_addresses(space: str, address: Array, size: int) -> Array:
    """With one more axis, for the bytes of each access."""
    start, wrap = address.astype(np.uint64)[..., None], ones(OFFSET_WIDTHS[space])
    addresses: Array = start + np.arange(size, dtype=np.uint64)
    return addresses if wrap == ones(64) else start & (ones(64) ^ wrap) | addresses & wrap


def _to_bytes(values: Array, size: int) -> Array:
    if size > 8:
        joined = b"".join(value.to_bytes(size, "little") for value in values.ravel().tolist())
        return np.frombuffer(joined, np.uint8).reshape(*values.shape, size)
    return np.ascontiguousarray(values[..., None], "<u8").view(np.uint8)[..., :size]


def _from_bytes(data: Array) -> Array:
    size = data.shape[-1]
    if size > 8:
        low, high = (_from_bytes(part).astype(object) for part in np.split(data, [8], axis=-1))
        return np.asarray(high << 64 | low)
    padded = np.zeros((*data.shape[:-1], 8), np.uint8)
    padded[..., :size] = data
    return convert(padded.view("<u8")[..., 0], 8 * size)


def _each_wave(memories: Array, waves: int) -> list[Memory]:
    listed: list[Memory] = memories[:, 0].tolist()
    return listed if len(listed) == waves else listed * waves


def _bounds(addresses: Array) -> tuple[list[int], list[int]]:
    """The lowest and the highest in each wave."""
    return addresses.min(axis=(1, 2)).tolist(), addresses.max(axis=(1, 2)).tolist()


def _load(op: Op) -> Kernel:
    def load(memories: Array, address: Array) -> Array:
        waves = max(len(memories), len(address))
        address = np.broadcast_to(address, (waves, address.shape[1]))
        addresses = _byte_addresses(op.params[0], address, op.width // 8)
        listed = _each_wave(memories, waves)
        seeds = np.array([memory.seed for memory in listed], np.uint64)
        data = np.ascontiguousarray(background(seeds[:, None, None], addresses))
        if any(memory.given or memory.written or memory.log is not None for memory in listed):
            rows = addresses.reshape(waves, -1), data.reshape(waves, -1), *_bounds(addresses)
            for memory, places, octets, lowest, highest in zip(listed, *rows, strict=True):
                memory.overlay(places, octets, lowest, highest)
        return _from_bytes(data)

    return load


def _in_order(rank: Array, *operands: Array) -> tuple[Array, list[Array]]:
    """The lanes of each wave from first to last, and each operand in that order."""
    rank, *spread = np.broadcast_arrays(rank, *operands)
    order = rank.argsort(axis=1, kind="stable")
    if not rank.any():
        return order, spread
    waves = np.arange(len(order))[:, None]
    return order, [each[waves, order] for each in spread]


def _store(op: Op) -> Kernel:
    space, size = op.params[0], op.params[1] // 8

    def store(
        memories: Array, address: Array, value: Array, dwords: Array, rank: Array, enabled: Array
    ) -> Array:
        if not enabled.any():
            return memories
        operands = address, value, dwords, enabled, memories
        _, (address, value, dwords, enabled, _) = _in_order(rank, *operands)
        addresses, data = _byte_addresses(space, address, size), _to_bytes(value, size)
        chosen = _to_bytes(dwords, (size + 31) // 32)
        written = np.unpackbits(chosen, axis=2, bitorder="little").view(bool).repeat(4, axis=2)
        written = written[..., :size] & enabled[..., None]

        def bytes_of(wave: int) -> Bytes:
            return Bytes(addresses[wave][written[wave]], data[wave][written[wave]])

        listed, (lowest, highest) = _each_wave(memories, len(data)), _bounds(addresses)
        for wave in np.flatnonzero(written.any(axis=(1, 2))).tolist():
            run = Run(partial(bytes_of, wave), lowest[wave], highest[wave])
            listed[wave] = listed[wave].stored(run)
        return batch(listed)

    return store


def _same_memory(left: Array, right: Array) -> Array:
    waves = max(len(left), len(right))
    pairs = zip(_each_wave(left, waves), _each_wave(right, waves), strict=True)
    return np.array([[not a.differences(b).size] for a, b in pairs])


def _in_turn(op: Op) -> Kernel:
    from smtsem.emulator.kernels import kernel

    update, wave = op.params

    def in_turn(loaded: Array, address: Array, data: Array, rank: Array, enabled: Array) -> Array:
        every_lane = np.broadcast_to(rank, (len(rank), wave))
        order, (seen, address, data, enabled) = _in_order(
            every_lane, loaded, address, data, enabled
        )
        meets = (address[:, :, None] == address[:, None, :]) & enabled[:, None, :]
        earlier = meets & enabled[:, :, None] & np.tri(wave, k=-1, dtype=bool)
        previous = wave - 1 - earlier[:, :, ::-1].argmax(axis=2)
        turn = earlier.sum(axis=2)
        for now in range(1, turn.max() + 1):
            left = update.apply(lambda step, args: kernel(step)(*args), seen, data)
            handed_on = np.take_along_axis(np.broadcast_to(left, seen.shape), previous, axis=1)
            seen = np.where(turn == now, handed_on, seen)
        result = np.where(enabled, seen, np.zeros_like(seen))
        return np.take_along_axis(result, order.argsort(axis=1), axis=1)

    return in_turn


KERNELS: dict[str, Callable[[Op], Kernel]] = {
    "load": _load,
    "initial": _load,
    "store": _store,
    "same_memory": lambda _: _same_memory,
    "in_turn": _in_turn,
    "contents": lambda op: lambda: batch(op.params),
    "only": lambda _: lambda condition, value: np.where(condition, value, np.zeros_like(value)),
}
