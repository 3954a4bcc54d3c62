"""The operations in which lanes meet."""

from collections.abc import Callable

import numpy as np

from smtsem.core.ops import Op
from smtsem.emulator.arrays import Array, Kernel


def _gather(values: Array, index: Array) -> Array:
    if values.shape[1] == 1:
        return values
    if len(index) == 1:
        return np.asarray(values.take(index[0], axis=1))
    if len(values) == 1:
        return np.asarray(values[0].take(index))
    return values[np.arange(len(values))[:, None], index]


def _ballot(op: Op) -> Kernel:
    def ballot(flags: Array) -> Array:
        every_lane = flags.repeat(op.width, axis=1) if flags.shape[1] == 1 else flags
        packed = np.packbits(np.ascontiguousarray(every_lane), axis=1, bitorder="little")
        return packed.view(f"<u{op.width // 8}")

    return ballot


def _lane_bit(op: Op) -> Kernel:
    width, wave = op.params

    def lane_bit(mask: Array) -> Array:
        octets = np.ascontiguousarray(mask, f"<u{width // 8}").view(np.uint8)
        flags = np.unpackbits(octets, axis=1, bitorder="little").view(np.bool_)
        if flags.all():
            return flags[:1, :1]  # lets a select on a full EXEC cost nothing
        return flags if width == wave else np.tile(flags, wave // width)

    return lane_bit


KERNELS: dict[str, Callable[[Op], Kernel]] = {
    "gather": lambda _: _gather,
    "ballot": _ballot,
    "lanebit": _lane_bit,
}
