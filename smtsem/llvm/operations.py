"""The instructions that compute a value from values."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate

from smtsem.core.errors import Unsupported
from smtsem.graph import Node
from smtsem.llvm.elementwise import Operation, with_fast_math
from smtsem.llvm.ir import Instruction
from smtsem.llvm.scope import Element, Elements, Scope
from smtsem.llvm.types import SPACE_NAMES, Type


def compute(scope: Scope, instruction: Instruction, operands: Sequence[Elements]) -> Elements:
    if instruction.opcode in _STRUCTURAL:
        return _STRUCTURAL[instruction.opcode](scope, instruction, *operands)
    family = f"ir_{instruction.opcode}"
    name = f"{family}_{instruction.detail}" if instruction.detail else family
    types = [operand.type for operand in instruction.operands]
    return Operation(scope, name, types, instruction.type, instruction.flags, family).on(operands)


def chosen(scope: Scope, condition: Node, a: Element, b: Element) -> Element:
    if condition.value is not None:
        return a if condition.value else b
    select = scope.recorder.select
    return Element(select(condition, a.bits, b.bits), select(condition, a.poison, b.poison))


def or_poison(scope: Scope, element: Element, poison: Node) -> Element:
    return element._replace(poison=scope.recorder.or_(poison, element.poison))


def _select(
    scope: Scope, instruction: Instruction, conditions: Elements, a: Elements, b: Elements
) -> Elements:
    results = []
    for i, (x, y) in enumerate(zip(a, b, strict=True)):
        condition = conditions[i % len(conditions)]
        result = or_poison(scope, chosen(scope, condition.bits, x, y), condition.poison)
        type_ = instruction.type.leaves[i]
        if x.plain or y.plain:
            select = partial(scope.recorder.select, condition.bits)
            signals = select(scope.may_signal(x, type_), scope.may_signal(y, type_))
            result = result._replace(plain=select(x.number, y.number), signals=signals)
        results.append(with_fast_math(scope, result, type_, instruction.flags))
    return results


def _freeze(scope: Scope, instruction: Instruction, value: Elements) -> Elements:
    return [Element(scope.frozen(each, "ir-freeze"), scope.recorder.false) for each in value]


def recast(scope: Scope, value: Elements, type_: Type) -> Elements:
    """The same bits as other elements, each poison if any of its bits was."""
    width, ends = type_.element.size, list(accumulate(each.bits.width for each in value))
    results = []
    for i, bits in enumerate(scope.split(scope.packed(value), [width] * type_.leaf_count)):
        first, last = bisect_right(ends, i * width), bisect_left(ends, (i + 1) * width)
        results.append(Element(bits, scope.any_poison(value[first : last + 1])))
    return results


def _bitcast(scope: Scope, instruction: Instruction, value: Elements) -> Elements:
    is_copy = instruction.type == instruction.operands[0].type
    return value if is_copy else recast(scope, value, instruction.type)


def _addrspacecast(scope: Scope, instruction: Instruction, value: Elements) -> Elements:
    spaces = instruction.operands[0].type.element.space, instruction.type.element.space
    if any(SPACE_NAMES[space] != "memory" for space in spaces):
        raise Unsupported("a cast from address space {} to {}".format(*spaces))
    return value


def _index_tests(scope: Scope, index: Element, length: int) -> tuple[list[Node], Node]:
    """Whether the index is each place, and whether it makes the result poison."""
    recorder = scope.recorder
    wide = recorder.resize(index.bits, max(index.bits.width, 32))
    inside = recorder.compare("ult", wide, recorder.const(length, wide.width))
    hits = [recorder.eq(wide, recorder.const(place, wide.width)) for place in range(length)]
    return hits, recorder.or_(index.poison, recorder.not_(inside))


def _extractelement(
    scope: Scope, instruction: Instruction, vector: Elements, index: Elements
) -> Elements:
    hits, poison = _index_tests(scope, index[0], len(vector))
    result = vector[0]
    for hit, element in zip(hits[1:], vector[1:], strict=True):
        result = chosen(scope, hit, element, result)
    return [or_poison(scope, result, poison)]


def _insertelement(
    scope: Scope, instruction: Instruction, vector: Elements, new: Elements, index: Elements
) -> Elements:
    hits, poison = _index_tests(scope, index[0], len(vector))
    return [
        or_poison(scope, chosen(scope, hit, new[0], old), poison)
        for hit, old in zip(hits, vector, strict=True)
    ]


def _shufflevector(
    scope: Scope, instruction: Instruction, a: Elements, b: Elements, mask: Elements
) -> Elements:
    both = a + b
    return [or_poison(scope, both[place.bits.value or 0], place.poison) for place in mask]


def _extractvalue(scope: Scope, instruction: Instruction, whole: Elements) -> Elements:
    first, member = instruction.operands[0].type.member(instruction.path)
    return whole[first : first + member.leaf_count]


def _insertvalue(
    scope: Scope, instruction: Instruction, whole: Elements, new: Elements
) -> Elements:
    first, _ = instruction.type.member(instruction.path)
    return whole[:first] + new + whole[first + len(new) :]


def _getelementptr(
    scope: Scope, instruction: Instruction, base: Elements, *indices: Elements
) -> Elements:
    """Each address space is one object, so `inbounds` adds to `nusw` only that null is outside."""
    recorder, width = scope.recorder, instruction.type.size
    flags = {"nsw" if flag in ("inbounds", "nusw") else flag for flag in instruction.flags}
    word = Type("int", width)

    def arithmetic(name: str, a: Element, b: Element, wrapping: set[str]) -> Element:
        return Operation(scope, name, (word, word), word, sorted(wrapping)).on(([a], [b]))[0]

    def constant(value: int) -> Element:
        return Element(recorder.const(value, width), recorder.false)

    pointer, total, inside = base[0], None, Type("array", 0, (instruction.subject,))
    for [index], operand in zip(indices, instruction.operands[1:], strict=True):
        inside, start, stride = inside.indexed(index.bits.value or 0)
        if operand.type.size > width:
            narrowing = Operation(scope, "ir_trunc", [operand.type], word, sorted(flags))
            [index] = narrowing.on([[index]])
        offset = Element(recorder.resize(index.bits, width, signed=True), index.poison)
        if not stride:
            offset = Element(recorder.const(start, width), index.poison)
        elif stride != 1:
            offset = arithmetic("ir_mul", offset, constant(stride), flags)
        if offset.bits.value == 0 and offset.poison.value == 0:
            continue
        total = arithmetic("ir_add", total, offset, flags) if total else offset
        moved = arithmetic("ir_add", pointer, offset, flags - {"nsw"})
        if "nsw" in flags:
            fell = recorder.compare("ult", moved.bits, pointer.bits)
            wraps = recorder.make("xor", fell, recorder.extract(offset.bits, width - 1, 1))
            moved = or_poison(scope, moved, wraps)
        if (
            "inbounds" in instruction.flags
            and instruction.type.space == 0
            and scope.null_is_outside
        ):
            # It moves from null or to null.
            crosses = recorder.make("xor", *[recorder.is_zero(p.bits) for p in (pointer, moved)])
            moved = or_poison(scope, moved, crosses)
        pointer = or_poison(scope, moved, total.poison)
    return [pointer]


_STRUCTURAL: dict[str, Callable[..., Elements]] = {
    "select": _select,
    "freeze": _freeze,
    "bitcast": _bitcast,
    "addrspacecast": _addrspacecast,
    "extractelement": _extractelement,
    "insertelement": _insertelement,
    "shufflevector": _shufflevector,
    "extractvalue": _extractvalue,
    "insertvalue": _insertvalue,
    "getelementptr": _getelementptr,
}
