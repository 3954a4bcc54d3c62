"""A whole file's code as a list of lines, and the symbols that point into it."""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from smtsem.core.errors import Position

FILES_KEPT = 4
"""A file is read once for all its functions, so a Module must not be changed."""
SYMBOL = r"[A-Za-z_.$][\w.$]*"
BRANCH = re.compile(r"(s_branch(?:_e32)?|s_cbranch_(?!g_fork|i_fork|join)\w+)\b\s*(\S.*)", re.I)
RETURN = re.compile(r"s_setpc_b64\s+s\[\s*30\s*:\s*31\s*\]", re.IGNORECASE)
OWN_LABEL = ".Lsmtsem."
RETURN_LABEL = f"{OWN_LABEL}return"
RETURN_JUMP = f"s_branch {RETURN_LABEL}"
"""What a return becomes in a Listing, whose end has that label."""
NO_FALL_THROUGH = frozenset(["s_branch", "s_endpgm", "s_setpc_b64"])
PADDING = frozenset(["s_nop", "s_code_end", "v_illegal"])
_MNEMONIC = re.compile(r"\w+")


class NeedsAssembler(Exception):
    """Only llvm-mc can say what some text stands for."""

    def __init__(self, what: str, position: Position) -> None:
        self.what = what
        self.position = position


class Line(NamedTuple):
    kind: Literal["instruction", "data", "edge"]
    """An edge closes a section."""
    text: str
    position: Position
    span: range | None = None
    """Its addresses, if it came from a disassembler."""
    words: tuple[int, ...] = ()
    obstacle: str = ""
    """Why the text does not say exactly what the instruction computes."""

    @property
    def mnemonic(self) -> str:
        word = _MNEMONIC.match(self.text) if self.kind == "instruction" else None
        return word[0].lower().removesuffix("_e32") if word else ""


@dataclass
class Module:
    start: Position
    lines: list[Line] = field(default_factory=list)
    labels: dict[str, int] = field(default_factory=dict)
    """The index of the line that each label stands before."""
    functions: set[str] = field(default_factory=set)
    """The symbols that are declared to be functions."""
    ends: dict[str, int] = field(default_factory=dict)
    """The index just past each function whose size is given."""
    kernels: dict[str, dict[str, int] | NeedsAssembler] = field(default_factory=dict)
    """The fields of each descriptor, unless one is an expression."""
    target: str | None = None
    assembled: bool = False
    wave: int | None = None
    """The size that the disassembler assumed."""

    def close_section(self) -> None:
        self.lines.append(Line("edge", "", self.lines[-1].position if self.lines else self.start))
