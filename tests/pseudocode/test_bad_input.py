"""Slips and extremes in pseudocode, conditions and `${...}` get a message, never a crash."""

import random
import re

import pytest

from smtsem.claims.each import instances
from smtsem.core.errors import InputError, Position, SmtsemError, Source, Unsupported
from smtsem.core.proof import Proof, Side
from smtsem.core.targets import machine_for
from smtsem.pseudocode.conditions import read_condition
from smtsem.pseudocode.wave import read_pseudocode

MACHINE = machine_for("gfx1100")
SIDE = """
declare t : 32'B[32]; declare k : 8'U[4];
F = lambda(a, b) ( if a > b then return a - b endif; return max(a, b) );
for i in 0 : 31 do t[i] = VGPR[i ^ 1][0].u32; VCC[i] = t[i][3] endfor;
for i in 0 : 3 do if EXEC[i].u1 then k[i] = F(t[i], 3U)[7 : 0] elsif SCC then break endif endfor;
{ SGPR[1], SGPR[0] } = 64'U(signext(SGPR[2][M0 +: 8].i8)) << 2 ** 2;
VGPR[2][1].f32 = SCC ? fma(SGPR[3].f32, 0.5F, 1e3) : -32'F(SGPR[4].f16);
n = 0; while n < 2 do n += 1; store("lds", n, load("memory", SGPR[6].u64, 16)) endwhile
"""
CONDITION = (
    "all(at(v1, lane ^ 1).i32 <= old(v[2:3])[31:0].i32) && sum(exec[lane]) == popcount(s[0:1])"
    " || v0.f32 * 2.0 > 1.5F || !inactive_lanes_unchanged || { scc, m0[3:0] } != 5'0x11"
)
PLACEHOLDER = "v_mov_b32 v${a % 4}, ${(n << 2 | ~a & 0xf) - n[3:1] * 2 ** a} ${a > 1 ? w : -n / 3}"
TOKEN = re.compile(r"\w+|\s+|.")
PIECES = [
    *"()[]{},.:;?=!-'\"$\0é", "0", "-1", "64", "4096", "4097", "0.5", "1e999", "0b2", "0x",
    '"lds"', "$0", "${", "**", "<<", "/", "u1", "f64", "bf16", "f7", "b4096", "i1", "0'U", "1'1U",
    "7'F", "VGPR", "SGPR", "EXEC", "MEM", "lane", "laneId", "old", "return", "break", "²", "٣",
    "9" * 99,
]  # fmt: skip


def side(text):
    return read_pseudocode(Source(text), MACHINE)


def condition(text):
    return read_condition(Source(text), MACHINE)


def filled(text):
    each = {"a": [1, 2], "n": range(64), "w": ["glc"]}
    proof = Proof("p", Position("p"), Side("asm", Source(text)), each=each)
    for case in instances(proof, lambda instance: instance):
        if isinstance(case, SmtsemError):
            raise case


def damaged(text, choices):
    """Most changes keep a token's class, so that the text gets past the grammar."""
    tokens = TOKEN.findall(text)
    for _ in range(choices.randint(1, 2)):
        place = choices.choice([k for k, token in enumerate(tokens) if token.strip()])
        pool = choices.choice([tokens, PIECES])
        alike = [each for each in pool if each[:1].isalnum() == tokens[place][0].isalnum()]
        tokens[place] = choices.choice(choices.choice([alike, alike, pool]))
    return "".join(tokens)


@pytest.mark.parametrize(
    ("read", "text"),
    [(side, SIDE), (condition, CONDITION), (filled, PLACEHOLDER)],
    ids=["side", "condition", "placeholder"],
)
def test_damaged_text_is_read_or_refused_at_a_position(read, text):
    read(text)
    choices, outcomes = random.Random(0), set()
    for _ in range(400):
        try:
            read(damaged(text, choices))
            outcomes.add("read")
        except (InputError, Unsupported) as error:
            assert error.position, error
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (condition, "v0 == 3 or scc", "write || for 'or'"),
        (condition, "not scc", "write ! for 'not'"),
        (condition, "v0 = 3", "a comparison is =="),
        (condition, "inactive_lane_unchanged", "did you mean 'inactive_lanes_unchanged'"),
        (condition, "exce == -1", "did you mean 'exec'"),
        (condition, "exec == 0xffffffffffffffff", "0xffffffffffffffff does not fit in 32 bits"),
        (side, "while 1 do SCC = 0 endwhile", "runs more than 10000 times"),
        (side, "# swap", "a comment starts with //"),
        (side, "SGPR[0] = S0.u32", "the registers are VGPR[lane][n]"),
        (side, "VGPR[laneId][0] = 1", "loop over laneId"),
        (side, "SGPR[0] = MEM[0].b32", 'use load("memory"'),
        (side, "SGPR[0] = 0x" + "9" * 9999, "more than 2048 characters"),
        (side, "SGPR[0] = " + "1 + " * 99999 + "1", "more than 65536 characters"),
        (filled, "${" + "9" * 9999 + "}", "more than 2048 characters"),
        (filled, "${4095 ** 4095}", "more than 8192 bits"),
        (filled, "${(1 << 4096) * (1 << 4096)}", "more than 8192 bits"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_the_message_says_what_to_change(read, text, message):
    with pytest.raises((InputError, Unsupported), match=re.escape(message)):
        read(text)
