"""The names of registers, and which of them a target has."""

import re
from functools import cache
from typing import NamedTuple

from smtsem.core.errors import InputError
from smtsem.core.locations import FLAT_SCRATCH, M0, Location, mask_halves, register
from smtsem.core.targets import generation, target_set

_NUMBERED = re.compile(r"(v|s|a|acc|ttmp)(\d{1,9})(?:\.([lh]))?")
BANKS = {"v": "v", "s": "s", "a": "a", "acc": "a", "ttmp": "ttmp"}
_KINDS = {name: name for name in ("vcc", "vcc_lo", "exec", "exec_lo", "exec_hi", "m0", "null")}
_TUPLE_SIZES = frozenset([*range(1, 13), 16, 32])


class Register(NamedTuple):
    name: str
    bank: str
    """`v`, `a`, `s` or `ttmp`; or `named` for the likes of `vcc`, `null` and `src_scc`."""
    locations: tuple[Location, ...] = ()
    """Low first. Empty for what holds no state of its own, and takes any operand's width."""
    number: int = 0
    half: str = ""
    """`l` or `h`, as in `v0.h`."""

    @property
    def kind(self) -> str:
        """What a Slot must take for this to stand in it."""
        if self.bank == "named":
            return _KINDS.get(self.name, "src_scc" if self.name.startswith("src_") else "s")
        return "half" if self.half else "s" if self.bank == "ttmp" else self.bank

    @property
    def is_modelled(self) -> bool:
        return self.bank != "named" or _row(self.name)[2]

    @property
    def is_vector(self) -> bool:
        return self.bank in ("v", "a")


def _pair(name: str, halves: tuple[Location, ...] = ()) -> dict[str, Register]:
    halves = halves or (Location(f"{name}_lo"), Location(f"{name}_hi"))
    singles = {half.name: Register(half.name, "named", (half,)) for half in halves}
    return {name: Register(name, "named", halves), **singles}


def _source(name: str) -> dict[str, Register]:
    return dict.fromkeys([name, f"src_{name}"], Register(f"src_{name}", "named"))


_APERTURES = [f"{space}_{end}" for space in ("shared", "private") for end in ("base", "limit")]
# Each row: the targets, the registers, and whether they are modelled.
_NAMED_BY_TARGET: list[tuple[str, dict[str, Register], bool]] = [
    ("..", _pair("vcc", mask_halves("vcc", 64)) | _pair("exec", mask_halves("exec", 64)), True),
    ("..", {"m0": Register("m0", "named", (M0,))} | _source("scc"), True),
    ("..gfx10", _source("vccz") | _source("execz"), True),
    ("gfx10..", {"null": Register("null", "named")}, True),
    ("..gfx9", _pair("flat_scratch", FLAT_SCRATCH), True),
    ("gfx9", _pair("xnack_mask"), False),
    ("gfx8", _pair("tba") | _pair("tma"), False),
    ("..gfx908 gfx10", _source("lds_direct"), False),
    ("gfx9 gfx10", _source("pops_exiting_wave_id"), False),
    *(("gfx9..", _source(name), False) for name in _APERTURES),
]
NAMED = {name: each for _, named, _ in _NAMED_BY_TARGET for name, each in named.items()}


@cache
def _row(name: str) -> tuple[str, dict[str, Register], bool]:
    return next(row for row in _NAMED_BY_TARGET if name in row[1])


def register_named(name: str) -> Register | None:
    """The register with a one-word name in lower case, on any target."""
    if match := _NUMBERED.fullmatch(name):
        bank, number = BANKS[match[1]], int(match[2])
        if match[3] and bank != "v":
            raise InputError(f"{name} is not a register: only a VGPR has halves")
        return Register(name, bank, (register(bank, number),), number, match[3] or "")
    return NAMED.get(name)


def register_range(bank: str, first: int, last: int) -> Register:
    name = f"{bank}[{first}:{last}]"
    if first < 0 or last - first + 1 not in _TUPLE_SIZES:
        raise InputError(f"{name} is not a range of registers that an instruction can take")
    return Register(name, bank, tuple(register(bank, n) for n in range(first, last + 1)), first)


def joined(parts: list[Register]) -> Register | None:
    """The register that a list such as `[s0, s1]` spells out, if there is one."""
    first, locations = parts[0], tuple(each for part in parts for each in part.locations)
    candidates = list(NAMED.values())
    if first.bank != "named" and len(parts) in _TUPLE_SIZES:
        candidates = [register_range(first.bank, first.number, first.number + len(parts) - 1)]
    for whole in candidates:
        if whole.locations == locations and len(locations) == len(parts):
            return whole
    return None


@cache
def check_register(name: str, bank: str, first: int, count: int, target: str) -> None:
    if bank == "named":
        if target not in target_set(_row(name)[0]):
            raise InputError(f"{target} has no {name}")
        return
    limit = _bank_size(bank, target)
    if first + count > limit:
        last = f": the last is {bank}{limit - 1}" if limit else ""
        raise InputError(f"{target} has no {name}{last}")
    if bank in ("v", "a"):
        alignment = 2 if count > 1 and target in target_set("gfx90a..gfx950") else 1
    else:
        alignment = count if count <= 2 else 4
    if first % alignment:
        raise InputError(f"on {target}, {name} must start at a multiple of {alignment}")


def _bank_size(bank: str, target: str) -> int:
    if bank == "s":
        return 106 if generation(target) >= 10 else 102
    if bank == "ttmp":
        return 16 if generation(target) >= 9 else 12
    return 256 if bank == "v" or target in target_set("gfx908..gfx950") else 0
