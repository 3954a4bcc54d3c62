"""The prover's value domain: one hash-consed term for all lanes, rewritten as it is built."""

from smtsem.terms.store import Terms

__all__ = ["Terms"]
