"""Runs programs over a value domain: numpy arrays for the emulator, terms for the prover."""

from smtsem.executor.run import DEFAULT_UNROLL, Executor
from smtsem.executor.state import Domain, State

__all__ = ["DEFAULT_UNROLL", "Domain", "Executor", "State"]
