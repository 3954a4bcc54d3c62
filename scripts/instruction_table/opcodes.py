"""Finds a target's instructions by disassembling every opcode of every encoding."""

import struct
from collections.abc import Collection, Iterator
from itertools import product
from typing import NamedTuple

from scripts.instruction_table.llvm_mc import Answer, Assembler
from smtsem.core.targets import target_set

_V0 = 256
_SOURCES = [_V0 | _V0 << 9 | _V0 << 18, _V0 | _V0 << 9, _V0, 0]
_S_NOP = 0xBF800000
_FLAT_FLAGS = [0, 1 << 16, 1 << 13]
_GLC = [0, 1 << 14, 1 << 16]


class Layout(NamedTuple):
    """Where an encoding has its opcode, and operand fields of which some choice is valid."""

    encoding: str
    targets: str
    prefix: int
    low: int
    opcodes: int
    first_words: list[int] = [0]  # noqa: RUF012
    second_words: list[int] = [0]  # noqa: RUF012
    third_words: list[int] = [_S_NOP]  # noqa: RUF012


_PACKED = [sources | high << 27 for sources in _SOURCES for high in (3, 0)]
_OFF = [0, *(code << 16 for code in (0x7C, 0x7D, 0x7F))]
_IMAGE = [mask << 8 | 1 << 12 | more for mask in (1, 15) for more in (0, 1, 1 << 15, 1 << 15 | 1)]
_LAYOUTS = [
    Layout("sop2", "..", 0x80000000, 23, 96),
    Layout("sopk", "..", 0xB0000000, 23, 29),
    Layout("sop1", "..", 0xBE800000, 8, 256),
    Layout("sopc", "..", 0xBF000000, 16, 128),
    Layout("sopp", "..", 0xBF800000, 16, 128, [1, 0]),
    Layout("vop2", "..", 0, 25, 62, [_V0]),
    Layout("vopc", "..", 0x7C000000, 17, 256, [_V0]),
    Layout("vop1", "..", 0x7E000000, 9, 256, [_V0, 0]),
    Layout("vop3", "..gfx9", 0xD0000000, 16, 896, [0], _SOURCES),
    Layout("vop3", "gfx10..", 0xD4000000, 16, 1024, [0, 0x7E], _SOURCES),
    Layout("vop3p", "gfx9", 0xD3800000, 16, 128, [1 << 14, 0], _PACKED),
    Layout("vop3p", "gfx10..", 0xCC000000, 16, 128, [1 << 14, 0], _PACKED),
    Layout("vopd", "gfx11..", 0xC8000000, 17, 32, [8 << 22 | _V0], [_V0 + 1], [0]),
    Layout("ds", "..gfx9", 0xD8000000, 17, 256, [0, 1 << 16]),
    Layout("ds", "gfx10..", 0xD8000000, 18, 256, [0, 1 << 17]),
    Layout("smem", "..gfx9", 0xC0000000, 18, 256, [0, 1 << 17]),
    Layout("smem", "gfx10 gfx11", 0xF4000000, 18, 256),
    Layout("smem", "gfx12", 0xF4000000, 13, 64),
    *(
        layout
        for segment, name in enumerate(["flat", "scratch", "global"])
        for layout in (
            Layout(name, "..gfx10", 0xDC000000 | segment << 14, 18, 128, _FLAT_FLAGS, _OFF),
            Layout(name, "gfx11", 0xDC000000 | segment << 16, 18, 128, [0, 1 << 14], _OFF),
            Layout(name, "gfx12", 0xEC000000 | segment << 24, 14, 256, [0x7C], [0, 1 << 20], [0]),
        )
    ),
    Layout("buffer", "..gfx11", 0xE0000000, 18, 256, _GLC),
    Layout("buffer", "..gfx11", 0xE8000000, 15, 16, [0], [0, 1 << 21]),
    Layout("buffer", "gfx12", 0xC4000000, 14, 256, [0], [0, 1 << 23], [0]),
    Layout("image", "..gfx11", 0xF0000000, 18, 256, _IMAGE),
    Layout("image", "gfx12", 0xD0000000, 14, 256, [1 << 22, 15 << 22 | 16], [0], [0]),
    Layout("image", "gfx12", 0xE4000000, 14, 256, [1 << 22, 15 << 22], [0], [0]),
    Layout("exp", "..gfx9", 0xC4000000, 0, 1),
    Layout("exp", "gfx10..", 0xF8000000, 0, 1),
    Layout("interp", "..gfx9", 0xD4000000, 16, 4),
    Layout("interp", "gfx10", 0xC8000000, 16, 4),
    Layout("interp", "gfx11..", 0xCD000000, 16, 8, [0], _SOURCES),
    Layout("interp", "gfx11..", 0xCE000000, 20, 2),
]  # fmt: skip


# What the sweep does not reach.
_SAMPLES = [
    ("vop2", "v_illegal"),
    ("vop3", "v_mul_lo_i32 v0, v0, v0"),
    ("vop3p", "v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[4:11], v[4:11], v[0:3], v0, v0"),
    ("vop3p", "v_mfma_scale_f32_32x32x64_f8f6f4 v[0:15], v[16:23], v[16:23], v[0:15], v0, v0"),
    ("image", "image_bvh_intersect_ray v[0:3], v[0:10], s[0:3]"),
    ("image", "image_bvh64_intersect_ray v[0:3], v[0:11], s[0:3]"),
]


def disassembled(assembler: Assembler, only: Collection[str] = ()) -> Iterator[tuple[str, Answer]]:
    """One line for each mnemonic and suffix, with its encoding; if `only` is given, of those."""
    seen = set()
    for layout in _LAYOUTS:
        if assembler.target not in target_set(layout.targets) or (
            only and layout.encoding not in only
        ):
            continue
        codes = _codes(layout)
        starts = {code[:4] for code in codes}
        for answer in assembler.disassemble(codes):
            # Without operands, the long form is printed as the short one is.
            key = answer.text.rpartition("::")[2].split()[0], layout.encoding == "vop3"
            if key not in seen and (answer.encoding[:4] in starts or _same_prefix(answer, layout)):
                seen.add(key)
                yield layout.encoding, answer
    answers = assembler.assemble([line for _, line in _SAMPLES])
    for (encoding, _), answer in zip(_SAMPLES, answers, strict=True):
        if answer and (answer.text.split()[0], encoding == "vop3") not in seen:
            yield encoding, answer


def _codes(layout: Layout) -> list[bytes]:
    choices = product(layout.first_words, layout.second_words, layout.third_words)
    # A short instruction is followed by a word that can be its literal or another instruction.
    is_short = layout.encoding[:3] == "sop" or layout.encoding in ("vop1", "vop2", "vopc")
    return [
        struct.pack("<3I", layout.prefix | opcode << layout.low | a, _S_NOP if is_short else b, c)
        for a, b, c in choices
        for opcode in range(layout.opcodes)
    ]


def _same_prefix(answer: Answer, layout: Layout) -> bool:
    """The encoding that is printed has the bits that LLVM ignored put right."""
    return layout.prefix >= 0xC0000000 and answer.encoding[3] >> 2 == layout.prefix >> 26
