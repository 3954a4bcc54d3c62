"""Finds a statement's definition, and binds its fields to the parameters."""

import re
from importlib.util import find_spec

from smtsem import holes
from smtsem.assembly.constants import CONSTANT_TYPES, encode_constant
from smtsem.assembly.expressions import Call, integer
from smtsem.assembly.instruction import MEMORY_ENCODINGS, Instruction, Operand, type_width
from smtsem.assembly.modifiers import DPP_CONTROLS, SDWA_MODIFIERS, modifier_name, read_modifiers
from smtsem.assembly.registers import NAMED, Register, check_register
from smtsem.assembly.statements import Field, Statement, at_column
from smtsem.core.errors import InputError, SmtsemError, Unsupported
from smtsem.core.targets import Machine
from smtsem.holes import Hole, Integer
from smtsem.pseudocode.library import Parameter, library

_SUFFIX = re.compile(r"(.*?)(_e32|_e64_dpp|_e64|_dpp|_sdwa|)")
_VALU_MODIFIERS = (
    *DPP_CONTROLS, *SDWA_MODIFIERS, "row_mask", "bank_mask", "bound_ctrl", "fi", "clamp", "mul",
    "div", "op_sel", "op_sel_hi", "neg_lo", "neg_hi",
)  # fmt: skip


def bind(statements: list[Statement], machine: Machine) -> Instruction:
    if len(statements) == 1:
        return _bind(statements[0], machine)
    x, y = (
        _bind(each._replace(mnemonic=each.mnemonic.replace("_dual", "")), machine)._replace(
            encoding="vopd"
        )
        for each in statements
    )
    return x._replace(partner=y, size=8)


def _bind(statement: Statement, machine: Machine) -> Instruction:
    match = _SUFFIX.fullmatch(statement.mnemonic)
    assert match
    name, suffix = match.groups()
    definition = library().find("instruction", name, machine.target)
    if definition is None:
        raise Unsupported(f"{name} has no definition for {machine.target}")
    encoding, fields = definition.traits[0], list(statement.fields)
    if encoding in MEMORY_ENCODINGS and find_spec("smtsem.assembly.memory"):
        from smtsem.assembly.memory import bind_memory

        if instruction := bind_memory(statement._replace(mnemonic=name), definition, machine):
            return instruction
    if "wait" in definition.traits:
        calls = [field.value for field in fields if isinstance(field.value, Call)]
        counters = {c.name: c.args[0] if isinstance(c.args[0], int) else 0 for c in calls}
        plain = [
            bind_field(f, Parameter("SIMM16", "u16", ("imm",) * isinstance(f.value, int)), machine)
            for f in fields
            if not isinstance(f.value, Call)
        ]
        return Instruction(name, encoding, definition, tuple(plain), counters)
    written = [p for p in definition.parameters if "modifier" not in p.traits]
    count = (
        len(written)
        if written and written[0].type == "label"
        else sum(not modifier_name(f) for f in fields)
    )
    vcc, exec_ = (NAMED[n if machine.wave == 64 else f"{n}_lo"] for n in ("vcc", "exec"))
    for i, parameter in enumerate(written):
        if parameter.type == "mask" and count < len(written):
            fields.insert(
                i,
                Field(
                    1,
                    exec_
                    if "writes_exec" in definition.traits and machine.generation >= 10
                    else vcc,
                ),
            )
            count += 1
    if count != len(written) or len(fields) < count:
        raise statement.error(f"{name} takes {len(written)} operands")
    operands = {p: bind_field(f, p, machine) for p, f in zip(written, fields, strict=False)}
    own = [p.name.lower() for p in definition.parameters if "modifier" in p.traits]
    modifiers = read_modifiers(fields[count:], [*own, *_VALU_MODIFIERS], machine)
    ordered = [
        operands.get(p) or Operand(p, value=modifiers.get(p.name.lower(), 0))
        for p in definition.parameters
    ]
    instruction = Instruction(name, encoding, definition, tuple(ordered), modifiers)
    extension = (
        "dpp8" if "dpp8" in modifiers else "dpp16" if modifiers.keys() & DPP_CONTROLS else ""
    )
    if suffix == "_sdwa" or modifiers.keys() & SDWA_MODIFIERS:
        extension = "sdwa"
    sources = instruction.sources
    op_sel = holes.known(modifiers.get("op_sel", 0))
    if encoding != "vop3p" and len(sources) < 3 and op_sel >> len(sources):
        op_sel = op_sel & ~(1 << len(sources)) | 8
    for bit, operand in [*enumerate(sources), *[(3, d) for d in instruction.destinations]]:
        op_sel |= bool(operand.register and operand.register.half == "h") << bit
    if op_sel:
        modifiers["op_sel"] = op_sel
    if encoding == "vop3p" and "own_op_sel" not in definition.traits:
        modifiers.setdefault("op_sel_hi", 7)
    if encoding in ("vop1", "vop2", "vopc") and "_e64" in suffix:
        encoding = "vop3"
    size = 8 if extension or encoding in MEMORY_ENCODINGS or encoding[:4] == "vop3" else 4
    size += 4 * any("lit" in operand.marks for operand in ordered)
    return instruction._replace(encoding=encoding, extension=extension, size=size)


def bind_field(field: Field, parameter: Parameter, machine: Machine) -> Operand:
    """A register or a constant as the operand of a parameter, with its width checked."""
    try:
        return _operand(field, parameter, machine)
    except SmtsemError as error:
        error.position = at_column(field.column)
        raise


def _operand(field: Field, parameter: Parameter, machine: Machine) -> Operand:
    value, width = field.value, type_width(parameter.type, machine.wave)
    if parameter.type == "label":
        return (
            Operand(parameter, label=value)
            if isinstance(value, str)
            else Operand(parameter, value=integer(value))
        )
    if isinstance(value, Register):
        check_register(value.name, value.bank, value.number, len(value.locations), machine.target)
        if value.locations and len(value.locations) != (width + 31) // 32:
            raise InputError(f"expected a register of {max(width, 32)} bits, not {value.name}")
        return Operand(parameter, value, marks=field.marks)
    if not isinstance(value, int | float | Hole) or Operand(parameter).is_written:
        raise InputError("expected a register")
    type_ = parameter.type if parameter.type in CONSTANT_TYPES else f"b{max(width, 16)}"
    type_ = "b32" if parameter.type in ("pk_f32", "pk_b32") else type_
    bits: Integer
    bits, is_literal = encode_constant(value, type_, "lit" in field.marks, parameter.type == "i64")
    marks = tuple(mark for mark in field.marks if mark != "lit")
    return Operand(
        parameter, None, bits, marks + ("lit",) * (is_literal and "imm" not in parameter.traits)
    )
