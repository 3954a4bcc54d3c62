"""Chooses the form that a statement's operands and modifiers fit, as LLVM's assembler does."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

from smtsem.assembly.expressions import Address, Call
from smtsem.assembly.forms import Form, Mnemonic, Slot, all_mnemonics, find_mnemonic, split_suffix
from smtsem.assembly.modifiers import DPP_CONTROLS, SDWA_MODIFIERS, allowed_modifiers, modifier_name
from smtsem.assembly.registers import NAMED, Register
from smtsem.assembly.statements import Field, Statement
from smtsem.core.errors import InputError, suggestion
from smtsem.core.targets import TARGETS, Machine
from smtsem.holes import Hole
from smtsem.pseudocode.library import library

_EXTENSION_OF = {
    **dict.fromkeys(DPP_CONTROLS, "dpp16"),
    **dict.fromkeys(SDWA_MODIFIERS, "sdwa"),
    "dpp8": "dpp8",
}
_NOUNS = {
    "v": "a VGPR", "half": "half of a VGPR, as in v0.l", "a": "an AGPR", "s": "an SGPR",
    "inline": "a constant", "label": "a label",
}  # fmt: skip


class Match(NamedTuple):
    form: Form
    places: tuple[int | None, ...]
    """For each slot, the index of its field, unless it was left out."""
    operand_count: int
    """The number of fields that are operands. The rest are modifiers."""


class _Misfit(NamedTuple):
    progress: int
    """How far the form got. The user most likely meant the one that got furthest."""
    error: InputError
    word: str = ""
    known: Collection[str] = ()
    """What `word` may be a slip for."""


@cache
def _mnemonic(word: str, target: str) -> tuple[Mnemonic | None, str]:
    name, suffix = split_suffix(word)
    return find_mnemonic(name, target), suffix


def mnemonic_of(statement: Statement, target: str) -> Mnemonic:
    mnemonic, _ = _mnemonic(statement.mnemonic, target)
    if mnemonic:
        return mnemonic
    name = split_suffix(statement.mnemonic)[0]
    others = [each for each in TARGETS if find_mnemonic(name, each)]
    hint = suggestion(name, all_mnemonics(target))
    if others:
        renamed = _renamed(name, others, target)
        hint = f"; here it is called {renamed}" if renamed else hint
        raise statement.error(f"{target} has no {name}, which is on {', '.join(others)}{hint}")
    raise statement.error(f"unknown instruction {name!r}{hint}")


def _renamed(name: str, others: list[str], target: str) -> str | None:
    """What `target` calls the instruction that `name` is on the newest of `others`."""
    definition = library().find("instruction", name, others[-1])
    if definition is None:
        return None
    for other_name, _ in definition.names:
        other = library().find("instruction", other_name, target)
        if other and other.source == definition.source and find_mnemonic(other_name, target):
            return other_name
    return None


def signature(statement: Statement) -> tuple[object, ...]:
    """All that `match` depends on."""
    return (statement.mnemonic, *map(_kind, statement.fields))


def _kind(field: Field) -> object:
    _, value, name, marks = field
    if name:
        return name
    if isinstance(value, Register):
        return value.kind, len(value.locations), value.number >= 128, marks
    return value if isinstance(value, str) else type(value), marks


def match(statement: Statement, machine: Machine) -> Match:
    mnemonic, suffix = mnemonic_of(statement, machine.target), split_suffix(statement.mnemonic)[1]
    forms = [f for f in mnemonic.forms if suffix in f.suffixes and f.wave in (0, machine.wave)]
    if not forms:
        lack = f"no {suffix[1:]} form" if suffix != "plain" else f"no form for wave{machine.wave}"
        raise statement.error(f"on {machine.target}, {mnemonic.name} has {lack}")
    names = map(modifier_name, statement.fields)
    extension = next((_EXTENSION_OF[name] for name in names if name in _EXTENSION_OF), "")
    forms = [f for f in forms if f.extension in (extension, extension or "sdwa")]
    if not forms and not extension:
        _check_spelling(statement)
        raise statement.error("DPP needs a control, such as quad_perm or row_shr")
    if not forms:
        what = f"{statement.mnemonic} cannot take {extension.upper().removesuffix('16')}"
        raise statement.error(f"on {machine.target}, {what}")
    misfits = []
    for form in forms:
        result = _fit(statement, form, machine)
        if isinstance(result, Match):
            return result
        misfits.append(result)
    _, error, word, known = max(misfits, key=lambda misfit: misfit.progress)
    raise InputError(error.message + suggestion(word, known), error.position)


def _check_spelling(statement: Statement) -> None:
    for field in statement.fields:
        name = modifier_name(field)
        if not name.endswith("_mask") and (hint := suggestion(name, DPP_CONTROLS)):
            raise field.error(f"unknown DPP control {name!r}{hint}")


def _fit(statement: Statement, form: Form, machine: Machine) -> Match | _Misfit:
    fields, slots, allowed = statement.fields, form.slots, allowed_modifiers(form)
    count = _operand_count(fields, slots)
    places: list[int | None] = list(range(len(slots)))
    if count < len(slots):
        numbers = iter(range(len(slots)))
        places = [None if "optional" in slot.takes else next(numbers) for slot in slots]
    if len(places) - places.count(None) != count:
        message = f"{statement.mnemonic} takes {len(slots)} operands, not {count}"
        return _Misfit(-1, statement.error(message))
    for place, slot in zip(places, slots, strict=True):
        if place is not None and (problem := _problem(fields[place], slot, machine)):
            return _Misfit(
                2 * place + _has_width(fields[place], slot), fields[place].error(problem)
            )
    for place, field in enumerate(fields[count:], count):
        name = modifier_name(field)
        if name and name not in allowed:
            message = f"on {machine.target}, this instruction takes no {name!r}"
            return _Misfit(2 * place, field.error(message), name, allowed)
    return Match(form, tuple(places), count)


def _operand_count(fields: Sequence[Field], slots: Sequence[Slot]) -> int:
    """A word is taken for a mistyped operand while there is a slot for it."""
    for place, field in enumerate(fields):
        is_word = isinstance(field.value, str)
        if field.name or (is_word and (place >= len(slots) or _is_flag(field, slots))):
            return place
    return len(fields)


def _is_flag(field: Field, slots: Sequence[Slot]) -> bool:
    name = modifier_name(field)
    return (name == "clamp" or name in DPP_CONTROLS) and not any("label" in s.takes for s in slots)


def _has_width(field: Field, slot: Slot) -> bool:
    return isinstance(field.value, Register) and field.value.kind in slot.takes


def _problem(field: Field, slot: Slot, machine: Machine) -> str:
    value, takes = field.value, slot.takes
    marks = set(field.marks) - takes - {"lit"}
    if isinstance(value, Register):
        if value.kind not in takes or len(value.locations) not in (0, slot.words):
            return f"expected {_described(slot, machine)}, not {value.name}"
        if "low" in takes and value.is_vector and value.number >= 128:
            return "this form reaches only v0 to v127"
    elif isinstance(value, int | float | Hole | Address):
        if slot.words and "inline" not in takes:
            return f"expected {_described(slot, machine)}, not a constant"
        if "literal" in takes:
            marks -= {"neg", "abs"}  # the assembler applies them to the number
    elif isinstance(value, str) and "label" not in takes:
        return f"expected {_described(slot, machine)}, not {value!r}{suggestion(value, NAMED)}"
    elif slot.words or not isinstance(value, str | Call | list):
        return f"expected {_described(slot, machine)}"
    return f"this operand cannot take {min(marks)}" if marks else ""


def _described(slot: Slot, machine: Machine) -> str:
    if not slot.words:
        return "a label" if "label" in slot.takes else "a number"
    nouns = [noun for kind, noun in _NOUNS.items() if kind in slot.takes]
    if not slot.takes & {"v", "half", "a", "s"}:
        return " or ".join([*sorted(slot.takes & NAMED.keys()), *nouns])
    return " or ".join(nouns) + (f" of {32 * slot.words} bits" * ("half" not in slot.takes))
