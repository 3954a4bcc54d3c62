"""The lines of llvm-objdump's output, whose comments hold an address and the encoded words."""

import re

from smtsem.core.errors import Position
from smtsem.listings.lost_bits import has_misprinted_constant
from smtsem.listings.module import Line

SECTION = re.compile(r"Disassembly of section (.*):")
RELOCATION = re.compile(r"[0-9a-f]+:\s+R_AMDGPU_\w+\s+(\S+)")
ENCODING = re.compile(r"//\s*([0-9A-Fa-f]{8,16}):((?: [0-9A-Fa-f]{8}\b)*)")
_ROTATE = re.compile(r"swizzle\(ROTATE,(\d),(\d{1,2})\)")
_ROTATE_MODE, _ROTATE_MASK = 0xC000, 0x1F


def instruction_line(text: str, position: Position, row: str) -> Line:
    """`text` is `row` without its comment."""
    match = ENCODING.search(row) if "//" in row else None
    if match is None:
        return Line("instruction", text, position)
    address, words = int(match[1], 16), tuple(int(word, 16) for word in match[2].split())
    span = range(address, address + 4 * len(words))
    # The linker pads with zeros, and an operand that cannot be decoded is marked by a comment.
    if words == (0,) or text.startswith((".", "<")) or "/*" in row[: match.start()]:
        return Line("data", f".long {words[0] if words else 0:#010x}", position, span)
    line = Line("instruction", _with_rotate_mask(text, words), position, span, words)
    if "; Warning:" in row[match.end() :]:
        return line._replace(obstacle="llvm-objdump has aligned a register that is not aligned")
    if words and text.startswith("v_") and has_misprinted_constant(text, words):
        return line._replace(obstacle="LLVM's disassembler prints a constant here as another one")
    return line


def _with_rotate_mask(text: str, words: tuple[int, ...]) -> str:
    """The macro for a rotating swizzle has no place for its mask, so LLVM prints it without."""
    macro = _ROTATE.search(text)
    if not (macro and words):
        return text
    offset = words[0] & 0xFFFF
    printed = _ROTATE_MODE | int(macro[1]) << 10 | int(macro[2]) << 5
    lost_its_mask = offset & _ROTATE_MASK and offset & 0xE7E0 == printed
    return text.replace(macro[0], hex(offset)) if lost_its_mask else text


def relocated(line: Line, symbol: str) -> Line:
    return line._replace(obstacle=f"the address of {symbol} is not known until the code is linked")
