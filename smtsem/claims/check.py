"""Takes one proof to its result."""

import gc
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from smtsem.claims.counterexample import replay
from smtsem.claims.each import Instance, describe, instances
from smtsem.claims.full_waves import with_room_for_all_lanes
from smtsem.claims.obligations import obligation_of, with_ranges
from smtsem.claims.refinement import Refinement
from smtsem.core.errors import InputError, Position, SmtsemError, Source, Undecided, Unsupported
from smtsem.core.loading import working_time
from smtsem.core.mode import Mode
from smtsem.core.obligation import Obligation
from smtsem.core.program import Program
from smtsem.core.proof import Proof, Side
from smtsem.core.results import Result, stopped
from smtsem.core.settings import Settings
from smtsem.executor import DEFAULT_UNROLL
from smtsem.prover.solver import Solver
from smtsem.pseudocode.library import library
from smtsem.simulation import Inputs
from smtsem.waits import Finding, check_waits

_READ_AHEAD = 1024
"""So many combinations are read before any is decided, so that bad input is reported first."""


class _Case(NamedTuple):
    instance: Instance
    obligation: Obligation
    waits: list[Finding] | Unsupported


def check(proof: Proof, settings: Settings | None = None) -> Result:
    """Bad input gives the verdict `error`; it is not raised."""
    started = working_time()
    # Terms hold no cycles, and the collector's passes over them make time grow faster than length.
    collecting = gc.isenabled()
    gc.disable()
    try:
        result = _check(proof, Solver(settings or Settings(), proof.name))
    except SmtsemError as error:
        if isinstance(error, InputError | Unsupported):
            error.position = error.position or proof.position
        result = stopped(proof.name, proof.position.file, error, proof.expect)
    finally:
        if collecting:
            gc.enable()
    return replace(result, seconds=working_time() - started)


def decide(obligation: Obligation, settings: Settings | None = None, name: str = "") -> Result:
    """The verdict on the values alone. Raises SmtsemError if there is none."""
    proof = Proof(name, Position(name), Side("asm", Source("")))
    result = _decide(_Case(Instance(proof), obligation, []), Solver(settings or Settings(), name))
    if result is None:
        raise InputError("the assumptions cannot hold")
    return result


def _check(proof: Proof, solver: Solver) -> Result:
    rules: set[str] = set()
    obstacle: SmtsemError | None = None
    proved = False
    for case in _cases(proof, solver):
        try:
            if isinstance(case, SmtsemError):
                raise case
            result = _decide(case, solver)
        except (Undecided, Unsupported) as error:
            obstacle = obstacle or error
            continue
        if result and result.verdict == "refuted":
            return result
        proved |= result is not None
        rules.update(result.rules if result else ())
    if obstacle:
        raise obstacle
    if not proved:
        where = proof.assume[0].start if proof.assume else proof.position
        raise InputError("the assumptions cannot hold", where)
    return Result(
        proof.name, proof.position.file, "proved", proof.expect, rules=tuple(sorted(rules))
    )


def _cases(proof: Proof, solver: Solver) -> Iterator[_Case | SmtsemError]:
    def read(instance: Instance) -> _Case:
        obligation = obligation_of(instance)
        return _Case(instance, obligation, _waits(obligation, instance) if proof.waits else [])

    cases = instances(proof, read)
    while chunk := list(islice(cases, _READ_AHEAD)):
        for case in sorted(chunk, key=lambda each: not isinstance(each, InputError)):
            solver.time_left()
            yield case


def _waits(obligation: Obligation, instance: Instance) -> list[Finding] | Unsupported:
    in_before, in_after = obligation.has_waits
    if not (in_after and obligation.machine):
        return []
    try:
        before = obligation.before if in_before and obligation.before.steps else None
        machines = obligation.machine, obligation.before_machine
        return check_waits(obligation.after, before, *machines, instance.holes)
    except Unsupported as error:
        return error


def _decide(case: _Case, solver: Solver) -> Result | None:
    """None if the assumptions rule out this part of `each`."""
    proof, unroll = case.instance.proof, case.instance.proof.unroll or DEFAULT_UNROLL
    result = Result(proof.name, proof.position.file, "proved", proof.expect)
    obligation = case.obligation
    if obligation.same_code:
        obligation = replace(obligation, before=Program(), after=Program())
    refinement = Refinement(obligation, solver, unroll, proof.reassociate)
    if weaker := with_room_for_all_lanes(refinement):
        return _decide(case._replace(obligation=weaker), solver)
    if refinement.is_vacuous():
        return None
    try:
        inputs = refinement.counterexample()
    except Undecided as error:
        if not (isinstance(case.waits, list) and case.waits):
            error.message += describe(case.instance.items)
            raise
        inputs = None
    result = replace(result, rules=tuple(sorted(refinement.rules)))
    if inputs is not None and obligation.relaxed:
        return _decide(_relaxed(case, obligation.relaxed()), solver)
    if inputs is not None:
        return _refuted(result, case, inputs, unroll)
    if isinstance(case.waits, Unsupported):
        raise case.waits
    if not case.waits:
        if obligation.doubt:
            raise Undecided(obligation.doubt)
        return result
    reason = case.waits[0].message + describe(case.instance.items)
    return replace(
        result, verdict="refuted", kind="wait", reason=reason, position=case.waits[0].position
    )


def _relaxed(case: _Case, obligation: Obligation) -> _Case:
    return case._replace(obligation=with_ranges(obligation, case.instance))


def _refuted(result: Result, case: _Case, inputs: Inputs, unroll: int) -> Result:
    example, reason = replay(case.obligation, inputs, unroll)
    each = {}
    for name, items in case.instance.items.items():
        offset = inputs.get(case.instance.inputs[name]) if name in case.instance.inputs else None
        each[name] = items[0 if offset is None else int(offset.item())]
    machine = case.obligation.machine
    mode = {"mode": machine.mode.to_json()} if machine and machine.mode != Mode() else {}
    return replace(
        result,
        verdict="refuted",
        kind="value",
        reason=reason + describe({name: [item] for name, item in each.items()}),
        position=example.differences[0].position,
        counterexample=replace(example, each=each, entry=example.entry | mode),
    )


def warm_up() -> None:
    """Do what every proof in a process shares, so that a worker does it once, ahead of time."""
    library().load_parsed()
    start = Position("<warm-up>")
    code = Side("asm", Source("v_mov_b32 v0, 1\ns_waitcnt lgkmcnt(0)", start))
    check(Proof("", start, code, code, target="gfx942"))
