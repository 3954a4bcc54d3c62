"""What a front end must know of the claim in which its code stands."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from smtsem.core.targets import Machine

Excuse: TypeAlias = Literal["aliasing", "races"]
"""Overlaps in memory that a compiler may assume away: those that the code promises against, and
those between lanes."""


@dataclass(frozen=True)
class Reading:
    machine: Machine
    is_after: bool = False
    """The code must be right in all its behaviours, so none may be left out."""
    poison_comes_in: bool = False
    """Both sides are IR, so arguments may be poison, and so may memory, by `poison_bytes`."""
    excuses: frozenset[Excuse] = frozenset()
    """These count as undefined behaviour. They are costly, and few proofs need them."""
