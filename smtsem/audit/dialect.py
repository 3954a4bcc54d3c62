"""Rewrites the manuals' own notations, such as fields of the encoding, into plain pseudocode."""

from collections.abc import Iterable
from functools import cache

from smtsem.core.errors import Source
from smtsem.pseudocode.syntax import Syntax, parse

Rewrite = tuple[str, str]
"""A pattern and its replacement, both expressions or both statements. `$0` matches anything."""

_SHORT_TYPES = tuple((f"$0.{kind}", f"$0.{kind}32") for kind in "uibf")
"""The RDNA3 and CDNA3 manuals leave out a width of 32."""

_NOTATIONS: tuple[Rewrite, ...] = (
    ("VGPR[laneId][VDST.u32]", "D0"),
    ("VGPR[laneId][SRC0.u32]", "S0"),
    ("VGPR[laneId][SRC1.u32]", "S1"),
    ("D.b16", "D0.b16"),
    ("D.b32", "D0.b32"),
    ("wave32", "WAVE32"),
    ("$0[0 : 31]", "reverse_bits($0[31 : 0])"),
    ("$0[0 : 63]", "reverse_bits($0[63 : 0])"),
    ("{ INST.OMOD[1 : 0], INST.ABS[2 : 0], INST.NEG[2 : 0] }", "BITOP3"),
    ("D0.u32[63 : 32]", "D0[63 : 32]"),
    ("$0.u32[OPSEL[$1].i32 * 32 + 31 : $2]", "$0[OPSEL[$1].i32 * 32 + 31 : $2]"),
    # The same products, in the width in which the prover recognises them.
    ("65'U($0.u32) * 65'U($1.u32)", "65'U(64'U($0.u32) * 64'U($1.u32))"),
    ("65'I($0.i32) * 65'I($1.i32)", "65'I(64'I($0.i32) * 64'I($1.i32))"),
    # A permute's address is unsigned, as its comment and CDNA4 have it. RDNA's cast is a slip.
    ("32'I($0 + OFFSET.b32) / 4 % $1", "32'U($0 + OFFSET.b32) / 4U % $1"),
    # With one element for each lane, a loop over the lanes need not be unrolled.
    ("declare tmp : 32'B[64];", "declare tmp : 32'B[WAVE_SIZE];"),
    ("$0 == DENORM.f32", "isDENORM($0)"),
    ("$0 == DENORM.f64", "isDENORM($0)"),
    ("UNDERFLOW_F32", "0.0F"),
    ("UNDERFLOW_F64", "64'0.0"),
    ("OVERFLOW_F32", "INF.f32"),
    ("OVERFLOW_F64", "INF.f64"),
    # Floats of under 16 bits are plain bits here.
    ("32'F($0.fp8)", "fp8_to_f32($0)"),
    ("32'F($0.bf8)", "bf8_to_f32($0)"),
    *((f"$0.{name}", f"$0.b{name[-1]}") for name in ("fp8", "bf8", "fp6", "bf6", "fp4")),
    ("23'B(mantissa($0))", "fraction($0)"),
    ("{ 16'0, tmp.f16 }", "{ 16'0, 16'F(tmp) }"),
    ("{ tmp.f16, $0 }", "{ 16'F(tmp), $0 }"),
    ("D0.u32[$0 : $1] = 32'U($2);", "D0.u32[$0 : $1] = 8'U($2);"),
    ("OPSEL[1 : 0].u2", "reverse_bits(BYTE_SEL)"),
    ("CVT_OFF_TABLE[$0]", "sixteenths($0)"),
    # The audit compares the forms without SDWA, which read from bit 0.
    *((f"SDWA_SRC0_SEL == BYTE{byte}.b3", "false") for byte in (1, 2, 3)),
    ("SDWA_SRC0_SEL[1 : 0] == WORD1.b2", "false"),
    # These declare what the encoding supplies.
    ("declare OFFSET : 16'U;", "nop();"),
    ("declare DATA0 : 32'U;", "nop();"),
    ("declare VDST : 32'U;", "nop();"),
    (
        "declare S : 32'B[3];",
        "if true then declare S : 32'B[3]; S[0] = S0.b32; S[1] = S1.b32; S[2] = S2.b32 endif;",
    ),
    # Exceptions are not modelled.
    ("TRAPSTS.INVALID = 1;", "nop();"),
)

APPROXIMATIONS: tuple[Rewrite, ...] = (
    ("sqrt($0)", 'approximate("sqrt", $0)'),
    ("log2($0)", 'approximate("log2", $0)'),
    *(
        rewrite
        for one, two, cast in (
            ("16'1.0", "16'2.0", "16'F"),
            ("1.0F", "2.0F", "32'F"),
            ("1.0", "2.0", "64'F"),
        )
        for rewrite in (
            (f"{one} / sqrt($0)", 'approximate("rsq", $0)'),
            (f"{one} / $0", 'approximate("rcp", $0)'),
            (f"pow({two}, $0)", 'approximate("exp2", $0)'),
            (f"sin($0 * {cast}(PI * 2.0))", 'approximate("sin", $0)'),
            (f"cos($0 * {cast}(PI * 2.0))", 'approximate("cos", $0)'),
            (f"{cast}(sin(64'F($0) * 2.0 * PI))", 'approximate("sin", $0)'),
            (f"{cast}(cos(64'F($0) * 2.0 * PI))", 'approximate("cos", $0)'),
        )
    ),
)
"""The manuals write the exact function for an instruction that only approximates it."""


def read(pseudocode: Source, more: Iterable[Rewrite] = ()) -> Syntax:
    return rewritten(rewritten(parse(pseudocode), _SHORT_TYPES), (*_NOTATIONS, *more))


def rewritten(syntax: Syntax, rewrites: Iterable[Rewrite]) -> Syntax:
    """The first rewrite that matches a part of the tree replaces it, from the root down."""
    patterns = [(_parsed(pattern), _parsed(replacement)) for pattern, replacement in rewrites]

    def visit(part: Syntax) -> Syntax:
        for pattern, replacement in patterns:
            found: dict[str, Syntax] = {}
            if _matches(pattern, part, found):
                return _filled(replacement, {k: visit(v) for k, v in found.items()}, part)
        return part._replace(parts=tuple(map(visit, part.parts)))

    return visit(syntax)


@cache
def _parsed(text: str) -> Syntax:
    if text.endswith(";"):
        return parse(Source(text)).parts[0]
    return parse(Source(text), "expression")


def _matches(pattern: Syntax, syntax: Syntax, found: dict[str, Syntax]) -> bool:
    if pattern.kind == "hole":
        found[pattern.text] = syntax
        return True
    return (
        (pattern.kind, pattern.text) == (syntax.kind, syntax.text)
        and len(pattern.parts) == len(syntax.parts)
        and all(_matches(a, b, found) for a, b in zip(pattern.parts, syntax.parts, strict=True))
    )


def _filled(template: Syntax, found: dict[str, Syntax], replaced: Syntax) -> Syntax:
    if template.kind == "hole":
        return found[template.text]
    parts = tuple(_filled(part, found, replaced) for part in template.parts)
    return template._replace(parts=parts, position=replaced.position)
