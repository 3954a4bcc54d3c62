"""Compares whether the wave has ended, where the sides could differ in that."""

from dataclasses import replace

from smtsem.assembly.instruction import Instruction
from smtsem.core.locations import ENDED, TAKEN
from smtsem.core.obligation import Obligation
from smtsem.core.program import Program, Step
from smtsem.executor.blocks import Schedule
from smtsem.recorder import Recorder


def with_exits(obligation: Obligation, returns: bool) -> Obligation:
    """A side that always ends the wave may still stand for a fragment, but not for a return."""
    sides = obligation.before, obligation.after
    ending = [step for side in sides for step in side.steps if _ends(step)]
    if not ending:
        return obligation
    before, after = map(_ways_out, sides)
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


def _ends(step: Step) -> bool:
    return isinstance(step.detail, Instruction) and "ends" in step.detail.definition.traits


def _ways_out(program: Program) -> set[bool]:
    """For each way to the exit, whether it ends the wave."""
    schedule, steps = Schedule(program), program.steps
    blocks = [schedule.blocks[start] for start in schedule.order]
    return {_ends(steps[each.end - 1]) for each in blocks if len(steps) in each.successors} or {
        False
    }


def _noting(step: Step) -> Step:
    if not _ends(step):
        return step
    routine = step.routine
    taken = routine.results[routine.outputs.index(TAKEN)]
    routine = replace(routine, outputs=(*routine.outputs, ENDED), results=(*routine.results, taken))
    return step._replace(routine=routine, writes=(*step.writes, ENDED))
