"""Compares whether the wave has ended, where the sides could differ in that."""

from dataclasses import replace

from smtsem.binding.exits import ends_wave, ways_out
from smtsem.core.locations import ENDED, TAKEN
from smtsem.core.obligation import Obligation
from smtsem.core.program import Program, Step
from smtsem.recorder import Recorder


def with_exits(obligation: Obligation, returns: bool) -> Obligation:
    """A side that always ends the wave may still stand for a fragment, but not for a return."""
    sides = obligation.before, obligation.after
    ending = [step for side in sides for step in side.steps if ends_wave(step)]
    if not ending:
        return obligation
    before, after = map(ways_out, sides)
    if len(before) < 2 and len(after) < 2 and (before == after or not returns):
        return obligation
    start = Recorder(obligation.wave)
    start.write(ENDED, start.false)
    return replace(
        obligation,
        setup=obligation.setup.then(Program((start.finish().step(ending[0].position),))),
        before=Program(tuple(map(_noting, obligation.before.steps))),
        after=Program(tuple(map(_noting, obligation.after.steps))),
        compared=(ENDED, *obligation.compared),
    )


def _noting(step: Step) -> Step:
    if not ends_wave(step):
        return step
    routine = step.routine
    taken = routine.results[routine.outputs.index(TAKEN)]
    return step.also_writing({ENDED: taken})
