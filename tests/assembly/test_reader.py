import random

import pytest
from assembly.running import read, run

from smtsem import holes
from smtsem.assembly.reader import parse_assembly
from smtsem.core.errors import InputError, Source, Unsupported
from smtsem.core.targets import machine_for
from smtsem.emulator.states import state_from_json
from smtsem.tracing.trace import run_wave

LOOP = """\
s_mov_b32 s0, 0
again:
s_add_u32 s0, s0, 100
s_cmp_lt_u32 s0, 300
s_cbranch_scc1 again
v_mov_b32_dpp v0, v1 quad_perm:[1,0,3,2] row_mask:0xf
s_endpgm
s_mov_b32 s0, 1
"""
SPELLINGS = {
    "plain": LOOP,
    "windows": "\ufeff" + LOOP.replace("\n", "\r\n"),
    "old Mac": LOOP.replace("\n", " ; a comment\r"),
    "upper case": LOOP.upper(),
    "tabs": LOOP.replace(" ", "\t"),
    "comments": "# 1 x\n/* a\nb: ; */ " + LOOP.replace("\n", " // 0000: BF80 /*\n\n; c\n"),
    "comment marks in comments": f"# see src/*.s\n{LOOP}# */",
    "objdump": "a.o:\tfile format elf64-amdgpu\nDisassembly of section .text:\n0000 <f>:\n" + LOOP,
    "label before code": LOOP.replace(":\n", ": "),
    "local label": LOOP.replace("again:", "1:").replace("again", "1b"),
    "offset": LOOP.replace("again:", "").replace("again", "65531"),
    "negative offset": LOOP.replace("again:", "").replace("again", "-5"),
    "no commas": LOOP.replace(", ", " "),
    "spaces": LOOP.replace(",", " , ").replace(":[", " : [ "),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_spellings_of_one_listing(name):
    ran = run(SPELLINGS[name], "gfx942", {"v1": [1, 2]})
    assert (ran.value("s0"), ran.lanes("v0")[:2]) == (300, [2, 1])


@pytest.mark.parametrize(
    ("macro", "offset"),
    [
        ("QUAD_PERM,1,0,2,3", 0x80E1),
        ('BITMASK_PERM,"01pip"', 0x0907),
        ("BROADCAST,8,3", 0x0078),
        ("SWAP,16", 0x401F),
        ("REVERSE,8", 0x1C1F),
        ("ROTATE,1,5", 0xC4A0),
        ("FFT,5", 0xE005),
    ],
)
def test_swizzle_macros(macro, offset):
    (step,) = read(f"ds_swizzle_b32 v0, v1 offset:swizzle({macro})").steps
    assert step.detail.modifiers == {"offset": offset}


@pytest.mark.parametrize(
    ("target", "text", "column", "message"),
    [
        (
            "gfx942",
            "v_mvo_b32 v0, v1",
            1,
            "unknown instruction 'v_mvo_b32'; did you mean 'v_mov_b32'",
        ),
        ("gfx942", "v_permlane16_swap_b32 v0, v1", 1, "gfx942 has no .*, which is on gfx950"),
        ("gfx942", "v_mov_b32 v0", 1, "takes 2 operands, not 1"),
        ("gfx942", "v_mov_b32 s0, v1", 11, "expected a VGPR of 32 bits, not s0"),
        ("gfx942", "v_mov_b32 v0, vcc_low", 15, "did you mean 'vcc_lo'"),
        ("gfx942", "v_mov_b32 v256, 0", 11, "the last is v255"),
        ("gfx942", "v_mov_b32 v0,, v1", 14, "expected an operand"),
        ("gfx942", "v_mov_b32 v0, (1", 16, "unexpected end of input"),
        ("gfx942", "v_mov_b32 v0, 1 / 0", 15, "division by zero"),
        ("gfx942", "v_mov_b32 v0, 0x100000000", 15, "does not fit in 32 bits"),
        ("gfx942", "v_mov_b32 v0, null", 15, "not null"),
        ("gfx942", "v_mov_b32 v0, v1 row_xmask:1", 18, "gfx942 has no row_xmask"),
        ("gfx942", "v_mov_b32 v0, v1 row_shl:16", 18, "from 1 to 15"),
        ("gfx942", "v_mov_b32 v0, v1 row_shl:1 row_msk:1", 28, "did you mean 'row_mask'"),
        ("gfx942", "v_mov_b32 v0, v1 row_shl:1 row_shr:1", 28, "contradicts"),
        ("gfx942", "v_mov_b32_dpp v0, v1 row_shift:1", 22, "did you mean 'row_sh"),
        ("gfx942", "v_mov_b32_dpp v0, v1", 1, "needs a control"),
        ("gfx942", "v_mov_b64 v[0:1], v[2:3] row_shl:1", 26, "takes no 'row_shl'"),
        ("gfx942", "v_mov_b64 v[1:2], 0", 11, "multiple of 2"),
        ("gfx942", "s_mov_b64 s[1:2], 0", 11, "multiple of 2"),
        ("gfx942", "v_cmp_eq_u32 vcc, v0, v1 row_shl:1", 1, "cannot take DPP"),
        ("gfx942", "v_add_u32 v0, -v1, v2", 15, "cannot take neg"),
        ("gfx942", "v_add_u32 v0, s0, s1", 1, "constant bus carries 1"),
        ("gfx942", "v_add3_u32 v0, v1, v2, 100", 24, "no literal"),
        ("gfx942", "s_add_u32 s0, 100, 101", 1, "only one literal"),
        ("gfx942", "s_waitcnt vmcmt(0)", 11, "did you mean 'vmcnt'"),
        ("gfx942", "s_waitcnt lgkmcnt(16)", 11, "from 0 to 15"),
        ("gfx942", "s_branch nowhere", 1, "no label 'nowhere'"),
        ("gfx803", "ds_swizzle_b32 v0, v1 offset:swizzle(FFT,1)", 23, "no FFT macro"),
        ("gfx1100", "v_cmp_eq_u32 vcc, v0, v1", 14, "expected vcc_lo, not vcc"),
        ("gfx1100", "v_add_nc_u16 v0.l, v1.l, v2.l op_sel:[1,0,0]", 1, "contradicts v1.l"),
        ("gfx1100", "v_dual_mov_b32 v0, v1", 1, "cannot stand alone"),
        ("gfx1100", "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v2, v2", 1, "even and the other odd"),
        ("gfx1100", "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v5", 1, "same bank"),
    ],
)
def test_errors_name_the_cause_and_the_place(target, text, column, message):
    with pytest.raises(InputError, match=message) as caught:
        read(f"s_nop 0\n  {text}", target)
    assert caught.value.position[1:] == (2, 2 + column)


def test_half_of_a_register_may_have_a_computed_number():
    ran = run("v_mov_b16 v[0].l, v[3 - 2].H", "gfx1100", {"v1": 0x12345678})
    assert ran.value("v0") == 0x1234


def test_a_mistake_is_reported_before_what_is_unsupported():
    with pytest.raises(InputError, match=":2:"):
        read("s_getpc_b64 s[0:1]\nv_mov_b32 v0")


@pytest.mark.parametrize(
    "text",
    [
        "v_mov_b32 v0, " + "(" * 3000,
        "v_mov_b32 v0, " + "-" * 3000 + "1",
        "x" * 10**6,
        "/* x",
        "a:\na:",
    ],
    ids=["brackets", "signs", "long line", "open comment", "label twice"],
)
def test_input_past_a_limit_is_refused(text):
    with pytest.raises(InputError):
        read(text)


def test_damaged_lines_never_crash_the_reader():
    lines = [
        *LOOP.splitlines(),
        "v_fma_f16 v0.h, -|v1.l|, 1.5, s2 op_sel:[0,0,1,1] clamp mul:2",
        "v_dual_fmaak_f32 v0, v1, v2, lit(3) :: v_dual_mov_b32 v1, v[2]",
        'ds_swizzle_b32 v0, v1 offset:swizzle(BITMASK_PERM,"01pip")',
        "s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT)",
        "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)",
        "global_load_b64 v[0:1], v2, s[0:1] offset:-8 glc",
    ]
    pieces = [
        *'[](),:|-$."\0é',
        "::",
        "1e999",
        "0x",
        "$0",
        "a@b",
        "[1,2]",
        "[v0,v2]",
        "f()",
        " off",
    ]
    pieces += [word for line in lines for word in line.split()]
    choices, refused = random.Random(0), 0
    for _ in range(1000):
        line = choices.choice(lines)
        start = choices.randrange(line.find(" ") + 1, len(line) + 1)
        text = line[:start] + choices.choice(pieces) + line[start + choices.randrange(8) :]
        try:
            read(text, "gfx1100")
        except (InputError, Unsupported) as error:
            assert error.position.file == "<text>" and "specs/" not in error.message
            refused += 1
    assert 300 < refused < 1000


def test_parsing_takes_what_has_no_definition():
    text = "a: image_load v[0:3], [v4, v7], s[0:7] dmask:0xf dim:SQ_RSRC_IMG_2D\ns_branch a"
    image, branch = parse_assembly(Source(text), machine_for("gfx1030"))
    assert (image.instruction.encoding, image.instruction.is_defined) == ("image", False)
    assert [len(each.registers) for each in image.instruction.operands] == [4, 1, 1, 8]
    assert branch.target == 0


def test_lines_of_one_shape_share_a_routine():
    first, second = read("v_and_b32 v0, 5, v1\nv_and_b32 v7, s3, v2").steps
    assert first.routine is second.routine


@pytest.mark.parametrize(
    ("text", "low", "high"),
    [
        ("v_add_u32 v0, $0, v1", -100, 0xFFFFFFFF),
        ("v_add3_u32 v0, $0, v1, v1", -16, 64),
        ("v_lshlrev_b64 v[0:1], 1, $0", -16, -1),
        ("v_add_u16 v0, $0 + 1, v1", 0, 1000),
        ("v_mov_b32 v0, v1 row_shr:$0", 1, 15),
        ("v_mov_b32 v0, v1 quad_perm:[$0,1,3-$0,0] bank_mask:$0*4", 0, 3),
        ("v_mov_b32 v0, v1 row_bcast:15 row_mask:$0", 0, 15),
        ("ds_swizzle_b32 v0, v1 offset:swizzle(ROTATE,1,$0)", 0, 31),
        ("v_bitop3_b32 v0, v0, v1, s0 bitop3:$0", 0, 255),
    ],
)
def test_a_hole_means_each_of_its_values(text, low, high):
    location, hole = holes.variable("n", low, high)
    program, choices = read(text, "gfx950", holes=[hole]), random.Random(text)
    state = {"v0": 9, "s0": 0xF0F0, "v1": [choices.getrandbits(32) for _ in range(64)]}
    for value in (low, choices.randint(low, high), high):
        inputs = state_from_json(state | {location.name: value - low}, 64, others=[location])
        expected = run(text.replace("$0", str(value)), "gfx950", state)
        assert run_wave(program, 64, inputs).state["v0"] == expected.state["v0"]


@pytest.mark.parametrize(
    ("text", "low", "high"),
    [
        ("v_add3_u32 v0, $0, v1, v1", 0, 65),
        ("v_cndmask_b32 v0, $0, v1, vcc", 0, 65),
        ("s_mov_b64 s[0:1], $0", -17, 0),
        ("v_mov_b32 v0, v1 row_shr:$0", 0, 15),
        ("v_mov_b32 v[$0], v1", 0, 1),
        ("s_branch 1\ns_mov_b32 s0, $0", 0, 65),
    ],
)
def test_a_range_that_does_not_settle_a_question_is_split(text, low, high):
    with pytest.raises(holes.NeedsValue):
        read(text, holes=[holes.variable("n", low, high)[1]])
