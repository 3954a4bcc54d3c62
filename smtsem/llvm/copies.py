"""Rewrites memcpy, memmove and memset of a constant length as a load and a store."""

from smtsem.core.errors import Unsupported
from smtsem.llvm.ir import Instruction, Operand
from smtsem.llvm.types import Type

LENGTH_LIMIT = 256
DISJOINT = "disjoint"
"""The detail of a memcpy's load and store: they are at one address, or do not overlap."""


def without_copies(block: list[Instruction]) -> list[Instruction]:
    result: list[Instruction] = []
    for each in block:
        is_copy = each.calls("memcpy", "memmove", "memset") and len(each.operands) == 4
        result += _expanded(each, f"copy {len(result)}") if is_copy else [each]
    return result


def _expanded(call: Instruction, name: str) -> list[Instruction]:
    destination, source, length, volatile = call.operands
    if length.kind != "bits" or not 0 < length.bits <= LENGTH_LIMIT or call.calls("memset.pattern"):
        message = f"{call.detail} whose length is not a constant from 1 to {LENGTH_LIMIT}"
        raise Unsupported(message, call.position)
    row = Type("vector", length.bits, (Type("int", 8),))

    def access(opcode: str, *operands: Operand) -> Instruction:
        alignment = int(operands[-1].attributes.get("align", ("1",))[0])
        flags = ["volatile"] * volatile.bits
        return Instruction(
            opcode,
            call.position,
            call.text,
            operands=list(operands),
            flags=flags,
            detail=DISJOINT if call.calls("memcpy") else "",
            alignment=alignment,
        )

    if source.type.kind == "int":
        return [access("store", Operand(row, "parts", parts=(source,) * row.size), destination)]
    load = access("load", source)
    load.name, load.type = name, row
    return [load, access("store", Operand(row, "local", load.name), destination)]
