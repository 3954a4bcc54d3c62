"""A formal semantics checker for GPU wave code. `docs/api.md` describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from smtsem.api import ensure, equiv, prove, run
    from smtsem.core.errors import InputError, SmtsemError, Unsupported
    from smtsem.core.results import Counterexample, Difference, Result
    from smtsem.reports.explanation import describe

__version__ = "0.1.0"
__all__ = [
    "Counterexample", "Difference", "InputError", "Result", "SmtsemError", "Unsupported",
    "describe", "ensure", "equiv", "prove", "run",
]  # fmt: skip

_HOMES = ("core.errors", "core.results", "reports.explanation", "api")


def __getattr__(name: str) -> Any:
    """Imports on first use, because every command and every pytest run loads this module."""
    for home in _HOMES if name in __all__ else ():
        if hasattr(module := import_module(f"smtsem.{home}"), name):
            return getattr(module, name)
    raise AttributeError(f"module 'smtsem' has no attribute {name!r}")
