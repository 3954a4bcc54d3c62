"""Runs one wave on the emulator, and keeps what each step wrote."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from smtsem.core.errors import Position
from smtsem.core.locations import ACTIVE, UNDEFINED, Location, whole_mask
from smtsem.core.program import Program, Step
from smtsem.core.results import StateJson
from smtsem.emulator.arrays import Array
from smtsem.emulator.domain import Emulator
from smtsem.emulator.states import state_to_json
from smtsem.executor import Domain, Executor, State
from smtsem.executor.state import V
from smtsem.tracing.endless import LoopWatch


class TracedStep(NamedTuple):
    position: Position
    text: str
    writes: StateJson


class Run(NamedTuple):
    state: StateJson
    """The inputs, and all that was written."""
    trace: list[TracedStep]
    steps: int
    """How many ran; the trace may have fewer."""
    rules: tuple[str, ...]
    undefined: bool
    """Whether the wave met undefined behaviour."""


def run_wave(
    program: Program,
    wave: int,
    inputs: Mapping[Location, Array],
    side: str = "after",
    most_traced: int = 0,
) -> Run:
    trace: list[TracedStep] = []
    steps, watch = 0, LoopWatch(program)

    def observe(step: Step, _: Array, state: State[Array]) -> None:
        nonlocal steps
        steps += 1
        watch.see(step, state)
        if steps <= most_traced and (step.text or any(shown(step.writes))):
            trace.append(TracedStep(step.position, step.text, _json(state, step.writes)))

    executor = Executor(entry_state(Emulator(wave, inputs), inputs), side, observer=observe)
    final = executor.run(program)
    state = _json(final, [*inputs, *final.values])
    return Run(
        state, trace, steps, tuple(sorted(executor.rules)), bool(final.read(UNDEFINED).any())
    )


def entry_state(domain: Domain[V], inputs: Iterable[Location]) -> State[V]:
    """Bookkeeping is zero on entry, unless some setup has left it among the inputs."""
    kept = [each for each in inputs if each.is_bookkeeping and each != ACTIVE]
    return State(domain, {each: domain.input(each) for each in kept})


def shown(locations: Iterable[Location]) -> list[Location]:
    """Without the bookkeeping."""
    return [location for location in locations if not location.is_bookkeeping]


def _json(state: State[Array], locations: Iterable[Location]) -> StateJson:
    wave = state.domain.wave
    wanted = [part for location in shown(locations) for part in whole_mask(location, wave)]
    return state_to_json({location: state.read(location) for location in wanted}, wave)
