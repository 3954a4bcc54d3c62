"""One plain line of assembly for each instruction that `specs/` defines on a target."""

from functools import cache

from smtsem.assembly.forms import Form, Slot, all_mnemonics, find_mnemonic, split_suffix
from smtsem.assembly.instruction import type_width
from smtsem.core.ops import aligned
from smtsem.core.targets import generation, wave_sizes
from smtsem.pseudocode.library import Definition, library

_DEALLOCATE = "3"
"""As an immediate it is valid everywhere, and s_sendmsg is defined for no other."""


class _Registers:
    """Hands out aligned registers that do not overlap."""

    def __init__(self) -> None:
        self._next = {"v": 0, "a": 0, "s": 0}

    def take(self, bank: str, words: int) -> str:
        alignment = min(words + words % 2, 4) if words > 1 else 1
        first = aligned(self._next[bank], alignment)
        self._next[bank] = first + words
        return f"{bank}{first}" if words == 1 else f"{bank}[{first}:{first + words - 1}]"


@cache
def examples(target: str) -> dict[str, str]:
    """By mnemonic, without aliases."""
    found = (find_mnemonic(name, target) for name in all_mnemonics(target))
    names = dict.fromkeys(mnemonic.name for mnemonic in found if mnemonic)
    return {name: line for name in sorted(names) if (line := example(name, target))}


def example(word: str, target: str, wave: int | None = None) -> str | None:
    """None if the target lacks it or it has no definition. A branch goes to the next line.

    A suffix such as `_e64` or `_dpp` picks the form.
    """
    name, suffix = split_suffix(word)
    mnemonic = find_mnemonic(name, target)
    definition = mnemonic and library().find("instruction", mnemonic.name, target)
    if not (mnemonic and definition):
        return None
    forms = [each for each in mnemonic.forms if each.wave in (0, wave or wave_sizes(target)[0])]
    form = next((each for each in forms if suffix == "plain" or suffix in each.suffixes), None)
    if form is None:
        return None
    if not form.suffixes:
        return f"{mnemonic.name} {_memory_operands(definition, target)}".rstrip()
    spelled = mnemonic.name + word.removeprefix(name)
    line = f"{spelled} {_operands(form, definition)} {_extension(form)}".rstrip()
    return f"{line}\ns_endpgm" if "before_end" in definition.traits else line


def _extension(form: Form) -> str:
    """Modifiers under which the form does something that the plain one does not."""
    if form.extension == "dpp16":
        return f"{form.modifiers.get('only', 'row_shr')}:1"
    return {"dpp8": "dpp8:[1,2,3,4,5,6,7,0]", "sdwa": "src0_sel:WORD_1"}.get(form.extension, "")


def _operands(form: Form, definition: Definition) -> str:
    registers = _Registers()
    operands = [_operand(slot, registers) for slot in form.slots]
    scalars = [i for i, each in enumerate(definition.parameters) if "scalar" in each.traits]
    for index in scalars[:1]:
        operands[index] = operands[index] if operands[index][0] == "s" else registers.take("s", 1)
    # Before gfx10 the constant bus carries one SGPR, and M0 beside it.
    for index in scalars[1:]:
        operands[index] = "m0"
    return ", ".join(operands)


def _operand(slot: Slot, registers: _Registers) -> str:
    if not slot.words:
        return "next\nnext:" if "label" in slot.takes else _DEALLOCATE
    if "half" in slot.takes:
        return registers.take("v", 1) + ".l"
    kind = next(each for each in ("v", "a", "s", "vcc", "vcc_lo", "null") if each in slot.takes)
    return registers.take(kind, slot.words) if len(kind) == 1 else kind


def _memory_operands(definition: Definition, target: str) -> str:
    """The table of forms leaves these encodings to their own syntax. An atomic returns a value."""
    registers, encoding = _Registers(), definition.traits[0]
    given = {}
    for parameter in definition.parameters:
        if "modifier" not in parameter.traits:
            words = (type_width(parameter.type, 64) + 31) // 32
            bank = "v" if "vgpr" in parameter.traits else "s"
            is_offset = encoding == "scratch" and parameter.name == "VADDR"
            given[parameter.name] = registers.take(bank, 1 if is_offset else words)
    if "SADDR" in given and "VADDR" in given:
        given["SADDR"] = "" if encoding == "flat" else "off"
    modifiers = []
    if "VINDEX" in given:
        given["VINDEX"], given["D0"] = "", "" if "DATA" in given else given["D0"]
        modifiers.append("offen")
    if "atomic" in definition.traits:
        returning = {"gfx942": "sc0", "gfx950": "sc0"}.get(target, "glc")
        modifiers.append("th:TH_ATOMIC_RETURN" if generation(target) >= 12 else returning)
    return " ".join([", ".join(filter(None, given.values())), *modifiers])
