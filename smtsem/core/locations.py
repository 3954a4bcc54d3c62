"""The named places that hold a wave's state."""

import re
from typing import NamedTuple

from smtsem.core.errors import InputError, Position, suggestion
from smtsem.core.ops import MEMORY_WIDTH, index_width


class Location(NamedTuple):
    """A register, an address space, a value of IR or PTX, or a routine's stand-in for one."""

    name: str
    width: int = 32
    varying: bool = False

    @property
    def is_bookkeeping(self) -> bool:
        """Zero on entry, and never compared."""
        return self.name[0] == "."


SCC = Location("scc", 1)
M0 = Location("m0")
EXEC_LO, EXEC_HI = Location("exec_lo"), Location("exec_hi")
VCC_LO, VCC_HI = Location("vcc_lo"), Location("vcc_hi")
FLAT_SCRATCH = (Location("flat_scratch_lo"), Location("flat_scratch_hi"))
OFFSET_WIDTHS = {"memory": 64, "lds": 32, "private": 32}
"""The width at which each space's addresses wrap."""
SPACES = {name: Location(name, MEMORY_WIDTH) for name in OFFSET_WIDTHS}

ACTIVE = Location(".active", 1, varying=True)
"""This lane's bit of EXEC. It can only be read; the executor keeps it in step with EXEC."""
TAKEN = Location(".taken", 1)
"""Written by a step that has a target: whether it jumps."""
UNDEFINED = Location(".undefined", 1)
"""Set once the wave has met undefined behaviour."""
CUT_SHORT = Location(".cut_short", 1)
"""Set where a loop was still running at its bound."""
ENDED = Location("ended", 1)
"""Whether the wave has ended. It exists only where two sides could differ in that."""

REGISTER_COUNTS = {"v": 256, "a": 256, "s": 106, "ttmp": 16}
_NUMBERED = re.compile(r"(v|a|s|ttmp)(?:(\d{1,9})|\[\s*(\d{1,9})\s*(?::\s*(\d{1,9})\s*)?\])")
_SINGLE = {each.name: each for each in (SCC, M0, EXEC_LO, EXEC_HI, VCC_LO, VCC_HI, *FLAT_SCRATCH)}


def register(bank: str, number: int) -> Location:
    return Location(f"{bank}{number}", 32, bank in ("v", "a"))


def mask_halves(name: str, wave: int) -> tuple[Location, ...]:
    """The registers behind `exec` or `vcc`, low first."""
    return (_SINGLE[f"{name}_lo"], _SINGLE[f"{name}_hi"])[: wave // 32]


def whole_mask(location: Location, wave: int) -> tuple[Location, ...]:
    """Half of EXEC or VCC with the other half; anything else alone."""
    masks = (mask_halves(name, wave) for name in ("exec", "vcc"))
    return next((halves for halves in masks if location in halves), (location,))


def other_lane(wave: int) -> Location:
    """Any lane at all. An assumption about it holds of each, so the rules for memory ask of it."""
    return Location("probe/other_lane", index_width(wave))


def poison_of(location: Location) -> Location:
    """Holds a 1 in each bit of `location` that is poison."""
    return location._replace(name=f".poison.{location.name}")


def find_registers(name: str, wave: int) -> tuple[Location, ...] | None:
    """The locations, low first, behind a name such as `v3`, `s[0:1]` or `vcc`."""
    if name in ("exec", "vcc"):
        return mask_halves(name, wave)
    if name == "flat_scratch":
        return FLAT_SCRATCH
    if name in _SINGLE:
        return (_SINGLE[name],)
    if match := _NUMBERED.fullmatch(name):
        first = int(match[2] or match[3])
        last = int(match[4] or first)
        if first <= last < REGISTER_COUNTS[match[1]]:
            return tuple(register(match[1], number) for number in range(first, last + 1))
    return None


def locations_named(name: str, wave: int, position: Position | None = None) -> tuple[Location, ...]:
    """The registers or the address space that a user named."""
    tidy = name.strip().lower()
    found = (SPACES[tidy],) if tidy in SPACES else find_registers(tidy, wave)
    if found is None:
        hint = suggestion(tidy, ["exec", "vcc", *_SINGLE, *SPACES])
        raise InputError(f"{name!r} is not a register or an address space{hint}", position)
    return found


def display_order(location: Location) -> tuple[bool, list[str | int]]:
    """Vector registers first, and v2 before v10."""
    parts = re.split(r"(\d+)", location.name)
    return not location.varying, [int(part) if i % 2 else part for i, part in enumerate(parts)]
