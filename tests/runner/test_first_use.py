"""What a new user is likely to type, and what they then need to read."""

import os
import subprocess
import sys

import pytest
from runner.samples import proof, write

from smtsem.core.tools import find_tool

PAIR = "define i8 @src(i8 %x) {\n ret i8 %x\n}\ndefine i8 @tgt(i8 %x) {\n ret i8 %x\n}\n"


@pytest.fixture
def equiv(cli, tmp_path):
    def run(before, after, *flags):
        (tmp_path / "before.s").write_text(before)
        (tmp_path / "after.s").write_text(after)
        return cli("equiv", tmp_path / "before.s", tmp_path / "after.s", *flags)

    return run


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--scrach", "v3"], "unknown flag --scrach; did you mean '--scratch'?"),
        (["--lanes", "activ"], "did you mean 'active'?"),
        (["--scratch", "v3", "v4"], "a list has commas"),
    ],
)
def test_a_slip_in_a_flag_gets_a_short_answer(equiv, flags, message):
    ran = equiv("s_nop 0", "s_nop 0", *flags)
    assert ran.status == 2
    assert message in ran.err
    assert len(ran.err.splitlines()) == 2


def test_dotted_keys_work_as_flags(equiv):
    sides = "v_add_u32 v0, ${n}, v1", "v_add_nc_u32 v0, ${n & 7}, v1"
    flags = "--before.target", "gfx900", "--after.target=gfx1100", "--wave", "64"
    assert equiv(*sides, *flags, "--each.n", "0..7").status == 0
    assert equiv(*sides, *flags, "--each.n=-1..7").status == 1


def test_a_placeholder_may_take_an_extreme(equiv):
    flags = "--target", "gfx942", "--each", "n=0..99", "--scratch", "scc"
    for function, status in (("min", 0), ("max", 1)):
        after = f"s_mov_b32 s0, ${{{function}(n, 5)}}"
        assert equiv("s_min_u32 s0, ${n}, 5", after, *flags).status == status


def test_another_generations_mnemonic_is_translated(equiv):
    ran = equiv("v_add_nc_u32 v0, v1, v2", "s_nop 0", "--target", "gfx942")
    assert "here it is called v_add_u32" in ran.out


@pytest.mark.parametrize("arguments", [["spec", "v_add_f32"], ["spec", "--help"]])
def test_a_closed_pipe_is_quiet(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer) as pipe:
        command = [sys.executable, "-m", "smtsem", *arguments]
        done = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, timeout=120)
    assert done.stderr == b""


def test_a_target_id_names_its_processor(equiv):
    assert equiv("s_nop 0", "s_nop 1", "--target", "gfx90a:sramecc+:xnack-").status == 0
    assert equiv("s_nop 0", "s_nop 1", "--target", "gfx90a:wavefrontsize32").status == 2


def test_an_inexact_function_is_named(equiv):
    ran = equiv("v_rcp_f32 v0, 2.0", "v_mov_b32 v0, 0.5", "--target", "gfx942")
    assert ran.status == 3
    assert "not modelled exactly: rcp" in ran.out


def test_a_float_may_have_an_exponent_alone(cli, tmp_path):
    claims = [
        proof(str(n), before="s_nop 0", after="s_nop 0", assume=[f"s0.f32 == 1e3 && s0 == {n}"])
        for n in (0x447A0000, 1000)
    ]
    results = cli("prove", write(tmp_path, *claims), "--json", "-").results
    assert [each["verdict"] for each in results] == ["proved", "error"]


@pytest.mark.parametrize(("lanes", "mask"), [("true", "0x1"), ("lane == 5 || !exec[lane]", "0x20")])
def test_a_counterexample_is_in_lane_0_if_any_lane_will_do(equiv, lanes, mask):
    flags = "--target", "gfx942", "--assume", lanes, "--json", "-"
    [result] = equiv("v_min_u32 v0, 0xfff00000, v1", "v_mov_b32 v0, v1", *flags).results
    assert result["counterexample"]["in"]["exec"] == mask


def test_half_a_pair_is_not_passed_over(cli, tmp_path):
    second = PAIR.replace("@src", "@src_two").replace("@tgt", "@tgt_tow")
    results = cli("prove", write(tmp_path, PAIR, second, name="f.ll"), "--json", "-").results
    assert [each["verdict"] for each in results] == ["proved", "error", "error"]
    assert "@src_two has no @tgt_two" in results[1]["reason"]


@pytest.mark.parametrize("by_name", [False, True])
def test_ir_types_nest_only_so_deep(cli, tmp_path, by_name):
    types = "%t0 = type { i8 }\n" + "".join(f"%t{n + 1} = type {{ %t{n} }}\n" for n in range(999))
    deep = "%t999" if by_name else "[1 x " * 999 + "i8" + "]" * 999
    text = types + PAIR.replace(" ret", f" %a = alloca {deep}, addrspace(5)\n ret")
    [result] = cli("prove", write(tmp_path, text, name="f.ll"), "--json", "-").results
    assert result["verdict"] == "error"
    assert "nested more than 64 deep" in result["reason"]


@pytest.mark.skipif(not find_tool("llvm-mc"), reason="llvm-mc is not installed")
def test_a_huge_repeat_is_refused(equiv):
    code = ".rept {}\ns_nop 0\n.endr\n"
    assert equiv("s_nop 0", code.format(3), "--target", "gfx942").status == 0
    ran = equiv("s_nop 0", code.format(10**9), "--target", "gfx942")
    assert "after.s:1:7: " in ran.out and "below a million" in ran.out


def test_waits_takes_labels_as_equiv_does(cli, tmp_path):
    path = write(tmp_path, "a: s_nop 0\nb: ds_read_b32 v0, v1\nv_not_b32 v0, v0\nc:", name="a.s")
    statuses = [
        cli("waits", path, "--target", "gfx942", "--labels", labels).status
        for labels in ("a,b", "b,c", "a")
    ]
    assert statuses == [0, 1, 2]
