"""Counts the definitions in `specs/` against the mnemonics of AMD's manuals."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from smtsem.core.targets import target_set
from smtsem.pseudocode.library import Definition, library

MNEMONICS = Path(__file__).with_name("mnemonics.txt")
"""Lines of a group, a mnemonic and its targets. `scripts/manual_mnemonics.py` writes it."""
GROUPS = ("scalar ALU", "vector ALU", "program control")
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
    """Each half of a VOPD pair means what the plain instruction does."""
    return library().find("instruction", re.sub("^v_dual_", "v_", name), target)


@cache
def _listed() -> list[list[str]]:
    lines = MNEMONICS.read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


def coverage(target: str, *groups: str) -> Coverage:
    names = [
        name
        for group, name, targets in _listed()
        if group in groups and target in target_set(targets) and not is_matrix_or_graphics(name)
    ]
    defined = tuple(name for name in names if definition_for(name, target))
    return Coverage(defined, tuple(sorted(set(names) - set(defined))))
