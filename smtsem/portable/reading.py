"""What a front end must know of the claim in which its code stands."""

from dataclasses import dataclass

from smtsem.core.targets import Machine


@dataclass(frozen=True)
class Reading:
    machine: Machine
    is_after: bool = False
    """The code must be right in all its behaviours, so none may be left out."""
    poison_comes_in: bool = False
    """Both sides are IR, so arguments may be poison, and so may memory, by `poison_bytes`."""
    tears: bool = False
    """Where lanes collide in a store, each dword has its own winner, as a compiler may have it."""
    forwards: bool = False
    """A lane that reads back what it stored gets its own value, as a compiler may have it."""
    loose: bool = False
    """All that `Function.inexact` might allow is allowed, so that a counterexample is real."""
    aligns: bool = False
    """A misaligned access of PTX is undefined, as it is where `before` is portable code."""
    may_signal: bool = False
    """A NaN that PTX makes may be a signaling one, since its translation may pass one on."""
