"""The processors that smtsem models, and the settings under which code runs on one."""

import re
from functools import cache
from typing import NamedTuple

from smtsem.core.errors import InputError, Position, Unsupported, suggestion
from smtsem.core.mode import Mode

TARGETS = (
    "gfx803", "gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950",
    "gfx1030", "gfx1100", "gfx1150", "gfx1200",
)  # fmt: skip
_SAME_INSTRUCTIONS = {
    **dict.fromkeys(["gfx801", "gfx802", "gfx805"], "gfx803"),
    **dict.fromkeys(["gfx902", "gfx909", "gfx90c"], "gfx900"),
    **{f"gfx103{stepping}": "gfx1030" for stepping in range(1, 7)},
    **{f"gfx110{stepping}": "gfx1100" for stepping in range(1, 4)},
    **{f"gfx115{stepping}": "gfx1150" for stepping in range(1, 4)},
    "gfx1201": "gfx1200",
    **dict.fromkeys(["carrizo", "iceland", "tonga", "tongapro", "fiji"], "gfx803"),
    **dict.fromkeys(["polaris10", "polaris11"], "gfx803"),
}
_FEATURES = re.compile(r"(:(xnack|sramecc)[+-]){1,2}$")
_NOT_MODELLED = re.compile(
    r"gfx(60[0-2]|70[0-5]|810|904|94[01]|101[0-3]|125[01]|[\d-]+generic)"
    r"|tahiti|pitcairn|verde|hainan|oland|kaveri|hawaii|kabini|mullins|bonaire|stoney"
)


@cache
def generation(target: str) -> int:
    return int(target[3:-2])


def processor_named(name: str) -> str:
    """LLVM's name, without the features of a target ID such as `gfx90a:xnack-`."""
    return _FEATURES.sub("", name.lower())


def target_named(name: str, position: Position | None = None) -> str:
    """The member of TARGETS whose instructions the processor `name` has."""
    name = processor_named(name)
    name = _SAME_INSTRUCTIONS.get(name, name)
    if name in TARGETS:
        return name
    if _NOT_MODELLED.fullmatch(name):
        raise Unsupported(f"the target {name} is not modelled", position)
    raise InputError(f"unknown target {name!r}{suggestion(name, TARGETS)}", position)


def wave_sizes(target: str) -> tuple[int, ...]:
    """The default comes first."""
    return (32, 64) if generation(target) >= 10 else (64,)


@cache
def _places(name: str) -> list[int]:
    found = [i for i, t in enumerate(TARGETS) if name in (t, f"gfx{generation(t)}", "")]
    if not found:
        raise InputError(f"unknown target {name!r}")
    return found


@cache
def target_set(text: str) -> frozenset[str]:
    """The targets in a list such as `gfx803 gfx90a..gfx950 gfx11..`; `gfx9` is a generation."""

    chosen: set[str] = set()
    for item in text.split():
        ends = item.split("..")
        chosen.update(TARGETS[_places(ends[0])[0] : _places(ends[-1])[-1] + 1])
    return frozenset(chosen)


class Machine(NamedTuple):
    """All that an instruction's meaning depends on, besides its operands."""

    target: str
    wave: int
    mode: Mode = Mode()
    errata: bool = True

    @property
    def generation(self) -> int:
        return generation(self.target)


def machine_for(
    target: str,
    wave: int | None = None,
    mode: Mode | None = None,
    errata: bool = True,
    position: Position | None = None,
) -> Machine:
    """A checked Machine from what a user wrote."""
    known = target_named(target, position)
    if wave is not None and wave not in wave_sizes(known):
        raise InputError(f"{target} has no wave{wave}", position)
    return Machine(known, wave or wave_sizes(known)[0], mode or Mode(), errata)
