"""Runs a counterexample again, for each side's listing, trace and lane maps."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from smtsem.claims.obligations import obligation_for
from smtsem.core.errors import Position, SmtsemError
from smtsem.core.locations import Location
from smtsem.core.program import Program
from smtsem.core.proof import Proof, Side
from smtsem.core.results import Counterexample, Result
from smtsem.core.state_json import active_lanes
from smtsem.emulator.arrays import Array
from smtsem.emulator.domain import Emulator
from smtsem.executor import Executor, State
from smtsem.reports.page.drawing import Drawing
from smtsem.tracing.inputs import NamedInputs
from smtsem.tracing.lane_map import lane_maps
from smtsem.tracing.trace import run_wave

_MOST_STEPS = 500
_MOST_STEPS_DRAWN = 5000
_MOST_DRAWINGS = 4
_MOST_LINES = 1000


class Line(NamedTuple):
    number: int
    text: str
    faulty: bool


@dataclass
class SideView:
    title: str
    file: str
    lines: list[Line]
    trace: dict[str, Any] | None = None
    drawings: list[Drawing] = field(default_factory=list)


def side_views(proof: Proof, result: Result) -> list[SideView]:
    sides = {"before": proof.before, "after": proof.after}
    example, views = result.counterexample, []
    try:
        obligation = obligation_for(proof, example.each) if example else None
    except SmtsemError:
        obligation = None
    for name, side in sides.items():
        if side is None:
            continue
        program = getattr(obligation, name, Program())
        faults = _faults(result) if name == "after" or result.verdict != "refuted" else set()
        title = name if proof.before else "program"
        view = SideView(title, side.source.start.file, _lines(side, program, faults))
        if example and obligation:
            given = example.entry | example.choices | example.before_choices
            inputs = NamedInputs.of_counterexample(given, example.wave)
            setup = Executor(State(Emulator(example.wave, inputs)), "entry").run(obligation.setup)
            inputs.update(setup.values)
            _add_run(
                view,
                name,
                program,
                inputs,
                example,
                obligation.after.written() | obligation.before.written(),
            )
        views.append(view)
    return views


def _faults(result: Result) -> set[Position]:
    differences = result.counterexample.differences if result.counterexample else ()
    places = [result.position, *(difference.position for difference in differences)]
    return {place._replace(column=1) for place in places if place}


def _lines(side: Side, program: Program, faults: set[Position]) -> list[Line]:
    """A long listing is cut to the part around its first fault."""
    lines = [
        Line(place.line, text, place._replace(column=1) in faults)
        for place, text in _placed_lines(side, program)
    ]
    first_fault = next((index for index, line in enumerate(lines) if line.faulty), 0)
    start = max(0, min(first_fault - _MOST_LINES // 2, len(lines) - _MOST_LINES))
    gap = [Line(0, "...", False)]
    end = start + _MOST_LINES
    return gap * (start > 0) + lines[start:end] + gap * (end < len(lines))


def _placed_lines(side: Side, program: Program) -> Iterator[tuple[Position, str]]:
    if side.language in ("object", "words"):
        yield from ((step.position, step.text) for step in program.steps)
    else:
        for number, text in enumerate(side.source.text.rstrip().split("\n"), 1):
            yield side.source.position(number), text


def _add_run(
    view: SideView,
    side: str,
    program: Program,
    inputs: Mapping[Location, Array],
    example: Counterexample,
    written: set[Location],
) -> None:
    run = run_wave(program, example.wave, inputs, side, _MOST_STEPS)
    steps = [
        {"line": step.position.line, "text": step.text, "writes": step.writes} for step in run.trace
    ]
    view.trace = {"entry": example.entry, "steps": steps, "cut": run.steps > _MOST_STEPS}
    if run.steps > _MOST_STEPS_DRAWN:
        return
    wrong = {difference.name: difference.lanes for difference in example.differences}
    vectors = sorted(each for each in written if each.varying and each.name[0] != ".")
    drawn = [each for each in vectors if each.name in wrong] or vectors * (not example.before)
    active = active_lanes(example.entry, example.wave)
    for map_ in lane_maps(program, example.wave, inputs, side, drawn[:_MOST_DRAWINGS]):
        lanes = wrong.get(map_.location.name, example.differences[0].lanes)
        view.drawings.append(Drawing(map_, active, lanes))
