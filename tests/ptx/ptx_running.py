"""Runs PTX on the emulator, for the tests in this folder."""

from smtsem.core.errors import Source
from smtsem.core.locations import mask_halves
from smtsem.core.proof import Side
from smtsem.core.targets import Machine
from smtsem.emulator.arrays import integers, row
from smtsem.emulator.domain import Emulator
from smtsem.executor.run import Executor
from smtsem.executor.state import State
from smtsem.portable.reading import Reading
from smtsem.ptx.reader import read_ptx


def read(text, wave=32, function=None):
    return read_ptx(Side("ptx", Source(text), function=function), Reading(Machine("gfx1100", wave)))


def run(text, wave=32, exec_mask=-1, function=None, **inputs):
    """Each result as a list by lane, and under `rules` those that the run leaned on."""
    code = read(text, wave, function)
    values = {
        half: row([exec_mask >> 32 * i & 0xFFFFFFFF], 32)
        for i, half in enumerate(mask_halves("exec", wave))
    }
    for parameter in code.parameters:
        [location] = parameter.elements
        given = inputs.get(parameter.name, 0)
        values[location] = row(given if isinstance(given, list) else [given], location.width)
    executor = Executor(State(Emulator(wave, values)))
    end = executor.run(code.program)
    results = {result.name: integers(end.read(result.elements[0])) for result in code.results}
    results = {name: lanes * (wave // len(lanes)) for name, lanes in results.items()}
    flags = {location.name for location in end.values if location.name[0] == "."}
    raised = {name for name in (".undefined", ".cut_short") if name in flags}
    raised = {
        each.name for each, value in end.values.items() if each.name in raised and value.any()
    }
    return results | {"rules": executor.rules | raised}
