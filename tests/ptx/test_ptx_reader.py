"""Modules, scopes, control flow and bad input."""

import json
import random
import re

import pytest
from ptx.ptx_running import read, run

from smtsem.core.errors import InputError, Unsupported
from smtsem.pseudocode.library import SPECS, library
from smtsem.ptx.forms import slots

MODULE = """
// As a compiler writes it.
.version 9.0
.target sm_80, debug
.address_size 64
.const .align 4 .b8 table[8] = {1, 0, 0, 0, 2};
.extern .shared .align 16 .b8 dynamic[];
.extern .func (.param .b32 result) elsewhere(.param .b32 x);

.func (.param .b32 func_retval0) steps(.param .b32 steps_param_0)
{
    .reg .pred %p<3>;
    .reg .b32 %r<12>;
    .loc 1 6 0
    ld.param.u32 %r1, [steps_param_0];
    mov.u32 %r10, 0;
$L__BB0_1:
    .pragma "nounroll";
    .loc 2 440 9, function_name $L__info_string0, inlined_at 1 16 3
    setp.eq.s32 %p1, %r1, 0;
    @%p1 bra $L__BB0_2;
    shr.u32 %r1, %r1, 1;
    add.s32 %r10, %r10, 1;
    bra.uni $L__BB0_1;
$L__BB0_2:
    st.param.b32 [func_retval0+0], %r10;
    ret;
}

.visible .func (.param .b32 out) twice(.param .b32 x)
{
    .reg .b32 %r<4>;
    ld.param.u32 %r1, [x];
    { // callseq 0
    .param .b32 param0;
    st.param.b32 [param0+0], %r1;
    .param .b32 retval0;
    call.uni (retval0),
    steps,
    (param0);
    ld.param.b32 %r2, [retval0+0];
    }
    add.s32 %r3, %r2, %r1;
    st.param.b32 [out], %r3;
    ret;
}

.visible .entry kernel(
    .param .u64 .ptr .global .align 1 p, .param .align 4 .b8 pair[8], .param .u8 c)
.maxntid 64, 2, 1
.minnctapersm 2
{
    .reg .b32 %r<3>;
    .reg .b64 %rd<2>;
    .shared .align 4 .b8 buffer[256];
    ld.param.u64 %rd1, [p];
    ld.param.v2.u32 {%r1, %r2}, [pair];
    st.shared.u32 [buffer+4], %r1;
    st.global.L1::evict_last.u32 [%rd1+-4], %r2;
    ret;
}
    .file 1 "a.cu"
    .section .debug_str { $L__info_string0: .b8 95,90,0 }
"""


def test_the_only_kernel_is_the_default_function():
    kernel = read(MODULE)
    assert (kernel.name, kernel.kind, kernel.largest_workgroup) == ("kernel", "kernel", 128)
    layout = [(each.name, each.width, each.alignment) for each in kernel.parameters]
    assert layout == [("p", 64, 8), ("pair", 64, 4), ("c", 8, 1)]


def test_a_call_runs_a_loop_whose_trips_differ_by_lane():
    end = run(MODULE, function="twice", x=list(range(32)))
    assert end == {"out": [x + x.bit_length() for x in range(32)], "rules": set()}


def test_a_fragment_takes_what_it_may_read_first_and_hides_inner_registers():
    code = read("{ .reg .b32 t; add.u32 t, a, 1; @p mov.b32 d, t; mul.wide.u32 w, t, t; }")
    assert {(each.name, each.width) for each in code.parameters} == {("a", 32), ("p", 1), ("d", 32)}
    assert {(each.name, each.width) for each in code.results} == {("d", 32), ("w", 64)}


def test_guards_exits_and_inactive_lanes_keep_old_values():
    text = "setp.lt.u32 p, a, 2; @!p mov.u32 d, 7; @p exit; add.u32 d, d, a;"
    end = run(text, exec_mask=0b0111, a=list(range(32)), d=1)
    assert end["d"][:4] == [1, 1, 9, 1]


def test_a_jump_table():
    text = "T: .branchtargets A, B; brx.idx i, T; A: mov.u32 d, 5; ret; B: mov.u32 d, 6;"
    assert run(text, i=[0, 1] * 16) == {"d": [5, 6] * 16, "rules": set()}
    assert run(text, i=2)["rules"] == {".undefined"}


def test_a_uniform_branch_that_diverges_is_undefined():
    text = "@p bra.uni END; mov.u32 d, 1; END:"
    assert run(text, p=[0, 1] * 16)["rules"] == {".undefined"}
    assert run(text, 64, p=[0] * 32 + [1] * 32)["rules"] == set()


def test_vectors_and_narrow_values_go_through_memory():
    text = """
        .reg .v2 .b32 v; .local .align 4 .b8 slot[4]; .shared .b32 words[32];
        st.local.u32 [slot], a;
        ld.local.v2.s8 v, [slot+2];
        add.s32 d, v.x, v.y;
        atom.shared.add.u32 before, [words+4], 2;
        ld.shared.u32 total, [words+4];
    """
    end = run(text, a=0x03FE0000)
    assert (end["d"][0], end["before"][:3], end["total"][0]) == (1, [0, 2, 4], 64)


def test_a_register_that_is_never_set_is_unspecified():
    text = ".func (.reg .b32 d) f() { .reg .b32 t; mov.b32 d, t; }"
    assert run(text)["rules"] == {"ptx-unset-register"}


@pytest.mark.parametrize(
    ("literal", "value"),
    [("010", 8), ("0b101U", 5), ("-1", 2**32 - 1), ("WARP_SZ - 1 | 1 << 8", 287)],
)
def test_integer_constants(literal, value):
    assert run(f"mov.u32 d, {literal};\r\n")["d"][0] == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("prnt.b32 d, a, b, c;", r"1:1: 'prnt' is not a PTX instruction; did you mean 'prmt'"),
        ("ADD.U32 d, a, b;", "did you mean 'add'"),
        ("shf.r.warp.b32 d, a, b, c;", "no qualifier .warp; did you mean 'wrap'"),
        ("mul.u32 d, a, b;", r"not a form of mul; the nearest takes lo\|hi"),
        ("add.u32 d, a;", "takes 3 operands, not 2"),
        ("add.u32 d, a, b", "is a ';' or a ',' missing"),
        ("add.u32 d, a, b;\nadd.u64 e, d, 1;", "2:1: %d has 32 bits, where 64 are needed"),
        ("add.u32 1, a, b;", "must go to a register"),
        ("add.f32 d, a, 1;", "written as 1.0"),
        ("add.u32 d|p, a, b;", "must go to a register"),
        ("cvt.ftz.f64.f16 d, a;", "1:1: .ftz needs"),
        ("lop3.b32 d, a, b, c, t;", "must be a constant"),
        ("mov.u32 d, 089;", "not an octal number"),
        ("mov.u32 d, 1 / 0;", "division by zero"),
        ("mov.u32 d, %tid.q;", "not declared"),
        ("mov.u32 d, %a; mov.u32 e, a;", "one name"),
        ("LOOP: bra LOPP;", "did you mean 'LOOP'"),
        ("L: L: ret;", "defined twice"),
        (".entry k() { .reg .b32 %r<2>; mov.b32 %r2, 0; }", "%r2 is not declared"),
        (".entry k(.param .u32 n) { .reg .b32 r; ld.param.u32 r, [n+4]; }", "outside its param"),
        (".entry a() { ret; } .entry b() { ret; }", "must pick one of a, b"),
        ("// nothing", "no PTX code"),
        ("{" * 500 + "}" * 500, "nested more than"),
    ],
)
def test_bad_input_is_named(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "sin.approx.f32 d, a;",
        "div.approx.f32 d, a, b;",
        "cvt.rn.satfinite.e4m3x2.f32 d, a, b;",
        "atom.global.add.f32 d, [p], a;",
        "cvta.shared.u64 d, a;",
        "mov.u32 d, %clock;",
        "mov.u32 d, %envreg3;",
        "tex.1d.v4.s32.s32 {a, b, c, d}, [t, {x}];",
        ".global .u32 counter; ld.global.u32 d, [counter];",
        ".address_size 32 mov.u32 d, 1;",
        ".func f() { call f; }",
    ],
)
def test_valid_ptx_with_no_meaning_is_unsupported(text):
    with pytest.raises(Unsupported):
        read(text)


def test_damaged_text_never_crashes_the_reader():
    rng, refused = random.Random(7), 0
    words = MODULE.replace(",", " , ").replace(";", " ; ").replace("\n", " \n ").split(" ")
    solid = [i for i, word in enumerate(words) if word.strip()]
    for _ in range(150):
        damaged = words.copy()
        damaged[rng.choice(solid)] = rng.choice([words[rng.choice(solid)], "", "_", "!", "{1}"])
        try:
            read(" ".join(damaged), function=rng.choice(["twice", "kernel"]))
        except (InputError, Unsupported) as error:
            assert error.position
            refused += 1
    assert refused > 50


def test_the_run_command_takes_names_with_or_without_a_percent_sign(cli, tmp_path):
    path = tmp_path / "sum.ptx"
    path.write_text("mov.u32 t, %tid.x; add.u32 d, a, %b; add.u32 d, d, t;")
    ran = cli("run", path, "--set=a=5", "--set=%b=1", "--set=workitem_id.x=lane", "--json", "-")
    assert json.loads(ran.out)["state"]["%d"][:2] == ["0x6", "0x7"]
    assert "did you mean '%b'" in cli("run", path, "--set=%bb=1").err


def test_unreachable_code_is_passed_over():
    assert run("mov.u32 d, 1; bra END; mov.u32 d, 2; END: ret;")["d"][0] == 1


def test_the_spec_command_shows_an_opcode_with_its_rules(cli):
    out = cli("spec", "shfl.sync.up.b32").out
    assert "function ptx_shuffle_source" in out and "rule ptx-absent-source" in out


def test_each_qualifier_that_a_body_asks_about_is_in_some_header():
    definitions = [d for name in library().names("ptx") for d in library().versions("ptx", name)]
    offered = {word for each in definitions for slot in slots(each) for word in slot.words}
    text = "".join(path.read_text() for path in (SPECS / "ptx").glob("*.isa"))
    asked = set(re.findall(r'has\("([^"]*)"\)', text))
    assert len(asked) > 40 and asked <= offered


def test_parameters_are_read_through_their_addresses():
    text = """.func (.reg .b32 d) f(.param .b8 small, .param .b32 large, .param .b32 n) {
        .reg .b64 p, q; .reg .b32 i; .reg .pred first;
        ld.param.b32 i, [n]; setp.eq.u32 first, i, 0;
        mov.b64 p, small; mov.b64 q, large+1; mad.wide.u32 q, i, 1, q;
        selp.b64 p, p, q, first; ld.param.s8 d, [p];
    }"""
    end = run(text, small=0x80, large=0x44332211, n=[0, 1, 2, 0] * 8)
    assert (end["d"][:3], end["rules"]) == ([0xFFFFFF80, 0x33, 0x44], set())
    assert run(text, n=3)["rules"] == {".undefined"}
