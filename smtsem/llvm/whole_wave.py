"""Finds what llvm.amdgcn.strict.wwm has computed with all lanes on."""

from smtsem.core.errors import Unsupported
from smtsem.llvm.ir import Definition, Instruction
from smtsem.llvm.pointers import ACCESSES

MARKERS = ("amdgcn.strict.wwm", "amdgcn.wwm")


def whole_wave_instructions(definition: Definition) -> set[Instruction]:
    """All that a marker depends on, back to set.inactive, a phi or a parameter."""
    homes = {
        each.name: (label, each) for label, block in definition.blocks.items() for each in block
    }
    found: set[Instruction] = set()
    for label, block in definition.blocks.items():
        pending = [each.operands[0] for each in block if each.calls(*MARKERS)]
        while pending:
            operand = pending.pop()
            home, maker = (
                homes.get(operand.name, ("", None)) if operand.kind == "local" else ("", None)
            )
            if maker is None or maker.opcode == "phi" or (maker in found and home == label):
                continue
            if home != label or maker.opcode in ACCESSES:
                message = "whole-wave mode that reaches memory or another block"
                raise Unsupported(message, maker.position)
            found.add(maker)
            pending += maker.operands[maker.calls("amdgcn.set.inactive") :]
    return found
