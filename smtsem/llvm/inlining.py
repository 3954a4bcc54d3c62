"""Puts the bodies of called functions, and the contents of constant variables, into a function."""

from collections.abc import Callable
from dataclasses import replace

from smtsem.core.errors import Unsupported
from smtsem.llvm.attributes import ON_MEMORY, UNCHECKED, float_flags, float_mode
from smtsem.llvm.ir import Attributes, Definition, Instruction, Operand
from smtsem.llvm.pointers import ACCESSES
from smtsem.llvm.types import POINTER_WIDTHS, Type

INSTRUCTION_LIMIT = 100_000
_Blocks = dict[str, list[Instruction]]


def with_calls_inlined(caller: Definition, callees: dict[str, Definition]) -> Definition:
    """`callees` have no calls of their own left to inline."""
    result = replace(caller, blocks={}, globals=dict(caller.globals), promises=set())
    ends: dict[str, str] = {}
    size = 0
    for label, block in caller.blocks.items():
        ends[label], result.blocks[label] = label, []
        for each in block:
            callee = callees.get(each.detail) if each.calls_function else None
            if callee is None:
                result.blocks[ends[label]].append(each)
                continue
            size += len(callee.instructions())
            if size > INSTRUCTION_LIMIT:
                message = f"more than {INSTRUCTION_LIMIT} instructions once calls are inlined"
                raise Unsupported(message, each.position)
            _check_fit(caller, each, callee)
            result.globals |= callee.globals
            result.promises |= _promises(each, callee)
            ends[label] = _splice(result.blocks, ends[label], each, callee, f"call {size}/")
    for label in caller.blocks:
        result.blocks[label] = [
            replace(each, labels=[ends[it] for it in each.labels]) if each.opcode == "phi" else each
            for each in result.blocks[label]
        ]
    return result


def _check_fit(caller: Definition, call: Instruction, callee: Definition) -> None:
    given = [call.type, *(each.type for each in call.operands)]
    wanted = [callee.result, *(each.type for each in callee.parameters)]
    if given != wanted or call.convention != callee.convention:
        raise Unsupported(
            f"a call that does not fit the signature of @{callee.name}", call.position
        )
    if (float_mode(caller), float_flags(caller)) != (float_mode(callee), float_flags(callee)):
        raise Unsupported(f"a call to @{callee.name}, which has other float rules", call.position)


def _promises(call: Instruction, callee: Definition) -> set[str]:
    """What its attributes promise, which its body alone does not say."""
    names = {name for each in (*callee.parameters, *call.operands) for name in each.attributes}
    names |= {*callee.attributes, *call.call_attributes}
    promises = {"returned", "noreturn", "strictfp", *UNCHECKED} - {"nofree"}
    if any(each.opcode in ACCESSES or each.calls_function for each in callee.instructions()):
        promises |= {"memory", *ON_MEMORY}
    names &= promises
    return callee.promises | {f"the attribute {name} of @{callee.name}" for name in names}


def _splice(blocks: _Blocks, here: str, call: Instruction, callee: Definition, prefix: str) -> str:
    """Adds the callee's body to the block `here`, and gives the block that goes on after it."""
    labels = {label: prefix + label for label in callee.blocks} | {next(iter(callee.blocks)): here}

    def own(operand: Operand) -> Operand:
        return replace(operand, name=prefix + operand.name) if operand.kind == "local" else operand

    def copy(name: str, value: Operand, attributes: Attributes) -> Instruction:
        return Instruction(
            "bitcast", call.position, call.text, name, value.type, [value], attributes=attributes
        )

    for parameter, argument in zip(callee.parameters, call.operands, strict=True):
        blocks[here].append(copy(prefix + parameter.name, argument, parameter.attributes))
    returns: dict[str, list[Operand]] = {}
    for label, block in callee.blocks.items():
        target = blocks.setdefault(labels[label], [])
        for each in (_with_operands(each, own) for each in block):
            each.name, each.labels = (
                each.name and prefix + each.name,
                [labels[x] for x in each.labels],
            )
            if each.opcode == "ret":
                returns[labels[label]] = each.operands
            else:
                target.append(each)
    values = [value for operands in returns.values() for value in operands]
    if len(returns) == 1 and not call.flags:
        [end] = returns
    else:
        end = f"{prefix} end"
        for label in returns:
            blocks[label].append(Instruction("br", call.position, call.text, labels=[end]))
        phi = Instruction("phi", call.position, call.text, end, call.type, values, call.flags)
        blocks[end] = [replace(phi, labels=list(returns))] if values else []
        values = [Operand(call.type, "local", end)] if values else []
    for value in values:
        returned = Operand(call.type, "local", f"{prefix} result")
        blocks[end].append(copy(returned.name, value, callee.result_attributes))
        blocks[end].append(
            replace(copy(call.name, returned, call.attributes), metadata=call.metadata)
        )
    return end


def with_constants_inlined(definition: Definition) -> Definition:
    """Each constant variable becomes an alloca named `@NAME`, which is filled on entry."""
    constants = {name: each for name, each in definition.globals.items() if each.initial}
    if not constants:
        return definition

    def own(operand: Operand) -> Operand:
        is_constant = operand.kind == "global" and operand.name in constants
        return replace(operand, kind="local", name=f"@{operand.name}") if is_constant else operand

    filling, position = [], definition.position
    for name, each in constants.items():
        assert each.initial
        pointer = Operand(
            Type("ptr", POINTER_WIDTHS[each.space], space=each.space), "local", f"@{name}"
        )
        alloca = Instruction("alloca", position, name=pointer.name, type=pointer.type)
        store = Instruction("store", position, operands=[each.initial, pointer])
        alloca.subject = each.type
        alloca.alignment = store.alignment = each.alignment
        filling += [alloca, store]
    blocks = {
        label: [_with_operands(each, own) for each in block]
        for label, block in definition.blocks.items()
    }
    blocks[next(iter(blocks))][:0] = filling
    others = {name: each for name, each in definition.globals.items() if name not in constants}
    return replace(definition, blocks=blocks, globals=others)


def _with_operands(instruction: Instruction, change: Callable[[Operand], Operand]) -> Instruction:
    """A copy in which each operand is changed, those inside constants included."""

    def changed(operand: Operand) -> Operand:
        expression = operand.expression and _with_operands(operand.expression, change)
        return change(
            replace(operand, parts=tuple(map(changed, operand.parts)), expression=expression)
        )

    return replace(instruction, operands=list(map(changed, instruction.operands)))
