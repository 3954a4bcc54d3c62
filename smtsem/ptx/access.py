"""Checks operands against their ports, and says which bits of what each one stands for."""

from collections.abc import Iterable
from typing import NamedTuple

from smtsem import holes
from smtsem.core.errors import InputError, Unsupported
from smtsem.core.floats import FORMATS
from smtsem.core.ops import Op, constant
from smtsem.core.program import Routine
from smtsem.ieee import Ieee
from smtsem.ptx.forms import Form, Port
from smtsem.ptx.operands import (
    Instruction,
    Negated,
    Number,
    Operand,
    Parameter,
    Place,
    Real,
    Register,
    Sink,
    Special,
    Storage,
    Vector,
)
from smtsem.recorder import Recorder


class Piece(NamedTuple):
    """`size` bits from bit `low` of something that has `width`."""

    width: int
    varying: bool
    low: int
    size: int


class Shape(NamedTuple):
    """All that a routine needs to know of an operand. Its pieces come lowest first."""

    pieces: tuple[Piece, ...]
    negated: bool = False
    summed: bool = False
    """The pieces are a base and an offset."""


Holder = Register | Op | Routine | Form | None
"""What holds a piece: a Form is a special register's, and None the sink."""
_Held = tuple[Piece, Holder]


def settle_widths(instructions: Iterable[Instruction]) -> None:
    """Give each undeclared register the width of its first exact use, or else of its widest."""
    wanted: dict[Register, int] = {}
    for instruction in instructions:
        if instruction.guard:
            instruction.guard.width = instruction.guard.width or 1
        for port, operand in zip(instruction.form.ports, instruction.operands, strict=True):
            if isinstance(operand, Place) and isinstance(operand.base, Register):
                is_short = instruction.form.qualifiers & {"shared", "shared::cta", "local"}
                wanted[operand.base] = max(wanted.get(operand.base, 0), 32 if is_short else 64)
            elements = operand.elements if isinstance(operand, Vector) else (operand,)
            width = port.type.width * port.length // len(elements)
            for element in elements:
                register = element.predicate if isinstance(element, Negated) else element
                if isinstance(register, Register) and "relaxed" not in port.traits:
                    register.width = register.width or width
                elif isinstance(register, Register):
                    # Compilers keep bytes, and what they load, in whole registers.
                    whole = width == 8 or (port.is_written and "vector" in port.traits)
                    wanted[register] = max(wanted.get(register, 0), width, 32 * whole)
    for register, width in wanted.items():
        register.width = register.width or width


def access(port: Port, operand: Operand) -> tuple[Shape, list[Holder]]:
    negated = isinstance(operand, Negated)
    if isinstance(operand, Negated):
        if port.is_written or "negatable" not in port.traits or port.type.width != 1:
            raise InputError("`!` cannot stand before this operand")
        operand = operand.predicate
    if "address" in port.traits:
        held = _address(operand)
    elif "field" in port.traits:
        held = _field(port, operand)
    elif "joined" in port.traits and isinstance(operand, Vector):
        widths = [each.width if isinstance(each, Register) else 8 for each in operand.elements]
        held = [_value(port, *each) for each in zip(operand.elements, widths, strict=True)]
    else:
        elements = operand.elements if isinstance(operand, Vector) else (operand,)
        total = port.type.width * port.length
        may_pack = "packs" in port.traits and len(elements) in (2, 4) and total >= 8 * len(elements)
        if len(elements) != port.length and not may_pack:
            raise InputError(f"expected {port.length} values here, not {len(elements)}")
        held = [_value(port, element, total // len(elements)) for element in elements]
    shape = Shape(tuple(piece for piece, _ in held), negated, "address" in port.traits)
    return shape, [holder for _, holder in held]


def _value(port: Port, operand: Operand, width: int) -> _Held:
    if "constant" in port.traits and not isinstance(operand, Number):
        raise InputError(f"the {port.name.lower()} must be a constant")
    if isinstance(operand, Register):
        fits = operand.width >= width if "relaxed" in port.traits else operand.width == width
        if not fits:
            raise InputError(f"{operand.name} has {operand.width} bits, where {width} are needed")
        return Piece(operand.width, operand.varying, 0, width), operand
    if port.is_written:
        if not isinstance(operand, Sink):
            raise InputError("a result must go to a register")
        return Piece(width, True, 0, width), None
    if isinstance(operand, Special) and width <= 32:
        return Piece(32, True, 0, width), operand.form
    if isinstance(operand, Real):
        return _constant(_float_bits(operand, port, width), width)
    if isinstance(operand, Number):
        if port.type.element.is_float:
            raise InputError("a float operand is written as 1.0 or 0f3F800000, not as an integer")
        is_predicate = width == 1
        return _constant(
            holes.calculate("!=", operand.value, 0) if is_predicate else operand.value, width
        )
    if isinstance(operand, Place) and not operand.in_brackets and isinstance(operand.base, Storage):
        return _constant(_absolute(operand.base, operand.offset), width)
    raise InputError(f"expected a register or a constant of {width} bits")


def _constant(value: holes.Integer, width: int) -> _Held:
    holder = constant(value, width) if isinstance(value, int) else value.operand(width)
    return Piece(width, False, 0, width), holder


def _float_bits(literal: Real, port: Port, width: int) -> int:
    if literal.width == width and port.type.parts == 1:
        return literal.bits
    if not port.type.element.is_float or port.type.parts > 1 or width < 32:
        raise InputError(f"a float constant of {literal.width} bits does not fit this operand")
    graph = Recorder(32)
    bits = graph.const(literal.bits, literal.width)
    value = Ieee(graph, FORMATS[f"f{width}"]).converted(bits, FORMATS[f"f{literal.width}"], "even")
    assert value.value is not None
    return value.value


def _absolute(storage: Storage, offset: holes.Integer) -> holes.Integer:
    return holes.calculate("+", storage.address or 0, offset)


def _address(operand: Operand) -> list[_Held]:
    if not isinstance(operand, Place) or not operand.in_brackets:
        raise InputError("expected an address in brackets")
    base = operand.base
    if isinstance(base, Parameter):
        raise InputError("a parameter is reached only by ld.param and st.param")
    if not isinstance(base, Register):
        return [_constant(_absolute(base, operand.offset) if base else operand.offset, 64)]
    if base.width not in (32, 64):
        raise InputError(f"{base.name} has {base.width} bits, and an address has 32 or 64")
    return [(Piece(base.width, base.varying, 0, base.width), base), _constant(operand.offset, 64)]


def _field(port: Port, operand: Operand) -> list[_Held]:
    if not isinstance(operand, Place) or not operand.in_brackets:
        raise InputError("expected a parameter in brackets")
    if not isinstance(operand.base, Parameter):
        raise Unsupported("an access to .param space that names no declared parameter")
    registers = operand.base.registers
    unit = registers[0].width
    low = 8 * holes.known(operand.offset)
    high = low + port.type.width * port.length
    if low < 0 or high > unit * len(registers):
        raise InputError("this access reaches outside its parameter")
    if port.is_written and not registers[0].varying:
        raise InputError("a kernel's parameter cannot be written")
    held: list[_Held] = []
    for index in range(low // unit, (high - 1) // unit + 1):
        start, end = max(low - index * unit, 0), min(high - index * unit, unit)
        held.append((Piece(unit, registers[index].varying, start, end - start), registers[index]))
    return held
