"""Lets `before` assume away the overlaps in memory on which a compiler's reordering rests.

There are two forms. As assumptions about one arbitrary other lane, they are what the rules for
memory ask about, and serve a proof. As undefined behaviour over all pairs of lanes, they keep a
counterexample honest. In a loop, only the last trip is looked at.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from smtsem.core.errors import Position, Undecided
from smtsem.core.locations import ACTIVE, CUT_SHORT, TAKEN, UNDEFINED, Location, other_lane
from smtsem.core.obligation import Obligation
from smtsem.core.ops import Op
from smtsem.core.program import Program, Routine, Step
from smtsem.graph import Node
from smtsem.memory import overlap
from smtsem.portable.function import KERNARG_POINTER, Access, Apart, Function, program_of
from smtsem.pseudocode.conditions import HOLDS
from smtsem.recorder import Recorder

RULE = "no-aliasing"
_MOST_PAIRS = 400
_RACE = "the sides differ only where accesses overlap in a way that a compiler may assume away"


def reloads(program: Program) -> bool:
    """Whether it loads from global memory or LDS after a store there."""
    stored = set()
    for op in (op for step in program.steps for op, _ in step.routine.code):
        if op.name == "store" and op.params[0] != "private":
            stored.add(op.params[0])
        elif op.name == "load" and op.params[0] in stored:
            return True
    return False


def apart_from_stores(function: Function, kernarg_size: int, wave: int) -> Function:
    """Keeps global stores from the kernel's arguments, and from each later `ld.global.nc`."""
    segment = Access("memory", KERNARG_POINTER, Location(".kernarg enabled", 1, True), kernarg_size)
    steps: list[Step] = []
    stores: list[Access] = []
    pairs: list[Apart] = []
    for step in function.program.steps:
        if isinstance(step.detail, Access):
            pairs += [Apart(store, step.detail, "promised", False) for store in stores]
        steps.append(_noting_stores(step, stores))
    recorder = Recorder(wave)
    if kernarg_size:
        recorder.write(segment.enabled, recorder.true)
        pairs[:0] = [Apart(store, segment, "promised", True) for store in stores]
    program = Program(tuple(steps)).then(program_of(recorder, function.position))
    return (
        replace(function, program=program, apart=(*pairs, *function.apart)) if pairs else function
    )


def _noting_stores(step: Step, stores: list[Access]) -> Step:
    """The step, made to note where its global stores go. They are added to `stores`."""
    for op, operands in step.routine.code:
        if op.name == "store" and op.params[0] == "memory":
            name = f".store {len(stores)}"
            address, enabled = Location(f"{name} at", 64, True), Location(f"{name} on", 1, True)
            stores.append(Access("memory", address, enabled, op.params[1] // 8))
            step = step.also_writing({address: operands[1], enabled: operands[-1]})
    return step


def _meets(recorder: Recorder, a: Access, b: Access, kind: str, other: Node) -> Node:
    """Whether this lane's `a` overlaps what `b` is in lane `other`, against the promise."""
    mine, theirs = recorder.read(a.address), recorder.gather(recorder.read(b.address), other)
    distance = recorder.make("sub", mine, theirs)
    conditions = [
        overlap(recorder, distance, a.size, b.size),
        recorder.read(a.enabled),
        recorder.gather(recorder.read(b.enabled), other),
    ]
    lane = recorder.resize(recorder.lane, other.width)
    if a.space == "private":
        conditions.append(recorder.eq(lane, other))
    if kind == "forwarded":
        conditions.append(recorder.not_(recorder.eq(lane, other)))
    if a == b:
        conditions.append(recorder.not_(recorder.is_zero(distance)))
    elif kind == "race":  # A compiler keeps the order of what overlaps within one lane.
        own = _meets(recorder, a, b, "promised", lane)
        conditions.append(recorder.not_(own))
    return recorder.and_(*conditions)


def assuming(obligation: Obligation, pairs: Sequence[Apart], position: Position) -> Obligation:
    """`before` is run once ahead, to learn its addresses."""
    wave = obligation.wave
    recorder, assumptions = Recorder(wave), []
    changed = obligation.before.written() - {TAKEN, ACTIVE}
    saving = Recorder(wave)
    for each in sorted(changed):
        saved = each._replace(name=f".saved {each.name}")
        saving.write(saved, saving.input(each))
        recorder.write(each, recorder.input(saved))
    judge = Recorder(wave)
    for number, pair in enumerate([each for each in pairs if not each.is_race][:_MOST_PAIRS]):
        other = judge.input(other_lane(wave))
        broken = judge.or_(*[_meets(judge, a, b, pair.kind, other) for a, b in _both_ways(pair)])
        verdict = Location(f".apart {number}", 1, varying=True)
        judge.write(verdict, judge.or_(judge.not_(broken), judge.read(CUT_SHORT)))
        reader = Recorder(wave)
        reader.write(HOLDS, reader.read(verdict))
        assumptions.append(reader.finish().step(position, RULE))
    recorder.write(CUT_SHORT, recorder.false)
    ahead = Program(tuple(map(_with_likely_values, obligation.before.steps)))
    setup = obligation.setup.then(program_of(saving, position)).then(ahead)
    return replace(
        obligation,
        setup=setup.then(program_of(judge, position)).then(program_of(recorder, position)),
        assumptions=(*obligation.assumptions, *assumptions),
        rules=obligation.rules | {RULE},
    )


def _both_ways(pair: Apart) -> Iterator[tuple[Access, Access]]:
    yield pair.first, pair.second
    if pair.first != pair.second:
        yield pair.second, pair.first


def _with_likely_values(step: Step) -> Step:
    """Any run of `before` will do, for if one is undefined then so is `before`."""
    routine: Routine = step.routine
    code = tuple(
        (Op("or", op.width), operands * 2) if op.name == "unspecified" else (op, operands)
        for op, operands in routine.code
    )
    return step._replace(routine=replace(routine, code=code))


def undefined_on(obligation: Obligation, pairs: Sequence[Apart], position: Position) -> Obligation:
    """A proof of this one is no proof of the claim, because it excuses races too."""
    if len(pairs) > _MOST_PAIRS:
        raise Undecided("the sides may differ, but too many accesses could overlap", position)
    recorder = Recorder(obligation.wave)
    lanes = [recorder.const(n, other_lane(recorder.wave).width) for n in range(recorder.wave)]
    broken = [
        _meets(recorder, each.first, each.second, each.kind, n) for each in pairs for n in lanes
    ]
    recorder.write(
        UNDEFINED,
        recorder.or_(recorder.read(UNDEFINED), recorder.in_any_lane(recorder.or_(*broken))),
    )
    return replace(
        obligation, before=obligation.before.then(program_of(recorder, position)), doubt=_RACE
    )
