"""The flags that let a compiler rewrite float expressions, and so have no meaning of their own.

Code is read without them. That is one of its behaviours, which is all that a proof needs of
`before`.
"""

from smtsem.llvm.ir import Instruction

REWRITING = ("reassoc", "arcp", "afn")
_ROUNDING = ("fadd", "fsub", "fmul", "fdiv", "fptrunc", "call")


def licences(instruction: Instruction, implied: list[str]) -> set[str]:
    """`implied` are the flags that the function's attributes put on all its float operations."""
    flags = [*instruction.flags, *(implied if rounds(instruction) else ())]
    found = {f"the fast-math flag {flag}" for flag in flags if flag in REWRITING}
    if accuracy := instruction.metadata.get("fpmath"):
        found.add(f"!fpmath {accuracy[-1]}")
    return found


def rounds(instruction: Instruction) -> bool:
    is_exact = instruction.calls("fabs", "copysign") or not instruction.type.element.is_float
    return instruction.opcode in _ROUNDING and not is_exact


def of_function(instructions: list[Instruction], implied: list[str], is_after: bool) -> set[str]:
    """`after` may have a flag only if all that rounds in `before` has it, as in any rewrite."""
    found = set().union(*[licences(each, implied) for each in instructions])
    if is_after:
        return found
    return found.intersection(*[licences(each, implied) for each in instructions if rounds(each)])
