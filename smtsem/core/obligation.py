"""What must be proved for one choice of `each`, with no trace of the languages it came from."""

from collections.abc import Callable
from dataclasses import dataclass

from smtsem.core.locations import Location
from smtsem.core.program import Program, Step
from smtsem.core.targets import Machine


@dataclass(frozen=True)
class Obligation:
    """Where the assumptions hold and `before` is defined, `after` refines it and `ensures` hold.

    Both sides start from one state and meet only through locations of the same name. A bit that
    `before` marks in `poison_of(location)` may be anything; one that only `after` marks is wrong.
    """

    wave: int
    before: Program
    after: Program
    compared: tuple[Location, ...] = ()
    active_only: frozenset[Location] = frozenset()
    """Those of `compared` that count only in lanes that were active on entry."""
    assumptions: tuple[Step, ...] = ()
    """Each has one output, of one bit, which is true in every lane on entry."""
    ensures: tuple[Step, ...] = ()
    """Like `assumptions`, at the end of `after`."""
    setup: Program = Program()  # noqa: RUF009
    """Makes the entry state from arbitrary inputs, as when hardware preloads registers."""
    rules: frozenset[str] = frozenset()
    """Rules that the front ends leaned on."""
    machine: Machine | None = None
    """That of `after`, if it has one."""
    has_waits: tuple[bool, bool] = (False, False)
    """Whether `before` and `after` hold machine code, which needs waits."""
    before_machine: Machine | None = None
    """That of `before`, if it is machine code."""
    same_code: bool = False
    """The sides are one function, step for step, so they agree however long its loops run."""
    in_inactive_lanes: tuple[Location, ...] = ()
    """Compared exactly in the lanes that were inactive on entry."""
    relaxed: "Callable[[], Obligation] | None" = None
    """Builds one that excuses more and costs more. If this one is refuted, that one decides."""
    doubt: str = ""
    """Why a proof of this one only makes the verdict `unknown`."""
