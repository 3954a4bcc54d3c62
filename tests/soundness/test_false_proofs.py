"""Claims that are false, and that some shortcut or omission could let through."""

import pytest

from smtsem.claims.check import check
from soundness.judge import replay_fault
from soundness.pairs import Pair


def decide(before, after, language="asm", **keys):
    table = {"target": "gfx1100", "waits": False, **keys}
    table[f"before.{language}"], table["after.asm"] = (
        x.replace("|", "\n") for x in (before, after)
    )
    return check(Pair("test", table).proof())


def test_a_loop_goes_on_while_either_half_of_its_test_is_set():
    """s0 is an empty mask, and s1 is seldom anything but 0."""
    after = (
        "s_cmp_eq_u32 s5, 0x12345679|s_cselect_b32 s1, 3, 0|s_mul_i32 s1, s1, s6|"
        "v_and_b32 v2, v1, v3|v_cmp_gt_u32 s0, v2, v1|s_mov_b32 s7, 0|"
        "again:|s_mov_b32 s8, s7|s_mov_b64 s[2:3], s[0:1]|s_mov_b64 s[0:1], 0|s_add_u32 s7, s7, 1|"
        "s_cmp_lg_u64 s[2:3], 0|s_cbranch_scc1 again|v_mov_b32 v0, s8"
    )
    assert decide("v_mov_b32 v0, 0", after, outputs=["v0"]).verdict == "refuted"
    assert decide("v_mov_b32 v0, 0", after, outputs=["v0"], assume=["s5 == 0"]).verdict == "proved"


@pytest.mark.parametrize(
    "before, after, reason",
    [
        ("s_nop 0", "s_cbranch_execnz on|s_endpgm|on:", "only after ends the wave"),
        ("s_cbranch_scc0 on|s_endpgm|on:", "s_nop 0", "only before ends the wave"),
        ("s_setpc_b64 s[30:31]", "s_endpgm", "only after ends the wave"),
        ("s_cbranch_scc0 on|s_endpgm|on:", "s_cbranch_scc1 a|s_branch b|a:|s_endpgm|b:", ""),
        ("v_mov_b32 v0, 1", "v_mov_b32 v0, 1|s_endpgm", ""),
    ],
)
def test_ending_the_wave_is_an_effect(before, after, reason):
    result = decide(before, after)
    assert (result.verdict, result.reason) == ("refuted" if reason else "proved", reason)


@pytest.mark.parametrize(
    "code, verdict",
    [
        ("v0 = 1", "error"),
        ("exec = 0", "error"),
        ("D0.u32 = SGPR[0] + 1", "error"),
        ("EXECZ = 1", "error"),
        ("PC = 8", "unsupported"),
        ("MEM[SGPR[0]].b32 = 5", "unsupported"),
        ("s0 = SGPR[0]; SGPR[0] = s0", "proved"),
    ],
)
def test_pseudocode_cannot_lose_a_write_in_a_variable(code, verdict):
    assert decide(code, "s_nop 0", "pseudocode").verdict == verdict


@pytest.mark.parametrize("highest, is_proved", [(63, True), (62, False)])
def test_stores_that_overlap_in_each_full_wave_do_not_excuse_it(highest, is_proved):
    before = """define i32 @f(ptr addrspace(3) inreg noundef %p) {
      %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
      %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
      %own = getelementptr i32, ptr addrspace(3) %p, i32 %lane
      %next = getelementptr i32, ptr addrspace(3) %own, i32 1
      store i32 1, ptr addrspace(3) %own
      store i32 1, ptr addrspace(3) %next
      ret i32 %lane
    }"""
    after = (
        "v_mbcnt_lo_u32_b32 v0, -1, 0|v_mbcnt_hi_u32_b32 v0, -1, v0|v_lshl_add_u32 v1, v0, 2, s0|"
        "v_mov_b32 v2, 1|ds_write_b32 v1, v2|ds_write_b32 v1, v2 offset:4|"
        f"v_min_u32 v0, {highest}, v0"
    )
    result = decide(before, after, "llvm", target="gfx942")
    assert result.verdict in (["proved"] if is_proved else ["refuted", "unknown"])


def test_a_loop_over_bits_keeps_only_what_its_last_trip_writes_on_the_way_out():
    """s5 is set only if bit 0 is the last bit, and not whenever it is among them."""
    loop = (
        "s_and_b32 s2, s0, 3|s_cbranch_scc0 done|"
        "again:|s_ff1_i32_b32 s3, s2|s_bitset0_b32 s2, s3|s_cmp_lg_u32 s2, 0|s_cbranch_scc1 again|"
        "s_cmp_lg_u32 s3, 0|s_cbranch_scc1 skip|s_mov_b32 s5, 1|"
        "skip:|s_cmp_lg_u32 s2, 0|s_cbranch_scc1 again|done:"
    )
    tests = {"proved": "s_and_b32 s2, s0, 3|s_cmp_eq_u32 s2, 1", "refuted": "s_bitcmp1_b32 s0, 0"}
    for verdict, test in tests.items():
        assert decide(loop, f"{test}|s_cselect_b32 s5, 1, s5", outputs=["s5"]).verdict == verdict


def test_a_counterexample_names_the_address_at_which_two_functions_differ():
    text = "define void @f(ptr addrspace(3) noundef %p) {{\n{}\nret void\n}}"
    store = "%q = getelementptr i8, ptr addrspace(3) %p, i32 4\nstore i8 1, ptr addrspace(3) %q"
    table = {"target": "gfx1100", "assume": ["p == 0x100"]}
    pair = Pair("test", table | {"before.llvm": text.format(store), "after.llvm": text.format("")})
    result = check(pair.proof())
    assert result.counterexample.choices["probe/lds"] == "0x104"
    assert replay_fault(pair, pair.proof(), result) is None


@pytest.mark.parametrize("language", ["asm", "llvm"])
@pytest.mark.parametrize(
    "ending, verdict",
    [
        ("s_setpc_b64 s[30:31]", "proved"),
        ("s_nop 0", "unknown"),
        ("s_cbranch_scc1 .Lon|s_setpc_b64 s[30:31]|.Lon:", "unknown"),
    ],
)
def test_a_function_must_return(language, ending, verdict):
    function = ".type f,@function|f:|v_add_nc_u32 v0, v0, v1|{}|.Lend:|.size f, .Lend-f"
    before = function.format("s_setpc_b64 s[30:31]")
    if language == "llvm":
        pytest.importorskip("llvmlite")
        before = "define i32 @f(i32 %a, i32 %b) {|%r = add i32 %a, %b|ret i32 %r|}"
    assert decide(before, function.format(ending), language).verdict == verdict


@pytest.mark.parametrize("register, verdict", [("s16", "proved"), ("flat_scratch_lo", "refuted")])
def test_a_function_keeps_its_callers_scratch_base(register, verdict):
    pytest.importorskip("llvmlite")
    before = "define i32 @f(i32 %a) {|ret i32 %a|}"
    after = f"s_mov_b32 {register}, 0|s_setpc_b64 s[30:31]"
    assert decide(before, after, "llvm", target="gfx900").verdict == verdict
