"""A claim as the user stated it. It holds its code, so it can be hashed and sent anywhere."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from smtsem.core.errors import Position, Source
from smtsem.core.mode import Mode

Language = Literal["asm", "pseudocode", "llvm", "ptx", "object", "words"]
COMBINATION_LIMIT = 1 << 20
"""Of the items of `each` that are taken one by one."""


@dataclass(frozen=True)
class Side:
    language: Language
    source: Source
    target: str | None = None
    function: str | None = None
    labels: tuple[str, str] | None = None
    """Only the code from the first label up to the second."""
    binary: bytes = b""
    """The code object, where the language is `object`."""


@dataclass(frozen=True)
class Proof:
    """`after` may replace `before`; or, with no `before`, `ensure` holds after `after`."""

    name: str
    position: Position
    after: Side
    before: Side | None = None
    ensure: tuple[Source, ...] = ()
    target: str | None = None
    wave: int | None = None
    mode: Mode | None = None
    assume: tuple[Source, ...] = ()
    scratch: tuple[Source, ...] = ()
    outputs: tuple[Source, ...] | None = None
    lanes: Literal["all", "active"] = "all"
    each: Mapping[str, Sequence[int | str]] = field(default_factory=dict)
    """A range stays a `range`."""
    bind: Mapping[str, str] = field(default_factory=dict)
    errata: bool = True
    waits: bool = True
    reassociate: bool = False
    unroll: int | None = None
    expect: Literal["proved", "refuted"] = "proved"
