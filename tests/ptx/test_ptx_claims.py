"""PTX against AMD code and against PTX, where the prover meets what is special to PTX."""

import re

import pytest
from ir_proofs import decide, function, side

from smtsem.claims.check import check
from smtsem.core.errors import Position, Source
from smtsem.core.proof import Proof, Side

REGISTERS = {"a": "v0", "b": "v1", "c": "v2", "d": "v3", "e": "v4"}
FMA = "v_fma_f32 v3, v0, v1, v2"
MAXIMUM_OF_ACTIVE_LANES = """
    s_or_saveexec_b32 s0, -1; v_cndmask_b32 v5, 0, v0, s0
    v_max_u32_dpp v5, v5, v5 row_xmask:1; v_max_u32_dpp v5, v5, v5 row_xmask:2
    v_max_u32_dpp v5, v5, v5 row_xmask:4; v_max_u32_dpp v5, v5, v5 row_xmask:8
    v_permlanex16_b32 v6, v5, 0, 0; s_mov_b32 exec_lo, s0; v_max_u32 v3, v5, v6
"""
BUTTERFLY = "mov.b32 d, a;" + "".join(
    f"shfl.sync.bfly.b32 t, d, {n}, 31, -1; add.u32 d, d, t;" for n in (16, 8, 4, 2, 1)
)


def result_of(ptx, after, language="asm", **keys):
    if language == "asm":
        after = after.replace(";", "\n")
        keys["bind"] = {n: r for n, r in REGISTERS.items() if re.search(rf"\b{n}\b", ptx)}
    sides = Side(language, Source(after)), Side("ptx", Source(ptx))
    return check(Proof("claim", Position("claim"), *sides, target="gfx1100", **keys))


@pytest.mark.parametrize(
    ("ptx", "right", "wrong"),
    [
        ("mul.f32 t, a, b; add.f32 d, t, c;", FMA, "v_fma_f32 v3, v0, v2, v1"),
        (
            "mul.rn.f32 t, a, b; add.rn.f32 d, t, c;",
            "v_mul_f32 v3, v0, v1; v_add_f32 v3, v3, v2",
            FMA,
        ),
        ("mul.rn.f32 t, a, b; neg.f32 d, t;", "v_mul_f32 v3, -v1, v0", "v_mul_f32 v3, v1, v0"),
        (
            "min.f32 d, a, b;",
            "v_max_f32 v5, v0, v0; v_max_f32 v6, v1, v1; v_min_f32 v3, v5, v6",
            "v_min_f32 v3, v0, v1",  # a signaling NaN wins here
        ),
        ("cvt.rzi.s32.f32 d, a;", "v_cvt_i32_f32 v3, v0", "v_cvt_floor_i32_f32 v3, v0"),
        (
            "sub.cc.u32 d, a, b; subc.u32 e, c, a;",
            "v_sub_co_u32 v3, vcc_lo, v0, v1; v_sub_co_ci_u32 v4, vcc_lo, v2, v0, vcc_lo",
            "v_sub_nc_u32 v3, v0, v1; v_sub_nc_u32 v4, v2, v0",
        ),
        (
            "setp.lt.u32 p, a, b; @p bra LOW; mov.u32 d, b; bra END; LOW: mov.u32 d, a; END:",
            "v_min_u32 v3, v0, v1",
            "v_min_i32 v3, v0, v1",
        ),
        (
            "redux.sync.max.u32 d, a, -1;",
            MAXIMUM_OF_ACTIVE_LANES,
            MAXIMUM_OF_ACTIVE_LANES.replace("v_cndmask_b32 v5, 0, v0, s0", "v_mov_b32 v5, v0"),
        ),
        (
            "shfl.sync.bfly.b32 t, a, 1, 31, -1; add.u32 d, t, a;",
            "v_add_nc_u32_dpp v3, v0, v0 quad_perm:[1,0,3,2]",
            "v_add_nc_u32_dpp v3, v0, v0 quad_perm:[2,3,0,1]",
        ),
        (
            "st.shared.u32 [a+4], b; ld.shared.s8 d, [c];",
            "ds_store_b32 v0, v1 offset:4; ds_load_i8 v3, v2; s_waitcnt lgkmcnt(0)",
            "ds_store_b32 v0, v1 offset:4; ds_load_u8 v3, v2; s_waitcnt lgkmcnt(0)",
        ),
    ],
)
def test_a_lowering_and_its_wrong_twin(ptx, right, wrong):
    assert [result_of(ptx, code).verdict for code in (right, wrong)] == ["proved", "refuted"]


def test_a_thread_index_is_not_taken_for_zero():
    assert result_of("mov.u32 d, %tid.x;", "v_mov_b32 v3, 0").verdict == "refuted"


def test_a_butterfly_sum_needs_every_lane():
    all_on = {"assume": (Source("exec == -1"),)}
    results = [
        result_of("redux.sync.add.u32 d, a, -1;", BUTTERFLY, "ptx", **k) for k in (all_on, {})
    ]
    assert [result.verdict for result in results] == ["proved", "refuted"]


def test_an_unspecified_value_may_be_fixed_but_not_brought_in():
    plain, guarded = (
        "div.u32 d, a, b;",
        "setp.eq.u32 p, b, 0; div.u32 t, a, b; selp.u32 d, 7, t, p;",
    )
    assert result_of(plain, guarded, "ptx").verdict == "proved"
    assert result_of(guarded, plain, "ptx", outputs=(Source("d"),)).verdict == "refuted"


def test_a_meeting_across_branches_is_unknown():
    vote = "vote.sync.ballot.b32 d, 1, -1;"
    ptx = f"setp.lt.u32 p, a, 16; @p bra L; {vote} ret; L: {vote}"
    result = result_of(ptx, "v_mov_b32 v3, exec_lo")
    assert (result.verdict, ".sync" in result.reason) == ("unknown", True)


def test_before_may_assume_alignment():
    ptx = "ld.global.u32 d, [p];"
    assert result_of(ptx, "and.b64 q, p, ~3; ld.global.u32 d, [q];", "ptx").verdict == "proved"
    assert result_of(ptx, "and.b64 q, p, ~7; ld.global.u32 d, [q];", "ptx").verdict == "refuted"


@pytest.mark.parametrize(("size", "verdict"), [(256, "proved"), (128, "refuted")])
def test_a_kernel_must_stay_within_its_shared_variables(size, verdict):
    kernel = """.entry k(.param .u32 n) {
        .reg .b32 i; .shared .align 4 .b8 tile[SIZE];
        ld.param.u32 i, [n]; st.shared.u32 [i], 1; st.shared.u32 [tile], 2;
    }"""
    before, after = (kernel.replace("SIZE", str(each)) for each in (256, size))
    assert result_of(before, after, "ptx").verdict == verdict


def test_a_fragment_against_a_translators_ir():
    pytest.importorskip("llvmlite")
    ptx = "mul.rn.f32 t, a, b; add.rn.f32 d, t, c;"
    ir = """define float @f(float %a, float %b, float %c) {
      %product = fmul float %a, %b
      %d = fadd float %product, %c
      ret float %d
    }"""
    assert result_of(ptx, ir, "llvm").verdict == "proved"
    assert result_of(ptx, ir, "llvm", outputs=(Source("d"),)).verdict == "proved"
    assert result_of(ptx, ir.replace("fadd", "fsub"), "llvm").verdict == "refuted"
    assert "named like one of d, t" in result_of(ptx, ir.replace("%d", "%r"), "llvm").reason


@pytest.mark.parametrize(("alignment", "verdict"), [(8, "proved"), (4, "refuted")])
def test_merged_loads_must_be_aligned(alignment, verdict):
    def kernel(loads):
        return f""".entry k(.param .u64 .ptr .global .align {alignment} from) {{
            .reg .b64 p; .reg .b32 a, b; ld.param.u64 p, [from]; {loads}
            add.u32 a, a, b; st.global.u32 [p], a;
        }}"""

    apart = kernel("ld.global.u32 a, [p]; ld.global.u32 b, [p+4];")
    assert result_of(apart, kernel("ld.global.v2.u32 {a, b}, [p];"), "ptx").verdict == verdict


def test_a_load_that_may_be_stale_cannot_be_brought_in():
    plain = "st.global.u32 [p], a; ld.global.u32 d, [p];"
    stale = plain.replace("ld.global", "ld.global.nc")
    assert result_of(stale, plain, "ptx").verdict == "proved"
    assert result_of(plain, stale, "ptx").verdict == "unsupported"


def test_exit_is_not_taken_for_a_return():
    assert result_of(".func f() { ret; }", ".func f() { exit; }", "ptx").verdict == "unsupported"


@pytest.mark.parametrize(("opcode", "verdict"), [("add", "proved"), ("sub", "refuted")])
def test_ptx_may_replace_the_float_arithmetic_of_ir(opcode, verdict):
    ir = function("float (float %a, float %b)", "%d = fadd float %a, %b | ret float %d")
    assert decide(side(ir), side(f"{opcode}.rn.f32 d, a, b;", "ptx")).verdict == verdict


@pytest.mark.parametrize(("qualifier", "verdict"), [(".nc", "proved"), ("", "refuted")])
def test_only_a_non_coherent_load_may_move_above_a_store(qualifier, verdict):
    store, load = "st.global.u32 [p], a;", "ld.global{}.u32 d, [q];"
    assert (
        result_of(store + load.format(qualifier), load.format("") + store, "ptx").verdict == verdict
    )
