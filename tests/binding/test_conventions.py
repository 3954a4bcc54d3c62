"""What machine code may assume and must preserve. Each case has a right and a wrong listing."""

from dataclasses import replace

import pytest
from ir_proofs import against, compiled, decide, function, needs_llvm_22, results_of, side

RETURN = "|s_setpc_b64 s[30:31]"
IDENTITY = function("i32 (i32 %a)", "ret i32 %a")
WIDEN = "%r = zext i8 %a to i32 | ret i32 %r"
SPILL = (
    "scratch_store_dword off, v40, s32 offset:{0}|v_mov_b32 v40, 1|"
    "scratch_load_dword v40, off, s32 offset:{0}|s_waitcnt vmcnt(0)"
)


@pytest.mark.parametrize(
    ("ir", "right", "wrong"),
    [
        (IDENTITY, "v_mov_b32 v39, 0", "v_mov_b32 v40, 0"),
        (IDENTITY, "s_mov_b32 s40, 0", "s_mov_b32 s48, 0"),
        (IDENTITY, "s_mov_b32 s29, 0", "s_mov_b32 s30, 0"),
        (IDENTITY, "v_accvgpr_write_b32 a31, v0", "v_accvgpr_write_b32 a32, v0"),
        (IDENTITY, "s_mov_b64 vcc, 0", "s_mov_b64 exec, -1"),
        (IDENTITY, "v_mov_b32 v1, 0", "v_writelane_b32 v1, 0, 3"),
        (IDENTITY, SPILL.format(0), SPILL.format(-4)),
        (IDENTITY, SPILL.format(8), SPILL.format(8).removesuffix("|s_waitcnt vmcnt(0)")),
        (function("i32 (i8 %a)", WIDEN), "v_and_b32 v0, 0xff, v0", "s_nop 0"),
        (function("i32 (i8 zeroext %a)", WIDEN), "s_nop 0", "v_bfe_i32 v0, v0, 0, 8"),
        (function("i8 (i8 %a)", "ret i8 %a"), "v_or_b32 v0, 0x100, v0", "v_or_b32 v0, 0x80, v0"),
        (function("signext i8 (i8 %a)", "ret i8 %a"), "v_bfe_i32 v0, v0, 0, 8", "s_nop 0"),
        (
            function("i32 (i32 %a, <2 x i16> %v, i32 %b)", "ret i32 %b"),
            "v_mov_b32 v0, v2",
            "v_mov_b32 v0, v3",
        ),
        (
            function("i32 (<4 x i8> %v, i32 %b)", "ret i32 %b"),
            "v_mov_b32 v0, v4",
            "v_mov_b32 v0, v1",
        ),
        (
            function("i32 (<4 x i32> inreg %v, i32 inreg %b)", "ret i32 %b"),
            "v_mov_b32 v0, s16",
            "v_mov_b32 v0, s4",
        ),
        (
            function("i32 (<31 x i32> %v, i32 %b)", "ret i32 %b"),
            "scratch_load_dword v0, off, s32|s_waitcnt vmcnt(0)",
            "v_mov_b32 v0, v31",
        ),
        (
            function("i32 ()", "%r = call i32 @llvm.amdgcn.workitem.id.y() | ret i32 %r"),
            "v_bfe_u32 v0, v31, 10, 10",
            "v_lshrrev_b32 v0, 10, v31",
        ),
        (
            function(
                "i32 (i32 %a, i32 %b)", "%r = shl nuw i32 %a, %b | %f = freeze i32 %r | ret i32 %f"
            ),
            "v_lshlrev_b32 v0, v1, v0|v_cmp_gt_u32 vcc, 32, v1|s_nop 1|"
            "v_cndmask_b32 v0, 7, v0, vcc",
            "v_lshlrev_b32 v0, v0, v1",
        ),
    ],
)
def test_functions(ir, right, wrong):
    assert against(ir, right + RETURN).verdict == "proved"
    assert against(ir, wrong + RETURN).verdict == "refuted"


def test_a_shader_returns_an_integer_in_an_sgpr():
    ir = function("amdgpu_ps i32 (i32 inreg %s, i32 %v)", "ret i32 %v")
    assert against(ir, "v_readfirstlane_b32 s0, v0").verdict == "proved"
    assert against(ir, "s_nop 0").verdict == "refuted"


def test_bind_overrules_the_convention():
    ir = function("i1 (i32 %a, i32 %b)", "%less = icmp ult i32 %a, %b | ret i1 %less")
    bind = {"a": "v7", "%b": "s4", "less": "vcc"}
    assert against(ir, "v_cmp_gt_u32 vcc, s4, v7", bind=bind).verdict == "proved"
    assert against(ir, "v_cmp_ge_u32 vcc, s4, v7", bind=bind).verdict == "refuted"
    assert against(ir, "v_cmp_ge_u32 vcc, s4, v7", bind=bind, assume=["a != b"]).verdict == "proved"


@pytest.mark.parametrize(
    ("bind", "word"),
    [
        ({"aa": "v0"}, "did you mean 'a'"),
        ({"a": "v[0:1]"}, "32 bits"),
        ({"a": "w0"}, "not a register"),
    ],
)
def test_a_bad_bind_is_an_error(bind, word):
    result = against(IDENTITY, "s_nop 0", bind=bind)
    assert result.verdict == "error"
    assert word in result.reason


def test_two_results_cannot_share_a_register():
    ir = function("{ i32, i32 } ()", "ret { i32, i32 } { i32 1, i32 2 }")
    assert (
        against(ir, "v_mov_b32 v1, 2", bind={"result.0": "v1", "result.1": "v1"}).verdict == "error"
    )


KERNEL = function(
    "amdgpu_kernel void (i8 %pad, ptr addrspace(1) %out)",
    "%g = call i32 @llvm.amdgcn.workgroup.id.y() | store i32 %g, ptr addrspace(1) %out | ret void",
)
CODE = (
    "f:|s_load_dwordx2 s[0:1], s[0:1], {offset}|v_mov_b32 v0, 0|v_mov_b32 v1, s{id}|"
    "s_waitcnt lgkmcnt(0)|global_store_dword v0, v1, s[0:1]|s_endpgm"
)
DESCRIPTOR = (
    "|.amdhsa_kernel f|.amdhsa_user_sgpr_kernarg_segment_ptr 1|"
    ".amdhsa_system_sgpr_workgroup_id_y {}|.end_amdhsa_kernel"
)


@pytest.mark.parametrize(
    ("offset", "id_", "enabled", "verdict"),
    [(8, 3, 1, "proved"), (4, 3, 1, "refuted"), (8, 2, 1, "refuted"), (8, 3, 0, "refuted")],
)
def test_a_kernel_starts_as_its_descriptor_says(offset, id_, enabled, verdict):
    code = CODE.format(offset=offset, id=id_) + DESCRIPTOR.format(enabled)
    assert against(KERNEL, code).verdict == verdict


def test_a_kernel_without_a_descriptor_needs_bind():
    code = CODE.format(offset=8, id=9)
    assert "kernarg" in against(KERNEL, code).reason
    bind = {"kernarg": "s[0:1]", "workgroup_id.y": "s9"}
    assert against(KERNEL, code, bind=bind).verdict == "proved"


def test_a_load_moves_above_a_store_only_with_noalias():
    body = "store i32 %x, ptr addrspace(1) %p | %r = load i32, ptr addrspace(1) %q | ret i32 %r"
    code = (
        "global_load_dword v{}, v[2:3], off|global_store_dword v[0:1], v4, off|"
        "s_waitcnt vmcnt(0)|v_mov_b32 v0, v5"
    )

    def verdict(attribute, register=5):
        ir = function(f"i32 (ptr addrspace(1) {attribute} %p, ptr addrspace(1) %q, i32 %x)", body)
        return against(ir, code.format(register) + RETURN).verdict

    assert (verdict("noalias"), verdict("noalias", 6), verdict("")) == (
        "proved",
        "refuted",
        "refuted",
    )


def test_neighbouring_stores_may_merge():
    body = (
        "store i32 %a, ptr %p | %q = getelementptr i8, ptr %p, i32 {} | "
        "store i32 %b, ptr %q | ret void"
    )
    code = "flat_store_dwordx2 v[0:1], v[2:3]|s_waitcnt vmcnt(0) lgkmcnt(0)" + RETURN
    results = [
        against(function("void (ptr %p, i32 %a, i32 %b)", body.format(n)), code) for n in (4, 8)
    ]
    assert [each.verdict for each in results] == ["proved", "refuted"]
    assert "no-aliasing" in results[0].rules


@pytest.mark.parametrize(("offset", "verdict"), [(12, "proved"), (14, "refuted")])
def test_the_workgroup_size_of_ptx_is_an_implicit_argument_of_ir(offset, verdict):
    ir = function(
        "i32 ()",
        "%p = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr() | "
        f"%q = getelementptr i8, ptr addrspace(4) %p, i32 {offset} | "
        "%n = load i16, ptr addrspace(4) %q | %d = zext i16 %n to i32 | ret i32 %d",
    )
    assert decide(side("mov.u32 d, %ntid.x;", "ptx"), side(ir)).verdict == verdict


def test_the_descriptor_of_the_stack_is_preserved_where_there_is_one():
    code = "s_mov_b32 s3, 0" + RETURN
    flat = function('i32 (i32 %a) "target-features"="+enable-flat-scratch"', "ret i32 %a")
    assert against(IDENTITY, code, "gfx900").verdict == "refuted"
    assert against(flat, code, "gfx900").verdict == "proved"
    assert against(IDENTITY, code, "gfx942").verdict == "proved"


@needs_llvm_22
def test_flat_scratch_in_the_compilers_options_frees_the_descriptor():
    ir = function("i32 (i32 inreg %a)", "%r = mul i32 %a, 99 | ret i32 %r")
    [result] = results_of(compiled(ir, "gfx900", "-mattr=+enable-flat-scratch"))
    assert result.verdict == "proved"


def test_ending_the_wave_does_not_stand_for_going_on():
    def verdict(code):
        assembly = side(f"v_mov_b32 v1, v0|{code}".replace("|", "\n"), "asm")
        fragment, bind = side("mov.b32 d, a;", "ptx"), {"a": "v0", "d": "v1"}
        return decide(fragment, assembly, target="gfx942", bind=bind).verdict

    assert verdict("s_endpgm") == "proved"
    assert verdict("s_cbranch_scc0 on|s_endpgm|on:|s_mov_b64 exec, 0") == "unsupported"
    shader = function("amdgpu_ps float (float %v)", "ret float %v")
    assert against(shader, "s_endpgm").verdict == "unsupported"


def test_only_its_own_unreachable_lets_a_kernel_run_off_its_end():
    kernel = function("amdgpu_kernel void ()", "ret void")
    module = kernel + function("void ()", "unreachable").replace("@f", "@g")
    before = replace(side(module), function="f")
    code = "f:|s_nop 0" + DESCRIPTOR.format(0)
    assert (
        decide(before, side(code.replace("|", "\n"), "asm"), target="gfx942").verdict == "unknown"
    )


@pytest.mark.parametrize(
    ("target", "source", "verdict"),
    [
        ("gfx1200", "ttmp9", "proved"),
        ("gfx1200", "ttmp7", "refuted"),
        ("gfx942", "s0", "unsupported"),
    ],
)
def test_a_shader_has_a_workgroup_id_only_where_the_hardware_keeps_it(target, source, verdict):
    ir = function("amdgpu_cs i32 ()", "%r = call i32 @llvm.amdgcn.workgroup.id.x() | ret i32 %r")
    assert against(ir, f"s_mov_b32 s0, {source}", target).verdict == verdict


@pytest.mark.parametrize(("offset", "verdict"), [(2, "proved"), (3, "refuted")])
def test_three_bytes_are_stored_in_two_parts(offset, verdict):
    ir = function(
        "void (ptr addrspace(3) %p, i24 %x)",
        "store i24 %x, ptr addrspace(3) %p, align 4 | ret void",
    )
    code = f"ds_write_b16 v0, v1 | ds_write_b8_d16_hi v0, v1 offset:{offset} | s_waitcnt 0"
    assert against(ir, code).verdict == verdict
