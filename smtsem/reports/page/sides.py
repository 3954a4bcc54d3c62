"""Runs a counterexample again, for each side's listing, trace and lane maps."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

from smtsem.claims.obligations import obligation_for
from smtsem.core.errors import Position
from smtsem.core.locations import SPACES, find_registers
from smtsem.core.obligation import Obligation
from smtsem.core.program import Program
from smtsem.core.proof import Proof, Side
from smtsem.core.results import Counterexample, Result
from smtsem.core.state_json import active_lanes
from smtsem.reports.page.drawing import Drawing
from smtsem.tracing.inputs import inputs_for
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
    example, views = result.counterexample, []
    obligation = obligation_for(proof, example.each) if example else None
    for name, side in (("before", proof.before), ("after", proof.after)):
        if side is None:
            continue
        program = getattr(obligation, name, Program())
        faults = _faults(result) if name == "after" or result.verdict != "refuted" else set()
        title = name if proof.before else "program"
        view = SideView(title, side.source.start.file, _lines(side, program, faults))
        if example and obligation:
            _add_run(view, name, obligation, example)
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
        # One function of a module stands among blank lines, which keep its line numbers.
        lines = side.source.text.rstrip().split("\n")
        for number, (above, text) in enumerate(pairwise(["", *lines]), 1):
            if text.strip() or above.strip():
                yield side.source.position(number), text


def _add_run(view: SideView, side: str, obligation: Obligation, example: Counterexample) -> None:
    program: Program = getattr(obligation, side)
    registers = {name: value for name, value in example.entry.items() if _is_register(name)}
    inputs = inputs_for(
        obligation, registers, example.entry | example.choices | example.before_choices
    )
    written = obligation.before.written() | obligation.after.written()
    run = run_wave(program, example.wave, inputs, side, _MOST_STEPS)
    steps = [
        {"line": step.position.line, "text": step.text, "writes": step.writes} for step in run.trace
    ]
    view.trace = {"entry": example.entry, "steps": steps, "cut": run.steps > _MOST_STEPS}
    if run.steps > _MOST_STEPS_DRAWN:
        return
    wrong = {difference.name: difference.lanes for difference in example.differences}
    vectors = sorted(each for each in written if each.varying and not each.is_bookkeeping)
    drawn = [each for each in vectors if each.name in wrong] or vectors * (not example.before)
    active = active_lanes(example.entry, example.wave)
    for map_ in lane_maps(program, example.wave, inputs, side, drawn[:_MOST_DRAWINGS]):
        lanes = wrong.get(map_.location.name, example.differences[0].lanes)
        view.drawings.append(Drawing(map_, active, lanes))


def _is_register(name: str) -> bool:
    return name in SPACES or find_registers(name, 64) is not None
