"""Start-up that is put off until something needs it, and so is no part of that proof's time."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

_spent = 0.0


@contextmanager
def loading() -> Iterator[None]:
    global _spent
    started = time.perf_counter()
    try:
        yield
    finally:
        _spent += time.perf_counter() - started


def working_time() -> float:
    """A clock that stands still while a grammar or Z3 is loaded."""
    return time.perf_counter() - _spent
