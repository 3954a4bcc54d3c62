"""Replays a counterexample on the emulator, and describes what it shows."""

import numpy as np

from smtsem.claims.runs import Check, Runs
from smtsem.core.errors import InternalError
from smtsem.core.locations import (
    ACTIVE,
    ENDED,
    UNDEFINED,
    Location,
    mask_halves,
    other_lane,
    poison_of,
    whole_mask,
)
from smtsem.core.obligation import Obligation
from smtsem.core.program import Step
from smtsem.core.results import Counterexample, Difference, StateJson
from smtsem.emulator.arrays import Array
from smtsem.emulator.domain import Emulator
from smtsem.emulator.memory import batch
from smtsem.emulator.states import state_to_json
from smtsem.executor import State
from smtsem.simulation import Inputs, holds

_PICKED = ("probe/", "grid/", "workgroup/")
"""Inputs that no register holds: the address that is compared, and the wave's place in the grid."""


def replay(obligation: Obligation, inputs: Inputs, unroll: int) -> tuple[Counterexample, str]:
    """The counterexample and a line about it. The emulator shares no rewrite with the prover."""
    spaces = {each: values.item().watched() for each, values in inputs.items() if not each.width}
    if spaces:
        _Replay(obligation, inputs | {each: batch([m]) for each, m in spaces.items()}, unroll)
        inputs = inputs | {each: batch([memory.bytes_read()]) for each, memory in spaces.items()}
    run = _Replay(obligation, inputs, unroll)
    if not (run.failures and holds(run.runs.assumptions).all()):
        raise InternalError("internal error: the emulator does not reproduce the counterexample")
    return run.counterexample(), run.reason(run.failures[0])


class _Replay:
    def __init__(self, obligation: Obligation, inputs: Inputs, unroll: int) -> None:
        self.wave = obligation.wave
        self.inputs = inputs
        self.runs = Runs(Emulator(self.wave, inputs), obligation, unroll)
        self.writes: dict[Location, list[tuple[Step, Array]]] = {}
        self.before, self.after = self.runs.before(), self.runs.after(self._note)
        checks = self.runs.checks(self.before, self.after)
        self.failures = [check for check in checks if not check.holds.all()]

    def _note(self, step: Step, _path: Array, state: State[Array]) -> None:
        for location in step.writes:
            self.writes.setdefault(location, []).append((step, state.read(location)))

    def counterexample(self) -> Counterexample:
        entry, obligation = self.runs.entry, self.runs.obligation
        choices = [
            [each for each in run.executor.choices if each in self.inputs]
            for run in (self.before, self.after)
        ]
        picked = [each for each in self.inputs if each.name.startswith(_PICKED)]
        choices[1] += [each for each in picked if each != other_lane(self.wave)]
        named = [each for each in (*self.inputs, *entry.values) if "/" not in each.name]
        shown = [each for each in named if _is_set(each, entry.read(each))]
        shown = [each for each in shown if not each.name.startswith("each.")]
        compared = [*obligation.compared, *obligation.in_inactive_lanes] or [*self.writes]
        differences = {each.name: each for each in map(self.difference, reversed(self.failures))}
        return Counterexample(
            self.wave,
            self._json(entry, [*mask_halves("exec", self.wave), *shown]),
            self._json(self.before.state, compared) if obligation.compared else {},
            self._json(self.after.state, compared),
            tuple(reversed(differences.values())),
            before_choices=self._json(entry, choices[0]),
            choices=self._json(entry, choices[1]),
        )

    def _json(self, state: State[Array], locations: list[Location]) -> StateJson:
        shown = [each for each in locations if not each.is_bookkeeping]
        whole = [part for each in shown for part in whole_mask(each, self.wave)]
        return state_to_json({each: state.read(each) for each in whole}, self.wave)

    def difference(self, failure: Check[Array]) -> Difference:
        subject = failure.subject
        wrong = np.broadcast_to(~failure.holds[0], self.wave)
        by_lane = subject.varying if isinstance(subject, Location) else not wrong.all()
        lanes = np.flatnonzero(wrong & by_lane).tolist()
        active = np.broadcast_to(self.runs.entry.read(ACTIVE)[0], self.wave)
        inactive = tuple(lane for lane in lanes if not active[lane])
        if isinstance(subject, Step):
            name, read = subject.text, [x for x in subject.reads if isinstance(x, Location)]
        else:
            (name,) = self._json(self.after.state, [subject]) or [
                "the absence of undefined behaviour"
            ]
            read = [subject]
        writer = self._writer(read, lanes[0] if lanes else 0)
        where = (writer.position, writer.text) if writer else ()
        return Difference(name, tuple(lanes), inactive, *where)

    def _writer(self, locations: list[Location], lane: int) -> Step | None:
        """The last step that changed one of the locations in this lane, or else that wrote one."""
        for location in locations:
            old = self.runs.entry.read(location)
            changed = None
            for step, new in self.writes.get(location, ()):
                if old[0, lane % old.shape[1]] != new[0, lane % new.shape[1]]:
                    changed = step
                old = new
            if changed:
                return changed
        return next((self.writes[each][-1][0] for each in locations if each in self.writes), None)

    def reason(self, failure: Check[Array]) -> str:
        subject, difference = failure.subject, self.difference(failure)
        if subject == UNDEFINED:
            return "after has undefined behaviour where before has none"
        if subject == ENDED:
            return (
                f"only {'after' if self.after.state.read(ENDED).all() else 'before'} ends the wave"
            )
        what = "is false" if isinstance(subject, Step) else "differs"
        if isinstance(subject, Location) and subject.width:
            poison = [run.state.read(poison_of(subject)) for run in (self.before, self.after)]
            what = "is poison" if (poison[1] & ~poison[0]).any() else what
        if not difference.lanes:
            return f"{difference.name} {what}"
        first, *more = difference.lanes
        state = "inactive " if first in difference.inactive else ""
        others = f" and {len(more)} more" if more else ""
        return f"{difference.name} {what} in {state}lane {first}{others}"


def _is_set(location: Location, values: Array) -> bool:
    return bool(values.any() if location.width else values.item().chunks())
