"""Looks mnemonics up in specs/waits/traits.txt."""

import re
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

import smtsem.specs
from smtsem.core.targets import target_set

TABLE = Path(smtsem.specs.__file__).parent / "waits" / "traits.txt"
_ROW = re.compile(r"^(\w+)(?: on ([^:]+))?:(.*(?:\n .*)*)", re.MULTILINE)
_INDEXED_LETTERS = 3


@cache
def _patterns(target: str) -> dict[str, list[tuple[str, str, bool]]]:
    """Each pattern, its trait and whether it gives the trait, by the pattern's first letters."""
    index: dict[str, list[tuple[str, str, bool]]] = {}
    for trait, targets, words in _ROW.findall(TABLE.read_text(encoding="utf-8")):
        if not targets or target in target_set(targets):
            for word in words.split():
                pattern = word.removeprefix("!")
                key = pattern.partition("*")[0][:_INDEXED_LETTERS]
                index.setdefault(key, []).append((pattern, trait, pattern == word))
    return index


def _matches(mnemonic: str, pattern: str) -> bool:
    # fnmatch compiles a regular expression for each pattern, which a short proof would notice.
    head, *parts = pattern.split("*")
    if not parts:
        return mnemonic == head
    if not (mnemonic.startswith(head) and all(part in mnemonic for part in parts)):
        return False
    return parts == [""] or fnmatchcase(mnemonic, pattern)


def traits_of(mnemonic: str, target: str) -> frozenset[str]:
    index = _patterns(target)
    keys = (mnemonic[: _INDEXED_LETTERS - 1], mnemonic[:_INDEXED_LETTERS])
    rows = [row for key in keys for row in index.get(key, ()) if _matches(mnemonic, row[0])]
    traits = {trait for _, trait, gives in rows if gives}
    traits -= {trait for _, trait, gives in rows if not gives}
    if "scalar" in traits and "smem" not in traits:
        traits.add("salu")
    if traits & {"vmem", "lds", "export"}:
        traits.add("vector_memory")
    return frozenset(traits | {"any"})
