"""Inputs that are likely to show a difference: random ones, corners and a program's constants."""

import random
from collections.abc import Iterable, Sequence

import numpy as np

from smtsem.core.locations import EXEC_HI, EXEC_LO, Location
from smtsem.core.ops import ones
from smtsem.emulator.arrays import Array, convert, dtype
from smtsem.emulator.memory import Memory
from smtsem.emulator.memory import batch as memories
from smtsem.graph import Node
from smtsem.simulation import Inputs, Simulation, holds

WAVES = 32
_FLOAT_CORNERS = {
    16: (0x3C00, 0x7C00, 0xFC00, 0x7E00, 0x7C01, 0x0400),
    32: (0x3F800000, 0x7F800000, 0xFF800000, 0x7FC00000, 0x7F800001, 0x00800000, 0x3C003C00),
    64: (0x3FF << 52, 0x7FF << 52, 0xFFF << 52, 0xFFF << 51, 0x7FF << 52 | 1, 1 << 52),
}
_MUTATION_ROUNDS = 6


def constants_in(nodes: Iterable[Node]) -> list[int]:
    """The constants that something is compared with, and their neighbours."""
    compared = (arg for node in nodes if node.name in ("eq", "ult", "slt") for arg in node.args)
    values = dict.fromkeys(arg.value for arg in compared if arg.value is not None)
    return [value + step for value in values for step in (0, 0, -1, 1)]


class Sampler:
    """Seeded, so a proof always meets the same inputs.

    A wave has one style for all of its inputs: some faults need them all small, or all negative.
    """

    def __init__(self, wave: int, constants: Sequence[int] = (), seed: int = 0) -> None:
        self.wave = wave
        self.constants = constants
        self._random = random.Random(seed)

    def bits(self, width: int, waves: int, lanes: int) -> Array:
        if width > 64:
            numbers = [self._random.getrandbits(width) for _ in range(waves * lanes)]
            return np.array(numbers, object).reshape(waves, lanes)
        size = 8 if width > 32 else 4
        raw = np.frombuffer(self._random.randbytes(size * waves * lanes), f"u{size}")
        return np.asarray(raw.reshape(waves, lanes) & ones(width))

    def values(self, width: int, varying: bool) -> Array:
        if not width:
            return memories(Memory(seed=self._random.getrandbits(63)) for _ in range(WAVES))
        lanes = self.wave if varying else 1
        batch, noise = self.bits(width, WAVES, lanes), self.bits(32, 12, lanes)
        top = 1 << width - 1
        corners = [0, 1, 2, -1, -2, top, top - 1, top + 1, 31, 32, 64, 0xFF, 0x8000, 0xFFFF]
        corners += _FLOAT_CORNERS.get(width, ())
        for rows, options in ((slice(0, 6), corners), (slice(6, 12), self.constants or corners)):
            table = np.array([option & ones(width) for option in options], batch.dtype)
            picked = table[(noise[rows] >> 2) % len(table)]
            batch[12:24][rows] = np.where(noise[rows] & 3, picked, batch[12:24][rows])
        batch[8:10] &= ones(width) & (-16 if width >= 32 else -1)  # as aligned pointers are
        batch[11] = top
        if width == 32:
            # As f32, f16 or the upper half of an f64: NaNs, and numbers of like size.
            batch[9] |= 0x7FB07C00
            batch[7] = batch[7] & 0x80FF87FF | 0x3F003800
        batch[24:26] &= 63 & ones(width)
        batch[26] &= 3 & ones(width)
        batch[27] |= top
        batch[28] >>= 1
        batch[29] = batch[29, 0]
        batch[30] &= batch[0] & batch[1]
        batch[31] |= batch[2] | batch[3]
        return convert(batch, width)

    def of(self, location: Location) -> Array:
        if location not in (EXEC_LO, EXEC_HI):
            return self.values(location.width, location.varying)
        masks = self.bits(32, WAVES, 1)
        masks[1::2] = ones(32)
        masks[2] = 0
        masks[4] = location == EXEC_LO
        masks[6] &= masks[0] & masks[8]
        masks[10] |= masks[0] | masks[8]
        return masks

    def inputs(self, locations: Iterable[Location]) -> Inputs:
        return {location: self.of(location) for location in locations}

    def around(self, seed: Inputs, premises: Simulation) -> Inputs:
        """Varied inputs that keep the premises true, starting from one wave in which they are.

        Random inputs rarely satisfy an assumption, so each is changed a little at a time, and a
        change is kept in the lanes that bear it.
        """
        batch = dict(seed)
        for round_ in range(_MUTATION_ROUNDS):
            for location in premises.locations:
                if not location.width:
                    continue
                old = batch.get(location, np.zeros((1, 1), dtype(location.width)))
                new = self._mutated(location, old, round_)
                conditions = premises.run(batch | {location: new})
                if location.varying:
                    for condition in conditions:
                        new = np.where(condition, new, old)
                    conditions = premises.run(batch | {location: new})
                batch[location] = np.where(holds(conditions)[:, None], new, old)
        return batch

    def _mutated(self, location: Location, old: Array, round_: int) -> Array:
        fresh = self.of(location)
        if round_ == 0 or location.width == 1:
            return fresh
        places = self.bits(32, *fresh.shape) % location.width
        bit = np.ones_like(fresh) << places.astype(fresh.dtype)
        return np.asarray(old ^ (fresh & bit - 1 if round_ % 2 else bit))
