"""Reads one side of a proof, in whichever language it is written."""

from collections.abc import Sequence

from smtsem.assembly.reader import read_assembly
from smtsem.core.errors import Unsupported
from smtsem.core.program import Program
from smtsem.core.proof import Side
from smtsem.core.targets import Machine
from smtsem.holes import Hole
from smtsem.listings import Listing, read_listing
from smtsem.pseudocode.wave import read_pseudocode

MACHINE_CODE = ("asm", "object", "words")


def listing_of(
    side: Side, target: str | None, wave: int | None, holes: Sequence[Hole] = ()
) -> Listing:
    """The side's text, with what its file says about where it runs."""
    if side.language in MACHINE_CODE:
        return read_listing(side, target, wave, holes)
    return Listing(side.source)


def program_of(
    side: Side, listing: Listing, machine: Machine, holes: Sequence[Hole] = ()
) -> Program:
    if side.language in MACHINE_CODE:
        return read_assembly(listing.source, machine, holes)
    if side.language == "pseudocode":
        return read_pseudocode(listing.source, machine, holes)
    raise Unsupported(f"running {side.language} by itself", side.source.start)


def read_side(side: Side, machine: Machine, holes: Sequence[Hole] = ()) -> Program:
    return program_of(side, listing_of(side, machine.target, machine.wave, holes), machine, holes)
