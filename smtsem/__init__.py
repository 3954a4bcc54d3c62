"""A formal semantics checker for GPU wave code. `docs/api.md` describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from smtsem.api.auditing import audit_definitions as audit_definitions
    from smtsem.api.claims import ensure as ensure
    from smtsem.api.claims import equiv as equiv
    from smtsem.api.claims import prove as prove
    from smtsem.api.definitions import coverage as coverage
    from smtsem.api.definitions import spec as spec
    from smtsem.api.emulation import lanes as lanes
    from smtsem.api.emulation import run as run
    from smtsem.api.fuzzing import fuzz as fuzz
    from smtsem.api.synthesis import synthesize as synthesize
    from smtsem.api.validation import validate as validate
    from smtsem.api.vectors import make_vectors as make_vectors
    from smtsem.api.vectors import replay_vectors as replay_vectors
    from smtsem.api.waits import check_waits as check_waits
    from smtsem.core.errors import InputError as InputError
    from smtsem.core.errors import SmtsemError as SmtsemError
    from smtsem.core.errors import Undecided as Undecided
    from smtsem.core.errors import Unsupported as Unsupported
    from smtsem.core.results import Counterexample as Counterexample
    from smtsem.core.results import Difference as Difference
    from smtsem.core.results import Result as Result
    from smtsem.reports.explanation import describe as describe

__version__ = "0.1.0"

_NAMES = {
    "api.auditing": ["audit_definitions"],
    "api.claims": ["ensure", "equiv", "prove"],
    "api.definitions": ["coverage", "spec"],
    "api.emulation": ["lanes", "run"],
    "api.fuzzing": ["fuzz"],
    "api.synthesis": ["synthesize"],
    "api.validation": ["validate"],
    "api.vectors": ["make_vectors", "replay_vectors"],
    "api.waits": ["check_waits"],
    "core.errors": ["InputError", "SmtsemError", "Undecided", "Unsupported"],
    "core.results": ["Counterexample", "Difference", "Result"],
    "reports.explanation": ["describe"],
}
_HOMES = {name: home for home, names in _NAMES.items() for name in names}
if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> Any:
        """Imports on first use, because every command and every pytest run loads this module."""
        if name not in _HOMES:
            raise AttributeError(f"module 'smtsem' has no attribute {name!r}")
        return getattr(import_module(f"smtsem.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*globals(), *_HOMES]
