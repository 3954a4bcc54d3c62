"""Runs float instructions on the emulator, with one set of operands in each lane."""

import numpy as np

from smtsem.assembly.reader import read_assembly
from smtsem.core.errors import Source
from smtsem.core.locations import EXEC_HI, EXEC_LO, register
from smtsem.core.mode import Mode
from smtsem.core.targets import machine_for
from smtsem.emulator.arrays import row
from smtsem.emulator.domain import Emulator
from smtsem.executor import Executor, State


def run(code, target, inputs, mode=None):
    """`inputs` fill v0 onward. Returns a function from a VGPR's number to its values."""
    machine = machine_for(target, 64, Mode.from_json(mode or {}))
    count = max(np.size(values) for values in inputs)
    waves = -(-count // 64)
    state = {half: row([0xFFFFFFFF], 32) for half in (EXEC_LO, EXEC_HI)}
    for number, values in enumerate(inputs):
        state[register("v", number)] = np.resize(np.asarray(values, np.uint32), (waves, 64))
    final = Executor(State(Emulator(64, state))).run(read_assembly(Source(code), machine))

    def read(number):
        return np.broadcast_to(final.read(register("v", number)), (waves, 64)).ravel()[:count]

    return read


def bits(values):
    return np.asarray(values, np.float32).view(np.uint32)
