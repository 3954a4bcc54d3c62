"""LLVM IR: as a side of a proof, as a lit test or an `@src`/`@tgt` pair, and compiled."""

from smtsem.llvm.files import proofs_in

__all__ = ["proofs_in"]
