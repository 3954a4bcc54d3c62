"""Entry states for the judge. They share no code and no seed with the prover's sampler."""

import re
import zlib

import numpy as np

from smtsem.core.locations import Location
from smtsem.core.ops import ones
from smtsem.emulator.arrays import dtype, row
from smtsem.emulator.memory import Memory, batch
from smtsem.emulator.states import state_from_json

WAVES = 48
_CORNERS = [0, 0, 0, 1, 2, 3, 4, 31, 32, 64, 0xFF, 0x7FFF, 0x8000, 0xFFFF, 0x3C00, 0x7C00, 0x7E01]
_CORNERS += [0x3F800000, 0x7F800000, 0x7F800001, 0x7FC00000, 0xFF800000, 0x7FF00000, 0x800000]
_CORNERS += [2**31 - 1, 2**31, 2**32 - 1, 2**32 - 1, 2**63, 2**64 - 1]


class Waves(dict):
    """A batch that is drawn on first use. A location's values depend on its name and the seed."""

    def __init__(self, seed, wave, text=""):
        self.seed, self.wave = seed, wave
        stated = {int(each, 0) for each in re.findall(r"\b(?:0x[0-9a-f]+|[1-9]\d*)\b", text)}
        near = [number + step & ones(64) for number in sorted(stated) for step in (-1, 0, 1)]
        self.corners = np.array(_CORNERS * 2 + near, np.uint64)

    def get(self, location, default=None):
        if location not in self:
            self[location] = self.drawn(location)
        return self[location]

    def _random(self, location, salt):
        return np.random.default_rng([self.seed, salt, zlib.crc32(location.name.encode())])

    def noise(self, location, salt=0):
        values = self._random(location, salt).integers(0, 2**64, (WAVES, self.wave), np.uint64)
        return (values & ones(min(location.width, 64))).astype(dtype(location.width))

    def drawn(self, location, salt=0):
        random = self._random(location, salt)
        if not location.width:
            return batch(Memory(seed=n) for n in random.integers(1, 2**62, WAVES).tolist())
        shape = (WAVES, self.wave if location.varying else 1)
        noise, corners = (
            random.integers(0, 2**64, shape, np.uint64),
            random.choice(self.corners, shape),
        )
        styles = [noise, corners, noise & 3, noise & 0xFC, corners[:, :1], noise[:, :1]]
        # The first waves have one style in all registers, so that values and addresses meet.
        chosen = random.choice([0, 0, 0, 1, 1, 1, 2, 3, 4, 5], (WAVES, 1))
        chosen[:18, 0] = np.arange(18) % 6
        values = np.choose(chosen, styles)
        if location.name.startswith("exec_"):
            values[0::4], values[1::12], values[5::12] = ones(32), 0, 1 << (noise[5::12] & 31)
            values[2::4] = noise[2::4]
        return (values & ones(min(location.width, 64))).astype(dtype(location.width))


class FromJson:
    """The state of a counterexample, in which what is absent is zero."""

    def __init__(self, json, wave):
        self.json, self.wave = json, wave

    def get(self, location: Location, default=None):
        name = re.sub(r"^(exec|vcc)_(lo|hi)$", r"\1", location.name)
        name = location.name if location.name in self.json else name
        if name not in self.json:
            return row([ones(32)], 32) if name == "exec" else default
        if not location.width:
            return next(
                value
                for each, value in state_from_json({"memory": self.json[name]}, self.wave).items()
                if not each.width
            )
        state = state_from_json({name: self.json[name]}, self.wave, others=[location])
        return state.get(location, default)
