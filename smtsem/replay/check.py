"""Takes one vector to its result."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import replace

from smtsem.core.errors import SmtsemError, Source
from smtsem.core.locations import Location, whole_mask
from smtsem.core.obligation import Obligation
from smtsem.core.proof import Side
from smtsem.core.results import Counterexample, Difference, Result, StateJson, stopped
from smtsem.core.settings import Settings
from smtsem.core.state_json import active_lanes, bytes_by_address, chunks_to_json
from smtsem.core.vector import Vector
from smtsem.emulator.arrays import Array, row
from smtsem.emulator.domain import Emulator
from smtsem.emulator.memory import Memory
from smtsem.emulator.states import registers_from_json, spaces_from_json, state_to_json
from smtsem.executor import Executor, State
from smtsem.replay.tolerance import Tolerance, words_of
from smtsem.tracing.endless import LoopWatch
from smtsem.tracing.inputs import inputs_for, named_locations, read_alone
from smtsem.tracing.trace import entry_state, shown


def check_vector(vector: Vector, settings: Settings) -> Result:
    """Bad input gives the verdict `error`; it is not raised."""
    started = time.perf_counter()
    try:
        result = _check(vector, settings)
    except SmtsemError as error:
        error.position = error.position or vector.position
        result = stopped(vector.name, vector.position.file, error, vector.expect)
    return replace(result, seconds=time.perf_counter() - started)


def _check(vector: Vector, settings: Settings) -> Result:
    position = vector.position
    source = Source(vector.code, position, (position,) * (vector.code.count("\n") + 1))
    side = Side(vector.language, source)
    read = read_alone(side, vector.entry, vector.target, vector.wave, vector.errata, position)
    inputs = inputs_for(read, vector.entry, vector.choices, position)
    comparison = _Comparison(vector, read, inputs)
    if vector.engine == "solver":
        from smtsem.replay.solving import run_on_solver

        final, rules = run_on_solver(read.after, read.wave, inputs, settings, vector.name)
    else:
        watch = LoopWatch(read.after)
        # With given choices, a later trip may take another way from the same state.
        observer = None if vector.choices else lambda step, _, state: watch.see(step, state)
        executor = Executor(entry_state(Emulator(read.wave, inputs), inputs), observer=observer)
        final, rules = executor.run(read.after), executor.rules
    result = Result(vector.name, position.file, "passed", vector.expect, rules=tuple(sorted(rules)))
    return comparison.judged(result, final)


class _Comparison:
    def __init__(self, vector: Vector, read: Obligation, inputs: Mapping[Location, Array]) -> None:
        program, wave, names = read.after, read.wave, named_locations(read)
        self._vector = vector
        self._program = program
        self._wave = wave
        self._registers = dict(registers_from_json(vector.out, wave, vector.position, names))
        self._spaces = dict(spaces_from_json(vector.out, vector.position))
        self._tolerance = Tolerance(program, wave, inputs, vector.tags)
        self._entry = state_to_json({each: inputs[each] for each in shown(inputs)}, wave)
        named = [*self._registers, *self._spaces]
        self._locations = list(
            dict.fromkeys(part for each in named for part in whole_mask(each, wave))
        )

    def judged(self, passed: Result, final: State[Array]) -> Result:
        wrong = [*self._wrong_registers(final), *self._wrong_spaces(final)]
        if not wrong:
            return passed
        differences = {difference.name: difference for difference, _ in wrong}
        actual = state_to_json({each: final.read(each) for each in self._locations}, self._wave)
        example = Counterexample(
            self._wave, self._entry, self._expected(final), actual, tuple(differences.values())
        )
        return replace(
            passed,
            verdict="failed",
            reason=wrong[0][1],
            position=self._vector.position,
            counterexample=example,
        )

    def _word(self, location: Location, lane: int) -> int | None:
        lanes = self._registers.get(location, [None])
        return lanes[lane % len(lanes)]

    def _wrong_registers(self, final: State[Array]) -> Iterator[tuple[Difference, str]]:
        actual, active = words_of(final), active_lanes(self._entry, self._wave)
        for location in self._registers:
            wrong = [
                lane
                for lane in range(self._wave if location.varying else 1)
                if self._word(location, lane) not in (None, actual(location, lane))
                and not self._tolerance.allows(location, lane, self._word, actual)
            ]
            if not wrong:
                continue
            lanes = tuple(wrong) if location.varying else ()
            inactive = tuple(lane for lane in lanes if lane not in active)
            found, wanted = actual(location, wrong[0]), self._word(location, wrong[0])
            where = f" in lane {wrong[0]}" if lanes else ""
            reason = f"{location.name} is {found:#x}{where}, not {wanted:#x}"
            yield self._difference(location, lanes, inactive), reason

    def _wrong_spaces(self, final: State[Array]) -> Iterator[tuple[Difference, str]]:
        for space, chunks in self._spaces.items():
            actual = bytes_by_address(final.read(space).item().chunks())
            for address, wanted in sorted(bytes_by_address(chunks).items()):
                if (found := actual.get(address, 0)) != wanted:
                    reason = f"{space} is {found:#04x} at {address:#x}, not {wanted:#04x}"
                    yield self._difference(space), reason
                    break

    def _difference(
        self, location: Location, lanes: tuple[int, ...] = (), inactive: tuple[int, ...] = ()
    ) -> Difference:
        name = whole_mask(location, self._wave)[0].name.removesuffix("_lo")
        for step in reversed(self._program.steps):
            if location in step.writes:
                return Difference(name, lanes, inactive, step.position, step.text)
        return Difference(name, lanes, inactive)

    def _expected(self, final: State[Array]) -> StateJson:
        """With the actual value wherever the vector checks none."""
        actual, values, spaces = words_of(final), {}, {}
        for location in self._locations:
            if location in self._spaces:
                whole = final.read(location).item().chunks()
                spaces[location.name] = _overlaid(whole, self._spaces[location])
                continue
            lanes = range(self._wave if location.varying else 1)
            words = [(self._word(location, lane), actual(location, lane)) for lane in lanes]
            values[location] = row([a if a is not None else b for a, b in words], location.width)
        return state_to_json(values, self._wave) | spaces


def _overlaid(under: dict[int, bytes], over: dict[int, bytes]) -> dict[str, str]:
    memory = Memory.from_chunks({k: v for k, v in under.items() if k not in over} | over)
    return chunks_to_json(memory.chunks())
