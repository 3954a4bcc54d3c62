"""Finds the definition in `specs/ptx` that a mnemonic's qualifiers select.

A header lists the qualifiers after `as`: `lo|hi` is a choice, `sat?` may be left out, and
`T=u32|s32` names a type for the operands. Types keep their order; the rest may come in any.
"""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

from smtsem.core.errors import InputError, Unsupported, suggestion
from smtsem.pseudocode.library import Definition, Parameter, library
from smtsem.pseudocode.values import Type

_TYPE = re.compile(r"(bf|[bsuf])(2|4|8|16|32|64|128)(x2)?")
_KINDS = {"b": "u", "u": "u", "s": "i", "f": "f", "bf": "bf"}
_VECTORS = {"v2": 2, "v4": 4, "v8": 8}
_NOT_MODELLED = "unmodelled"
_REGISTER_FAMILY = re.compile(r"\.[xyzw]$|\d+(_64)?$")


class DataType(NamedTuple):
    element: Type
    parts: int = 1
    """2 for a packed type such as `f16x2`."""

    @property
    def width(self) -> int:
        return self.element.width * self.parts


def data_type(name: str) -> DataType | None:
    if name == "pred":
        return DataType(Type("u", 1))
    match = _TYPE.fullmatch(name)
    return match and DataType(Type(_KINDS[match[1]], int(match[2])), 2 if match[3] else 1)


class Slot(NamedTuple):
    """One qualifier of a header."""

    name: str
    words: tuple[str, ...]
    optional: bool


class Port(NamedTuple):
    """One operand of a form."""

    name: str
    type: DataType
    traits: tuple[str, ...]
    length: int = 1
    """How many values of the type it holds, under `.v2` and its kin."""

    @property
    def is_written(self) -> bool:
        return self.name.startswith("D")


@dataclass(frozen=True, eq=False)
class Form:
    """A definition, with one choice of its qualifiers."""

    definition: Definition
    qualifiers: frozenset[str]
    ports: tuple[Port, ...]

    @property
    def operand_count(self) -> int:
        return sum(not {"paired", "implicit", "unused"} & set(port.traits) for port in self.ports)


@cache
def slots(definition: Definition) -> tuple[Slot, ...]:
    found = []
    for trait in definition.traits:
        name, _, words = trait.removesuffix("?").rpartition("=")
        found.append(Slot(name, tuple(words.split("|")), trait.endswith("?")))
    return tuple(found)


@lru_cache(maxsize=4096)
def find_form(mnemonic: str, operand_count: int) -> Form:
    opcode, *words = mnemonic.split(".")
    definitions = library().versions("ptx", opcode)
    forms = [form for each in definitions if (form := _matched(each, words))]
    for form in forms:
        if form.operand_count == operand_count:
            return form
    if forms:
        raise InputError(f"{mnemonic} takes {forms[0].operand_count} operands, not {operand_count}")
    if not definitions:
        known = [name for name in library().names("ptx") if name.isalnum()]
        raise InputError(f"{opcode!r} is not a PTX instruction{suggestion(opcode.lower(), known)}")
    raise _no_form(mnemonic, words, definitions)


def special_register(name: str) -> Form | None:
    if not name.startswith("%"):
        return None
    family = _REGISTER_FAMILY.sub("", name)
    definitions = library().versions("ptx", name) or library().versions("ptx", family)
    if definitions and definitions[0].traits == (_NOT_MODELLED,):
        raise Unsupported(f"the special register {name} is not modelled")
    return _matched(definitions[0], []) if definitions else None


def _no_form(mnemonic: str, words: list[str], definitions: list[Definition]) -> Exception:
    known: set[str] = set()
    for definition in definitions:
        listed = {word for slot in slots(definition) for word in slot.words}
        # `as unmodelled` covers the whole opcode, or else the qualifiers that follow it.
        if _NOT_MODELLED in listed and (len(listed) == 1 or listed & set(words)):
            return Unsupported(f"{mnemonic} is not modelled")
        known |= listed - {_NOT_MODELLED}
    opcode = mnemonic.partition(".")[0]
    for word in words:
        if word not in known:
            return InputError(f"{opcode} has no qualifier .{word}{suggestion(word.lower(), known)}")
    shapes = [" ".join(d.traits) for d in definitions if _NOT_MODELLED not in d.traits]
    nearest = max(shapes, key=lambda shape: len(set(words) & set(re.split(r"[ |?=]", shape))))
    nearest = re.sub(r"\w+=", "", nearest)
    return InputError(f"{mnemonic} is not a form of {opcode}; the nearest takes {nearest}")


def _matched(definition: Definition, words: list[str]) -> Form | None:
    if _NOT_MODELLED in definition.traits:
        return None
    types = [word for word in words if data_type(word)]
    others = [word for word in words if not data_type(word)]
    chosen: dict[str, str] = {}
    for slot in slots(definition):
        pool = types if data_type(slot.words[0]) else others
        fitting = [word for word in (pool[:1] if pool is types else pool) if word in slot.words]
        if fitting:
            pool.remove(fitting[0])
            chosen[slot.name] = fitting[0]
        elif not slot.optional:
            return None
    if types or others:
        return None
    length = max([_VECTORS.get(word, 1) for word in words], default=1)
    ports = tuple(_port(each, chosen, length) for each in definition.parameters)
    return Form(definition, frozenset(words), ports)


def _port(parameter: Parameter, chosen: dict[str, str], length: int) -> Port:
    type_ = data_type(chosen.get(parameter.type, parameter.type))
    assert type_, parameter
    if "wide" in parameter.traits:
        type_ = DataType(type_.element._replace(width=2 * type_.width))
    return Port(
        parameter.name, type_, parameter.traits, length if "vector" in parameter.traits else 1
    )
