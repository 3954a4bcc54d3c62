"""Runs code on the emulator, and writes down what went in and what any correct machine gives."""

import random
from typing import Any

from smtsem.core.floats import Format
from smtsem.core.locations import Location, mask_halves, whole_mask
from smtsem.core.mode import Mode
from smtsem.core.obligation import Obligation
from smtsem.core.program import Program
from smtsem.core.results import StateJson
from smtsem.core.state_json import bytes_by_address, chunks_to_json
from smtsem.emulator.arrays import Array, convert
from smtsem.emulator.domain import Emulator
from smtsem.emulator.memory import Memory, batch
from smtsem.emulator.states import state_to_json
from smtsem.executor import Executor, State
from smtsem.prover.samples import WAVES, Sampler
from smtsem.simulation import Inputs

_OTHER_CHOICES = 16


class _Contrary(Emulator):
    """Gives each unspecified value at random; with seed 0, as the likely one's complement."""

    def __init__(self, wave: int, inputs: Inputs, seed: int) -> None:
        super().__init__(wave, inputs)
        self._sampler = Sampler(wave, seed=seed)
        self._seed = seed
        self._chance = random.Random(seed)

    def choose(self, choice: Location, likely: Array) -> Array:
        width = choice.width
        if self._seed == 0:
            return convert(~likely if width == 1 else likely ^ (1 << width) - 1, width)
        values = self._sampler.values(width, varying=True)
        index = self._chance.randrange(WAVES)
        return values[index : index + 1]


def describe_run(obligation: Obligation, inputs: Inputs) -> dict[str, Any]:
    """The keys `in`, `out`, `tags` and `rules` of a vector. What is unspecified is left null."""
    wave, machine = obligation.wave, obligation.machine
    program = obligation.setup.then(obligation.after)
    spaces = {each: values.item().watched() for each, values in inputs.items() if not each.width}
    if spaces:
        watching = inputs | {each: batch([memory]) for each, memory in spaces.items()}
        Executor(State(Emulator(wave, watching))).run(program)
        inputs = inputs | {each: batch([memory.bytes_read()]) for each, memory in spaces.items()}
        inputs = _without_idle_spaces(program, wave, inputs)
    executor = Executor(State(Emulator(wave, inputs)))
    finals = [executor.run(program)]
    for seed in range(_OTHER_CHOICES if executor.choices else 0):
        finals.append(Executor(State(_Contrary(wave, inputs, seed))).run(program))
    given = [*mask_halves("exec", wave), *inputs]
    entry = _json(executor.entry, given)
    if machine and machine.mode != Mode():
        entry["mode"] = machine.mode.to_json()
    outs = [_json(final, list(obligation.after.written())) for final in finals]
    agreed = {name: _agreed([out.get(name, {}) for out in outs], wave) for name in outs[0]}
    return {"in": entry, "out": agreed, "tags": _tags(program), "rules": sorted(executor.rules)}


def _without_idle_spaces(program: Program, wave: int, inputs: Inputs) -> Inputs:
    """A definition may load from a space and then drop the value, as when it is out of range."""

    def results(given: Inputs) -> StateJson:
        return _json(Executor(State(Emulator(wave, given))).run(program), list(program.written()))

    wanted = results(inputs)
    for space in [each for each in inputs if not each.width]:
        fewer = {each: values for each, values in inputs.items() if each != space}
        inputs = fewer if results(fewer) == wanted else inputs
    return inputs


def _json(state: State[Array], locations: list[Location]) -> StateJson:
    wave = state.domain.wave
    shown = [
        part for each in locations if not each.is_bookkeeping for part in whole_mask(each, wave)
    ]
    json = state_to_json({each: state.read(each) for each in shown}, wave)
    return {name: value for name, value in json.items() if value != {}}


def _agreed(values: list[Any], wave: int) -> Any:
    first = values[0]
    if all(value == first for value in values):
        return first
    if isinstance(first, dict):
        spaces = [
            bytes_by_address({int(start, 16): bytes.fromhex(data) for start, data in each.items()})
            for each in values
        ]
        common = set.intersection(*(set(space.items()) for space in spaces))
        return chunks_to_json(Memory.from_chunks({a: bytes([b]) for a, b in common}).chunks())
    lanes = [value if isinstance(value, list) else [value] * wave for value in values]
    agreed = [each[0] if len(set(each)) == 1 else None for each in zip(*lanes, strict=True)]
    return agreed if any(lane is not None for lane in agreed) else None


def _tags(program: Program) -> list[str]:
    """The tolerances that a real machine needs."""
    ops = {op for routine in {step.routine for step in program.steps} for op, _ in routine.code}
    makes_floats = any(op.width > 1 and Format in map(type, op.params[:1]) for op in ops)
    is_approximate = any(op.name == "fapprox" for op in ops)
    return ["nan"] * makes_floats + ["approx"] * is_approximate
