"""Counts the definitions in `specs/` against the mnemonics of AMD's manuals."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from smtsem.assembly.binding import definition_of
from smtsem.assembly.forms import all_mnemonics, find_mnemonic
from smtsem.core.targets import target_set
from smtsem.pseudocode.library import Definition, library

MNEMONICS = Path(__file__).with_name("mnemonics.txt")
"""Lines of a group, a mnemonic and its targets. `scripts/manual_mnemonics.py` writes it."""
ALU = ("scalar ALU", "vector ALU")
GROUPS = (*ALU, "program control")
_MATRIX_OR_GRAPHICS = re.compile(r"v_(mfma|smfmac|wmma|swmmac|interp)_\w+")


class Coverage(NamedTuple):
    defined: tuple[str, ...]
    missing: tuple[str, ...]

    @property
    def total(self) -> int:
        return len(self.defined) + len(self.missing)


def is_matrix_or_graphics(mnemonic: str) -> bool:
    return bool(_MATRIX_OR_GRAPHICS.fullmatch(mnemonic))


def definition_for(name: str, target: str) -> Definition | None:
    """An alias, or half of a VOPD pair, has the definition of what it stands for."""
    mnemonic = find_mnemonic(name, target)
    return (
        definition_of(mnemonic, target) if mnemonic else library().find("instruction", name, target)
    )


@cache
def _listed() -> list[list[str]]:
    lines = MNEMONICS.read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


@cache
def _mnemonics(target: str) -> list[tuple[str, str]]:
    """Each with its group. For gfx803 no manual is at hand, so they are those that LLVM has."""
    listed = [(name, group) for group, name, on in _listed() if target in target_set(on)]
    found = (find_mnemonic(name, target) for name in ([] if listed else all_mnemonics(target)))
    encodings = {each.name: each.forms[0].encoding for each in found if each}
    return listed or [(name, group_of(encoding)) for name, encoding in encodings.items()]


def group_of(encoding: str) -> str:
    """Empty for memory and the rest."""
    scalar, vector, control = GROUPS
    return control if encoding == "sopp" else {"sop": scalar, "vop": vector}.get(encoding[:3], "")


def coverage(target: str, *groups: str) -> Coverage:
    names = [
        n for n, group in _mnemonics(target) if group in groups and not is_matrix_or_graphics(n)
    ]
    defined = tuple(name for name in names if definition_for(name, target))
    return Coverage(defined, tuple(sorted(set(names) - set(defined))))
