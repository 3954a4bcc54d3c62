"""Reads one side of a proof, in whichever language it is written."""

from collections.abc import Sequence

from smtsem.assembly.reader import read_assembly
from smtsem.core.errors import InputError, Unsupported
from smtsem.core.program import Program
from smtsem.core.proof import Proof, Side
from smtsem.core.targets import Machine, machine_for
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


def machines_for(proof: Proof, sides: list[Side], listings: list[Listing]) -> list[Machine]:
    stated = [
        s.target or proof.target or its.target for s, its in zip(sides, listings, strict=True)
    ]
    machines = []
    for side, listing, target in zip(sides, listings, stated, strict=True):
        if side.language == "pseudocode" or not (target or side.language in MACHINE_CODE):
            target = target or next(filter(None, stated), None)
        if target is None:
            raise InputError("the target is not given", proof.position)
        kernel = listing.descriptor
        if kernel and proof.wave not in (None, kernel.wave):
            message = f"this kernel is for wave{kernel.wave}, but wave is {proof.wave}"
            raise InputError(message, side.source.start)
        wave, mode = (
            (kernel.wave, proof.mode or kernel.mode) if kernel else (proof.wave, proof.mode)
        )
        machines.append(machine_for(target, wave, mode, proof.errata, proof.position))
    if machines[0].wave != machines[-1].wave:
        sizes = " and ".join(f"{each.target} has wave{each.wave}" for each in machines)
        raise InputError(f"by default {sizes}; set wave", proof.position)
    return machines
