"""Finds a statement's definition, and binds its fields to the parameters."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from smtsem import holes
from smtsem.assembly import macros
from smtsem.assembly.combinations import bus_limit, check_pair, check_scalars
from smtsem.assembly.forms import Form, Mnemonic, Slot
from smtsem.assembly.instruction import MEMORY_ENCODINGS, VALU_ENCODINGS, Instruction, Operand
from smtsem.assembly.matching import Match, match, mnemonic_of, signature
from smtsem.assembly.memory import bind_memory
from smtsem.assembly.modifiers import modifier_name, read_modifiers
from smtsem.assembly.operands import bind_field, bind_slot
from smtsem.assembly.registers import NAMED, Register
from smtsem.assembly.statements import Statement
from smtsem.core.errors import InternalError, SmtsemError, Source
from smtsem.core.targets import Machine
from smtsem.holes import Hole, Integer
from smtsem.pseudocode.library import Definition, Parameter, library

_DESTINATION_BIT = 3
_PLAN_LIMIT = 1 << 16


class _Binding(NamedTuple):
    """Where a parameter's operand comes from: a field, a register left unwritten, or a modifier."""

    parameter: Parameter
    slot: Slot | None = None
    place: int | None = None
    implied: Register | None = None


class _Plan(NamedTuple):
    name: str
    definition: Definition
    match: Match
    bindings: tuple[_Binding, ...]
    always_scalar: int
    """The number of sources that can only be scalar."""


_plans: dict[tuple[object, ...], _Plan] = {}


def bind(statements: Sequence[Statement], machine: Machine) -> Instruction:
    """Checks that the target has the instruction in this form, whether or not it is defined."""
    halves = [_bind(statement, machine) for statement in statements]
    for statement, half in zip(statements, halves, strict=True):
        if (half.encoding == "vopd") != (len(halves) == 2):
            raise statement.error("`::` joins two v_dual instructions, which cannot stand alone")
    if len(halves) == 1:
        return halves[0]
    x, y = halves
    check_pair(x, y, [mnemonic_of(each, machine.target).forms[0] for each in statements], machine)
    return x._replace(partner=y, size=max(x.size, y.size))


def _bind(statement: Statement, machine: Machine) -> Instruction:
    mnemonic = mnemonic_of(statement, machine.target)
    encoding = mnemonic.forms[0].encoding
    definition = definition_of(mnemonic, machine.target) if encoding in MEMORY_ENCODINGS else None
    if definition and (
        bound := bind_memory(statement._replace(mnemonic=mnemonic.name), definition, machine)
    ):
        return bound
    if not mnemonic.forms[0].suffixes:
        return unchecked(statement, machine)
    if encoding == "sopp":
        statement = macros.with_macros_joined(statement)
    key = (machine.target, machine.wave, *signature(statement))
    plan = _plans.get(key)
    if plan is None:
        if len(_plans) >= _PLAN_LIMIT:
            _plans.clear()
        plan = _plans[key] = _plan(mnemonic, match(statement, machine), machine)
    return _follow(plan, statement, machine)


def definition_of(mnemonic: Mnemonic, target: str) -> Definition | None:
    own = library().find("instruction", mnemonic.name, target)
    return own or library().find("instruction", mnemonic.single, target)


@cache
def _missing(name: str, encoding: str) -> Definition:
    return Definition("missing", Source(""), f"{name} as {encoding}")


def unchecked(statement: Statement, machine: Machine) -> Instruction:
    """An instruction that is not modelled, with its registers and numbers as they were written."""
    mnemonic = mnemonic_of(statement, machine.target)
    form = mnemonic.forms[0]
    operands: list[Operand] = []
    modifiers: dict[str, Integer] = {}
    for field in statement.fields:
        name, parameter = modifier_name(field), Parameter(f"S{len(operands)}", "b32")
        number = field.value if isinstance(field.value, int | Hole) else None
        if name and name != "off":
            modifiers[name] = 1 if number is None else number
            continue
        for value in field.value if isinstance(field.value, list) else [field.value]:
            register = value if isinstance(value, Register) else None
            operands.append(Operand(parameter, register, number, field.marks))
    definition = _missing(mnemonic.name, form.encoding)
    return Instruction(
        mnemonic.name, form.encoding, definition, tuple(operands), modifiers, size=form.size
    )


def _plan(mnemonic: Mnemonic, found: Match, machine: Machine) -> _Plan:
    form = found.form
    definition = definition_of(mnemonic, machine.target)
    slots = list(zip(form.slots, found.places, strict=True))
    if definition is None:
        parameters = [
            Parameter(f"S{i}", f"b{32 * (s.words or 1)}") for i, s in enumerate(form.slots)
        ]
    else:
        parameters = list(definition.parameters)
    vcc, exec_ = (NAMED[name if machine.wave == 64 else f"{name}_lo"] for name in ("vcc", "exec"))
    lacks_mask = len(slots) < sum("modifier" not in each.traits for each in parameters)
    bindings, always_scalar = [], 0
    for parameter in parameters:
        if "modifier" in parameter.traits:
            bindings.append(_Binding(parameter))
        elif lacks_mask and parameter.type == "mask":
            bindings.append(_Binding(parameter, implied=exec_ if parameter.name[0] == "D" else vcc))
        elif slots:
            slot, place = slots.pop(0)
            is_implied = place is None and slot.words
            bindings.append(_Binding(parameter, slot, place, vcc if is_implied else None))
            is_free = slot.takes & {"v", "half", "a", "inline"}
            always_scalar += not (is_free or Operand(parameter).is_written)
        else:
            raise InternalError(f"the header of {mnemonic.name} has too many parameters")
    if any(slot.words for slot, _ in slots):
        raise InternalError(f"the header of {mnemonic.name} has too few parameters")
    bindings += [_Binding(Parameter("UNUSED", "b32", ("imm",)), *rest) for rest in slots]
    definition = definition or _missing(mnemonic.name, form.encoding)
    return _Plan(mnemonic.name, definition, found, tuple(bindings), always_scalar)


def _follow(plan: _Plan, statement: Statement, machine: Machine) -> Instruction:
    form, _, count = plan.match
    fields = statement.fields
    modifiers = read_modifiers(fields[count:], form, machine) if count < len(fields) else {}
    if form.encoding == "vop3p" and "unpacked" not in form.modifiers:
        modifiers.setdefault("op_sel_hi", 7)
    operands = []
    has_scalar = has_half = False
    for parameter, slot, place, implied in plan.bindings:
        if slot is None or place is None:
            value = None if implied else modifiers.get(parameter.name.lower(), 0)
            operands.append(Operand(parameter, implied, value))
            continue
        field = fields[place]
        if field.marks:
            encoded = [mark for mark in field.marks if f"ignores_{mark}" not in slot.takes]
            field = field._replace(marks=tuple(encoded))
        if isinstance(field.value, Register):
            operands.append(bind_field(field, parameter, machine, slot))
            has_scalar |= not field.value.is_vector
            has_half |= bool(field.value.half)
            continue
        try:
            if isinstance(field.value, list) and (kind := slot.takes & macros.LISTS):
                modifiers |= macros.named_fields(field.value, min(kind), machine)
                continue
            operands.append(bind_slot(field, parameter, slot, form, modifiers, machine))
        except SmtsemError as error:
            error.position = field.position
            raise
        has_scalar = True
    instruction = Instruction(
        plan.name, form.encoding, plan.definition, tuple(operands), modifiers, form.extension,
        form.size + 4 * (has_scalar and _adds_literal(operands, form)),
    )  # fmt: skip
    if has_half and instruction.is_defined:
        _merge_halves(instruction, modifiers, statement)
    if has_scalar:
        sources = instruction.sources
        uses_bus = form.encoding in VALU_ENCODINGS and form.encoding != "vopd"
        is_checked = uses_bus and instruction.is_defined
        limit = bus_limit(form, sources, plan.always_scalar) if is_checked else None
        check_scalars(sources, limit, machine)
    return instruction


def _adds_literal(operands: list[Operand], form: Form) -> bool:
    return any("lit" in operand.marks for operand in operands) and not form.has_literal


def _merge_halves(
    instruction: Instruction, modifiers: dict[str, Integer], statement: Statement
) -> None:
    """`v0.h` sets the operand's bit of op_sel."""
    written = holes.known(modifiers.get("op_sel", 0))
    numbered = list(enumerate(instruction.sources))
    numbered += [(_DESTINATION_BIT, operand) for operand in instruction.destinations[:1]]
    op_sel = written
    for bit, operand in numbered:
        if operand.register and operand.register.half:
            is_high = operand.register.half == "h"
            if written and is_high != written >> bit & 1:
                raise statement.error(f"op_sel contradicts {operand.register.name}")
            op_sel |= is_high << bit
    if op_sel:
        modifiers["op_sel"] = op_sel
