"""Turns a listing into a Program, with one step for each instruction."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from smtsem.assembly.binding import bind, unchecked
from smtsem.assembly.combinations import require_known
from smtsem.assembly.instruction import Instruction
from smtsem.assembly.lifting import lift
from smtsem.assembly.lines import Lines
from smtsem.assembly.shapes import shapes_of
from smtsem.assembly.statements import at_column, parse_statements
from smtsem.core.errors import Position, SmtsemError, Source, Unsupported
from smtsem.core.ops import ones, signed
from smtsem.core.program import Program, Step
from smtsem.core.targets import Machine
from smtsem.holes import Hole, known


class Parsed(NamedTuple):
    instruction: Instruction
    position: Position
    text: str
    target: int | None
    """The index of the instruction that it can jump to."""


def read_assembly(source: Source, machine: Machine, holes: Sequence[Hole] = ()) -> Program:
    """Each step's `detail` is its Instruction. `$0` in the text stands for `holes[0]`."""
    listing = Lines(source)
    steps: list[Step] = []
    unsupported: list[Unsupported] = []
    for text, position in listing.lines:
        try:
            step = _step(text, machine, holes) if "$" in text else _constant_step(text, machine)
        except SmtsemError as error:
            _relocate(error, position)
            if not isinstance(error, Unsupported):
                raise
            unsupported.append(error)  # a mistake further down comes first
        else:
            steps.append(
                Step(step.routine, step.reads, step.writes, position, text, None, step.detail)
            )
    if unsupported:
        raise unsupported[0]
    instructions = list(map(instruction_of, steps))
    _check_endings(instructions, listing)
    for index, target in _targets(instructions, listing).items():
        steps[index] = steps[index]._replace(target=target)
    return Program(tuple(steps))


def parse_assembly(source: Source, machine: Machine, holes: Sequence[Hole] = ()) -> list[Parsed]:
    """Checks a listing without lowering it, and so takes what has no definition too."""
    listing = Lines(source)
    instructions = []
    for line in listing.lines:
        try:
            instructions.append(_instruction(line.text, machine, holes))
        except SmtsemError as error:
            _relocate(error, line.position)
            raise
    targets = _targets(instructions, listing)
    return [
        Parsed(instruction, line.position, line.text, targets.get(index))
        for index, (instruction, line) in enumerate(zip(instructions, listing.lines, strict=True))
    ]


def instruction_of(step: Step) -> Instruction:
    assert isinstance(step.detail, Instruction)
    return step.detail


def _relocate(error: SmtsemError, start: Position) -> None:
    """Move an error from its place in an instruction's text, or in `specs/`, to the user's file."""
    inner = error.position or at_column(1)
    if inner.file and not isinstance(error, Unsupported):
        error.message += f" ({inner})"
    error.position = start._replace(column=start.column + (0 if inner.file else inner.column - 1))


def _instruction(text: str, machine: Machine, holes: Sequence[Hole]) -> Instruction:
    statements = parse_statements(text, holes)
    try:
        return bind(statements, machine)
    except Unsupported:
        return unchecked(statements[0], machine)


def _step(text: str, machine: Machine, holes: Sequence[Hole]) -> Step:
    instruction = bind(parse_statements(text, holes), machine)
    shapes, operands = shapes_of(instruction, machine)
    return lift(shapes, machine).step(at_column(1), text, operands, detail=instruction)


@lru_cache(maxsize=1 << 16)
def _constant_step(text: str, machine: Machine) -> Step:
    return _step(text, machine, ())


def _check_endings(instructions: list[Instruction], listing: Lines) -> None:
    """What takes the wave's registers away is modelled only if the wave exits next."""
    for index, instruction in enumerate(instructions):
        if "before_end" in instruction.definition.traits:
            following = instructions[index + 1 : index + 2]
            if not any("ends" in each.definition.traits for each in following):
                message = f"this {instruction.mnemonic} is modelled only just before s_endpgm"
                raise Unsupported(message, listing.lines[index].position)


def _targets(instructions: list[Instruction], listing: Lines) -> dict[int, int]:
    """For each instruction that can jump, the index of the one it jumps to."""
    targets: dict[int, int] = {}
    offsets: dict[int, int] = {}
    for index, instruction in enumerate(instructions):
        if instruction.encoding != "sopp":
            continue
        if "ends" in instruction.definition.traits:
            targets[index] = len(instructions)
        for goal in instruction.operands:
            if goal.label is not None:
                targets[index] = listing.find_label(goal.label, index)
            elif goal.parameter.type == "label":
                offsets[index] = 4 * signed(known(goal.value or 0) & ones(16), 16)
    return targets | _offset_targets(offsets, instructions, listing) if offsets else targets


def _offset_targets(
    offsets: dict[int, int], instructions: list[Instruction], listing: Lines
) -> dict[int, int]:
    """An offset counts bytes from the end of its branch."""
    require_known(operand for each in instructions for operand in each.operands)
    addresses = [0, *accumulate(each.size for each in instructions)]
    indexes = {address: index for index, address in enumerate(addresses)}
    for index, offset in offsets.items():
        if addresses[index + 1] + offset not in indexes:
            position = listing.lines[index].position
            raise Unsupported("a branch to no instruction of this listing", position)
    return {index: indexes[addresses[index + 1] + offset] for index, offset in offsets.items()}
