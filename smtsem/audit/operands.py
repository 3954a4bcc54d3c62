"""Gives each operand of a definition a place in registers, and the names it has in the manuals."""

from typing import NamedTuple

from smtsem.assembly.instruction import SCALAR_ENCODINGS, Operand, type_width
from smtsem.core.locations import Location, register
from smtsem.pseudocode.library import Definition, Parameter
from smtsem.pseudocode.values import Type, type_named

MODIFIERS = {
    "OPSEL": 4, "OPSEL_HI": 4, "NEG": 4, "NEG_HI": 4, "ABS": 4, "OMOD": 2,
    "CLAMP": 1, "FI": 1, "BOUND_CTRL": 1,
}  # fmt: skip
"""The constants that a body may read, with their widths."""
_SPACING = {"v": 32, "s": 8}
_UNIFORM = frozenset(["sgpr", "scalar", "imm", "modifier"])
_OWNED_MODIFIERS = {"own_op_sel": ("OPSEL", "OPSEL_HI"), "own_neg": ("NEG", "NEG_HI", "ABS")}
_NUMBER_FIELDS = {"D0": ("VDST",), "S0": ("SRC0", "ADDR"), "S1": ("SRC1", "DATA0")}


class Slot(NamedTuple):
    name: str
    type: Type
    bank: str
    number: int
    manual_names: tuple[str, ...]
    """A destination's result is in the first."""
    is_written: bool = False
    is_constant: bool = False
    """Whether it is a modifier that every function sees, rather than a parameter."""

    @property
    def place(self) -> str:
        """In the pseudocode of one lane."""
        return f"VGPR[laneId][{self.number}]" if self.bank == "v" else f"SGPR[{self.number}]"

    @property
    def manual_width(self) -> int:
        """Wide enough that the manual's code shows it if ours reads too little."""
        is_operand = self.type.width > 1 and self.manual_names[0][1].isdigit()
        return max(64, self.type.width) if is_operand else self.type.width

    @property
    def number_fields(self) -> tuple[str, ...]:
        """The manuals' names for the number of its register."""
        return _NUMBER_FIELDS.get(self.manual_names[0], ())

    def registers(self, width: int) -> list[Location]:
        return [register(self.bank, self.number + word) for word in range((width + 31) // 32)]


def value_type(parameter: Parameter) -> Type:
    return type_named(parameter.type) or Type("u", type_width(parameter.type, wave=1))


def is_written(parameter: Parameter) -> bool:
    return Operand(parameter).is_written


def is_scalar(definition: Definition) -> bool:
    return definition.traits[0] in SCALAR_ENCODINGS


def slots_of(definition: Definition, mentioned: set[str]) -> list[Slot]:
    """`mentioned` holds the names in the manual's code. A modifier that it omits stays 0."""
    parameters = [each for each in definition.parameters if each.type != "label"]
    slots: list[Slot] = []
    for parameter in parameters:
        is_uniform = is_scalar(definition) or _UNIFORM.intersection(parameter.traits)
        bank, names = "s" if is_uniform else "v", _manual_names(parameter, definition, mentioned)
        number, type_ = len(slots) * _SPACING[bank], value_type(parameter)
        slots.append(Slot(parameter.name, type_, bank, number, names, is_written(parameter)))
    owned = [name for trait in definition.traits for name in _OWNED_MODIFIERS.get(trait, ())]
    for name in [*owned, "FI", "CLAMP"]:
        if name in mentioned:
            type_, number = Type("u", MODIFIERS[name]), len(slots) * _SPACING["s"]
            slots.append(Slot(name, type_, "s", number, (name,), is_constant=True))
    return slots


def _manual_names(
    parameter: Parameter, definition: Definition, mentioned: set[str]
) -> tuple[str, ...]:
    if "modifier" in parameter.traits:
        return (parameter.name,)
    if parameter == definition.parameters[0] and is_written(parameter):
        return ("EXEC", "D0") if "writes_exec" in definition.traits else ("D0",)
    if parameter.type == "mask":
        return (parameter.name,) if is_written(parameter) and "D1" in mentioned else ("VCC",)
    # The manuals number what follows the first destination, the other half of a swap included.
    sources = [
        each
        for each in definition.parameters[is_written(definition.parameters[0]) :]
        if each.type != "mask" and not {"imm", "modifier"}.intersection(each.traits)
    ]
    if "imm" in parameter.traits:
        return (f"S{len(sources)}", "SIMM16", "SIMM32")
    return (f"S{sources.index(parameter)}",)
