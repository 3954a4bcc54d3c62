"""A test vector: some code, a state, and what the code must make of it."""

from dataclasses import dataclass, field
from typing import ClassVar, Literal

from smtsem.core.errors import Position
from smtsem.core.results import StateJson

Engine = Literal["emulator", "solver"]


@dataclass(frozen=True)
class Vector:
    name: str
    position: Position
    target: str
    code: str
    entry: StateJson
    out: StateJson
    """What is absent or null is not checked."""
    wave: int | None = None
    tags: tuple[str, ...] = ()
    errata: bool = True
    choices: StateJson = field(default_factory=dict)
    """Unspecified values, named as in a counterexample."""
    language: Literal["asm", "ptx"] = "asm"
    engine: Engine = "emulator"

    expect: ClassVar[str] = "passed"
