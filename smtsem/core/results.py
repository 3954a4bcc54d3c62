"""What comes of a proof, as plain data."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from smtsem.core.errors import InputError, Position, SmtsemError, Unsupported

Verdict = Literal["proved", "refuted", "unknown", "unsupported", "error", "passed", "failed"]
StateJson: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Difference:
    """One register, address space or `ensure` expression that is wrong in a counterexample."""

    name: str
    lanes: tuple[int, ...] = ()
    """Empty for what belongs to the whole wave."""
    inactive: tuple[int, ...] = ()
    """Those of `lanes` that were inactive on entry."""
    position: Position | None = None
    """The line of `after` that wrote the wrong value; None if `after` left it unwritten."""
    code: str = ""


@dataclass(frozen=True)
class Counterexample:
    wave: int
    entry: StateJson
    """Only the inputs that matter; the rest are zero."""
    before: StateJson
    after: StateJson
    differences: tuple[Difference, ...]
    each: dict[str, int | str] = field(default_factory=dict)
    choices: StateJson = field(default_factory=dict)
    """The unspecified values of `after`."""
    before_choices: StateJson = field(default_factory=dict)
    """Those with which `before` was run. No others would have matched."""


@dataclass(frozen=True)
class Result:
    name: str
    file: str
    verdict: Verdict
    expect: str = "proved"
    kind: Literal["value", "wait"] | None = None
    reason: str = ""
    position: Position | None = None
    """The line at fault."""
    rules: tuple[str, ...] = ()
    counterexample: Counterexample | None = None
    seconds: float = 0.0
    cached: bool = False

    @property
    def ok(self) -> bool:
        return self.verdict == self.expect


def stopped(name: str, file: str, error: SmtsemError, expect: str = "proved") -> Result:
    """The result of a proof that `error` cut short."""
    verdict: Verdict = "unknown"
    if isinstance(error, InputError):
        verdict = "error"
    elif isinstance(error, Unsupported):
        verdict = "unsupported"
    return Result(name, file, verdict, expect, reason=str(error), position=error.position)
