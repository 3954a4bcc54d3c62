"""Entry states in which the operands take their corner values, in as many pairings as fit."""

import random
from collections.abc import Iterator, Sequence
from itertools import cycle, islice, product
from math import prod
from typing import NamedTuple

from smtsem.assembly.instruction import Instruction
from smtsem.core.floats import FORMATS, Format
from smtsem.core.locations import EXEC_HI, EXEC_LO, Location
from smtsem.core.ops import ones
from smtsem.core.program import Program
from smtsem.emulator.arrays import row
from smtsem.simulation import Inputs

_MOST_VECTOR_STATES = 16
_MOST_SCALAR_STATES = 200
_LARGEST_PRODUCT = 1 << 12


class _Operand(NamedTuple):
    parts: tuple[Location, ...]
    values: list[int]
    is_written: bool = False


def corner_states(
    program: Program, inputs: Sequence[Location], wave: int, chance: random.Random
) -> list[Inputs]:
    operands = _operands(program, inputs)
    # The sources are paired among themselves, so that old results do not thin the pairs out.
    groups = [
        group
        for varying, is_written in product((True, False), repeat=2)
        if (
            group := [
                x for x in operands if (x.parts[0].varying, x.is_written) == (varying, is_written)
            ]
        )
    ]
    lanes = [wave if group[0].parts[0].varying else 1 for group in groups]
    needed = max((-(-_pairings(g) // n) for g, n in zip(groups, lanes, strict=True)), default=0)
    most = _MOST_VECTOR_STATES if wave in lanes else _MOST_SCALAR_STATES
    states: list[Inputs] = [{} for _ in range(min(needed, most))]
    for group, count in zip(groups, lanes, strict=True):
        combinations = _combinations(group, chance)
        for state in states:
            state |= _state(group, list(islice(combinations, count)))
    return states


def _operands(program: Program, inputs: Sequence[Location]) -> list[_Operand]:
    """A register has the type with which an instruction first names it."""
    left = {each: None for each in inputs if each.width and each not in (EXEC_LO, EXEC_HI)}
    operands = []
    for step in program.steps:
        if not isinstance(step.detail, Instruction):
            continue
        for half in step.detail.halves:
            for operand in (*half.sources, *half.destinations):
                parts = operand.registers
                if parts and all(part in left for part in parts):
                    left = {each: None for each in left if each not in parts}
                    values = _corners(operand.parameter.type, 32 * len(parts))
                    operands.append(_Operand(parts, values, operand.is_written))
    formats = sorted({name for name in FORMATS for op in _formats(program) if FORMATS[name] == op})
    for location in left:
        types = [name for name in formats if FORMATS[name].width == location.width]
        values = _corners(next(iter(types), f"b{location.width}"), location.width)
        operands.append(_Operand((location,), values))
    return operands


def _formats(program: Program) -> set[Format]:
    routines = {step.routine for step in program.steps}
    params = (param for routine in routines for op, _ in routine.code for param in op.params[:3])
    return {param for param in params if isinstance(param, Format)}


def _corners(type_: str, width: int) -> list[int]:
    element = type_.removeprefix("pk_")
    digits = element.lstrip("uibf")
    size = min(int(digits), width) if digits.isdigit() else width
    values = _floats(FORMATS[element]) if element in FORMATS else _integers(size)
    if 2 * size <= width:
        # The other half is the second element, or else something that must not leak in.
        values = [low | high << width // 2 for low, high in zip(values, values[::-1], strict=True)]
    return values


def _integers(width: int) -> list[int]:
    top, half = 1 << width - 1, 1 << width // 2
    values = [0, 1, 2, width - 1, width, 0x80, half - 1, half, top - 1, top, top + 1, -2, -1]
    return list(dict.fromkeys(value & ones(width) for value in values))


def _floats(format_: Format) -> list[int]:
    normal, infinity, one = format_.smallest_normal, format_.infinity, format_.one
    both_signs = [0, 1, one, infinity]
    positive = [normal - 1, normal, one - normal, one + 1, one + format_.quiet, infinity - 1]
    nans = [infinity | format_.quiet, infinity | 1]
    return [*both_signs, *(value | format_.sign for value in both_signs), *positive, *nans]


def _pairings(operands: list[_Operand]) -> int:
    return prod(len(operand.values) for operand in operands[:16])


def _combinations(operands: list[_Operand], chance: random.Random) -> Iterator[tuple[int, ...]]:
    """Endless. Each value of each operand comes early, and then the rest in a shuffled order."""
    longest = max((len(operand.values) for operand in operands), default=1)
    diagonal = [
        tuple(each.values[i % len(each.values)] for each in operands) for i in range(longest)
    ]
    if _pairings(operands) <= _LARGEST_PRODUCT and len(operands) <= 16:
        rest = list(product(*(operand.values for operand in operands)))
        chance.shuffle(rest)
    else:
        draws = range(_LARGEST_PRODUCT // 4)
        rest = [tuple(chance.choice(operand.values) for operand in operands) for _ in draws]
    return cycle(dict.fromkeys([*diagonal, *rest]))


def _state(operands: list[_Operand], lanes: list[tuple[int, ...]]) -> Inputs:
    return {
        part: row([lane[index] >> 32 * place & ones(part.width) for lane in lanes], part.width)
        for index, operand in enumerate(operands)
        for place, part in enumerate(operand.parts)
    }
