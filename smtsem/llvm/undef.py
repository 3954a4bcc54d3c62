"""Checks that one fixed value for each `undef` gives all that the code can do.

That holds while nothing computed from it is used twice or can cause undefined behaviour.
"""

from collections import Counter

from smtsem.core.errors import Unsupported
from smtsem.llvm.attributes import forbids_poison
from smtsem.llvm.ir import Definition, Instruction, Operand
from smtsem.llvm.pointers import ACCESSES, address_of

_NEED_DEFINED = ("br", "switch", "udiv", "sdiv", "urem", "srem")


def check_undef(definition: Definition, has_loops: bool) -> None:
    if user := _first_to_tell(definition, has_loops, []):
        message = "in `after`, a value from `undef` that is used twice or must be defined"
        raise Unsupported(message, user.position)


def needs_defined_arguments(definition: Definition, has_loops: bool) -> bool:
    """Whether it could do more if an argument that lacks `noundef` were `undef`."""
    open_ones = [each for each in definition.parameters if not forbids_poison(each.attributes)]
    return bool(open_ones and _first_to_tell(definition, has_loops, open_ones))


def _first_to_tell(
    definition: Definition, has_loops: bool, undefined: list[Operand]
) -> Instruction | None:
    """The first instruction that could tell `undef` from one fixed value."""
    instructions = definition.instructions()
    tainted = _Tainted(undefined)
    while any([tainted.grow(each) for each in instructions]):  # noqa: C419
        pass
    uses = Counter(o.name for each in instructions for o in each.operands if o.kind == "local")
    for each in instructions:
        for operand in each.operands:
            reused = operand.kind == "local" and (has_loops or uses[operand.name] > 1)
            if tainted.leaves(operand) and (reused or _needs_defined(definition, each, operand)):
                return each
    return None


def _needs_defined(definition: Definition, user: Instruction, operand: Operand) -> bool:
    return (
        user.opcode in _NEED_DEFINED
        or user.calls("assume")
        or (user.opcode == "store" and any(e.opcode == "load" for e in definition.instructions()))
        or (user.opcode in ACCESSES and operand is address_of(user))
        or (user.opcode == "ret" and forbids_poison(definition.result_attributes))
        or forbids_poison([*operand.attributes, *user.attributes, *user.metadata])
    )


class _Tainted:
    """The elements of each value that may depend on `undef`."""

    def __init__(self, parameters: list[Operand]) -> None:
        self._by_name = {each.name: set(range(each.type.leaf_count)) for each in parameters}

    def leaves(self, operand: Operand) -> set[int]:
        if operand.kind == "undef":
            return set(range(operand.type.leaf_count))
        found, first = set(), 0
        for part in operand.parts:
            found |= {first + leaf for leaf in self.leaves(part)}
            first += part.type.leaf_count
        return self._by_name.get(operand.name, set()) if operand.kind == "local" else found

    def grow(self, instruction: Instruction) -> bool:
        known = self._by_name.setdefault(instruction.name, set())
        new = self._of_result(instruction) - known
        known |= new
        return bool(new)

    def _of_result(self, instruction: Instruction) -> set[int]:
        operands, opcode = instruction.operands, instruction.opcode
        each = [self.leaves(operand) for operand in operands]
        if opcode == "freeze" or not any(each):
            return set()
        if opcode == "insertelement" and operands[2].kind == "bits":
            return each[0] - {operands[2].bits} | ({operands[2].bits} if each[1] else set())
        if opcode == "insertvalue":
            first, member = instruction.type.member(instruction.path)
            replaced = set(range(first, first + member.leaf_count))
            return each[0] - replaced | {first + leaf for leaf in each[1]}
        if opcode == "shufflevector":
            both = each[0] | {operands[0].type.size + leaf for leaf in each[1]}
            mask = operands[2].parts or (operands[2],) * instruction.type.size
            return {i for i, place in enumerate(mask) if place.bits in both}
        writes_every_lane = [operand.bits for operand in operands[3:]] == [15, 15, 1]
        if instruction.calls("amdgcn.update.dpp") and writes_every_lane:
            return each[1]
        return set(range(instruction.type.leaf_count))
