"""Candidate code as lines of assembly: what it costs, and the waits that it needs."""

from collections.abc import Sequence
from typing import NamedTuple

from smtsem.assembly.instruction import MEMORY_ENCODINGS, SCALAR_ENCODINGS
from smtsem.assembly.reader import instruction_of, read_assembly
from smtsem.core.errors import InputError, Position, Source
from smtsem.core.ops import signed
from smtsem.core.program import Program
from smtsem.core.targets import Machine
from smtsem.holes import Hole
from smtsem.waits import check_waits

INLINE = range(-16, 65)
"""The integers that an instruction holds without a literal."""


class Costs(NamedTuple):
    """What one instruction of each kind costs. Waits are free."""

    valu: int = 1
    salu: int = 1
    lds: int = 4

    def of(self, lines: Sequence[str], machine: Machine, holes: Sequence[Hole] = ()) -> int:
        total = 0
        for step in assembled(lines, machine, holes).steps:
            instruction = instruction_of(step)
            if instruction.encoding in MEMORY_ENCODINGS:
                total += self.lds
            elif "wait" not in instruction.definition.traits:
                total += self.salu if instruction.encoding in SCALAR_ENCODINGS else self.valu
        return total


def source_of(lines: Sequence[str]) -> Source:
    return Source("\n".join(lines), Position("<synthesized>"))


def assembled(lines: Sequence[str], machine: Machine, holes: Sequence[Hole] = ()) -> Program:
    return read_assembly(source_of(lines), machine, holes)


def is_legal(lines: Sequence[str], machine: Machine, holes: Sequence[Hole] = ()) -> bool:
    try:
        assembled(lines, machine, holes)
    except InputError:
        return False
    return True


def is_inline(word: int) -> bool:
    return signed(word, 32) in INLINE


def constant_text(word: int) -> str:
    return str(signed(word, 32)) if is_inline(word) else f"{word:#x}"


def with_waits(lines: Sequence[str], machine: Machine) -> list[str]:
    """The lines, and whatever the wait checker asks for between and after them."""
    mended = list(lines)
    while True:
        program = assembled(mended, machine)
        # Held against itself, the code is excused what it leaves pending at its end.
        if findings := check_waits(program, program, machine):
            place = findings[0].position.line - 1
        elif findings := check_waits(program, None, machine):
            place = len(mended)
        else:
            return mended
        mended[place:place] = findings[0].mend
