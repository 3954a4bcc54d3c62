"""Holds portable code against other portable code, or by itself against `ensure`."""

from dataclasses import replace

from smtsem import memory
from smtsem.binding import grid
from smtsem.binding.entry import STAND_INS, load_sizes
from smtsem.binding.probes import probe, probed_address, probed_byte
from smtsem.binding.transfers import poison_bits, unpack
from smtsem.core.errors import InputError, Unsupported
from smtsem.core.locations import ACTIVE, SPACES, UNDEFINED, Location, poison_of
from smtsem.core.obligation import Obligation
from smtsem.core.program import Program
from smtsem.portable.function import (
    DISPATCH_POINTER,
    IMPLICITARG_POINTER,
    KERNARG_POINTER,
    STACK_TOP,
    WORKGROUP_COUNT,
    WORKGROUP_SIZE,
    WORKITEM_ID,
    Function,
    Variable,
    poison_bytes,
    poison_flag,
    program_of,
)
from smtsem.pseudocode.conditions import HOLDS
from smtsem.recorder import Recorder

Pairs = list[tuple[Variable, Variable]]


def pair_obligation(before: Function, after: Function, wave: int, with_poison: bool) -> Obligation:
    """`with_poison`: both are IR, so arguments and memory may hold poison."""
    parameters, results = _matched(before, after)
    _check_promises(before, after, with_poison)
    _check_pointers(before, after)
    results += zip(before.effects, after.effects, strict=True)
    starts, ends = [Recorder(wave), Recorder(wave)], [Recorder(wave), Recorder(wave)]
    for old, new in parameters:
        unpack(starts[1], new.elements, starts[1].concat(*map(starts[1].input, old.elements[::-1])))
        if with_poison:
            _pass_poison(starts, old, new)
    compared = {element for old, _ in results for element in old.elements}
    for pair in results:
        for end, variable in zip(ends, pair, strict=True):
            unpack(end, pair[0].elements, end.concat(*map(end.input, variable.elements[::-1])))
            unpack(
                end, tuple(map(poison_of, pair[0].elements)), poison_bits(end, variable.elements)
            )
    written = before.program.written() | after.program.written()
    for name, space in SPACES.items():
        if space in written and not (name == "private" and before.kind == "kernel"):
            compared.add(_probe(ends, name) if with_poison else space)
    old_program, new_program = (
        program_of(start, each.position).then(each.program).then(_ending(end, each))
        for start, each, end in zip(starts, (before, after), ends, strict=True)
    )
    is_in_grid = before.kind == "kernel" or before.workgroup_size or before.largest_workgroup < wave
    return Obligation(
        wave,
        old_program,
        new_program,
        tuple(compared),
        frozenset(each for each in compared if each.varying),
        tuple(grid.assumptions(before, wave)) if is_in_grid else (),
        setup=free_stand_ins(before, before.program.then(after.program), wave),
        rules=before.rules | after.rules,
    )


def _ending(recorder: Recorder, function: Function) -> Program:
    """A wrong result is blamed on the step that writes it, so this one stands at the last line."""
    steps = [step for step in function.program.steps if step.text]
    position, text = (steps[-1].position, steps[-1].text) if steps else (function.position, "")
    return Program((recorder.finish().step(position, text),))


def lone_obligation(function: Function, wave: int) -> Obligation:
    """`ensure` speaks of values, so a poison result counts as undefined behaviour."""
    end = Recorder(wave)
    flags = [end.read(poison_flag(each)) for result in function.results for each in result.elements]
    is_poison = end.in_any_lane(end.and_(end.read(ACTIVE), end.or_(*flags)))
    end.write(UNDEFINED, end.or_(end.read(UNDEFINED), is_poison))
    return Obligation(
        wave,
        Program(),
        function.program.then(program_of(end, function.position)),
        assumptions=tuple(grid.assumptions(function, wave)),
        setup=free_stand_ins(function, function.program, wave),
        rules=function.rules,
    )


def ensuring_in_active_lanes(obligation: Obligation) -> Obligation:
    """A function has no values in the others."""
    judged, ensures = [], []
    for number, step in enumerate(obligation.ensures):
        verdict, recorder = HOLDS._replace(name=f".ensure {number}"), Recorder(obligation.wave)
        judged.append(step._replace(writes=(verdict,)))
        inactive = recorder.not_(recorder.read(ACTIVE))
        recorder.write(HOLDS, recorder.or_(inactive, recorder.read(verdict)))
        ensures.append(recorder.finish().step(step.position, step.text))
    after = obligation.after.then(Program(tuple(judged)))
    return replace(obligation, after=after, ensures=tuple(ensures))


def free_stand_ins(function: Function, program: Program, wave: int) -> Program:
    """A setup in which each stand-in that the program reads is an input of its own."""
    recorder, read = Recorder(wave), program.read()
    values = {each: recorder.input(each._replace(name=name)) for name, each in STAND_INS.items()}
    ids = grid.workitem_ids(recorder, function, [values[each] for each in WORKITEM_ID])
    values |= dict(zip(WORKITEM_ID, ids, strict=True)) | {STACK_TOP: recorder.const(-1, 32)}
    for pointer in sorted(read & {KERNARG_POINTER, IMPLICITARG_POINTER, DISPATCH_POINTER}):
        zeros = recorder.const(0, 4 if pointer == KERNARG_POINTER else 2)
        recorder.write(pointer, recorder.insert(values[pointer], 0, zeros))
    if IMPLICITARG_POINTER in read:
        load_sizes(recorder, read)
    for stand_in, value in values.items():
        if stand_in in read and stand_in not in recorder.written:
            recorder.write(stand_in, value)
    return program_of(recorder, function.position)


def _matched(before: Function, after: Function) -> tuple[Pairs, Pairs]:
    if "fragment" in (before.kind, after.kind):
        parameters, results = _by_name(before, after)
    elif _shape(before) != _shape(after):
        message = f"{after.name} is {_shape(after)}, but `before` is {_shape(before)}"
        raise InputError(message, after.position)
    else:
        parameters = list(zip(before.parameters, after.parameters, strict=True))
        results = list(zip(before.results, after.results, strict=True))
    for old, new in parameters + results:
        if old.width != new.width:
            message = f"{new.name} has {new.width} bits, but {old.width} in `before`"
            raise InputError(message, after.position)
    return parameters, results


def _shape(function: Function) -> str:
    counts = f"{len(function.parameters)} parameter(s) and {len(function.results)} result(s)"
    return f"a {function.kind} with {counts}"


def _by_name(before: Function, after: Function) -> tuple[Pairs, Pairs]:
    """A name that only `after` writes is its own, unless `before` reads it.

    Against a function, so is a name that the function does not return.
    """
    inputs = {each.name: each for each in before.parameters}
    parameters = [(inputs[new.name], new) for new in after.parameters if new.name in inputs]
    results = []
    for old in before.results:
        names = {old.name, *old.aliases}
        twins = [new for new in after.results if names & {new.name, *new.aliases}]
        if twins or after.kind == "fragment":
            results.append((old, twins[0] if twins else old))
    if after.results and not results and after.kind != "fragment":
        names = {each.name for each in before.results}
        message = f"{after.name} must return a value named like one of {', '.join(sorted(names))}"
        raise InputError(message, after.position)
    written = {each.name for each in before.results}
    if after.kind == "fragment":
        results += [(inputs[n.name], n) for n in after.results if n.name in inputs.keys() - written]
    if not results and not before.program.written() & set(SPACES.values()):
        raise InputError("nothing to compare: `before` writes nothing", before.position)
    return parameters, results


def refuse_promises(added: list[str], after: Function) -> None:
    if added:
        raise Unsupported(f"`after` has {added[0]}, which is not shown to hold", after.position)


def _check_promises(before: Function, after: Function, both_are_ir: bool) -> None:
    added = sorted(after.unchecked - before.unchecked)
    if before.cached_loads is not None:  # IR has its own ways to promise that memory is constant
        added += sorted((after.cached_loads or set()) - before.cached_loads)
    if after.workgroup_size not in (None, before.workgroup_size):
        added.append("a required workgroup size")
    if after.largest_workgroup < before.largest_workgroup and not before.workgroup_size:
        added.append("a smaller workgroup")
    if both_are_ir and before.ordering != after.ordering:
        raise Unsupported("a change to fences or atomic accesses", after.position)
    for effect in sorted({*before.effects} ^ {*after.effects}, key=lambda each: each.name)[:1]:
        raise Unsupported(f"only one side has `{effect.name}`", after.position)
    refuse_promises(added, after)
    old, new = (
        [
            (v.extension, v.in_sgprs, [e.width for e in v.elements])
            for v in (*f.parameters, *f.results)
        ]
        for f in (before, after)
    )
    if both_are_ir and (old != new or before.convention != after.convention):
        message = (
            f"{after.name} and {before.name} differ in types, extensions or calling convention"
        )
        raise InputError(message, after.position)


def _check_pointers(before: Function, after: Function) -> None:
    """What these point to is not tied to the values that the other side names."""
    old, new = (each.program.read() for each in (before, after))
    if KERNARG_POINTER in old ^ new:
        raise Unsupported("only one side reads the kernarg segment by its address", after.position)
    if DISPATCH_POINTER in old ^ new and (old | new) & {*WORKGROUP_SIZE, *WORKGROUP_COUNT}:
        raise Unsupported("a size that one side takes from the dispatch packet", after.position)


def _pass_poison(starts: list[Recorder], old: Variable, new: Variable) -> None:
    for pair in zip(old.elements, new.elements, strict=True):
        flag = Location(f"{pair[0].name} is poison", 1, pair[0].varying)
        if old.may_be_poison:
            for start, element in zip(starts, pair, strict=True):
                start.write(poison_flag(element), start.input(flag))


def _probe(ends: list[Recorder], space: str) -> Location:
    for end in ends:
        address, marks = probed_address(end, space), end.read(poison_bytes(space))
        mark = end.extract(memory.load_from(end, marks, space, address, 8), 0, 1)
        end.write(poison_of(probe(end, space)), end.resize(mark, 8, signed=True))
    return probed_byte(space)
