"""How machine code comes to its end."""

from smtsem.assembly.instruction import Instruction
from smtsem.core.program import Program, Step
from smtsem.executor.blocks import Schedule


def ends_wave(step: Step) -> bool:
    return isinstance(step.detail, Instruction) and "ends" in step.detail.definition.traits


def ways_out(program: Program) -> set[bool]:
    """For each way to the exit, whether it ends the wave."""
    schedule, steps = Schedule(program), program.steps
    blocks = [schedule.blocks[start] for start in schedule.order]
    last = [steps[block.end - 1] for block in blocks if len(steps) in block.successors]
    return set(map(ends_wave, last)) or {False}
