"""Decides a claim about machine code in this process, where the mutation run can reach it."""

from smtsem.claims.check import check
from smtsem.core.errors import Position, Source
from smtsem.core.proof import Proof, Side


def verdict(code, *ensured, assume=(), before=None, language="asm", **keys):
    """`before` is a Side."""
    conditions = {"ensure": tuple(map(Source, ensured)), "assume": tuple(map(Source, assume))}
    after = Side(language, Source(code))
    return check(Proof("", Position(""), after, before, waits=False, **conditions, **keys)).verdict
