"""Finds the vector instructions whose disassembly does not say what their words say."""

import re
from collections.abc import Sequence

from smtsem.assembly.constants import inline_floats

_VOP3, _VOP3P = (0b110100, 0b110101), 0b110011
_GFX9_VOP3P = 0b110100111
# What a source field may hold in place of a register.
_SDWA, _DPP16, _LITERAL = 0xF9, 0xFA, 0xFF
_INLINE_FLOATS = range(0xF0, 0xF9)
_FLOAT = re.compile(r"\d\.\d")
_SHORT_NUMBER = re.compile(r"[ |(-]0x([0-9a-f]{1,4})\b")


def _is_long(words: Sequence[int]) -> bool:
    return len(words) > 1 and words[0] >> 26 in (*_VOP3, _VOP3P)


def _is_packed(words: Sequence[int]) -> bool:
    return words[0] >> 26 == _VOP3P or words[0] >> 23 == _GFX9_VOP3P


def _sources(words: Sequence[int]) -> list[int]:
    if _is_long(words):
        return [words[1] >> low & 0x1FF for low in (0, 9, 18)]
    return [words[0] & 0x1FF]


def modifier_bits(words: Sequence[int]) -> int:
    """The disassembler drops those that it does not expect, such as op_sel on v_add_f16."""
    if len(words) < 2:
        return 0
    if not _is_long(words):
        # sext, neg, abs, clamp and omod, in the word that follows.
        return words[1] & {_SDWA: 0x3838E000, _DPP16: 0x00F00000}.get(_sources(words)[0], 0)
    if _is_packed(words):
        return words[0] & 0xBF00 | words[1] >> 29  # neg_hi, op_sel and clamp; neg_lo
    return words[0] & 0xFF00 | words[1] >> 27  # abs, op_sel and clamp; omod and neg


def has_misprinted_constant(text: str, words: Sequence[int]) -> bool:
    """What LLVM takes for a 16-bit operand is printed as 16 bits, whatever the hardware reads.

    So a literal loses its upper half, and an inline float that an integer operand gets as an f32
    appears as the bits of an f16. A line that was edited to another number is not affected.
    """
    printed = {int(digits, 16) for digits in _SHORT_NUMBER.findall(text)}
    if not printed:
        return False
    sources, last = _sources(words), words[-1]
    may_read_upper_half = _is_packed(words) or "op_sel" in text
    if _LITERAL in sources and last >> 16 and last & 0xFFFF in printed and may_read_upper_half:
        return True
    # An inline float that is printed rightly has a decimal point.
    inline = sum(source in _INLINE_FLOATS for source in sources)
    return inline > len(_FLOAT.findall(text)) and not printed.isdisjoint(inline_floats("f16"))
