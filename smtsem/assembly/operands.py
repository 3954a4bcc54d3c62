"""Turns one field into the operand of a parameter."""

from collections.abc import Mapping

from smtsem import holes
from smtsem.assembly.combinations import literal_error
from smtsem.assembly.constants import (
    CONSTANT_TYPES,
    FIELD_RANGES,
    encode_constant,
    reformatted_inline,
)
from smtsem.assembly.expressions import Address, Call
from smtsem.assembly.forms import Form, Slot
from smtsem.assembly.instruction import Operand, type_width
from smtsem.assembly.macros import macro_value
from smtsem.assembly.modifiers import in_range
from smtsem.assembly.registers import Register, check_register
from smtsem.assembly.statements import Field
from smtsem.core.errors import InputError, SmtsemError, Unsupported
from smtsem.core.ops import ones
from smtsem.core.targets import Machine
from smtsem.holes import Hole, Integer
from smtsem.pseudocode.library import Parameter


def bind_field(
    field: Field, parameter: Parameter, machine: Machine, slot: Slot | None = None
) -> Operand:
    """A register or an integer. Unless it is known to fit a slot, its width is checked."""
    value = field.value
    try:
        if isinstance(value, Register):
            words = len(value.locations)
            check_register(value.name, value.bank, value.number, words, machine.target)
            width = 0 if slot else max(type_width(parameter.type, machine.wave), 32)
            if words and width and 32 * words != width:
                raise InputError(f"expected a register of {width} bits, not {value.name}")
            return Operand(parameter, value, None, field.marks)
        if not isinstance(value, int | float | Hole):
            raise InputError("expected a register or a number")
        bits, is_literal = encode_constant(value, "b32", "lit" in field.marks)
        return Operand(parameter, None, bits, ("lit",) * is_literal)
    except SmtsemError as error:
        error.position = field.position
        raise


def bind_slot(
    field: Field,
    parameter: Parameter,
    slot: Slot,
    form: Form,
    modifiers: Mapping[str, Integer],
    machine: Machine,
) -> Operand:
    """What is not a register: a constant, a label, or a field of the instruction."""
    value = field.value
    if isinstance(value, str):
        return Operand(parameter, label=value)
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, Call) and value.name in slot.takes:
        number = macro_value(value, machine)
        return Operand(parameter, value=number, unmodelled=f"{value.name}(...)" * (number is None))
    if slot.constant in FIELD_RANGES:
        return Operand(parameter, value=in_range("the value", value, *FIELD_RANGES[slot.constant]))
    if isinstance(value, Address):
        operand = Operand(parameter, marks=("lit",), unmodelled=value.symbol)
    elif isinstance(value, int | float | Hole):
        operand = _as_read(_constant(value, field.marks, parameter, slot, form), slot, modifiers)
    else:
        raise InputError("expected a number")
    has_room = ("literal" in slot.takes or form.has_literal) and not form.extension
    if "lit" in operand.marks and not has_room:
        message = f"on {machine.target} this operand takes inline constants, but no literal"
        raise literal_error(message, [operand])
    return operand


def _constant(
    number: Integer | float, marks: tuple[str, ...], parameter: Parameter, slot: Slot, form: Form
) -> Operand:
    type_, forced = slot.constant, "lit" in marks or not slot.words
    kept = tuple([mark for mark in marks if mark in slot.takes])
    for mark in reversed(marks):
        if mark not in kept and mark != "lit":
            number = _with_sign(mark, number, CONSTANT_TYPES[type_].width)
    if form.encoding == "vop3p" and slot.words == 2:
        type_, kept = "b32", (*kept, "narrow")
    elif slot.words > 1 and CONSTANT_TYPES[type_].width < 32 * slot.words:
        raise Unsupported("a constant in place of several packed values")
    bits, is_literal = encode_constant(number, type_, forced, parameter.type == "i64")
    if is_literal:
        if type_ == "f64" and kept and not isinstance(number, float):
            raise InputError(f"{kept[0]} cannot be applied to an integer literal of an f64")
        is_needless = "lit" in marks and not encode_constant(number, type_).is_literal
        kept += ("lit", "needless") if is_needless else ("lit",)
    return Operand(parameter, None, bits, kept)


def _with_sign(mark: str, number: Integer | float, width: int) -> Integer | float:
    """Where the encoding has no bit for `neg` or `abs`, the assembler changes the number."""
    if isinstance(number, float):
        return -number if mark == "neg" else abs(number)
    if width == 64:
        raise Unsupported(f"{mark} of an integer in a short form; write the _e64 suffix")
    if not holes.within(number, -(1 << width - 1), ones(width)):
        raise InputError(f"{mark} cannot be applied to this integer")
    bits = holes.known(number) & ones(width)
    return bits ^ 1 << width - 1 if mark == "neg" else bits & ones(width - 1)


def _as_read(operand: Operand, slot: Slot, modifiers: Mapping[str, Integer]) -> Operand:
    """An inline float takes the format that hardware reads, which LLVM's operand may not have."""
    parameter = operand.parameter
    written, read = CONSTANT_TYPES[slot.constant].format, parameter.type.removeprefix("pk_")
    if read == "mix":
        source = int(parameter.name[1:])
        read = "f16" if holes.known(modifiers.get("op_sel_hi", 0)) >> source & 1 else "f32"
    if read in ("b16", "i16", "u16") and written == "f16" and "lit" not in operand.marks:
        if not holes.within(operand.value or 0, -16, 64):
            raise Unsupported("an inline float here, whose format is not documented")
    elif read != written and read in ("f16", "bf16", "f32") and "narrow" not in operand.marks:
        bits = holes.known(operand.value or 0)
        if "lit" not in operand.marks:
            return operand._replace(value=reformatted_inline(bits, written, read))
    return operand
