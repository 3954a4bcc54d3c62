"""A function's parameters and results, as the binding sees them."""

from dataclasses import replace

from smtsem.core.errors import InputError, Unsupported
from smtsem.core.locations import Location
from smtsem.core.ops import aligned
from smtsem.core.program import Program
from smtsem.llvm.attributes import UNCHECKED, UNCHECKED_ON_FUNCTIONS, forbids_poison, integers_in
from smtsem.llvm.ir import Attributes, Definition
from smtsem.llvm.types import Type
from smtsem.portable.function import LARGEST_WORKGROUP, Function, Variable

RESULT_NAME = "result"
_PERSPECTIVE, _LINEAR, _POSITION_W = 0xF, 0x70, 0x800
"""Bits of the register SPI_PS_INPUT_ADDR."""
_NO_INPUT = '"amdgpu-no-'


def variables(
    name: str, type_: Type, attributes: Attributes, uniform: bool, offset: int | None = None
) -> list[Variable]:
    """One for a scalar or a vector, and one for each of those in an aggregate."""
    pieces, found = type_.pieces(), []
    for number, (start, piece) in enumerate(pieces):
        own = f"{name}.{number}" if len(pieces) > 1 else name
        suffixes = [f"[{i}]" for i in range(piece.size)] if piece.kind == "vector" else [""]
        extension = "zeroext" in attributes, "signext" in attributes
        found.append(
            Variable(
                own,
                tuple(
                    Location(f"%{own}{each}", piece.element.size, not uniform) for each in suffixes
                ),
                extension="zero" if extension[0] else "sign" if extension[1] else None,
                in_sgprs=uniform,
                is_float=piece.element.is_float,
                may_be_poison=not forbids_poison(attributes),
                offset=None if offset is None else offset + start,
            )
        )
    return found


def kernarg_layout(definition: Definition) -> list[int]:
    """The offset of each parameter. What a `byref` one points to lies in the segment itself."""
    offsets, end = [], 0
    for parameter in definition.parameters:
        type_ = parameter.referenced or parameter.type
        stated = parameter.attributes.get("align") if parameter.referenced else None
        offsets.append(aligned(end, int(stated[0]) if stated else type_.alignment))
        end = offsets[-1] + type_.stride
    return offsets


def parameter_variables(definition: Definition) -> list[list[Variable]]:
    is_kernel = definition.is_kernel
    found = []
    for parameter, offset in zip(definition.parameters, kernarg_layout(definition), strict=True):
        type_, attributes = parameter.type, parameter.attributes
        if parameter.referenced and not is_kernel:
            raise Unsupported("byref, unless on a kernel")
        if parameter.referenced:  # Its last byte stands for it, to say where the segment ends.
            type_, offset = Type("int", 8), offset + parameter.referenced.stride - 1
        uniform = is_kernel or "inreg" in attributes
        found.append(
            variables(parameter.name, type_, attributes, uniform, offset if is_kernel else None)
        )
    return found


def result_variables(definition: Definition) -> list[Variable]:
    found = variables(RESULT_NAME, definition.result, definition.result_attributes, uniform=False)
    returns = [block[-1] for block in definition.blocks.values() if block[-1].opcode == "ret"]
    names = {each.name for ret in returns for each in ret.operands if each.kind == "local"}
    names -= {parameter.name for parameter in definition.parameters}
    aliases = ("ret", "return", *sorted(names))
    return [replace(found[0], aliases=aliases)] if len(found) == 1 else found


def function_of(definition: Definition, program: Program, unchecked: set[str]) -> Function:
    for number, parameter in enumerate(definition.parameters, 1):
        for name in parameter.attributes.keys() & UNCHECKED:
            unchecked.add(f"{name}({''.join(parameter.attributes[name])}) on parameter {number}")
    for name in definition.result_attributes.keys() & UNCHECKED:
        unchecked.add(f"{name}({''.join(definition.result_attributes[name])}) on its result")
    unchecked |= definition.attributes.keys() & UNCHECKED_ON_FUNCTIONS
    if "noalias" in definition.result_attributes:
        raise Unsupported("a result that is noalias", definition.position)
    size, largest = _workgroup(definition)
    parameters, first_vgpr = [each for its in parameter_variables(definition) for each in its], 0
    if definition.convention == "amdgpu_ps":
        parameters, first_vgpr = _pixel_inputs(definition)
    return Function(
        definition.name,
        definition.position,
        "kernel" if definition.is_kernel else "function",
        tuple(parameters),
        tuple(result_variables(definition)),
        program,
        definition.convention,
        size,
        largest,
        unused_inputs=frozenset(
            name[len(_NO_INPUT) : -1]
            for name in definition.attributes
            if name.startswith(_NO_INPUT)
        ),
        first_vgpr=first_vgpr,
        has_dead_end=any(each.opcode == "unreachable" for each in definition.instructions()),
        unchecked=frozenset(unchecked),
    )


def _pixel_inputs(definition: Definition) -> tuple[list[Variable], int]:
    """The parameters, and the first of their VGPRs, as llc has the hardware pass them.

    Of the first 16, only those come that are used or that `"InitialPSInputAddr"` asks for. If no
    pair of interpolation weights is among them, one comes all the same.
    """
    used = {operand.name for each in definition.instructions() for operand in each.operands}
    [given] = integers_in([definition.setting("InitialPSInputAddr") or "0"]) or [0]
    found, bit = [], 1
    for parameter, pieces in zip(
        definition.parameters, parameter_variables(definition), strict=True
    ):
        for each in pieces:
            is_optional = not each.in_sgprs and bit < 1 << 16
            given |= bit if is_optional and parameter.name in used else 0
            found.append(replace(each, is_passed=not is_optional or bool(given & bit)))
            bit <<= is_optional
    weights = _PERSPECTIVE if given & _POSITION_W else _PERSPECTIVE | _LINEAR
    return found, 0 if given & weights else 2


def _workgroup(definition: Definition) -> tuple[tuple[int, int, int] | None, int]:
    limits = definition.setting("amdgpu-flat-work-group-size") or f"1,{LARGEST_WORKGROUP}"
    largest = integers_in(limits.replace(" ", "").split(","))[1:]
    required = integers_in(definition.metadata.get("reqd_work_group_size", ("1", "1", "1")))
    if len(largest) != 1 or len(required) != 3 or min(*largest, *required) < 1:
        raise InputError("the size of the workgroup is malformed", definition.position)
    x, y, z = required
    if x * y * z > LARGEST_WORKGROUP:
        raise InputError(f"a workgroup has at most {LARGEST_WORKGROUP} items", definition.position)
    size = (x, y, z) if "reqd_work_group_size" in definition.metadata else None
    return size, min(largest[0], LARGEST_WORKGROUP)
