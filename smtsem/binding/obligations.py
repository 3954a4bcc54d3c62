"""Reads a proof that has a side in IR or PTX into an Obligation."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import TYPE_CHECKING

from smtsem.binding import overlaps
from smtsem.binding.against_code import AgainstCode, may_reread_arguments
from smtsem.binding.entry import kernarg_offsets
from smtsem.binding.pairs import (
    ensuring_in_active_lanes,
    lone_obligation,
    pair_obligation,
    refuse_promises,
)
from smtsem.binding.probes import probed_byte
from smtsem.core.errors import InputError, Source, Undecided
from smtsem.core.locations import SPACES, Location, display_order, locations_named
from smtsem.core.obligation import Obligation
from smtsem.core.program import Program, Step
from smtsem.core.proof import Proof, Side
from smtsem.core.targets import Machine
from smtsem.holes import Hole
from smtsem.listings import Listing, function_names
from smtsem.portable.function import HAS_ALLOCA, SHADERS, Apart, Function
from smtsem.portable.reading import Reading
from smtsem.pseudocode.conditions import read_condition
from smtsem.sides import MACHINE_CODE, PORTABLE, listing_of, machines_for, program_of

if TYPE_CHECKING:
    from smtsem.llvm.reader import IrSide

_TARGET_FOR_PTX = "gfx1100"
_SAME_INTRINSICS = {
    "gfx810": "gfx803",
    "gfx904": "gfx900",
    **dict.fromkeys(["gfx940", "gfx941"], "gfx942"),
    **dict.fromkeys(["gfx1010", "gfx1011", "gfx1012", "gfx1013"], "gfx1030"),
}
"""Targets whose machine code is not modelled, each with one on which IR means the same."""


def obligation_for(proof: Proof, holes: Sequence[Hole] = ()) -> Obligation:
    """Where the order of accesses may matter, this is the first of up to three.

    It is the claim as it stands, unless that is unlikely to hold. The next assumes that the
    promised overlaps do not happen, and the last looks for a counterexample without them, and
    without anything else that `before` leaves to a compiler.
    """
    binder = _Binder(proof, holes)
    plain, pairs, inexact = binder.obligation()
    torn = cache(lambda: binder.obligation(tears=True)[:2])

    def for_refuting() -> Obligation:
        if not inexact:
            return overlaps.undefined_on(*torn(), proof.position)
        loose, its_pairs, _ = binder.obligation(tears=True, loose=True)
        loose = overlaps.undefined_on(loose, its_pairs, proof.position)
        return replace(loose, doubt=f"the sides differ, but {inexact} may allow that")

    def for_proving() -> Obligation:
        return replace(overlaps.assuming(*torn(), proof.position), relaxed=for_refuting)

    if not pairs and not inexact:
        return plain
    if any(pair.is_often_used for pair in pairs):
        return for_proving()
    only_races = all(pair.is_race for pair in pairs)
    return replace(plain, relaxed=for_refuting if only_races else for_proving)


class _Binder:
    def __init__(self, proof: Proof, holes: Sequence[Hole]) -> None:
        self.holes = holes
        self.sides = [side for side in (proof.before, proof.after) if side]
        self.ir = [_parsed(side) for side in self.sides]
        stated = [each for each in self.ir if each]
        self.proof = proof = replace(
            proof, wave=proof.wave or next((each.wave for each in stated if each.wave), None)
        )
        self.listings = list(map(self._listing, self.sides, self.ir))
        self.machines = self._machines()
        self.code = {
            i: program_of(side, self.listings[i], self.machines[i], holes)
            for i, side in enumerate(self.sides)
            if side.language not in PORTABLE
        }
        self._before_is_portable = proof.before is not None and 0 not in self.code

    def _listing(self, side: Side, ir: "IrSide | None") -> Listing:
        if ir:
            return Listing(side.source, target=ir.target)
        name = next((each.definition.name for each in self.ir if each), None)
        if name and side.language in MACHINE_CODE and not (side.function or side.labels):
            side = replace(side, function=name if name in function_names(side) else None)
        return listing_of(side, self.proof.target, self.proof.wave, self.holes)

    def _machines(self) -> list[Machine]:
        """Portable code runs where the other side does. IR has the mode of its attributes."""
        proof, stated = self.proof, [each for each in self.ir if each]
        if len(stated) == len(self.sides) and proof.target:
            proof = replace(proof, target=_SAME_INTRINSICS.get(proof.target, proof.target))
        targets = [s.target or its.target for s, its in zip(self.sides, self.listings, strict=True)]
        if all(side.language in PORTABLE for side in self.sides):
            targets.append(self._default_target())
        waves = [each.descriptor.wave for each in self.listings if each.descriptor]
        proof = replace(
            proof,
            target=proof.target
            or next(filter(None, reversed(targets[: len(self.sides)])), targets[-1]),
            wave=proof.wave or next(iter(waves), None),
        )
        machines = machines_for(proof, self.sides, self.listings)
        if proof.mode or not stated:
            return machines
        return [
            machine if listing.descriptor else machine._replace(mode=(ir or stated[0]).mode)
            for machine, listing, ir in zip(machines, self.listings, self.ir, strict=True)
        ]

    def _default_target(self) -> str:
        options = [each.possible_targets(self.proof.wave) for each in self.ir if each]
        if any(side.language == "ptx" for side in self.sides):
            options.insert(0, [_TARGET_FOR_PTX])
        shared = [target for target in options[0] if all(target in each for each in options)]
        return next(iter(shared + options[-1]), _TARGET_FOR_PTX)

    @cached_property
    def _after(self) -> Function:
        return self._function(len(self.sides) - 1, tears=False, loose=False)

    def _functions(self, tears: bool, loose: bool) -> list[Function]:
        """The portable sides."""
        before = [self._function(0, tears, loose)] if self._before_is_portable else []
        return before if 1 in self.code else [*before, self._after]

    def _function(self, index: int, tears: bool, loose: bool) -> Function:
        is_after = index == len(self.sides) - 1
        forwards = not is_after and not overlaps.reloads(self.code.get(1) or self._after.program)
        reading = Reading(
            self.machines[index],
            is_after,
            poison_comes_in=len(self.ir) == 2 and all(self.ir),
            tears=tears,
            forwards=forwards,
            may_signal=self.sides[-1].language != "ptx",
            loose=loose,
            aligns=self._before_is_portable,
        )
        if ir := self.ir[index]:
            return ir.read(reading)
        from smtsem.ptx.reader import read_ptx

        return read_ptx(self.sides[index], reading, self.holes)

    def obligation(
        self, tears: bool = False, loose: bool = False
    ) -> tuple[Obligation, list[Apart], str]:
        """With the accesses that `before` keeps apart, and what is inexact in it."""
        proof, machine, prologue = self.proof, self.machines[-1], Program()
        functions = self._functions(tears, loose)
        function = functions[0]
        if 0 in self.code:
            refuse_promises(sorted(function.unchecked), function)
        elif self._before_is_portable:
            function = self._apart_from_stores(function)
        pairs = list(function.apart) if self._before_is_portable else []
        if self.code:
            [(index, code)] = self.code.items()
            against = AgainstCode(proof, function, code, self.listings[index], self.machines[index])
            obligation, prologue = against.obligation(index == 0), against.prologue()
            if against.may_keep_alloca_in_lds():
                if loose:
                    raise Undecided("the sides differ, but the code may keep an alloca in LDS")
                function = replace(function, inexact=HAS_ALLOCA)
        elif proof.bind:
            raise InputError("bind is for IR or PTX against machine code", proof.position)
        elif proof.before:
            obligation = pair_obligation(function, functions[1], machine.wave, all(self.ir))
        else:
            obligation = lone_obligation(function, machine.wave)
        first, last = (self.sides[i].language in MACHINE_CODE for i in (0, -1))
        obligation = replace(
            obligation, machine=machine, before_machine=self.machines[0], has_waits=(first, last)
        )
        if last and self._must_return(function):
            obligation = replace(obligation, doubt=obligation.doubt or self.listings[-1].doubt())
        obligation = self._with_keys(obligation, functions, prologue)
        if not proof.before and function.kind != "fragment":
            obligation = ensuring_in_active_lanes(obligation)
        return obligation, pairs, function.inexact if self._before_is_portable else ""

    def _apart_from_stores(self, function: Function) -> Function:
        code = self.code.get(1, Program())
        rereads = function.kind == "kernel" and may_reread_arguments(code)
        if not rereads and not function.cached_loads:
            return function
        size = kernarg_offsets(function)[1] if rereads else 0
        return overlaps.apart_from_stores(function, size, self.machines[-1].wave)

    def _must_return(self, function: Function) -> bool:
        """A shader runs on into its epilogue, and llc emits nothing for `unreachable`."""
        may_stop = self.listings[-1].returns or function.kind == "kernel"
        if may_stop and function.has_dead_end:
            return False
        return function.kind == "kernel" or (
            function.kind == "function" and function.convention not in SHADERS
        )

    def _with_keys(
        self, obligation: Obligation, functions: list[Function], prologue: Program
    ) -> Obligation:
        """Applies `assume`, `ensure`, `scratch`, `outputs` and `lanes`."""
        proof, machine = self.proof, self.machines[-1]
        parameters = [e for each in functions[0].parameters for e in each.elements]
        results = [e for each in functions[0].results for e in each.elements]

        def conditions(sources: Iterable[Source], names: list[Location]) -> tuple[Step, ...]:
            return tuple(read_condition(each, machine, self.holes, (), names) for each in sources)

        assumptions = conditions(proof.assume, parameters)
        by_name = any(read in parameters for step in assumptions for read in step.reads)
        compared, inactive = set(obligation.compared), set(obligation.in_inactive_lanes)
        chosen = compared | inactive
        if proof.outputs is not None:
            outputs = self._named(proof.outputs, functions)
            if not outputs & chosen:
                raise InputError("nothing to compare: outputs names no result", proof.position)
            chosen = outputs
        chosen -= self._named(proof.scratch, functions)
        if compared and not chosen:
            raise InputError("nothing to compare: all results are scratch", proof.position)
        compared = chosen - (inactive - compared)
        active_only = obligation.active_only
        if proof.lanes == "active":
            inactive, active_only = set(), frozenset(each for each in compared if each.varying)
        return replace(
            obligation,
            compared=tuple(sorted(compared, key=display_order)),
            active_only=active_only,
            in_inactive_lanes=tuple(sorted(inactive & chosen, key=display_order)),
            assumptions=obligation.assumptions + assumptions,
            ensures=conditions(proof.ensure, parameters + results),
            setup=obligation.setup.then(prologue) if by_name else obligation.setup,
        )

    def _named(self, names: Sequence[Source], functions: list[Function]) -> set[Location]:
        """Registers, address spaces, or variables of the portable code."""
        sides = [(*each.parameters, *each.results) for each in functions]
        found: set[Location] = set()
        for name in names:
            text = name.text.strip().removeprefix("%")
            named = ([v for v in side if text in (v.name, *v.aliases)] for side in sides)
            own = next(filter(None, named), [])  # both sides' results are compared as the first's
            found.update(element for each in own for element in each.elements)
            bound = [it for key, it in self.proof.bind.items() if key.removeprefix("%") == text]
            for place in bound if own else [text]:
                found.update(locations_named(place, self.machines[-1].wave, name.start))
        return found | {probed_byte(name) for name, space in SPACES.items() if space in found}


def _parsed(side: Side) -> "IrSide | None":
    if side.language != "llvm":
        return None
    from smtsem.llvm.reader import IrSide

    return IrSide(side)
