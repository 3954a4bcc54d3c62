"""Turns a listing into a Program, with one step for each instruction."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

from smtsem.assembly.binding import bind
from smtsem.assembly.instruction import Instruction
from smtsem.assembly.lifting import lift
from smtsem.assembly.lines import Line, Listing
from smtsem.assembly.shapes import shapes_of
from smtsem.assembly.statements import at_column, parse_statements
from smtsem.core.errors import SmtsemError, Source, Unsupported
from smtsem.core.locations import TAKEN
from smtsem.core.ops import ones, signed
from smtsem.core.program import Program, Step
from smtsem.core.targets import Machine
from smtsem.holes import Hole, known


def read_assembly(source: Source, machine: Machine, holes: Sequence[Hole] = ()) -> Program:
    """Each step's `detail` is its Instruction. `$0` in the text stands for `holes[0]`."""
    listing = Listing(source)
    steps: list[Step] = []
    unsupported: list[Unsupported] = []
    for line in listing.lines:
        try:
            steps.append(_read_line(line, machine, holes))
        except Unsupported as error:
            unsupported.append(error)  # a mistake further down comes first
    if unsupported:
        raise unsupported[0]
    return Program(tuple(_with_targets(steps, listing)))


def instruction_of(step: Step) -> Instruction:
    assert isinstance(step.detail, Instruction)
    return step.detail


def _read_line(line: Line, machine: Machine, holes: Sequence[Hole]) -> Step:
    text, position = line
    try:
        step = _step(text, machine, holes) if "$" in text else _constant_step(text, machine)
    except SmtsemError as error:
        inner = error.position or at_column(1)
        if inner.file and not isinstance(error, Unsupported):
            error.message += f" ({inner})"
        column = position.column + (0 if inner.file else inner.column - 1)
        error.position = position._replace(column=column)
        raise
    return Step(step.routine, step.reads, step.writes, position, text, None, step.detail)


def _step(text: str, machine: Machine, holes: Sequence[Hole]) -> Step:
    instruction = bind(parse_statements(text, holes), machine)
    shapes, operands = shapes_of(instruction, machine)
    return lift(shapes, machine).step(at_column(1), text, operands, detail=instruction)


@lru_cache(maxsize=1 << 16)
def _constant_step(text: str, machine: Machine) -> Step:
    return _step(text, machine, ())


def _with_targets(steps: list[Step], listing: Listing) -> list[Step]:
    by_address: dict[int, int] = {}
    addresses: list[int] = []
    for index, step in enumerate(steps):
        if TAKEN not in step.writes:
            continue
        operands = instruction_of(step).operands
        goal = next((each for each in operands if each.parameter.type == "label"), None)
        if goal is None:
            target = len(steps)
        elif goal.label is not None:
            target = listing.find_label(goal.label, index)
        else:
            if not addresses:
                addresses = [0, *accumulate(instruction_of(each).size for each in steps)]
                by_address = {address: place for place, address in enumerate(addresses)}
            address = addresses[index + 1] + 4 * signed(known(goal.value or 0) & ones(16), 16)
            if address not in by_address:
                raise Unsupported("a branch to no instruction of this listing", step.position)
            target = by_address[address]
        steps[index] = step._replace(target=target)
    return steps
