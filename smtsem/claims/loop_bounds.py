"""What becomes of a proof in which a loop was cut short."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

from smtsem.core.errors import Undecided
from smtsem.graph import Node
from smtsem.prover.prover import Prover
from smtsem.prover.solver import Solver

_SHARE_OF_TIME = 0.2


@contextmanager
def _briefly(solver: Solver) -> Iterator[None]:
    deadline = solver.deadline
    solver.deadline = time.monotonic() + _SHARE_OF_TIME * solver.time_left()
    try:
        yield
    finally:
        solver.deadline = deadline


@contextmanager
def within_bounds(prover: Prover, finished: Node, bound_reached: Undecided) -> Iterator[None]:
    """Around the search for a counterexample.

    If a loop can run past its bound, the claim can at best be refuted, which gets only part of the
    time. Unless all loops are known to end, giving up is put down to the bound.
    """
    ends: bool | None = None
    with suppress(Undecided), _briefly(prover.solver):
        ends = prover.falsify([finished]) is None
    try:
        with _briefly(prover.solver) if ends is False else nullcontext():
            yield
    except Undecided:
        if ends:
            raise
        raise bound_reached from None
