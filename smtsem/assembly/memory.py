"""The operand syntax of the memory encodings. That of `ds` follows the plain rules."""

from collections.abc import Collection, Mapping, Sequence

from smtsem.assembly.instruction import Instruction, Operand, type_width
from smtsem.assembly.memory_modifiers import offset_of, read_memory_modifiers, returns_value
from smtsem.assembly.modifiers import modifier_name
from smtsem.assembly.operands import bind_field
from smtsem.assembly.registers import Register, register_range
from smtsem.assembly.statements import Field, Statement
from smtsem.core.errors import Unsupported
from smtsem.core.targets import Machine, target_set
from smtsem.holes import Integer
from smtsem.pseudocode.library import Definition, Parameter

_BANKS = {"vgpr": "a VGPR", "sgpr": "a scalar register", "scalar": "a scalar register or constant"}


def bind_memory(
    statement: Statement, definition: Definition, machine: Machine
) -> Instruction | None:
    """None leaves the statement to the plain rules: one operand for each parameter."""
    encoding = definition.traits[0]
    words = [modifier_name(field) for field in statement.fields]
    if "lds" in words and encoding not in ("ds", "smem") and machine.generation <= 10:
        raise Unsupported("a load that goes straight to LDS")
    if "tfe" in words and encoding == "buffer":
        raise Unsupported("tfe")
    if encoding == "ds":
        if "gds" in words and machine.target in target_set("..gfx908 gfx10..gfx11"):
            raise Unsupported("the global data share")
        return None
    count = next((i for i, word in enumerate(words) if word not in ("", "off")), len(words))
    modifiers = read_memory_modifiers(statement.fields[count:], definition, machine)
    binder = _Binder(statement, definition, machine, modifiers)
    fields = statement.fields[:count]
    if not definition.parameters:
        binder.match(fields, [])
    elif encoding == "smem":
        binder.scalar(fields)
    elif encoding == "buffer":
        binder.buffer(fields)
    else:
        binder.flat(fields)
    return binder.instruction()


def _is_off(field: Field) -> bool:
    return modifier_name(field) == "off"


def _part(register: Register, first: int, count: int) -> Register:
    start = register.number + first
    return register_range(register.bank, start, start + count - 1)


class _Binder:
    def __init__(
        self,
        statement: Statement,
        definition: Definition,
        machine: Machine,
        modifiers: dict[str, Integer],
    ) -> None:
        self.statement = statement
        self.definition = definition
        self.encoding = definition.traits[0]
        self.machine = machine
        self.modifiers = modifiers
        self.parameters = {each.name: each for each in definition.parameters}
        self.written = [p.name for p in definition.parameters if "modifier" not in p.traits]
        self.operands: dict[str, Operand] = {}
        self.returns = returns_value(modifiers)

    def instruction(self) -> Instruction:
        operands = [
            self.operands.get(name) or Operand(parameter, value=self.modifiers.get(name.lower()))
            for name, parameter in self.parameters.items()
        ]
        is_long = self.machine.generation >= 12 and self.encoding != "smem"
        return Instruction(
            self.statement.mnemonic,
            self.encoding,
            self.definition,
            tuple(operands),
            self.modifiers,
            size=12 if is_long else 8,
        )

    def match(self, fields: Sequence[Field], names: Sequence[str]) -> dict[str, Field]:
        if len(fields) != len(names):
            message = f"{self.statement.mnemonic} takes {len(names)} operands"
            if "atomic" in self.definition.traits and self.encoding != "buffer":
                message += f" if it is {'' if self.returns else 'not '}marked as returning a value"
            raise self.statement.error(message)
        return dict(zip(names, fields, strict=True))

    def bind(self, name: str, field: Field, type_: str = "") -> Operand:
        """With `type_`, the operand is that wide in this form, whatever the header says."""
        parameter = self.parameters[name]
        self._check_bank(parameter, field)
        operand = bind_field(field, parameter._replace(type=type_ or parameter.type), self.machine)
        if field.marks or "lit" in operand.marks:
            raise field.error("expected a plain register or an inline constant")
        self.operands[name] = operand._replace(parameter=parameter)
        return operand

    def _check_bank(self, parameter: Parameter, field: Field) -> None:
        kind, register = parameter.traits[0], field.value
        if not isinstance(register, Register):
            is_right = kind == "scalar" and self.machine.generation < 12
        elif register.bank == "a":
            holds_data = parameter.name in ("D0", "DATA") and kind == "vgpr"
            is_right = holds_data and self.machine.target in target_set("gfx90a..gfx950")
        else:
            is_right = register.is_vector == (kind == "vgpr") and not register.half
        if not is_right:
            raise field.error(f"expected {_BANKS[kind]}")
        if isinstance(register, Register) and register.kind in self._refused(parameter):
            raise field.error(f"{register.name} cannot stand here")

    def _refused(self, parameter: Parameter) -> Collection[str]:
        """The kinds of scalar register that an operand has no code for, or reads as `off`."""
        if parameter.name == "D0":
            return ("m0", "exec", "exec_lo", "exec_hi", "src_scc")
        if parameter.name == "SADDR":
            return (
                ("exec", "exec_hi", "null")
                if self.machine.generation <= 10
                else ("exec", "exec_hi")
            )
        return ("null", "src_scc") if parameter.type == "b128" else ()

    def scalar(self, fields: Sequence[Field]) -> None:
        given = self.match(fields, self.written[: max(2, len(fields))])
        offset = given.get("SOFFSET")
        if offset and not isinstance(offset.value, Register):
            if "offset" in self.modifiers:
                raise offset.error("with `offset:`, this operand must be a register")
            self.modifiers["offset"] = offset_of(offset, self.definition, self.machine)
            del given["SOFFSET"]
        elif "offset" in self.modifiers and (not offset or self.machine.generation < 9):
            raise self.statement.error("`offset:` goes with a register offset, from gfx9")
        for name, field in given.items():
            self.bind(name, field)

    def flat(self, fields: Sequence[Field]) -> None:
        absent = {"SADDR"} if self.encoding == "flat" else set()
        if "atomic" in self.definition.traits and not self.returns:
            absent.add("D0")
        given = self.match(fields, [name for name in self.written if name not in absent])
        address = {
            name: field
            for name, field in given.items()
            if name in ("VADDR", "SADDR") and not _is_off(field)
        }
        types = self._address_types(given, address)
        for name, field in given.items():
            if name in address or name not in ("VADDR", "SADDR"):
                self.bind(name, field, types.get(name, ""))

    def _address_types(
        self, given: Mapping[str, Field], address: Mapping[str, Field]
    ) -> dict[str, str]:
        if self.encoding == "scratch":
            takes = {0: "gfx942..", 1: "..", 2: "gfx942..gfx950 gfx11.."}[len(address)]
            if self.machine.target not in target_set(takes):
                raise given["VADDR"].error("exactly one of the two addresses must be `off`")
            return {"VADDR": "u32", "SADDR": "u32"}
        if "VADDR" in given and "VADDR" not in address:
            raise given["VADDR"].error("expected a VGPR")
        base = address.get("SADDR")
        if base and isinstance(base.value, Register) and not base.value.locations:
            raise base.error("expected a pair of scalar registers, or `off`")
        return {"VADDR": "u32"} if base else {}

    def buffer(self, fields: Sequence[Field]) -> None:
        data = "DATA" if "DATA" in self.parameters else "D0"
        given = self.match(fields, [data, "VOFFSET", "RESOURCE", "SOFFSET"])
        address = given.pop("VOFFSET")
        for name, field in given.items():
            self.bind(name, field)
        if self.returns and "atomic" in self.definition.traits:
            result, held = self.parameters["D0"], self.operands["DATA"].register
            assert held
            count = type_width(result.type, self.machine.wave) // 32
            self.operands["D0"] = Operand(result, _part(held, 0, count))
        flags = {"VINDEX": "idxen", "VOFFSET": "offen"}
        parts = [name for name, flag in flags.items() if flag in self.modifiers]
        if _is_off(address) == bool(parts):
            raise address.error("the address is a VGPR with `idxen` or `offen`, and else `off`")
        if parts:
            whole = self.bind(parts[0], address, f"u{32 * len(parts)}").register
            assert whole
            for place, name in enumerate(parts):
                self.operands[name] = Operand(self.parameters[name], _part(whole, place, 1))
