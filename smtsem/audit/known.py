"""The rules that record where a manual's pseudocode is wrong, or leaves something to the prose.

Such a rule has a line `Affects:` with patterns of mnemonics. It may have a line `Agrees where:`
with the condition under which the audit must still find the two equal.
"""

import re
from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple

from smtsem.core.errors import Source
from smtsem.pseudocode.library import Definition, library


class KnownDifference(NamedTuple):
    rule: str
    patterns: tuple[str, ...]
    agrees_where: Source | None


def known_differences(mnemonic: str, target: str) -> list[KnownDifference]:
    return [
        known
        for known in _on_target(target)
        if any(fnmatchcase(mnemonic, pattern) for pattern in known.patterns)
    ]


@cache
def _on_target(target: str) -> list[KnownDifference]:
    rules = {name: library().find("rule", name, target) for name in library().names("rule")}
    return [
        KnownDifference(name, tuple(affects.text.split()), _field(rule, "Agrees where"))
        for name, rule in rules.items()
        if rule and (affects := _field(rule, "Affects"))
    ]


def _field(rule: Definition, label: str) -> Source | None:
    """The rest of the line that starts with the label, and the lines indented below it."""
    text = rule.source.text
    match = re.search(rf"^  {label}:(.*(?:\n   .*)*)", text, re.MULTILINE)
    if match is None:
        return None
    line = text.count("\n", 0, match.start()) + 1
    return Source(match[1], rule.source.position(line, match.start(1) - match.start() + 1))
