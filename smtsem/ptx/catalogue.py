"""Lists every instruction that `specs/ptx` defines on registers alone."""

from collections.abc import Iterator
from itertools import product

from smtsem.pseudocode.library import library
from smtsem.ptx.forms import Form, find_form, slots

_NOT_ON_REGISTERS = {"address", "field", "implicit", "vector"}
_CONSTANTS = {"TABLE": "0xca", "MEMBERS": "-1"}
"""Any other member mask could leave threads waiting for each other for ever."""


def _with_operands(mnemonic: str, form: Form) -> str:
    operands = ""
    for port in form.ports:
        if "unused" not in port.traits:
            operands += "|" if "paired" in port.traits else ", "
            operands += _CONSTANTS.get(port.name, port.name.lower())
    return f"{mnemonic} {operands[2:]};"


def instructions() -> Iterator[str]:
    """With each choice of qualifiers that the headers allow. Some bodies still call one illegal."""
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
                    yield _with_operands(mnemonic, find_form(mnemonic, count))
