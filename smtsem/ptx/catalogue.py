"""Lists every instruction that `specs/ptx` defines on registers alone."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from smtsem.pseudocode.library import library
from smtsem.ptx.forms import Form, Port, find_form, slots

_NOT_ON_REGISTERS = {"address", "field", "implicit", "vector"}
_SOME_TABLE = "0xca"


class Sample(NamedTuple):
    """One instruction. Each operand is a register named like its port, in small letters."""

    mnemonic: str
    form: Form

    @property
    def ports(self) -> list[Port]:
        """Those that are registers."""
        return [port for port in self.form.ports if not {"constant", "unused"} & set(port.traits)]

    @property
    def text(self) -> str:
        operands = ""
        for port in self.form.ports:
            if "unused" not in port.traits:
                operands += "|" if "paired" in port.traits else ", "
                operands += _SOME_TABLE if "constant" in port.traits else port.name.lower()
        return f"{self.mnemonic} {operands[2:]};"


def register_width(port: Port) -> int:
    """Bytes are kept in wider registers."""
    return 32 if port.type.width == 8 else port.type.width


def samples() -> Iterator[Sample]:
    seen = set()
    for opcode in filter(str.isalnum, library().names("ptx")):
        for definition in library().versions("ptx", opcode):
            traits = [set(parameter.traits) for parameter in definition.parameters]
            has_result = any(parameter.name[0] == "D" for parameter in definition.parameters)
            if not has_result or any(each & _NOT_ON_REGISTERS for each in traits):
                continue
            count = sum(not each & {"paired", "unused"} for each in traits)
            choices = [("",) * slot.optional + slot.words for slot in slots(definition)]
            for words in product(*choices):
                mnemonic = ".".join(filter(None, (opcode, *words)))
                if (mnemonic, count) not in seen:
                    seen.add((mnemonic, count))
                    yield Sample(mnemonic, find_form(mnemonic, count))
