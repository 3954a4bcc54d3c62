import random
from dataclasses import replace

import pytest
from listings.test_text import FILE, instructions, side
from waits.campaign import three_forms
from waits.corpus import module

from smtsem.claims.check import check
from smtsem.core.errors import InputError, Position, SmtsemError, Source, Unsupported
from smtsem.core.proof import Proof, Side
from smtsem.core.tools import TRIPLE, find_tool, run_tool
from smtsem.listings import read_listing

pytestmark = pytest.mark.skipif(not find_tool("llc"), reason="needs LLVM's tools")

MACROS = """\
.set base, 4
.macro copy to, from
  v_mov_b32 v[base + \\to], v\\from
.endm
start:
  copy 0, 1
.rept 2
  s_nop 0
.endr
1: s_cbranch_scc1 1b
.Lend:
"""


def words(text):
    return Side("words", Source(text, Position("words")))


@pytest.fixture
def assemble(tmp_path):
    def run(text, target, *options):
        path = tmp_path / "code.o"
        arguments = [f"-triple={TRIPLE}", f"-mcpu={target}", "-filetype=obj", "-o", path, *options]
        assert not run_tool(find_tool("llvm-mc"), arguments, text).stderr
        return Side("object", Source("", Position(str(path))), binary=path.read_bytes())

    return run


def test_macros_stand_at_the_line_that_invokes_them():
    listing = read_listing(side(MACROS, labels=("start", ".Lend")), "gfx900")
    assert instructions(listing)[:3] == ["v_mov_b32_e32 v4, v1", "s_nop 0", "s_nop 0"]
    assert listing.source.position(2).line == 6


def test_the_assemblers_complaint_has_our_position():
    with pytest.raises(InputError) as caught:
        read_listing(side(MACROS.replace("copy 0, 1", "copy 0, 999")), "gfx900")
    assert caught.value.position == Position("code.s", 6, 3)


def test_each_is_enumerated_for_the_assembler():
    after = side(".set n, ${n}\nv_mov_b32 v0, n + n")
    proof = Proof("", Position(""), after, side("v_mov_b32 v0, ${2 * n}"), target="gfx900")
    assert check(replace(proof, each={"n": range(9)})).verdict == "proved"


def test_words_are_disassembled_and_keep_their_places():
    listing = read_listing(words("0x7e0002ff, 00001234 ; a literal\n7E020300"), "gfx900")
    assert instructions(listing) == ["v_mov_b32_e32 v0, 0x1234", "v_mov_b32_e32 v1, v0"]
    assert listing.source.position(2) == Position("words", 2, 1)


@pytest.mark.parametrize(
    ("text", "words_of_message"),
    [("7e02", "not a 32-bit word"), ("ffffffff", "no instruction"), ("7e0002ff", "middle")],
)
def test_bad_words(text, words_of_message):
    with pytest.raises(InputError, match=words_of_message):
        read_listing(words(text), "gfx900")


def test_a_rotating_swizzle_keeps_the_mask_that_llvm_does_not_print():
    listing = read_listing(words("D8D4C25B 00000001"), "gfx1100")
    assert instructions(listing) == ["ds_swizzle_b32 v0, v1 offset:0xc25b"]


def test_bits_that_the_disassembler_drops_are_not_ignored():
    negated = read_listing(words("D11F0000 20020501"), "gfx900")
    assert instructions(negated) == ["v_add_f16_e64 v0, -v1, v2"]
    for encoded, message in (
        ("D11F0800 20020501", "modifier bits"),
        ("BE810102", "not aligned"),
        ("60060CF2", "a constant"),  # an inline 1.0, which v_max_i16 reads as 0
    ):
        with pytest.raises(Unsupported, match=message):
            read_listing(words(encoded), "gfx900")


def test_nor_are_those_of_the_dpp_word():
    with pytest.raises(Unsupported, match="modifier bits"):
        read_listing(words("7E00D4FA FF210104"), "gfx1100")


def test_a_literal_is_not_cut_to_the_16_bits_that_are_printed():
    (whole,) = instructions(read_listing(words("CC220004 03FE0204 00003F80"), "gfx1200"))
    assert whole.endswith("0x3f80")
    with pytest.raises(Unsupported, match="a constant"):
        read_listing(words("CC220004 03FE0204 40003F80"), "gfx1200")


def test_gfx12_has_halves_of_registers_in_words_and_macros():
    for code in (words("65000501"), side(".set n, 1\nv_add_f16 v0.h, v[n].l, v2.l")):
        assert instructions(read_listing(code, "gfx1200")) == ["v_add_f16_e32 v0.h, v1.l, v2.l"]


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (".set n, 1 << 20\n.rept n * n ; many\ns_nop 0\n.endr", 2, "below a million"),
        (".rept 5000\n.rept 5000\ns_nop 0\n.endr\n.endr", 1, "below a million"),
        (".macro m n\n.rept \\n\ns_nop 0\n.endr\n.endm\nm 1<<30", 6, "below a million"),
        (".fill 1 << 20, 4, 0", 1, "a million words"),
        (".zero 1 << 34", 1, "time, memory or space"),
    ],
)
def test_what_expands_too_far_is_refused(text, line, message):
    with pytest.raises(InputError, match=message) as caught:
        read_listing(side(text), "gfx900")
    assert caught.value.position.line == line


def test_a_descriptor_is_the_same_from_text_and_from_bytes(assemble, tmp_path):
    binary = assemble(FILE, "gfx1100", "-mattr=+wavefrontsize64")
    pairs = [(side(FILE, function="scale"), replace(binary, function="scale"))]
    pairs += [three_forms(module(t, [1]), t, tmp_path)[:2] for t in ("gfx803", "gfx942", "gfx1200")]
    for text, code_object in pairs:
        assert read_listing(text).descriptor == read_listing(code_object).descriptor is not None


def test_an_address_left_to_the_linker_is_not_read_as_zero(assemble):
    with pytest.raises(Unsupported, match="address of table"):
        read_listing(assemble("f: v_mov_b32 v0, table@abs32@lo\ns_endpgm", "gfx900"))


def test_a_function_with_a_changed_constant_is_not_the_same(assemble):
    text = ".type f,@function\nf: v_mov_b32 v0, 1\ns_setpc_b64 s[30:31]"
    proof = Proof("", Position(""), assemble(text, "gfx900"), side(text), target="gfx900")
    assert check(proof).verdict == "proved"
    assert check(replace(proof, before=side(text.replace("v0, 1", "v0, 2")))).verdict == "refuted"


def test_damaged_objects_give_a_listing_or_a_message(assemble):
    good, chance = assemble(FILE, "gfx1100", "-mattr=+wavefrontsize64"), random.Random(1)
    outcomes = set()
    for trial in range(16):
        damaged = bytearray(good.binary[: 100 * trial] if trial < 4 else good.binary)
        for _ in range(4 if damaged else 0):
            damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        try:
            read_listing(replace(good, binary=bytes(damaged), function="helper"))
            outcomes.add("read")
        except SmtsemError:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}
