"""Holds the reader against llvm-mc, on seeded variations of every instruction that is defined.

`python -m scripts.instruction_table.differential [VARIATIONS [SEED [TARGET...]]]`

Both must accept the same lines. And LLVM's disassembly of an accepted line must be, to the reader,
the same instruction as the line: so aliases, constants and modifiers mean what LLVM encodes.
"""

import random
import re
import sys
from collections.abc import Iterator, Sequence

from scripts.instruction_table.llvm_mc import Answer, Assembler, assemblers
from scripts.instruction_table.opcodes import disassembled
from scripts.instruction_table.samples import defined_names, memory_lines, sample_lines
from smtsem.assembly.combinations import literal_word
from smtsem.assembly.forms import find_mnemonic, split_suffix
from smtsem.assembly.instruction import MEMORY_ENCODINGS, Instruction, Operand, type_width
from smtsem.assembly.reader import parse_assembly
from smtsem.core.errors import InputError, Source, Unsupported
from smtsem.core.ops import ones
from smtsem.core.targets import TARGETS, Machine, wave_sizes

# The differences that are meant, or that come from an accident of LLVM's parser.
_KNOWN = [
    # llvm-mc accepts these and then encodes something else.
    r"buffer_.*: only llvm-mc accepts it \(the offset must be from 0 to 4095",
    r".*TH_ATOMIC_RETURN.*: only llvm-mc .* returning a value",
    r"(scratch_|global_\w+_addtid).* (null|exec)\b.*: only llvm-mc",
    r"v_fma_mix.* (row_|quad_|dpp8).*: only llvm-mc .* no literal",
    r"v_pk_fmac_f16.*(neg\(|abs\(|\|).*: it encodes v_pk_fmac_f16_sdwa",
    # Without true16, its exponent is neither a 16-bit operand nor a 32-bit one.
    r"v_ldexp_f16\w* v\d+, .*: (only llvm-mc accepts it \(.* range of f16|its literal|it has)",
    # smtsem accepts these, and gives them the meaning of the spelling that llvm-mc wants.
    r"v_cmp_\w+ lit\(.*: only smtsem",
    r"v_fmac_f16\w* v\d+\.h, .*op_sel:\[\d,\d,(1|1,0|0,1)\].*: only smtsem",
]
_WITHOUT_FORMS = MEMORY_ENCODINGS - {"ds"}
_DEFAULTS = {
    "row_mask": 15, "bank_mask": 15, "dst_sel": 6, "src0_sel": 6, "src1_sel": 6, "dst_unused": 2,
}  # fmt: skip


def _read(line: str, machine: Machine) -> Instruction | str | None:
    """A message if the line is refused, and None if it is valid but has no meaning here."""
    if not find_mnemonic(split_suffix(line.split()[0])[0], machine.target):
        return "no such instruction"  # spares the search for the nearest name
    try:
        instruction = parse_assembly(Source(f"{line}\ns_nop 0"), machine)[0].instruction
    except InputError as error:
        return error.message
    except Unsupported:
        return None
    return instruction if instruction.is_defined else None


def _operands(instruction: Instruction) -> list[Operand]:
    return [*instruction.operands, *(instruction.partner.operands if instruction.partner else ())]


def _meaning(instruction: Instruction, wave: int) -> object:
    operands = []
    for each in _operands(instruction):
        mask = ones(type_width(each.parameter.type, wave))
        value = each.value & mask if isinstance(each.value, int) else 0
        is_high = each.register is not None and each.register.half == "h"
        signs = {"neg", "abs"}.intersection(each.marks)
        operands.append((each.registers, is_high, value, signs))
    modifiers = {n: v for n, v in instruction.modifiers.items() if v != _DEFAULTS.get(n, 0)}
    modifiers.pop("dlc", None)  # gfx10 drops it from an atomic, and no value depends on it
    if isinstance(high := modifiers.get("op_sel_hi"), int):
        modifiers["op_sel_hi"] = high & ones(len(instruction.sources))
    modifiers = {n: v for n, v in modifiers.items() if v or n in _DEFAULTS}
    return instruction.definition, instruction.encoding, instruction.extension, operands, modifiers


def _difference(ours: Instruction | str | None, answer: Answer) -> str:
    if isinstance(ours, str):
        return f"only llvm-mc accepts it ({ours})" if answer else ""
    if ours is None:
        return ""
    if not answer:
        return f"only smtsem accepts it ({answer.error})"
    if ours.size != len(answer.encoding):
        return f"it has {len(answer.encoding)} bytes, not {ours.size}"
    encoded = int.from_bytes(answer.encoding[-4:], "little")
    for each in _operands(ours):
        is_short = "imm" in each.parameter.traits and each.parameter.type == "f16"
        word = encoded & ones(16) if is_short else encoded
        if "lit" in each.marks and literal_word(each) != word:
            return f"its literal is {encoded:#x}"
    return ""


def _is_printed_faithfully(instruction: Instruction) -> bool:
    """The disassembler shortens literals, whose bits are compared instead, and drops oddities."""
    scalars = [*instruction.operands[:1], *instruction.destinations]
    return (
        instruction.encoding != "sopp"
        and bool(instruction.operands)
        and instruction.mnemonic != "v_mul_lo_i32"  # it has v_mul_lo_u32's opcode
        and not any("lit" in each.marks for each in _operands(instruction))
        and not any(each.register and each.register.kind == "src_scc" for each in scalars)
    )


def is_known(disagreement: str) -> bool:
    return any(re.match(pattern, disagreement) for pattern in _KNOWN)


def disagreements(target: str, wave: int, lines: Sequence[str]) -> Iterator[str]:
    """From gfx11, a line counts as accepted if it is with true16 or without."""
    machine = Machine(target, wave)
    styles = [each for each in assemblers(target) if each.wave == wave]
    answers = {style: style.assemble(lines) for style in styles}
    accepted: dict[Assembler, list[tuple[str, Instruction, bytes]]] = {s: [] for s in styles}
    for index, line in enumerate(lines):
        style = next((each for each in styles if answers[each][index]), styles[0])
        ours, answer = _read(line, machine), answers[style][index]
        if difference := _difference(ours, answer):
            yield f"{line}: {difference}"
        elif isinstance(ours, Instruction) and _is_printed_faithfully(ours):
            accepted[style].append((line, ours, answer.encoding))
    for style, cases in accepted.items():
        # The disassembler does not know true16 in the short form of a compare.
        decoded = style.disassemble([code for *_, code in cases])
        printed = {each.encoding: each.text for each in decoded if "Invalid" not in each.text}
        for line, ours, code in cases:
            theirs = _read(printed[code], machine) if code in printed else ours
            meaning = _meaning(theirs, wave) if isinstance(theirs, Instruction) else None
            if meaning != _meaning(ours, wave):
                yield f"{line}: it encodes {printed[code]}"


def all_lines(
    target: str, wave: int, variations: int, choices: random.Random, share: float = 1
) -> list[str]:
    """Lines for a share of the defined mnemonics, whether or not the target has them."""
    names, memory_names = (
        [name for name in defined_names(with_forms) if choices.random() < share]
        for with_forms in (True, False)
    )
    printed = [answer.text for _, answer in disassembled(Assembler(target, wave), _WITHOUT_FORMS)]
    lines = sample_lines(target, names, variations, choices)
    return lines + memory_lines(printed, memory_names, variations, choices)


def main(variations: str = "4", seed: str = "0", *targets: str) -> int:
    count = found = known = 0
    for target in targets or TARGETS:
        for wave in wave_sizes(target):
            choices = random.Random(f"{seed}/{target}/{wave}")
            lines = all_lines(target, wave, int(variations), choices)
            count += len(lines)
            for disagreement in disagreements(target, wave, lines):
                if is_known(disagreement):
                    known += 1
                else:
                    print(f"{target} wave{wave}: {disagreement}")
                    found += 1
    names = {*defined_names(True), *defined_names(False)}
    print(f"{len(names)} mnemonics, {count} lines, {known} known differences, {found} others")
    return int(found > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
