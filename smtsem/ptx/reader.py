"""Reads a PTX fragment, function or kernel."""

import math
from collections.abc import Sequence

from smtsem.core.errors import InputError, Position, Unsupported, suggestion
from smtsem.core.locations import UNDEFINED
from smtsem.core.ops import aligned
from smtsem.core.program import Program
from smtsem.core.proof import Side
from smtsem.holes import Hole
from smtsem.portable.function import LARGEST_WORKGROUP, Function, Variable, program_of
from smtsem.portable.reading import Reading
from smtsem.ptx.access import settle_widths
from smtsem.ptx.body import Body
from smtsem.ptx.contraction import with_contractions
from smtsem.ptx.flatten import Flattener
from smtsem.ptx.operands import Instruction, Parameter, Register, Storage, registers_in
from smtsem.ptx.parameters import with_parameter_addresses
from smtsem.ptx.scopes import Names, Scope, Symbol
from smtsem.ptx.syntax import Block, Declaration, Module, Procedure, parse
from smtsem.recorder import Recorder


def read_ptx(side: Side, reading: Reading, holes: Sequence[Hole] = ()) -> Function:
    module, start = parse(side.source), side.source.start
    is_fragment = any(not isinstance(item, Declaration) for item in module.outside)
    if side.function is None and is_fragment:
        return _fragment(module, reading, Names(holes), start)
    return _procedure(module, _chosen(module, side.function, start), reading, Names(holes))


def _chosen(module: Module, name: str | None, start: Position) -> Procedure:
    procedures = module.procedures
    if name is not None:
        if name not in procedures:
            raise InputError(f"no function is named {name!r}{suggestion(name, procedures)}", start)
        return procedures[name]
    if not procedures:
        raise InputError("there is no PTX code here", start)
    candidates = [each for each in procedures.values() if each.is_kernel] or [*procedures.values()]
    if len(candidates) > 1:
        listed = ", ".join(each.name for each in candidates)
        raise InputError(f"`function` must pick one of {listed}", start)
    return candidates[0]


def _body(
    flattener: Flattener, block: Block, scope: Scope, results: list[Register], start: Position
) -> Body:
    names = scope.names
    code = with_parameter_addresses(flattener.flatten(block, scope))
    code = with_contractions(code, names)
    settle_widths(item for item in code if isinstance(item, Instruction))
    _lay_out(names.storage)
    public = {register for register in names.registers.values() if register.is_public}
    return Body(code, public | set(results), start)


def _lay_out(variables: list[Storage]) -> None:
    """From address 0 in the order of declaration. All arrays of no size share what follows."""
    ends = {"shared": 0, "local": 0}
    used = [variable for variable in variables if variable.is_used]
    dynamic = max((each.alignment for each in used if not each.size), default=1)
    for variable in sorted(used, key=lambda each: not each.size):
        end = ends[variable.space]
        variable.address = aligned(end, variable.alignment if variable.size else dynamic)
        ends[variable.space] = variable.address + variable.size


def _extents(variables: list[Storage]) -> dict[str, int]:
    used = sorted((each for each in variables if each.is_used), key=lambda each: each.address or 0)
    return {each.space: each.size and (each.address or 0) + each.size for each in used}


def _fragment(module: Module, reading: Reading, names: Names, start: Position) -> Function:
    scope = Scope(names, is_open=True)
    body = _body(Flattener(module, scope), module.outside, scope, [], start)
    public = [register for register in names.registers.values() if register.is_public]
    inputs = [register for register in public if register in body.needs]
    outputs = [register for register in public if register in body.writes]
    return Function(
        "fragment",
        start,
        "fragment",
        tuple(_variable(register.name, register) for register in inputs),
        tuple(_variable(register.name, register) for register in outputs),
        _program(body, inputs, names, reading),
        cached_loads=body.cached_loads(),
    )


def _procedure(module: Module, procedure: Procedure, reading: Reading, names: Names) -> Function:
    globals_ = Scope(names)
    for item in module.outside:
        if isinstance(item, Declaration):
            globals_.declare(item)
    scope = Scope(names, globals_)
    varying = not procedure.is_kernel
    for each in (*procedure.parameters, *procedure.results):
        if each.count is not None or each.space not in ("param", "reg")[: 1 + varying]:
            raise InputError(f"{each.name} must be a single .param variable", each.position)
    parameters = {each.name: scope.declare(each, varying) for each in procedure.parameters}
    results = {each.name: scope.declare(each) for each in procedure.results}
    returned = registers_in(tuple(results.values()))
    body = _body(Flattener(module, globals_), procedure.body, scope, returned, procedure.position)
    if not procedure.is_kernel and (exit_ := body.first("exit")):
        raise Unsupported("exit, unless a kernel holds the code", exit_.position)
    if procedure.is_kernel:  # other code may be handed the address of any variable
        body.extents = _extents(names.storage)
    elif "local" in _extents(names.storage):
        raise Unsupported("a .local variable, unless a kernel holds the code", procedure.position)
    body.needs.update(set(returned) - body.writes.keys())
    tunings = {name: (*numbers, 1, 1, 1)[:3] for name, numbers in procedure.tunings}
    required = tunings.get("reqntid")
    promises = _aligned_pointers(procedure, parameters, reading) if reading.aligns else Program()
    return Function(
        procedure.name,
        procedure.position,
        "kernel" if procedure.is_kernel else "function",
        tuple(_variable(name, symbol) for name, symbol in parameters.items()),
        tuple(_variable(name, symbol) for name, symbol in results.items()),
        promises.then(_program(body, registers_in(tuple(parameters.values())), names, reading)),
        cached_loads=body.cached_loads(),
        workgroup_size=(required[0], required[1], required[2]) if required else None,
        largest_workgroup=min(
            math.prod(tunings.get("maxntid", [LARGEST_WORKGROUP])), LARGEST_WORKGROUP
        ),
    )


def _aligned_pointers(
    procedure: Procedure, parameters: dict[str, Symbol], reading: Reading
) -> Program:
    """Makes it undefined to launch a kernel with a pointer that breaks its `.ptr .align`."""
    recorder = Recorder(reading.machine.wave)
    for declaration in procedure.parameters if procedure.is_kernel else ():
        if low_bits := (declaration.alignment(of_pointee=True) or 1).bit_length() - 1:
            pointer = recorder.read(registers_in(parameters[declaration.name])[0].location)
            is_odd = recorder.not_(recorder.is_zero(recorder.resize(pointer, low_bits)))
            recorder.write(UNDEFINED, recorder.or_(recorder.read(UNDEFINED), is_odd))
    return program_of(recorder, procedure.position)


def _variable(name: str, symbol: Symbol) -> Variable:
    name = name.removeprefix("%")
    elements = tuple(register.location for register in registers_in(symbol))
    if isinstance(symbol, Parameter):
        return Variable(name, elements, is_float=symbol.is_float, alignment=symbol.alignment)
    return Variable(name, elements)


def _program(body: Body, inputs: list[Register], names: Names, reading: Reading) -> Program:
    """The body, after a step that gives unspecified values to what it may read unset."""
    unset = body.needs.difference(inputs)
    if not unset:
        return body.program(reading)
    recorder = Recorder(32)  # nothing in it depends on the wave's size
    for register in names.registers.values():
        if register in unset:
            likely = recorder.const(0, register.width)
            value = recorder.unspecified("ptx-unset-register", likely, recorder.true)
            recorder.write(register.location, value)
    return program_of(recorder, body.position).then(body.program(reading))
