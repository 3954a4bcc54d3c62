"""Gathers all that gives an instruction its meaning on some targets."""

from collections.abc import Sequence
from typing import NamedTuple

from smtsem.assembly.forms import all_mnemonics, find_mnemonic, split_suffix
from smtsem.audit.coverage import definition_for
from smtsem.audit.known import known_differences
from smtsem.core.errors import InputError, SmtsemError, Unsupported, suggestion
from smtsem.pseudocode.library import Definition, library

_OTHER_KINDS = ("function", "rule")


class Version(NamedTuple):
    """One definition of a name, with the functions that it calls and the rules that it names."""

    name: str
    targets: tuple[str, ...]
    definition: Definition
    functions: tuple[Definition, ...]
    rules: tuple[Definition, ...]


def versions_of(word: str, targets: Sequence[str]) -> list[Version]:
    """Of a mnemonic as a user writes it, of a PTX opcode, or of a function or a rule."""
    if forms := library().versions("ptx", word) or library().versions("ptx", word.split(".")[0]):
        return [_ptx_version(word, form, targets[-1]) for form in forms]
    name = word if _is_block(word) else split_suffix(word.lower())[0]
    found: dict[Definition, tuple[list[str], dict[Definition, None]]] = {}
    for target in targets:
        if definition := _definition(name, target):
            having, used = found.setdefault(definition, ([], {}))
            having.append(target)
            used |= dict.fromkeys(used_by(definition, name, target))
    if not found:
        raise _refusal(name, targets)
    return [
        Version(
            name,
            tuple(having),
            definition,
            tuple(each for each in used if each.kind == "function"),
            tuple(each for each in used if each.kind == "rule"),
        )
        for definition, (having, used) in found.items()
    ]


def _ptx_version(name: str, form: Definition, target: str) -> Version:
    used = used_by(form, name, target)
    functions, rules = (tuple(each for each in used if each.kind == kind) for kind in _OTHER_KINDS)
    return Version(name, ("PTX",), form, functions, rules)


def _is_block(name: str) -> bool:
    return any(library().versions(kind, name) for kind in _OTHER_KINDS)


def _definition(name: str, target: str) -> Definition | None:
    if find_mnemonic(name, target):
        return definition_for(name, target)
    if name in all_mnemonics():
        return None
    found = (library().find(kind, name, target) for kind in ("instruction", *_OTHER_KINDS))
    return next(filter(None, found), None)


def _refusal(name: str, targets: Sequence[str]) -> SmtsemError:
    if any(find_mnemonic(name, target) for target in targets):
        return Unsupported(f"{name} has no definition")
    known = [*all_mnemonics(), *(each for kind in _OTHER_KINDS for each in library().names(kind))]
    if name in known:
        return InputError(f"there is no {name} on {' or '.join(targets)}")
    return InputError(f"unknown name {name!r}{suggestion(name, known)}")


def used_by(definition: Definition, name: str, target: str) -> list[Definition]:
    """The functions and rules that an instruction reaches."""
    # A trait such as dpp_second_source stands for the function of its name.
    pending = [("function", trait) for trait in definition.traits[1:]]
    pending += [("rule", known.rule) for known in known_differences(name, target)]
    pending += _references(definition)
    used: list[Definition] = []
    for kind, word in pending:
        found = library().find(kind, word, target)
        if found and found not in used:
            used.append(found)
            pending += _references(found)
    return used


def _references(definition: Definition) -> list[tuple[str, str]]:
    if definition.kind == "rule":
        return []
    parts = sorted(definition.body.walk(), key=lambda part: part.position)
    calls = [("function", part.parts[0].text) for part in parts if part.kind == "call"]
    return calls + [("rule", part.text[1:-1]) for part in parts if part.kind == "string"]
