"""Gathers all that gives an instruction its meaning on some targets."""

from collections.abc import Sequence
from typing import NamedTuple

from smtsem.audit.coverage import definition_for
from smtsem.audit.known import known_differences
from smtsem.pseudocode.library import Definition, library


class Version(NamedTuple):
    """One definition of a name, with the functions that it calls and the rules that it names."""

    targets: tuple[str, ...]
    definition: Definition
    functions: tuple[Definition, ...]
    rules: tuple[Definition, ...]


def versions_of(name: str, targets: Sequence[str]) -> list[Version]:
    """Of an instruction, a function or a rule. A rule's header says on which targets it holds."""
    found: dict[Definition, tuple[list[str], dict[Definition, None]]] = {}
    for target in targets:
        others = (library().find(kind, name, target) for kind in ("function", "rule"))
        if definition := definition_for(name, target) or next(filter(None, others), None):
            having, used = found.setdefault(definition, ([], {}))
            having.append(target)
            used |= dict.fromkeys(_used_by(definition, name, target))
    return [
        Version(
            tuple(having),
            definition,
            tuple(each for each in used if each.kind == "function"),
            tuple(each for each in used if each.kind == "rule"),
        )
        for definition, (having, used) in found.items()
    ]


def _used_by(definition: Definition, name: str, target: str) -> list[Definition]:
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
