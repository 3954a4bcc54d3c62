"""Which objects each pointer of a function may be based on."""

from typing import Literal, NamedTuple

from smtsem.core.errors import Unsupported
from smtsem.core.ops import signed
from smtsem.llvm.ir import Definition, Instruction, Operand
from smtsem.llvm.types import Type

ACCESSES = ("load", "store", "atomicrmw", "cmpxchg")
_DERIVING = ("getelementptr", "addrspacecast", "bitcast", "phi", "select")


class Base(NamedTuple):
    kind: Literal["parameter", "alloca", "global", "unknown", "null"]
    name: str = ""


UNKNOWN, NULL = Base("unknown"), Base("null")


def address_of(access: Instruction) -> Operand:
    return access.operands[access.opcode == "store"]


def accessed_type(access: Instruction) -> Type:
    return (
        access.type if access.opcode == "load" else access.operands[access.opcode != "store"].type
    )


class Pointers:
    def __init__(self, definition: Definition) -> None:
        instructions = definition.instructions()
        self._bases = {p.name: {Base("parameter", p.name)} for p in definition.parameters}
        deriving = [each for each in instructions if _derives(each)]
        self._bases |= {each.name: set() for each in deriving}
        self._bases |= {
            i.name: {Base("alloca", i.name)} for i in instructions if i.opcode == "alloca"
        }
        growing = bool(deriving)
        while growing:
            growing = False
            for each in deriving:
                found = self._inherited(each)
                growing |= found != self._bases[each.name]
                self._bases[each.name] = found
        self._anchors: dict[str, tuple[str, int]] = {}
        for each in deriving:  # A value's definition comes before its uses, phis aside.
            if anchor := self._anchor_of(each):
                self._anchors[each.name] = anchor
        self.escaped: set[Base] = set()
        """What an unknown pointer may be based on, too."""
        for each in instructions:
            for user in each.with_expressions():
                self._note_uses(user)

    def bases(self, operand: Operand) -> set[Base]:
        if operand.kind == "global":
            return {Base("global", operand.name)}
        if operand.kind == "bits" and not operand.bits:
            return {UNKNOWN, NULL}
        if operand.expression and _derives(operand.expression):
            return self._inherited(operand.expression)
        return self._bases.get(operand.name, {UNKNOWN}) if operand.kind == "local" else {UNKNOWN}

    def sole(self, operand: Operand, kind: str) -> str | None:
        """The object of that kind, if the pointer can be based on no other."""
        base, *others = self.bases(operand) or {UNKNOWN}
        return base.name if base.kind == kind and not others else None

    def anchor(self, pointer: Operand) -> tuple[str, int]:
        """The value that the pointer is a constant number of bytes from, and that number."""
        if pointer.expression and (found := self._anchor_of(pointer.expression)):
            return found
        if pointer.kind == "local" and pointer.name in self._anchors:
            return self._anchors[pointer.name]
        return f"{pointer.kind} {pointer.name or id(pointer)}", 0

    def _anchor_of(self, maker: Instruction) -> tuple[str, int] | None:
        if maker.opcode != "getelementptr" or any(e.kind != "bits" for e in maker.operands[1:]):
            return None
        root, offset = self.anchor(maker.operands[0])
        inside = Type("array", 0, (maker.subject,))
        for index in maker.operands[1:]:
            inside, start, stride = inside.indexed(index.bits)
            offset += start + stride * signed(index.bits, index.type.size)
        return root, offset

    def _inherited(self, instruction: Instruction) -> set[Base]:
        pointers = [each for each in instruction.operands if each.type.kind == "ptr"]
        return set().union(*map(self.bases, pointers))

    def _note_uses(self, user: Instruction) -> None:
        """An alloca has no address here, so nothing may depend on where it lies."""
        operands = [part for each in user.operands for part in (each, *each.parts)]
        used = [each for each in operands if each.type.kind == "ptr"]
        if user.opcode in ACCESSES:
            used = [each for each in used if each is not address_of(user)]
        bases = set().union(*map(self.bases, used))
        is_harmless = _derives(user) or user.opcode == "icmp" or user.calls("lifetime")
        if not is_harmless:
            self.escaped |= bases
        allocas = [base.name for base in bases if base.kind == "alloca"]
        if allocas and not (is_harmless and len(bases) == 1):
            what = f"the constant {allocas[0]}" if allocas[0][0] == "@" else "an alloca"
            raise Unsupported(f"the address of {what} escapes or meets another", user.position)


def _derives(instruction: Instruction) -> bool:
    return instruction.type.kind == "ptr" and instruction.opcode in _DERIVING
