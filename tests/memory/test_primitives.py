"""The emulator's memory against a dictionary of bytes."""

import random

import numpy as np
import pytest

from smtsem import memory
from smtsem.core.errors import Position
from smtsem.core.locations import SPACES, Location
from smtsem.core.program import Program
from smtsem.emulator.arrays import dtype, integers
from smtsem.emulator.domain import Emulator
from smtsem.emulator.memory import Memory, Run, batch
from smtsem.executor import Executor, State
from smtsem.recorder import Recorder

WAVE = 32
ADDRESS, ON = Location("address", 64, True), Location("on", 1, True)


def run(recorder, inputs):
    arrays = {
        place: np.array([value], dtype(place.width)) if place.width else batch([value])
        for place, value in inputs.items()
    }
    program = Program((recorder.finish().step(Position("test")),))
    return Executor(State(Emulator(WAVE, arrays))).run(program)


@pytest.mark.parametrize("space", ["memory", "lds", "private"])
def test_loads_see_the_stores_before_them(space):
    rng = random.Random(space)
    contents, expected = Memory(seed=7), {}
    wrap = 2**64 if space == "memory" else 2**32

    def place(lane, address):
        return address % wrap + (lane << 32 if space == "private" else 0)

    for _ in range(30):
        size = rng.choice([1, 2, 4, 8, 12, 16])
        data, found = Location("data", 8 * size, True), Location("found", 8 * size, True)
        addresses = [rng.randrange(-60, 60) % wrap for _ in range(WAVE)]
        values = [rng.getrandbits(8 * size) for _ in range(WAVE)]
        enabled = [rng.random() < 0.3 for _ in range(WAVE)]
        recorder = Recorder(WAVE)
        address = recorder.read(ADDRESS)
        memory.store(recorder, space, address, recorder.read(data), recorder.read(ON))
        recorder.write(found, memory.load(recorder, space, address, 8 * size))
        end = run(
            recorder, {ADDRESS: addresses, data: values, ON: enabled, SPACES[space]: contents}
        )
        contents = end.read(SPACES[space])[0, 0]

        for lane in np.flatnonzero(enabled).tolist():
            for i, byte in enumerate(values[lane].to_bytes(size, "little")):
                expected[place(lane, addresses[lane] + i)] = byte
        for lane, value in enumerate(integers(end.read(found))):
            places = [place(lane, addresses[lane] + i) for i in range(size)]
            wanted = [expected.get(at, Memory(seed=7).read(at, 1)[0]) for at in places]
            assert list(value.to_bytes(size, "little")) == wanted


def test_an_atomic_serves_lanes_in_turn():
    recorder, found = Recorder(WAVE), Location("found", 32, True)
    address, enabled = recorder.read(ADDRESS), recorder.read(ON)
    seen = memory.atomic(
        recorder, "lds", address, recorder.lane, enabled, lambda a, b: recorder.make("add", a, b)
    )
    recorder.write(found, seen)
    inputs = {ADDRESS: [4 * (lane % 2) for lane in range(WAVE)], ON: [n < 7 for n in range(WAVE)]}
    end = run(recorder, {**inputs, SPACES["lds"]: Memory.from_chunks({4: b"\x10"})})
    assert integers(end.read(found))[:8] == [0, 16, 0, 17, 2, 20, 6, 0]
    assert end.read(SPACES["lds"])[0, 0].chunks() == {0: bytes([12, 0, 0, 0, 25, 0, 0, 0])}


def test_a_watched_memory_keeps_only_the_bytes_that_were_read():
    entry = Memory(seed=2).watched()
    later = entry.stored(Run.of(np.array([9], np.uint64), np.array([1], np.uint8)))
    first, _, last = later.read(8, 3)
    assert entry.bytes_read().chunks() == {8: bytes([first]), 10: bytes([last])}
