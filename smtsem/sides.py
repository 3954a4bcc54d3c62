"""Reads one side of a proof, in whichever language it is written."""

from collections.abc import Sequence

from smtsem.assembly.reader import read_assembly
from smtsem.core.errors import InputError, Unsupported
from smtsem.core.program import Program
from smtsem.core.proof import Proof, Side
from smtsem.core.targets import Machine, machine_for, target_named, wave_sizes
from smtsem.holes import Hole
from smtsem.listings import Listing, read_listing

MACHINE_CODE = ("asm", "object", "words")
PORTABLE = ("llvm", "ptx")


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
        from smtsem.pseudocode.wave import read_pseudocode

        return read_pseudocode(listing.source, machine, holes)
    raise Unsupported(f"running {side.language} by itself", side.source.start)


def read_side(side: Side, machine: Machine, holes: Sequence[Hole] = ()) -> Program:
    return program_of(side, listing_of(side, machine.target, machine.wave, holes), machine, holes)


def launch_steps(listings: list[Listing], machines: list[Machine]) -> tuple[Program, Program]:
    """For two whole kernels: a setup, and what gives `after` the same launch as `before`."""
    kernels = [each.descriptor for each in listings if each.descriptor and each.from_entry]
    if len(kernels) < 2:
        return Program(), Program()
    from smtsem.listings.preloads import layout_of, same_launch

    before, after = map(layout_of, kernels, machines)
    return same_launch(before, after, machines[-1].wave, listings[-1].source.start)


def machines_for(proof: Proof, sides: list[Side], listings: list[Listing]) -> list[Machine]:
    stated = [
        s.target or proof.target or its.target for s, its in zip(sides, listings, strict=True)
    ]
    targets = []
    for side, target in zip(sides, stated, strict=True):
        if side.language == "pseudocode" or not (target or side.language in MACHINE_CODE):
            target = target or next(filter(None, stated), None)
        if target is None:
            raise InputError("the target is not given", proof.position)
        targets.append(target)
    # Code with no descriptor, when held against a kernel or a part of one, would run in it.
    host = next((each.descriptor for each in listings if each.descriptor), None)
    machines = []
    for side, listing, target in zip(sides, listings, targets, strict=True):
        own = listing.descriptor
        if own and proof.wave not in (None, own.wave):
            message = f"this kernel is for wave{own.wave}, but wave is {proof.wave}"
            raise InputError(message, side.source.start)
        wave, mode = proof.wave, proof.mode
        if kernel := own or (None if side.language in PORTABLE else host):
            mode = mode or kernel.mode
            if kernel.wave in wave_sizes(target_named(target, proof.position)):
                wave = wave or kernel.wave
        machines.append(machine_for(target, wave, mode, proof.errata, proof.position))
    if machines[0].wave != machines[-1].wave:
        sizes = " and ".join(f"{each.target} has wave{each.wave}" for each in machines)
        raise InputError(f"by default {sizes}; set wave", proof.position)
    return machines
