"""Calls of intrinsics: finds their definitions in specs/llvm, and applies them."""

import re
from collections.abc import Sequence
from functools import reduce

from smtsem.core.errors import InputError, Unsupported
from smtsem.graph import Node
from smtsem.llvm.elementwise import Operation
from smtsem.llvm.ir import Instruction
from smtsem.llvm.operations import recast
from smtsem.llvm.scope import Element, Elements, Scope
from smtsem.llvm.types import Type
from smtsem.portable import function as portable
from smtsem.pseudocode.library import Definition, library
from smtsem.pseudocode.values import Value

_TYPE_SUFFIX = re.compile(r"\.(v\d+)?(i\d+|f\d+|bf16|p\d+)$")
_STAND_INS = {
    "llvm.amdgcn.kernarg.segment.ptr": portable.KERNARG_POINTER,
    "llvm.amdgcn.dispatch.ptr": portable.DISPATCH_POINTER,
    "llvm.amdgcn.implicitarg.ptr": portable.IMPLICITARG_POINTER,
    **{f"llvm.amdgcn{each.name.replace('_', '.')}": each for each in portable.WORKITEM_ID},
    **{f"llvm.amdgcn{each.name.replace('_', '.')}": each for each in portable.WORKGROUP_ID},
}
_NO_EFFECT = (
    "donothing", "sideeffect", "experimental.noalias.scope.decl", "amdgcn.sched.barrier",
    "amdgcn.sched.group.barrier", "amdgcn.iglp.opt", "amdgcn.s.nop", "amdgcn.s.setprio",
    "amdgcn.s.sleep", "amdgcn.s.waitcnt", "prefetch",
)  # fmt: skip
_REDUCTION = "llvm.vector.reduce."
_EXTREMES = {"fmin": "minnum", "fmax": "maxnum", "fminimum": "minimum", "fmaximum": "maximum"}


def spec_name(callee: str) -> str | None:
    """The function of specs/llvm for an intrinsic, on whichever target."""
    while not library().versions("function", name := callee.replace(".", "_")):
        callee, stripped = _TYPE_SUFFIX.subn("", callee)
        if not stripped:
            return None
    return name


def call(scope: Scope, instruction: Instruction, operands: Sequence[Elements]) -> Elements:
    recorder, callee = scope.recorder, instruction.detail
    if callee in _STAND_INS:
        return [Element(recorder.read(_STAND_INS[callee]), recorder.false)]
    if instruction.calls(*_NO_EFFECT):
        return []
    if instruction.calls("assume"):
        [[promise]] = operands
        scope.undefined_where(recorder.or_(promise.poison, recorder.not_(promise.bits)))
        return []
    if callee.startswith(_REDUCTION):
        return _reduction(scope, instruction, operands)
    name = spec_name(callee)
    if name is None:
        raise Unsupported(f"the intrinsic {callee}")
    definition = scope.definition(name)
    if definition is None:
        raise InputError(f"{scope.machine.target} has no {callee}")
    if "moves" in definition.traits:
        return _Move(scope, name, definition, operands).result(instruction)
    types = [operand.type for operand in instruction.operands]
    if "combines" in definition.traits and not all(each.is_scalar for each in types):
        raise Unsupported(f"the intrinsic {callee}")
    if "folded_freely" in definition.traits and scope.reading.poison_comes_in:
        scope.pass_over(f"LLVM's reading of {callee}")
    if "packed" in definition.traits:
        whole = [_as_integer(each) for each in types]
        words = [recast(scope, *each) for each in zip(operands, whole, strict=True)]
        result = Operation(scope, name, whole, _as_integer(instruction.type)).on(words)
        return recast(scope, result, instruction.type)
    return Operation(scope, name, types, instruction.type, instruction.flags).on(operands)


def _as_integer(type_: Type) -> Type:
    return type_ if type_.is_scalar else Type("int", type_.leaf_count * type_.element.size)


def _reduction(scope: Scope, instruction: Instruction, operands: Sequence[Elements]) -> Elements:
    """From the start value, if there is one, through the elements in order."""
    combining, type_ = instruction.detail.removeprefix(_REDUCTION).split(".")[0], instruction.type
    combining = _EXTREMES.get(combining, combining)
    name = f"ir_{combining}" if scope.definition(f"ir_{combining}") else f"llvm_{combining}"
    operation = Operation(scope, name, (type_, type_), type_, instruction.flags)
    elements = [element for operand in operands for element in operand]
    return [reduce(lambda a, b: operation.on(([a], [b]))[0], elements)]


class _Move:
    """An intrinsic that carries data between lanes; see specs/llvm/lanes.isa."""

    def __init__(
        self, scope: Scope, name: str, definition: Definition, operands: Sequence[Elements]
    ) -> None:
        self.scope = scope
        self.name = name
        self.definition = definition
        self.operands = operands
        self.data = [i for i, each in enumerate(definition.parameters) if each.type == "data"]

    def result(self, instruction: Instruction) -> Elements:
        scope, recorder = self.scope, self.scope.recorder
        if instruction.flags or not self.operands[self.data[0]]:
            raise Unsupported(f"this form of {instruction.detail}")
        packed = [scope.packed(self.operands[i]) for i in self.data]
        width = packed[0].width
        widths = [min(32, width - low) for low in range(0, width, 32)]
        words = zip(*[scope.split(each, widths) for each in packed], strict=True)
        moved = recorder.concat(*reversed([self._moved(each) for each in words]))
        parts = scope.split(moved, [leaf.size for leaf in instruction.type.leaves])
        control = self._control_poison()
        return [
            Element(bits, recorder.or_(control, poison))
            for bits, poison in zip(parts, self._moved_poison(), strict=True)
        ]

    def _moved(self, data: Sequence[Node]) -> Node:
        args = [operand[0].bits for operand in self.operands]
        for i, node in zip(self.data, data, strict=True):
            args[i] = node
        return self.scope.node(self.name, *map(Value, args))

    def _moved_poison(self) -> list[Node]:
        scope = self.scope
        flags = [[element.poison for element in self.operands[i]] for i in self.data]
        if "spreads_poison" in self.definition.traits and len(set(flags[0])) > 1:
            scope.recorder.lean_on("ir-shuffle-spreads-poison", scope.recorder.true)
            flags = [[scope.recorder.or_(*each)] * len(each) for each in flags]
        scope.set_flag("FOLLOWS_POISON", True)
        moved = [self._moved(each) for each in zip(*flags, strict=True)]
        scope.set_flag("FOLLOWS_POISON", False)
        return [bit for each in moved for bit in scope.split(each, [1] * each.width)]

    def _control_poison(self) -> Node:
        recorder, poison = self.scope.recorder, self.scope.recorder.false
        for parameter, [element, *_] in zip(self.definition.parameters, self.operands, strict=True):
            if parameter.type == "uniform" and element.poison.varying:
                anywhere = recorder.in_any_lane(recorder.and_(self.scope.active, element.poison))
                poison = recorder.or_(poison, anywhere)
            elif parameter.type != "data":
                poison = recorder.or_(poison, element.poison)
        return poison
