import pytest
from waits.helpers import mends

DPP = "v_mov_b32_dpp v3, v2 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf"
WRITE = "v_mov_b32 v2, 0"
CMP = "v_cmp_eq_u32 vcc, v0, v1"
CMPX = "v_cmpx_eq_u32 vcc, v0, v1"
FIRST = "v_readfirstlane_b32 s4, v0"
USE = "v_mov_b32 v9, v2"
SDWA = "v_mov_b32_sdwa v2, v0 dst_sel:{} dst_unused:UNUSED_PAD".format
DOT = "v_dot4_u32_u8 v2, {}, v1, {}".format
MFMA = "v_mfma_f32_32x32x2f32 a[0:15], v0, v1, a[0:15]"
XDL = "v_mfma_f32_16x16x16f16 a[{}], v[0:1], v[2:3], a[{}]".format
TARGETS = ("gfx900", "gfx90a", "gfx942", "gfx950")

# The wait states on each of TARGETS; None where an instruction does not exist.
PAIRS = [
    (WRITE, DPP, 2, 2, 2, 2),
    ("v_mov_b32 v3, 0", DPP, 2, 2, 2, 2),
    ("v_mov_b32 v4, 0", DPP, 0, 0, 0, 0),
    (CMPX, DPP, 5, 5, 5, 5),
    ("s_mov_b64 exec, -1", DPP, 0, 0, 0, 0),
    (FIRST, "v_readlane_b32 s5, v1, s4", 4, 4, 4, 4),
    (FIRST, "v_writelane_b32 v1, s4, 3", 0, 0, 2, 2),
    ("s_mov_b32 s4, 0", "v_readlane_b32 s5, v1, s4", 0, 0, 0, 0),
    (FIRST, "global_load_dword v1, v0, s[4:5]", 5, 5, 5, 5),
    (FIRST, "s_load_dword s0, s[4:5], 0", 0, 0, 0, 0),
    (CMP, "v_div_fmas_f32 v0, v1, v2, v3", 4, 4, 4, 4),
    (CMP, "v_cndmask_b32 v0, v1, v2, vcc", 0, 0, 2, 2),
    ("v_cmp_eq_u32_e32 v0, v1", "v_cndmask_b32_e32 v0, v1, v2", 0, 0, 2, 2),
    ("v_add_co_u32 v0, vcc, v1, v2", "v_addc_co_u32 v3, vcc, v4, v5, vcc", 0, 0, 2, 2),
    ("v_add_co_u32 v0, vcc, v1, v2", "v_add_co_u32 v3, vcc, v4, v5", 0, 0, 0, 0),
    (CMP, "v_mov_b32 v0, src_vccz", 5, 5, None, None),
    (WRITE, "v_readfirstlane_b32 s0, v2", 0, 0, 1, 1),
    (CMPX, "v_readfirstlane_b32 s0, v2", 0, 0, 4, 4),
    (CMPX, USE, 0, 0, 0, 0),
    (SDWA("WORD_1"), USE, 0, 0, 1, 1),
    (SDWA("DWORD"), USE, 0, 0, 0, 0),
    ("v_mad_u16 v2, v0, v0, v0 op_sel:[0,0,0,1]", USE, 0, 0, 1, 1),
    ("v_add_i16 v2, v0, v0 op_sel:[0,0,1]", USE, 0, 0, 1, 1),
    ("v_mad_u16 v2, v0, v0, v0 op_sel:[0,0,1,0]", USE, 0, 0, 0, 0),
    ("v_rcp_f32 v2, v0", USE, 0, 0, 1, 1),
    ("v_rcp_f32 v2, v0", "v_sqrt_f32 v3, v2", 0, 0, 0, 0),
    (WRITE, "v_permlane32_swap_b32 v2, v3", None, None, None, 2),
    (CMPX, "v_permlane16_swap_b32 v2, v3", None, None, None, 4),
    ("global_store_dwordx4 v[0:1], v[2:5], off", WRITE, 1, 1, 2, 2),
    ("global_store_dwordx2 v[0:1], v[2:3], off", WRITE, 0, 0, 0, 0),
    ("buffer_store_dwordx4 v[2:5], off, s[0:3], 0", WRITE, 1, 1, 2, 2),
    ("buffer_store_dwordx4 v[2:5], off, s[0:3], s4", WRITE, 0, 0, 0, 0),
    ("s_mov_b32 m0, 1", "s_movrels_b32 s0, s1", 1, 1, 1, 1),
    ("s_setreg_b32 hwreg(HW_REG_MODE), s0", "s_getreg_b32 s1, hwreg(1)", 2, 2, 2, 2),
    ("s_setreg_b32 hwreg(HW_REG_MODE), s0", "s_getreg_b32 s1, hwreg(4)", 0, 0, 0, 0),
    (DOT("v0", "v3"), USE, None, 3, 3, 3),
    (DOT("v0", "v3"), WRITE, None, 3, 3, 3),
    (DOT("v0", "v3"), DOT("v2", "v3"), None, 3, 3, 3),
    (DOT("v0", "v3"), DOT("v0", "v2"), None, 0, 0, 0),
    (DOT("v0", "v3"), "ds_write_b32 v0, v2", None, 3, 3, 3),
    ("v_mov_b32 v1, 0", MFMA, None, 2, 2, 2),
    (MFMA, MFMA, None, 0, 0, 0),
    (MFMA, "v_accvgpr_read_b32 v0, a15", None, 19, 18, 18),
    (MFMA, "v_accvgpr_read_b32 v0, a16", None, 0, 0, 0),
    (XDL("0:3", "0:3"), "ds_write_b32 v0, a1", None, 11, 7, 8),
    (XDL("0:3", "0:3"), XDL("8:11", "2:5"), None, 8, 5, 6),
    (XDL("0:3", "4:7"), "v_accvgpr_write_b32 a4, 0", None, 7, 3, 3),
]


def states(lines):
    return sum(int(line.removeprefix("s_nop ")) + 1 for line in lines)


@pytest.mark.parametrize("row", PAIRS, ids=lambda row: f"{row[0].split()[0]}-{row[1].split()[0]}")
def test_wait_states(row):
    producer, consumer, *numbers = row
    for target, needed in zip(TARGETS, numbers, strict=True):
        if needed is not None:
            assert states(mends([producer, consumer], target)) == needed, target
            between = [producer, "s_mov_b32 s9, 0", consumer]
            assert states(mends(between, target)) == max(needed - 1, 0), target


def test_the_shortest_path_counts_and_so_does_a_back_edge():
    assert mends([WRITE, "s_cbranch_scc1 on", "s_nop 7", "on:", DPP], "gfx900") == ["s_nop 0"]
    loop = ["top:", DPP, "s_nop 7", WRITE, "s_cbranch_scc1 top"]
    assert mends(loop, "gfx900") == ["s_nop 0"]


@pytest.mark.parametrize("test", ["s_cbranch_vccz end", "s_mov_b32 s0, src_vccz"])
def test_vccz_does_not_follow_a_write_of_half_of_vcc(test):
    lines = ["s_mov_b32 vcc_lo, 0", test, "end:"]
    assert mends(lines, "gfx900") == ["s_mov_b64 vcc, vcc"]
    assert mends(lines, "gfx1030", 64) == []


def test_rdna_needs_no_wait_states():
    assert mends([WRITE, DPP], "gfx1030") == []


PERMLANE = "v_permlanex16_b32 v2, v3, s0, s1"
RCP = "v_rcp_f32 v2, v0"
OTHER = "v_mov_b32 v7, 0"
WMMA = "v_wmma_f32_16x16x16_f16 v[0:7], v[{}], v[16:23], v[0:7]".format
VDST = "s_waitcnt_depctr depctr_va_vdst(0)"
AROUND_EXEC = ["v_mov_b32 v0, 0", "s_mov_b64 exec, s[0:1]", "v_mov_b32 v1, 0"]
ADD = "v_add_f32 v2, v0, v1"
SELECT = "v_cndmask_b32 v0, v1, v2, s[2:3]"
EXPOSE = "v_mov_b32 v0, s1"


@pytest.mark.parametrize(
    ("target", "wave", "lines", "wanted"),
    [
        ("gfx1100", 32, ["v_cmpx_eq_u32 v0, v1", "s_nop 7", PERMLANE], "v_mov_b32 v0, v0"),
        ("gfx1200", 32, ["v_cmpx_eq_u32 v0, v1", "v_nop", PERMLANE], "v_mov_b32 v0, v0"),
        ("gfx1100", 32, ["v_cmp_eq_u32 vcc_lo, v0, v1", PERMLANE], None),
        ("gfx1100", 32, [RCP, *[OTHER] * 5, "s_nop 7", USE], VDST),
        ("gfx1100", 32, [RCP, *[OTHER] * 6, USE], None),
        ("gfx1100", 32, [RCP, "v_rcp_f32 v5, v0", USE], VDST),
        ("gfx1100", 32, [RCP, *["v_rcp_f32 v5, v0"] * 2, USE], None),
        ("gfx1100", 32, [RCP, "s_waitcnt_depctr 0xfff", USE], None),
        ("gfx1100", 32, [RCP, "ds_store_b32 v0, v1", USE], None),
        ("gfx1100", 32, ["v_rcp_f16 v2.l, v0.l", "v_mov_b16 v3.l, v2.h"], None),
        ("gfx1100", 32, ["v_rcp_f16 v2.h, v0.l", USE], VDST),
        ("gfx1200", 32, [RCP, USE], None),
        ("gfx1100", 32, [WMMA("8:15"), WMMA("0:7")], "v_nop"),
        ("gfx1100", 32, [WMMA("8:15"), WMMA("8:15")], None),
        ("gfx1100", 64, [*AROUND_EXEC, *[OTHER] * 4, ADD], VDST),
        ("gfx1100", 64, [*AROUND_EXEC, *[OTHER] * 5, ADD], None),
        ("gfx1100", 64, [AROUND_EXEC[0], *[OTHER] * 2, *AROUND_EXEC[1:], ADD], VDST),
        ("gfx1100", 64, [AROUND_EXEC[0], *[OTHER] * 3, *AROUND_EXEC[1:], ADD], None),
        ("gfx1100", 64, [SELECT, "s_mov_b32 s3, 0", "s_mov_b32 s4, s3"],
         "s_waitcnt_depctr depctr_sa_sdst(0)"),
        ("gfx1100", 64, [SELECT, "v_readfirstlane_b32 s2, v0", "v_mov_b32 v0, s2"],
         "s_waitcnt_depctr depctr_va_sdst(0)"),
        ("gfx1100", 64, [SELECT, "v_readfirstlane_b32 s2, v0", "s_mov_b32 s4, s2"], None),
        ("gfx1100", 64, [EXPOSE, "s_mov_b32 s1, 0", EXPOSE], None),
        ("gfx1200", 32, [EXPOSE, "s_mov_b32 s0, 0", "s_mov_b32 s2, s0"],
         "s_wait_alu depctr_sa_sdst(0)"),
        ("gfx1200", 32, [EXPOSE, "s_mov_b32 s0, 0", "s_wait_alu 0xfffe", "s_mov_b32 s2, s0"], None),
        ("gfx1200", 32, [EXPOSE, "s_mov_b32 s2, 0", "s_mov_b32 s3, s2"], None),
        ("gfx1200", 32, ["s_mov_b32 s1, 0", EXPOSE, EXPOSE], None),
        ("gfx1200", 32, [EXPOSE, "v_readfirstlane_b32 s1, v0", EXPOSE],
         "s_wait_alu depctr_va_sdst(0)"),
        ("gfx1200", 32, ["v_cmp_eq_u32 vcc_lo, v0, v1", "v_cndmask_b32 v0, v1, v2, vcc_lo"] * 2,
         "s_wait_alu depctr_va_vcc(0)"),
        ("gfx1200", 32, ["top:", "s_mov_b32 s1, 0", EXPOSE, "s_cbranch_scc1 top"],
         "s_wait_alu depctr_sa_sdst(0)"),
    ],
)  # fmt: skip
def test_hazards_that_no_s_nop_closes(target, wave, lines, wanted):
    assert mends(lines, target, wave) == ([wanted] if wanted else [])
