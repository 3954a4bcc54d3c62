"""Refuses a name that is meant for the wave's state but would only be a variable."""

import re

from smtsem.core.errors import InputError, SmtsemError, Unsupported
from smtsem.pseudocode.syntax import Syntax

_NOT_MODELLED = frozenset(["PC", "MODE", "STATUS", "TRAPSTS", "MEM", "LDS", "GDS", "TTMP", "ACC"])
_REGISTERS = "the registers are VGPR[lane][n], SGPR[n], EXEC, VCC, SCC and M0"
_READ_ONLY = frozenset(["EXECZ", "VCCZ"])
_LIKE_A_REGISTER = re.compile(r"[vsa]\d+|[DS]\d|(exec|vcc)(_lo|_hi)?|scc|m0|[vs]gpr")


def root(target: Syntax) -> Syntax:
    """The name of which a part is assigned."""
    while target.kind in ("view", "index", "slice", "field"):
        target = target.parts[0]
    return target


def targets(body: Syntax, kinds: tuple[str, ...]) -> list[Syntax]:
    """All that a block's statements of these kinds assign."""
    found = []
    pending = [statement.parts[0] for statement in body.walk() if statement.kind in kinds]
    while pending:
        target = pending.pop()
        if target.kind == "concat":
            pending += target.parts
        else:
            found.append(target)
    return found


def check_writes(body: Syntax) -> None:
    """Such a write would drop out of the claim, and leave less to prove than the user thinks."""
    assigned = [root(target) for target in targets(body, ("assign", "update"))]
    declared = {target.text for target in targets(body, ("declare", "loop"))}
    written_at = {name.position for name in assigned}
    read = {x.text for x in body.walk() if x.kind == "name" and x.position not in written_at}
    for name in sorted(assigned, key=lambda each: each.position):
        if name.text in _NOT_MODELLED - declared:
            hint = '; use store("memory", address, value)' if name.text in ("MEM", "LDS") else ""
            raise Unsupported(f"an assignment to {name.text}{hint}", name.position)
        if name.text in _READ_ONLY:
            raise InputError(f"{name.text} can only be read", name.position)
        if name.text not in read and _LIKE_A_REGISTER.fullmatch(name.text):
            raise InputError(
                f"{name.text} is a variable here, and is never read; {_REGISTERS}", name.position
            )


def stray_read(name: str) -> SmtsemError | None:
    """Why a name that nothing has assigned cannot be read, if it looks like the wave's state."""
    if name in _NOT_MODELLED:
        hint = '; use load("memory", address, width)' if name in ("MEM", "LDS") else ""
        return Unsupported(f"reading {name}{hint}")
    if name == "laneId":
        return InputError("a side runs once for the whole wave: loop over laneId with `for`")
    if _LIKE_A_REGISTER.fullmatch(name):
        return InputError(f"unknown name {name!r}; {_REGISTERS}")
    return None
