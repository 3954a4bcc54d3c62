"""How a proof is decided, as opposed to what it claims."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

LONGEST_TIMEOUT = 1e8
"""Stands for "no timeout", for timers cannot be set to infinity."""


@dataclass(frozen=True)
class Settings:
    timeout: float = 60.0
    """Seconds for one proof, with all its `each`."""
    solver: Literal["z3", "bitwuzla"] = "z3"
    cross_check: bool = False
    emit_smt2: Path | None = None
    """A folder to write each query to."""
