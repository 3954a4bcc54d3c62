"""Holds portable code against code that works on registers."""

from collections import Counter
from dataclasses import replace

from smtsem.binding import grid, transfers
from smtsem.binding.entry import (
    BOUND_NAMES,
    Entry,
    encodings_in,
    load_kernel_arguments,
)
from smtsem.binding.exits import ways_out
from smtsem.binding.probes import probe, probed_address
from smtsem.binding.registers import (
    Field,
    Placement,
    by_bind,
    by_convention,
    check_names,
    preserved,
)
from smtsem.core.errors import InputError, Unsupported
from smtsem.core.locations import (
    SPACES,
    Location,
    locations_named,
    mask_halves,
    poison_of,
)
from smtsem.core.obligation import Obligation
from smtsem.core.program import Program
from smtsem.core.proof import Proof
from smtsem.core.targets import Machine
from smtsem.listings import Listing
from smtsem.portable.function import HAS_ALLOCA, SHADERS, STACK_TOP, Function, Variable, program_of
from smtsem.recorder import Recorder


class AgainstCode:
    def __init__(
        self, proof: Proof, function: Function, code: Program, listing: Listing, machine: Machine
    ) -> None:
        if "scratch" in encodings_in(code.steps):
            function = replace(function, flat_scratch=True)
        self.proof = proof
        self.function = function
        self.code = code
        self.listing = listing
        self.machine = machine
        ways = ways_out(code)
        self.ends = True in ways
        self.is_called = function.kind == "function" and function.convention not in SHADERS
        if self.ends:
            self._check_ending(always=False not in ways)
        if self.may_keep_alloca_in_lds() and SPACES["lds"] not in function.program.written():
            raise Unsupported("an alloca that is kept in LDS", function.position)
        self.parameters, self.results = self._placements()
        holders = Counter(each for placement in self.results for each in placement.registers)
        for register, count in holders.items():
            if count > 1:
                raise InputError(f"bind puts two results in {register.name}", proof.position)

    def _check_ending(self, always: bool) -> None:
        """Ending the wave stands for the end of the portable code only where nothing follows."""
        function = self.function
        has_caller = self.is_called or (function.kind == "function" and bool(function.results))
        if has_caller and not self.proof.bind:
            raise Unsupported("a function whose code ends the wave", function.position)
        if not always and (has_caller or function.kind == "fragment"):
            raise Unsupported("code that ends the wave on only some paths", function.position)

    def may_keep_alloca_in_lds(self) -> bool:
        """llc can move one there, and then which part of LDS to compare is not known."""
        spaces = self.code.written() & {SPACES["lds"], SPACES["private"]}
        has_alloca = self.function.kind == "kernel" and HAS_ALLOCA in self.function.unchecked
        return has_alloca and spaces == {SPACES["lds"]}

    def _placements(self) -> tuple[list[Placement], list[Placement]]:
        function, proof = self.function, self.proof
        variables = [*function.parameters, *function.results]
        names = [name for each in variables for name in (each.name, *each.aliases)]
        check_names(proof.bind, [*dict.fromkeys(names), *BOUND_NAMES], proof.position)
        given = by_bind(variables, proof.bind, self.machine.wave, proof.position)
        if function.kind == "function" and any(each not in given for each in variables):
            parameters, results = by_convention(function, self.machine)
            parameters = [given.get(each.variable, each) for each in parameters]
            return parameters, [given.get(each.variable, each) for each in results]
        for each in function.parameters if function.kind == "fragment" else ():
            if each not in given and each not in function.results:
                message = f"the code reads {each.name}, so bind must say which register holds it"
                raise InputError(message, proof.position)
        parameters = [given[each] for each in function.parameters if each in given]
        return parameters, [given[each] for each in function.results if each in given]

    def setup(self) -> Program:
        function, descriptor = self.function, self.listing.descriptor
        entry = Entry(function, self.machine, self.code)
        is_described = function.kind != "kernel"
        if function.kind == "function":
            words = [
                word for each in self.parameters for field in each.fields for word in field.words
            ]
            entry.of_function(needs_stack=any(isinstance(word, int) for word in words))
        elif function.kind == "kernel" and descriptor and self.listing.from_entry:
            entry.of_kernel(descriptor)
            is_described = True
        for name, registers in self.proof.bind.items():
            if name in BOUND_NAMES:
                entry.bind(name, locations_named(registers, self.machine.wave, self.proof.position))
        if function.kind == "kernel":
            entry.finish_kernel(needs_arguments=len(self.parameters) < len(function.parameters))
        entry.fill_gaps(is_described)
        for placement in self.parameters:
            transfers.extend_argument(entry.recorder, placement)
        return program_of(entry.recorder, function.position)

    def prologue(self) -> Program:
        recorder = Recorder(self.machine.wave)
        if self.function.kind == "kernel":
            load_kernel_arguments(recorder, self.function)
        for placement in self.parameters:
            transfers.load_argument(recorder, placement)
        return program_of(recorder, self.function.position)

    def obligation(self, portable_is_after: bool) -> Obligation:
        wave, position = self.machine.wave, self.function.position
        portable, machine, free = Recorder(wave), Recorder(wave), Recorder(wave)
        results: set[Location] = set()
        for placement in self.results:
            for field in placement.fields:
                results.update(self._result(placement.variable, field, portable, machine, free))
        written = self.code.written() | self.function.program.written()
        compared = results | written & {SPACES["memory"], SPACES["lds"]}
        if self.function.kind == "fragment":
            compared |= written & {SPACES["private"]}
        elif self.is_called and SPACES["private"] in written:
            compared.add(self._probe_stack(portable, machine, free))
        if not compared and self.function.kind == "fragment":
            raise InputError("nothing to compare: bind names no result", self.proof.position)
        kept_whole, kept_inactive = self._kept(written)
        sides = [
            self.prologue().then(self.function.program).then(program_of(portable, position)),
            self.code.then(program_of(machine, position)),
        ]
        before, after = reversed(sides) if portable_is_after else sides
        return Obligation(
            wave,
            before.then(program_of(free, position)),
            after,
            tuple(compared | kept_whole - results),
            frozenset(each for each in compared if each.varying),
            tuple(grid.assumptions(self.function, wave)),
            setup=self.setup(),
            rules=self.function.rules,
            machine=self.machine,
            in_inactive_lanes=tuple(kept_inactive - (kept_whole - results)),
        )

    def _result(
        self,
        variable: Variable,
        field: Field,
        portable: Recorder,
        machine: Recorder,
        free: Recorder,
    ) -> list[Location]:
        """Brings the result of both sides to the locations that it gives."""
        registers = [word for word in field.words if isinstance(word, Location)]
        if registers[0].varying or self.function.convention in SHADERS:
            transfers.store_result(portable, variable, field)
            transfers.free_padding(free, variable, field)
            return registers
        # What a scalar register holds must be right for each active lane.
        transfers.unpack(machine, field.elements, transfers.held(machine, field))
        for element in field.elements:
            portable.write(poison_of(element), transfers.poison_bits(portable, (element,)))
        return list(field.elements)

    def _kept(self, written: set[Location]) -> tuple[set[Location], set[Location]]:
        """What the code must leave alone: in all lanes, and in the inactive ones."""
        if self.ends or self.function.convention in SHADERS:
            return set(), set()
        bound = {
            each for placement in (*self.parameters, *self.results) for each in placement.registers
        }
        in_results = {each for placement in self.results for each in placement.registers}
        whole = set(mask_halves("exec", self.machine.wave))
        if self.is_called:
            whole |= preserved(self.function, self.machine)
            bound |= {each for each in written if each.name[0] == "v"}
        changed = self.code.written()
        return whole & changed - in_results, {each for each in bound & changed if each.varying}

    def _probe_stack(self, portable: Recorder, machine: Recorder, free: Recorder) -> Location:
        """Private memory is compared at one arbitrary address below the stack pointer."""
        probe(portable, "private")
        byte = probe(machine, "private")
        is_scratch = free.relation(">=", probed_address(free, "private"), free.read(STACK_TOP))
        free.write(poison_of(byte), free.resize(is_scratch, 8, signed=True))
        return byte


def may_reread_arguments(code: Program) -> bool:
    """Whether the code has a scalar load after a store."""
    stores = [i for i, step in enumerate(code.steps) if SPACES["memory"] in step.writes]
    return bool(stores) and "smem" in encodings_in(code.steps[stores[0] :])
