"""The record of one instruction, with its operands bound to its definition's parameters."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from smtsem.assembly.registers import Register
from smtsem.core.locations import Location
from smtsem.holes import Integer
from smtsem.pseudocode.library import Definition, Parameter

SCALAR_ENCODINGS = frozenset(["sop1", "sop2", "sopc", "sopk", "sopp", "smem"])
VALU_ENCODINGS = frozenset(["vop1", "vop2", "vopc", "vop3", "vop3p", "vopd"])
MEMORY_ENCODINGS = frozenset(["ds", "smem", "global", "flat", "scratch", "buffer"])


class Operand(NamedTuple):
    """With neither registers nor a value, it reads as 0 and writes to it are dropped."""

    parameter: Parameter
    register: Register | None = None
    """If it is narrower than the parameter, it is zero-extended."""
    value: Integer | None = None
    """The bits that a constant puts on the bus."""
    marks: tuple[str, ...] = ()
    """`neg`, `abs` and `sext`; `narrow` on 32 bits that stand for a pair; `lit` on a literal, with
    `needless` if it could have been inline.
    """
    label: str | None = None
    unmodelled: str = ""
    """What was written, if its value is not known: an address, or a macro such as `hwreg`."""

    @property
    def registers(self) -> tuple[Location, ...]:
        return self.register.locations if self.register else ()

    @property
    def is_written(self) -> bool:
        return self.parameter.name[0] == "D" and not self.parameter.name.startswith("DATA")


class Instruction(NamedTuple):
    mnemonic: str
    """The name that LLVM prints, without a suffix such as `_e32`."""
    encoding: str
    """The final one: `vop3` for the e64 form of a `vop2`, and `vopd` in a pair."""
    definition: Definition
    """If there is none, an empty one; then all operands count as sources."""
    operands: tuple[Operand, ...]
    """In the order of the definition's parameters."""
    modifiers: Mapping[str, Integer]
    """As they are encoded: a flag is 1, and a list is packed with its first item lowest."""
    extension: str = ""
    """`dpp16`, `dpp8` or `sdwa`."""
    size: int = 4
    """In bytes."""
    partner: "Instruction | None" = None
    """The second half of a VOPD pair."""

    @property
    def halves(self) -> tuple["Instruction", ...]:
        """Both of a VOPD pair, or else itself."""
        return (self, self.partner) if self.partner else (self,)

    @property
    def is_defined(self) -> bool:
        return self.definition.kind == "instruction"

    @property
    def sources(self) -> tuple[Operand, ...]:
        return tuple([operand for operand in self.operands if not operand.is_written])

    @property
    def destinations(self) -> tuple[Operand, ...]:
        return tuple([operand for operand in self.operands if operand.is_written])

    @property
    def writes_high_half(self) -> bool:
        """Whether op_sel or `.h` sends the result to the upper half of its register."""
        op_sel = self.modifiers.get("op_sel", 0)
        return self.encoding != "vop3p" and isinstance(op_sel, int) and bool(op_sel & 8)


@cache
def type_width(type_: str, wave: int) -> int:
    """The width of an operand type of a header."""
    if type_ in ("mask", "label", "mix"):
        return {"mask": wave, "label": 16, "mix": 32}[type_]
    width = int(type_.lstrip("pk_uibf"))
    return 2 * width if type_.startswith("pk_") else width
