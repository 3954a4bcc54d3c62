"""Operands once their names are resolved, and the instructions that hold them."""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from smtsem.core.errors import Position
from smtsem.core.locations import Location
from smtsem.holes import Integer
from smtsem.ptx.forms import Form


@dataclass(eq=False)
class Register:
    name: str
    """That of its location, so no two have the same."""
    width: int = 0
    """0 until the uses of a name that was never declared have settled it."""
    varying: bool = True
    is_public: bool = False
    """A fragment's surroundings can see it."""

    @property
    def location(self) -> Location:
        return Location(self.name, self.width, self.varying)


class Parameter(NamedTuple):
    """A `.param` variable, held in registers of one width, the lowest first."""

    registers: tuple[Register, ...]
    alignment: int
    is_float: bool = False


@dataclass(eq=False)
class Storage:
    """A `.shared` or `.local` variable. A size of 0 is left to the launch."""

    space: str
    size: int
    alignment: int
    address: int | None = None
    is_used: bool = False


class Number(NamedTuple):
    value: Integer


class Real(NamedTuple):
    """A float literal, as the bits of an f32 or an f64."""

    bits: int
    width: int


class Special(NamedTuple):
    form: Form


class Sink(NamedTuple):
    """`_`, or a result that was left out."""


class Vector(NamedTuple):
    elements: tuple["Operand", ...]


class Negated(NamedTuple):
    predicate: "Operand"


class Pair(NamedTuple):
    """`d|p`"""

    first: "Operand"
    second: "Operand"


class Place(NamedTuple):
    """A base and an offset: an address if in brackets, else the value `name+4`."""

    base: Register | Parameter | Storage | None
    offset: Integer
    in_brackets: bool


Operand: TypeAlias = Register | Number | Real | Special | Sink | Vector | Negated | Pair | Place


@dataclass(frozen=True, eq=False)
class Target:
    """A place to jump to."""


@dataclass(frozen=True)
class Instruction:
    mnemonic: str
    form: Form
    operands: tuple[Operand, ...]
    """One for each port of the form."""
    position: Position
    text: str
    guard: Register | None = None
    guard_negated: bool = False
    jumps: bool = False
    target: Target | None = None
    """Where the lanes go that run it, if it `jumps`. None ends them."""

    @property
    def opcode(self) -> str:
        return self.mnemonic.partition(".")[0]


def registers_in(operand: object) -> list[Register]:
    if isinstance(operand, Register):
        return [operand]
    if isinstance(operand, Place):
        return registers_in(operand.base)
    if isinstance(operand, tuple):
        return [register for part in operand for register in registers_in(part)]
    return []
