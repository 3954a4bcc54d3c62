"""The cheapest code for a function that each lane computes from its own registers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import count, islice

from smtsem.claims.obligations import obligation_for
from smtsem.claims.runs import Run, Runs
from smtsem.core.errors import InputError, Source, Unsupported
from smtsem.core.locations import CUT_SHORT, Location, display_order, locations_named, register
from smtsem.core.obligation import Obligation
from smtsem.core.proof import Side
from smtsem.executor import DEFAULT_UNROLL, Executor
from smtsem.graph import Node, cone
from smtsem.portable.reading import Reading
from smtsem.prover.solver import Solver
from smtsem.ptx.reader import read_ptx
from smtsem.sides import PORTABLE
from smtsem.synth.operations import BITWISE, COMMON, Operation, operations_on, sketch_operations
from smtsem.synth.search import Search, Sketch, terms_with_all_lanes_on
from smtsem.synth.synthesis import (
    ALL_LANES,
    ANY_EXEC,
    START,
    Answer,
    Outcome,
    Request,
    improve,
    proved,
)

MOST_INPUTS = 8


def synthesize_function(
    before: Side,
    request: Request,
    output: str | None = None,
    assume: Sequence[Source] = (),
    bind: Mapping[str, str] | None = None,
) -> Outcome:
    """Code that leaves in `output`, by default the last VGPR written, what `before` does."""
    machine = request.machine
    if before.language == "ptx" and not bind:
        bind, output = _binding(before, request, output), None
    claim = replace(request.claim(before), assume=tuple(assume), bind=bind or {})
    obligation = obligation_for(claim)
    result = _result(obligation, output, before)
    if before.language not in PORTABLE:
        claim = replace(claim, outputs=(Source(result.name, START),))

    terms = terms_with_all_lanes_on(machine.wave)
    chooser, terms.chooser = terms.chooser, None
    runs = Runs(terms, replace(obligation, compared=(result,)), DEFAULT_UNROLL)
    expected = runs.before()
    terms.chooser = chooser
    inputs = _inputs([expected.state.read(result), expected.state.read(CUT_SHORT)], before)
    search = Search(terms, Solver(request.settings, "synth"), runs.assumptions)
    if search.prover.example is None:
        raise InputError("the assumptions cannot hold with all lanes active", assume[0].start)
    available = operations_on(machine, BITWISE)
    taken = {result, *inputs}

    def sketcher(operations: list[Operation], sketch: Sketch, length: int) -> Node:
        spare = (each for n in count() if (each := register("v", n)) not in taken)
        destinations = [*islice(spare, length - 1), result]
        state = runs.entry.copy()
        state.write(
            result, sketch_operations(sketch, operations, request.costs, inputs, destinations)
        )
        checks = runs.checks(expected, Run(Executor(runs.entry), state))
        return terms.and_(*[each.holds for each in checks])

    def prove(lines: Sequence[str]) -> Answer | None:
        return proved(lines, result, claim, (ANY_EXEC, ALL_LANES), request)

    outcome = Outcome([operation.mnemonic for operation in available])
    outcome.operands = {**claim.bind, "result": result.name}
    among_common = partial(sketcher, operations_on(machine, COMMON))
    for length in range(1, request.length + 1):
        only = range(length, length + 1)
        if length > 2:
            improve(outcome, request, search, only, among_common, prove, scouting=True)
        improve(outcome, request, search, only, partial(sketcher, available), prove)
    return outcome


def _binding(before: Side, request: Request, output: str | None) -> dict[str, str]:
    """A fragment's inputs in v0 and upward by name, and its last result above them."""
    code = read_ptx(before, Reading(request.machine))
    if code.kind != "fragment":
        return {}
    if any(each.width > 32 for each in (*code.parameters, *code.results)):
        raise Unsupported("synthesis on values of more than 32 bits", code.position)
    by_location = {each.elements[0]: each.name for each in code.results}
    written = [
        by_location[w] for step in code.program.steps for w in step.writes if w in by_location
    ]
    result = (output or "").removeprefix("%") or (written or [""])[-1]
    if result not in written:
        raise InputError(f"this code does not write {result or 'anything'}", code.position)
    names = dict.fromkeys([*sorted(each.name for each in code.parameters), result])
    return {name: f"v{number}" for number, name in enumerate(names)}


def _result(obligation: Obligation, output: str | None, before: Side) -> Location:
    written = [each for step in obligation.before.steps for each in step.writes]
    written = [each for each in written if each in obligation.compared and each.varying]
    if output is not None:
        named = locations_named(output, obligation.wave, START)
        if len(named) != 1 or named[0] not in written:
            raise InputError(f"{output} is not one VGPR that this code writes", before.source.start)
        return named[0]
    if not written:
        raise InputError("this code writes no VGPR", before.source.start)
    if before.language in PORTABLE and len(set(written)) > 1:
        raise Unsupported("synthesis of more than one 32-bit result", before.source.start)
    return written[-1]


def _inputs(values: list[Node], before: Side) -> dict[Location, Node]:
    nodes = cone(values)
    leaves = {node.location: node for node in nodes if node.name == "input"}
    if any(node.name in ("gather", "ballot") for node in nodes):
        raise Unsupported(
            "synthesis for code in which lanes meet; give a lane pattern", before.source.start
        )
    for location in leaves:
        if location.name[0] != "v" or not location.varying:
            what = "an unspecified value" if "/" in location.name else location.name
            raise Unsupported(f"synthesis of a result that depends on {what}", before.source.start)
    if len(leaves) > MOST_INPUTS:
        raise InputError(f"synthesis takes at most {MOST_INPUTS} inputs", before.source.start)
    return {location: leaves[location] for location in sorted(leaves, key=display_order)}
