"""Reads a proof's code and expressions into an Obligation."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from smtsem.claims.each import Instance, Item, instances
from smtsem.claims.exits import with_exits
from smtsem.core.errors import InputError, SmtsemError, Source
from smtsem.core.locations import Location, display_order, locations_named, register
from smtsem.core.obligation import Obligation
from smtsem.core.program import Program, Step
from smtsem.core.proof import Proof, Side
from smtsem.listings import Listing
from smtsem.pseudocode.conditions import HOLDS, read_condition
from smtsem.recorder import Recorder
from smtsem.sides import MACHINE_CODE, PORTABLE, launch_steps, listing_of, machines_for, program_of

_RETURN_ADDRESS = {register("s", 30), register("s", 31)}


def obligation_for(proof: Proof, each: dict[str, Item] | None = None) -> Obligation:
    """That of one combination, such as a counterexample's."""
    chosen = replace(proof, each={name: [item] for name, item in (each or {}).items()})
    obligation = next(instances(chosen, obligation_of))
    if isinstance(obligation, SmtsemError):
        raise obligation
    return obligation


def obligation_of(instance: Instance) -> Obligation:
    proof = instance.proof
    sides = [side for side in (proof.before, proof.after) if side]
    if any(side.language in PORTABLE for side in sides):
        from smtsem.binding import obligations as portable

        obligation = portable.obligation_for(proof, instance.holes)
    else:
        obligation = _on_registers(instance, sides)
    return with_ranges(obligation, instance)


def with_ranges(obligation: Obligation, instance: Instance) -> Obligation:
    """Assumes that each name of `each` is within its range."""
    in_range = tuple(_in_range(instance, obligation.wave))
    return replace(obligation, assumptions=obligation.assumptions + in_range)


def _on_registers(instance: Instance, sides: list[Side]) -> Obligation:
    proof, holes = instance.proof, instance.holes
    if proof.bind:
        raise InputError("bind is for a PTX or IR side", proof.position)
    listings = [listing_of(side, proof.target, proof.wave, holes) for side in sides]
    machines = machines_for(proof, sides, listings)
    *earlier, after = map(program_of, sides, listings, machines, [holes] * len(sides))
    before, machine = earlier[0] if earlier else Program(), machines[-1]
    written = before.written() | after.written()
    compared = _compared(proof, written, machine.wave) if earlier else set()
    if earlier and any(listing.returns for listing in listings):
        compared |= _RETURN_ADDRESS
    setup, moves = launch_steps(listings, machines)
    after = moves.then(after) if moves.steps else after

    def conditions(sources: Iterable[Source]) -> tuple[Step, ...]:
        return tuple(read_condition(source, machine, holes, written) for source in sources)

    obligation = Obligation(
        machine.wave,
        before,
        after,
        tuple(sorted(compared, key=display_order)),
        frozenset(each for each in compared if each.varying and proof.lanes == "active"),
        conditions(proof.assume),
        conditions(proof.ensure),
        setup=setup,
        machine=machine,
        has_waits=(sides[0].language in MACHINE_CODE, sides[-1].language in MACHINE_CODE),
        before_machine=machines[0],
        same_code=bool(earlier) and _same_function(listings, before, after) and not proof.ensure,
    )
    if not earlier or proof.outputs is not None:
        return obligation
    if listings[0].is_function and not listings[0].runs_off:
        obligation = replace(obligation, doubt=listings[1].doubt())
    return with_exits(obligation, any(listing.returns for listing in listings))


def _same_function(listings: list[Listing], before: Program, after: Program) -> bool:
    def meaning(program: Program) -> list[object]:
        return [(step.routine, step.reads, step.writes, step.target) for step in program.steps]

    return any(listing.is_function for listing in listings) and meaning(before) == meaning(after)


def _compared(proof: Proof, written: set[Location], wave: int) -> set[Location]:
    """What neither side writes is equal anyway."""

    def named(sources: Sequence[Source]) -> set[Location]:
        return {each for name in sources for each in locations_named(name.text, wave, name.start)}

    if proof.outputs is None:
        return {each for each in written if not each.is_bookkeeping} - named(proof.scratch)
    if not named(proof.outputs) & written:
        raise InputError("nothing to compare: neither side writes any of outputs", proof.position)
    return named(proof.outputs)


def _in_range(instance: Instance, wave: int) -> Iterable[Step]:
    for name, location in instance.inputs.items():
        items = instance.items[name]
        recorder = Recorder(wave)
        last = recorder.const(int(items[-1]) - int(items[0]), location.width)
        recorder.write(HOLDS, recorder.relation("<=", recorder.input(location), last))
        yield recorder.finish().step(instance.proof.position, f"each.{name}")
