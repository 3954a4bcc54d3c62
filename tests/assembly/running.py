"""Runs a listing on the emulator, with plain integers for state."""

from typing import NamedTuple

from smtsem.assembly.reader import read_assembly
from smtsem.core.errors import Source
from smtsem.core.targets import machine_for
from smtsem.emulator.states import state_from_json
from smtsem.tracing.trace import run_wave


class Outcome(NamedTuple):
    state: dict
    rules: tuple[str, ...]
    wave: int

    def lanes(self, name):
        value = self.state[name]
        return [
            _number(each) for each in (value if isinstance(value, list) else [value] * self.wave)
        ]

    def value(self, name):
        """Of a scalar register, or of lane 0."""
        return self.lanes(name)[0]


def _number(value):
    return int(value, 16) if isinstance(value, str) else value


def run(text, target, state=None, wave=None, errata=True):
    machine = machine_for(target, wave, errata=errata)
    program = read_assembly(Source(text), machine)
    done = run_wave(program, machine.wave, state_from_json(state or {}, machine.wave))
    return Outcome(done.state, done.rules, machine.wave)


def read(text, target="gfx942", wave=None, holes=()):
    return read_assembly(Source(text), machine_for(target, wave), holes)
