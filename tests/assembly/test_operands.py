import itertools

import pytest
from assembly.running import read, run

from smtsem.core.errors import Unsupported

OLD = 0xAAAABBBB


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-16", 0xFFFFFFFFFFFFFFF0),
        ("-100", 0xFFFFFF9C),
        ("0xffffffff", 0xFFFFFFFF),
        ("lit(-1)", 0xFFFFFFFF),
        ("1.0", 0x3FF0000000000000),
        ("0.15915494309189532", 0x3FC45F306DC9C882),
        ("010 + 0b11", 11),
        ("1 + 2 | 4", 7),
        ("-7 / 2", 0xFFFFFFFFFFFFFFFD),
        ("-1 >> 60", 15),
        ("2 > 1", 0xFFFFFFFFFFFFFFFF),
        ("null", 0),
        ("src_scc", 1),
        ("src_vccz", 1),
        ("src_execz", 0),
        ("[s2, s3]", 0x500000004),
    ],
)
def test_a_64_bit_source(text, value):
    ran = run(f"s_mov_b64 s[0:1], {text}", "gfx1030", {"scc": 1, "s2": 4, "s3": 5})
    assert ran.value("s1") << 32 | ran.value("s0") == value


@pytest.mark.parametrize(
    ("target", "text", "value"),
    [
        ("gfx942", "v_mov_b32 v0, 1.5", 0x3FC00000),
        ("gfx942", "v_mov_b32 v0, -100", 0xFFFFFF9C),
        ("gfx942", "v_max_f32_e32 v0, abs(-2.5), v1", 0x40200000),
        ("gfx942", "v_add_f16 v0, 1.5, v1", 0x3E00),
        ("gfx942", "v_add_f16 v0, 1.0, v1", 0x3C00),
        ("gfx942", "v_add_u16 v0, 1.0, v1", 0),
        ("gfx942", "v_add_u16 v0, 0x3c00, v1", 0x3C00),
        ("gfx942", "v_pk_add_u16 v0, -1, v1", 0xFFFFFFFF),
        ("gfx942", "v_pk_add_u16 v0, 1.0, v1", 0x3F800000),
        ("gfx942", "v_pk_add_f16 v0, 1.0, v1", 0x3C00),
        ("gfx942", "v_pk_add_f16 v0, 1.0, v1 op_sel_hi:[0,1]", 0x3C003C00),
        ("gfx942", "v_cvt_f32_f64 v0, 0x40080000", 0x40400000),
        ("gfx942", "v_cvt_f32_f64 v0, 3.0", 0x40400000),
        ("gfx942", "v_fma_mix_f32 v0, 2.0, 2.0, v1 op_sel_hi:[1,0,0]", 0x40800000),
        ("gfx1100", "v_ashrrev_i64 v[0:1], 32, 0x80000000", 0xFFFFFFFF),
        ("gfx1100", "v_lshrrev_b64 v[0:1], 32, 0x80000000", 0),
        ("gfx1200", "s_trunc_f16 s0, 2.0\nv_mov_b32 v0, s0", 0x4000),
        ("gfx908", "v_accvgpr_write a3, 7\nv_accvgpr_read v0, acc3", 7),
    ],
)
def test_a_constant_has_the_bits_that_hardware_reads(target, text, value):
    assert run(text, target).value("v0") == value


@pytest.mark.parametrize(
    ("target", "text", "value"),
    [
        ("gfx803", "v_add_u16 v0, v1, v2", 0x0033),
        ("gfx803", "v_mad_u16 v0, v1, 1, v2", 0x0033),
        ("gfx900", "v_add_u16 v0, v1, v2", 0x0033),
        ("gfx900", "v_mad_u16 v0, v1, 1, v2", 0xAAAA0033),
        ("gfx900", "v_mad_u16 v0, v1, 1, v2 op_sel:[1,0,0,1]", 0x0122BBBB),
        ("gfx1030", "v_add_nc_u16 v0, v1, v2", 0xAAAA0033),
        ("gfx1030", "v_add_nc_u16 v0, v1, v2 op_sel:[0,1,1]", 0x0211BBBB),
        ("gfx1100", "v_add_nc_u16 v0.h, v1.l, v2.h", 0x0211BBBB),
        ("gfx1100", "v_add_nc_u16 v0, v1, v2 op_sel:[0,1,1]", 0x0211BBBB),
        ("gfx1200", "v_mov_b16 v0.l, v1.h", 0xAAAA0100),
        ("gfx1100", "v_swap_b16 v0.l, v0.h", 0xBBBBAAAA),
        ("gfx1100", "v_swap_b16 v1.l, v0.h", 0x0011BBBB),
        ("gfx1100", "v_alignbit_b32 v0, v1, v2, v2.h", 0x02000022),
        ("gfx900", "v_pk_add_u16 v0, v1, v2 op_sel:[1,0] op_sel_hi:[0,1]", 0x02110122),
        ("gfx900", "v_pk_add_u16 v0, v1, v2 neg_lo:[1,0]", 0x03008033),
        ("gfx900", "v_cndmask_b32_e64 v0, -|v0|, v1, vcc", OLD),
        ("gfx900", "v_cndmask_b32_e64 v0, |v0|, v1, vcc", OLD & 0x7FFFFFFF),
    ],
)
def test_halves_and_signs(target, text, value):
    assert run(text, target, {"v0": OLD, "v1": 0x01000011, "v2": 0x02000022}).value("v0") == value


FIELDS = {
    "BYTE_0": (0, 8),
    "BYTE_2": (16, 8),
    "BYTE_3": (24, 8),
    "WORD_1": (16, 16),
    "DWORD": (0, 32),
}


@pytest.mark.parametrize("unused", ["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE", ""])
@pytest.mark.parametrize("source", ["v1", "sext(v1)"])
def test_sdwa(source, unused):
    bits = 0x91F2A374
    for read_field, written_field in itertools.product(FIELDS, repeat=2):
        low, width = FIELDS[read_field]
        value = bits >> low & (1 << width) - 1
        value -= (source != "v1" and value >> width - 1) << width
        low, width = FIELDS[written_field]
        value &= (1 << width) - 1
        value -= (unused == "UNUSED_SEXT" and value >> width - 1) << width
        kept = OLD & ~((1 << width) - 1 << low) if unused in ("UNUSED_PRESERVE", "") else 0
        tail = (
            f"dst_sel:{written_field} {'dst_unused:' * bool(unused)}{unused} src0_sel:{read_field}"
        )
        ran = run(f"v_mov_b32_sdwa v0, {source} {tail}", "gfx900", {"v0": OLD, "v1": bits})
        assert ran.value("v0") == (value << low | kept) & 0xFFFFFFFF


def test_a_float_clamp_keeps_the_result_from_0_to_1():
    ran = run("v_add_f32 v0, v1, v1 clamp", "gfx942", {"v1": [0x3F400000, 0xBF800000]})
    assert ran.lanes("v0")[:2] == [0x3F800000, 0]


@pytest.mark.parametrize(
    ("target", "text", "vcc"),
    [("gfx942", "v_cmpx_eq_u32 vcc, 0, v1", 0b0100), ("gfx1030", "v_cmpx_eq_u32 0, v1", 9)],
)
def test_cmpx_writes_vcc_only_before_gfx10(target, text, vcc):
    ran = run(text, target, {"exec": 0b0110, "vcc": 9, "v1": [0, 1, 0, 0]})
    assert (ran.value("exec"), ran.value("vcc")) == (0b0100, vcc)


def test_a_vopd_pair_reads_before_it_writes():
    text = "v_dual_mov_b32 v0, v1 :: v_dual_cndmask_b32 v1, v0, v2"
    for target, rules in [("gfx1100", ()), ("gfx1200", ("vopd-reads-old-value",))]:
        ran = run(text, target, {"v0": 5, "v1": 6, "v2": 7, "vcc": 2})
        assert (ran.value("v0"), ran.lanes("v1")[:2], ran.rules) == (6, [5, 7], rules)


def test_abs_is_dropped_where_the_encoding_has_no_bit_for_it():
    (step,) = read("v_div_scale_f32 v0, vcc, v1, -|v2|, v3").steps
    assert step.detail.sources[1].marks == ("neg",)


def test_the_vgprs_can_be_given_back_only_at_the_end():
    message = "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)\n"
    assert len(read(message + "s_endpgm", "gfx1100").steps) == 2
    for rest in ("", "v_mov_b32 v0, 1\ns_endpgm"):
        with pytest.raises(Unsupported, match="just before s_endpgm"):
            read(message + rest, "gfx1100")


def test_an_alias_means_what_llvm_encodes():
    state = {"v1": 0xFF, "v2": 1}
    assert run("v_dot4_i32_i8 v0, v1, v2, 0", "gfx1030", state).value("v0") == 0xFFFFFFFF
    assert run("v_dot4_i32_i8 v0, v1, v2, 0", "gfx1100", state).value("v0") == 0xFF


@pytest.mark.parametrize(
    ("target", "wave", "text", "rule"),
    [
        ("gfx1100", 32, "s_add_u32 null, s0, s1", "null-destination"),
        ("gfx1100", 32, "v_add_co_u32 v0, null, s0, v1", None),
        ("gfx1100", 64, "v_add_co_u32 v0, s[0:1], s0, v1", "wave64-mask-overwrites-source"),
        ("gfx1100", 64, "v_add_co_u32 v0, s[0:1], s1, v1", None),
        ("gfx942", 64, "v_add_i16 v0, v1, v2", "gfx9-upper-half"),
        ("gfx942", 64, "v_pk_add_f32 v[0:1], v[0:1], 1.0", "packed-constant-upper-half"),
        ("gfx942", 64, "v_pk_add_f32 v[0:1], v[0:1], 1.0 op_sel_hi:[1,0]", None),
        ("gfx942", 64, "v_pk_mov_b32 v[0:1], 1, 1", None),
        ("gfx906", 64, "v_dot4_u32_u8 v0, v1, v2, v3 neg_lo:[1,0,0]", "sign-modifier-on-integer"),
        ("gfx1100", 32, "v_dot4_i32_iu8 v0, v1, v2, v3 neg_lo:[1,1,0]", None),
        ("gfx1100", 32, "v_dot4_i32_iu8 v0, v1, v2, v3 neg_lo:[0,0,1]", "sign-modifier-on-integer"),
        ("gfx1100", 32, "v_dot8_i32_iu4 v0, v1, v2, v3 neg_hi:[1,0,0]", "sign-modifier-on-integer"),
    ],
)
def test_what_the_sources_leave_open_is_a_named_rule(target, wave, text, rule):
    rules = set(run(text, target, wave=wave).rules) - {"nan-payload"}
    assert rules == ({rule} if rule else set())


@pytest.mark.parametrize(
    ("target", "text", "message"),
    [
        ("gfx942", "v_mfma_f32_4x4x1_16b_f32 a[0:3], v0, v1, a[0:3]", "no definition"),
        ("gfx942", "s_getreg_b32 s0, hwreg(HW_REG_MODE)", "no definition"),
        ("gfx942", "s_mov_b64 s[0:1], src_shared_base", "src_shared_base"),
        ("gfx942", "s_add_u32 s0, s0, table@rel32@lo+4", "table@rel32@lo"),
        ("gfx942", "v_dot4_u32_u8 v0, v1, v2, v3 clamp", "clamp"),
        ("gfx942", "v_max_u32_sdwa v0, v1, v2 clamp", "clamp"),
        ("gfx942", "v_lshlrev_b32_sdwa v0, v1, v2 clamp", "clamp"),
        ("gfx942", "v_cvt_i32_f32 v0, v1 mul:2", "omod"),
        ("gfx942", "v_mad_u32_u16 v0, v1, v2, v3 op_sel:[0,0,1,0]", "op_sel"),
        ("gfx942", "v_add3_u32 v0, v1, v2, lit(1)", "no literal"),
        ("gfx1200", "v_s_exp_f32 s0, v0", "one value for the wave"),
        ("gfx1030", "v_movrels_b32 v0, v1 row_shl:1", "indexed"),
        ("gfx1100", "s_sendmsg sendmsg(MSG_INTERRUPT)", "sendmsg"),
        ("gfx942", "s_and_saveexec_b64 exec, s[0:1]", "saveexec"),
        ("gfx942", "s_branch 5", "no instruction"),
    ],
)
def test_what_is_valid_but_not_modelled_is_unsupported(target, text, message):
    with pytest.raises(Unsupported, match=message) as caught:
        read(f"s_nop 0\n{text}", target)
    assert caught.value.position.line == 2
