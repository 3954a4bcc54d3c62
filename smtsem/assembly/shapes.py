"""Splits an instruction into its shape, which decides the Routine, and that Routine's operands."""

from functools import cache, lru_cache
from typing import NamedTuple

from smtsem import holes
from smtsem.assembly import dpp
from smtsem.assembly.instruction import VALU_ENCODINGS, Instruction, Operand, type_width
from smtsem.core import program
from smtsem.core.errors import Unsupported
from smtsem.core.locations import EXEC_HI, EXEC_LO, Location
from smtsem.core.ops import constant
from smtsem.core.targets import Machine
from smtsem.holes import Integer
from smtsem.pseudocode.library import Definition, Parameter
from smtsem.pseudocode.lowering import Lowering

_WITHOUT_HINTS = VALU_ENCODINGS | {"ds"}
_STATIC = frozenset([
    "clamp", "omod", "op_sel", "op_sel_hi", "neg_lo", "neg_hi", "fi", "bound_ctrl",
    "dst_sel", "dst_unused", "src0_sel", "src1_sel",
])  # fmt: skip


class Port(NamedTuple):
    """All that lifting needs to know of an operand."""

    parameter: Parameter
    is_written: bool
    words: tuple[Location, ...]
    """The stand-ins of its registers, low first. None, if it is a destination that is dropped."""
    marks: tuple[str, ...] = ()
    """An Operand's; `half` for `v0.l` as a wider type; `high` for a destination's upper half;
    `first_mode` where a `mode_bit` is known to be clear."""
    number: int | None = None
    """The register's number or the field's value, if the body needs it while it is lowered."""
    same_as: str = ""
    """An earlier destination that is the same register."""


class Shape(NamedTuple):
    definition: Definition
    encoding: str
    extension: str
    ports: tuple[Port, ...]
    modifiers: tuple[tuple[str, int], ...]
    leaves_open: bool = False
    """Whether DPP leaves some lane's result unspecified."""
    overlaps: bool = False
    """Whether something writes a register that hardware may still have to read."""


Bindings = dict[Location, program.Operand]


def shapes_of(instruction: Instruction, machine: Machine) -> tuple[tuple[Shape, ...], Bindings]:
    """One shape, or two for a VOPD pair, and what their stand-ins stand for."""
    bound: Bindings = {}
    first = _shape(instruction, "", machine, bound)
    if machine.wave == 64 and machine.generation >= 10 and _rereads_mask(instruction):
        first = first._replace(overlaps=True)
    if instruction.partner is None:
        return (first,), bound
    second = _shape(instruction.partner, "Y.", machine, bound)
    written = instruction.destinations[0].registers
    overlaps = any(source.registers == written for source in instruction.partner.sources)
    return (first, second._replace(overlaps=overlaps)), bound


def _rereads_mask(instruction: Instruction) -> bool:
    """Whether the pass over lanes 0 to 31 writes an SGPR that the pass over the rest reads."""
    masks = [each for each in instruction.destinations if each.parameter.type == "mask"]
    data = [each for each in instruction.sources if each.parameter.type != "mask"]
    return any(low in each.registers for m in masks for low in m.registers[:1] for each in data)


def _shape(instruction: Instruction, prefix: str, machine: Machine, bound: Bindings) -> Shape:
    definition = instruction.definition
    if not instruction.is_defined:
        raise Unsupported(f"{instruction.mnemonic} has no definition yet")
    if "wait" in definition.traits:
        return Shape(definition, instruction.encoding, "", (), ())
    if "indexed" in definition.traits:
        _check_indexed(instruction)
    if "saves_exec" in definition.traits and _saves_into_exec(instruction):
        raise Unsupported("a saveexec whose destination is EXEC")
    is_lane_wise = instruction.encoding in VALU_ENCODINGS and _writes_lanes(instruction)
    ports: list[Port] = []
    first_writer: dict[tuple[Location, ...], Port] = {}
    for operand in instruction.operands:
        if operand.parameter.type == "label":
            continue
        port, its_bindings = _port(operand, is_lane_wise, prefix, machine.target, machine.wave)
        bound.update(its_bindings)
        if port.is_written and port.words:
            half = operand.register.half if operand.register else ""
            if half == "h" or (not half and not first_writer and instruction.writes_high_half):
                port = port._replace(marks=(*port.marks, "high"))
            first = first_writer.setdefault(operand.registers, port)
            if first is not port:
                name = first.parameter.name if first.marks == port.marks else ""
                port = port._replace(words=first.words, same_as=name)
        ports.append(port)
    modifiers: list[tuple[str, int]] = []
    for name, value in instruction.modifiers.items():
        if name in _STATIC:
            modifiers.append((name, holes.known(value)))
        elif value != 0 and name not in dpp.MODIFIERS and instruction.encoding in _WITHOUT_HINTS:
            _check_declared(name, definition)
    if instruction.extension.startswith("dpp"):
        bound.update(dpp.routing(instruction.modifiers, machine))
    return Shape(
        definition, instruction.encoding, instruction.extension, tuple(ports), tuple(modifiers),
        dpp.OPEN in bound,
    )  # fmt: skip


def _saves_into_exec(instruction: Instruction) -> bool:
    """Then EXEC is written twice, and no manual says which write wins."""
    return not {EXEC_LO, EXEC_HI}.isdisjoint(instruction.destinations[0].registers)


def _writes_lanes(instruction: Instruction) -> bool:
    """What writes an SGPR instead needs sources that are the same in all lanes."""
    return not instruction.operands or "sgpr" not in instruction.operands[0].parameter.traits


@lru_cache(maxsize=1 << 14)
def _port(
    operand: Operand, is_lane_wise: bool, prefix: str, target: str, wave: int
) -> tuple[Port, Bindings]:
    parameter, register, marks = operand.parameter, operand.register, operand.marks
    is_written = operand.is_written
    if operand.unmodelled or (register and register.bank == "named"):
        _check_modelled(operand)
    if "scalar" in parameter.traits and register and register.is_vector:
        raise Unsupported(f"{register.name} where the instruction reads one value for the wave")
    if "number" in parameter.traits:
        return Port(parameter, False, (), number=register.number if register else 0), {}
    if "static" in parameter.traits:
        return Port(parameter, False, (), number=holes.known(operand.value or 0)), {}
    if marks:
        marks = tuple([mark for mark in marks if mark not in ("lit", "needless")])
    if "mode_bit" in parameter.traits:
        least, most = holes.bounds(operand.value or 0)
        if least >= 0 and most.bit_length() < type_width(parameter.type, wave):
            marks += ("first_mode",)
    if register and register.locations:
        locations, varying = register.locations, register.is_vector
        if register.half and type_width(parameter.type, wave) > 16:
            marks += ("half",)
    elif is_written:
        return Port(parameter, True, ()), {}
    else:
        locations, varying = (), False
    # Where a VGPR could stand, an SGPR or a constant shares its Routine.
    if is_lane_wise and not is_written and not parameter.traits and parameter.type != "mask":
        varying = True
    words = _stand_ins(prefix + parameter.name, parameter.type, varying, wave)
    if is_written:
        words = words[: len(locations)]
    bound: Bindings = {}
    for index, word in enumerate(words):
        if index < len(locations):
            bound[word] = locations[index]
        elif register and index == 0 and register.name.startswith("src_"):
            bound[word] = _status_bit(register.name, Machine(target, wave))
        else:
            bound[word] = _word(operand.value or 0, index)
    return Port(parameter, is_written, words, marks), bound


def _check_modelled(operand: Operand) -> None:
    register = operand.register
    if register is None:
        raise Unsupported(f"the value of {operand.unmodelled} is not modelled")
    if not register.is_modelled:
        raise Unsupported(f"the register {register.name} is not modelled")
    if operand.is_written and register.kind == "src_scc":
        raise Unsupported(f"a write to {register.name}")


def _check_declared(modifier: str, definition: Definition) -> None:
    if all(parameter.name != modifier.upper() for parameter in definition.parameters):
        raise Unsupported(f"{modifier} on this instruction")


def _check_indexed(instruction: Instruction) -> None:
    """The body finds its registers by number, so nothing can be applied around it."""
    marks = {mark for operand in instruction.operands for mark in operand.marks}
    if instruction.extension or instruction.modifiers or marks & {"neg", "abs", "sext"}:
        raise Unsupported("a modifier on an indexed move")
    for operand in instruction.operands:
        bank = operand.register.bank if operand.register else ""
        if "number" in operand.parameter.traits and bank != instruction.encoding[0]:
            raise Unsupported("an indexed move that does not start from a numbered register")


@cache
def _stand_ins(name: str, type_: str, varying: bool, wave: int) -> tuple[Location, ...]:
    count = (type_width(type_, wave) + 31) // 32
    return tuple(Location(f"{name}.{index}", 32, varying) for index in range(count))


def _word(value: Integer, index: int) -> program.Operand:
    part = holes.calculate(">>", value, 32 * index) if index else value
    return constant(part, 32) if isinstance(part, int) else part.operand(32)


@cache
def _status_bit(name: str, machine: Machine) -> program.Operand:
    """Reads `src_scc`, `src_vccz` or `src_execz`."""
    lowering = Lowering(machine, per_lane=False)
    return lowering.recorder.operand(lowering.integers.typed(lowering.call(name)).node)
