"""What synthesis finds, checked on the emulator and against plain enumeration."""

import json
import random

import pytest

import smtsem
from scripts import synth_against_llvm
from smtsem.core.errors import Source
from smtsem.core.settings import Settings
from smtsem.core.targets import Machine, machine_for
from smtsem.prover.solver import Solver
from smtsem.synth import recipes
from smtsem.synth.code import Costs, with_waits
from smtsem.synth.moves import Style
from smtsem.synth.patterns import lane_pattern
from smtsem.synth.shuffles import synthesize_shuffle
from smtsem.synth.synthesis import Request


def synth(cli, target, *arguments):
    ran = cli("synth", "--target", target, *arguments, "--json", "-")
    return json.loads(ran.out) | {"status": ran.status}


def performed(lines, machine, result="v1"):
    state = {"v0": list(range(machine.wave)), "v1": 99}
    end = smtsem.run("\n".join(lines), state, target=machine.target, wave=machine.wave)[result]
    return [int(value, 16) for value in (end if isinstance(end, list) else [end] * machine.wave)]


@pytest.mark.parametrize(
    ("target", "wave", "text", "cost", "word", "premise"),
    [
        ("gfx1100", 32, "lane ^ 5", 1, "row_xmask:5 row_mask:0xf bank_mask:0xf", "any"),
        ("gfx1030", 32, "1,2,3,4,5,6,7,0", 1, "dpp8:[1,2,3,4,5,6,7,0]", "any"),
        ("gfx1200", 32, "lane ^ 17", 2, "v_permlanex16_b32", "any"),
        ("gfx1100", 64, "lane ^ 32", 1, "v_permlane64_b32", "any"),
        ("gfx803", 64, "lane + 1", 1, "wave_rol:1", "the lanes that are read must be active"),
        ("gfx950", 64, "lane ^ 32", 2, "s_nop 1\nv_permlane32_swap_b32", "the lanes that are"),
    ],
)
def test_known_shuffles(target, wave, text, cost, word, premise):
    machine = Machine(target, wave)
    pattern = lane_pattern(Source(text), machine)
    outcome = synthesize_shuffle(pattern, Request(machine))
    answer = outcome.answer
    assert (answer.cost, outcome.is_least, answer.result.verdict) == (cost, True, "proved")
    assert word in "\n".join(answer.lines) and answer.premise.words.startswith(premise)
    assert performed(answer.lines, machine) == pattern


def test_the_cost_table_decides_and_waits_are_included(cli):
    found = synth(cli, "gfx900", "lane ^ 5", "--cost", "valu=3")
    assert found["code"] == ["ds_swizzle_b32 v1, v0 offset:0x141f", "s_waitcnt lgkmcnt(0)"]
    assert (found["cost"], found["least"], found["status"]) == (4, True, 0)


def test_in_place_saves_the_copy(cli):
    found = synth(cli, "gfx950", "--lanes", "lane ^ 16", "--in-place")
    assert found["code"] == ["v_permlane16_swap_b32 v0, v0"]
    assert synth(cli, "gfx950", "lane", "--in-place")["code"] == []


def test_two_steps_through_a_third_lane_need_all_lanes(cli):
    options = ((), ("--partial-exec",))
    chained, direct = (synth(cli, "gfx900", "lane ^ 5", "--length", 2, *each) for each in options)
    assert (chained["cost"], chained["assume"]) == (2, ["exec == -1"])
    assert (direct["cost"], direct["exec"]) == (4, "the lanes that are read must be active")


def test_a_computed_address_where_no_move_does(cli):
    found = synth(cli, "gfx942", "lane + 5", "--length", 1)
    assert (found["cost"], found["searched"], found["least"]) == (7, 1, False)
    assert performed(found["code"], machine_for("gfx942")) == [(i + 5) % 64 for i in range(64)]


@pytest.mark.parametrize(("target", "to"), [("gfx803", "v1"), ("gfx1030", "v0"), ("gfx1100", "v0")])
def test_some_recipe_does_any_table(target, to):
    machine, rng = Machine(target, 64), random.Random(target)
    pattern = [rng.randrange(64) for _ in range(64)]
    found = recipes.recipes(pattern, machine, Costs(), Solver(Settings(timeout=0)), to)
    right = [code for code in found if performed(with_waits(code, machine), machine, to) == pattern]
    assert len(right) == (1 if target == "gfx1030" else 2)


def test_the_search_misses_no_masked_dpp_move():
    """The other half of "none": what one instruction does, the search must find at that cost."""
    machine, rng = machine_for("gfx90a"), random.Random(3)
    controls = ["row_shl:3", "row_shr:7", "row_ror:9", "row_newbcast:2", "wave_shr:1", "row_mirror"]
    for control in rng.sample(controls, 2):
        masks = f"row_mask:{rng.randrange(1, 16)} bank_mask:{rng.randrange(1, 16)}"
        pattern = performed([f"v_mov_b32_dpp v0, v0 {control} {masks}"], machine, "v0")
        assert synthesize_shuffle(pattern, Request(machine), Style(in_place=True)).answer.cost == 1


@pytest.mark.parametrize(
    ("target", "goal", "code"),
    [
        ("gfx1100", ("--bytes", "0,4,s1,zero"), ["v_perm_b32"]),
        ("gfx942", ("--bytes", "0,4,1,5"), ["s_mov_b32", "v_perm_b32"]),
        ("gfx900", ("--bytes", "1,2,3,4"), ["v_alignbit_b32"]),
        ("gfx803", ("--bits", "(v0 & v1) | (~v0 & v2)"), ["v_bfi_b32"]),
        ("gfx950", ("--bits", "v0 & v1 | v0 & v2 | v1 & v2"), ["v_bitop3_b32"]),
        ("gfx1100", ("--ptx", "shf.r.wrap.b32 d, a, b, c;"), ["v_alignbit_b32"]),
        ("gfx1100", ("--bits", "v0 & 255 | v1", "--assume", "v0 < 256"), ["v_or_b32"]),
    ],
)
def test_known_functions(cli, target, goal, code):
    found = synth(cli, target, *goal, "--length", 1)
    assert [line.split()[0] for line in found["code"]] == code
    assert (found["cost"], found["exec"], found["least"]) == (len(code), "any", True)


def test_the_sign_of_an_even_byte_takes_more_than_one_instruction(cli):
    found = synth(cli, "gfx1100", "--ptx", "prmt.b32 d, a, b, 0x5840;", "--length", 1)
    assert (found["verdict"], found["searched"], found["status"]) == ("none", 1, 1)


def test_the_text_is_code_that_can_replace_the_file(cli, tmp_path):
    before, after = tmp_path / "before.s", tmp_path / "after.s"
    before.write_text("v_lshrrev_b32 v5, 8, v0\nv_lshl_or_b32 v0, v1, 24, v5\n")
    ran = cli("synth", "--target", "gfx1100", "--before", before)
    after.write_text(ran.out)
    assert ran.out.splitlines()[-1] == "v_alignbit_b32 v0, v1, v0, 8"
    assert cli("equiv", before, after, "--target", "gfx1100", "--scratch", "v5").status == 0


def test_running_out_of_time_proves_nothing(cli):
    found = synth(cli, "gfx1100", "--bits", "v0 + v1", "--timeout", "0.001")
    assert (found["verdict"], found["searched"], found["status"]) == ("unknown", 0, 3)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ((), 2, "give one of"),
        (("lan ^ 5",), 2, "did you mean 'lane'"),
        (("1,2,0",), 2, "does not divide"),
        (("0,4",), 2, "from 0 to 1"),
        (("SGPR[0] ^ lane",), 2, "`lane` alone"),
        (("--bytes", "0,1,2"), 2, "4 bytes"),
        (("--bytes", "0,1,2,zeros"), 2, "did you mean 'zero'"),
        (("--bits", "v0 &"), 2, "<bits>:1:"),
        (("--bits", "v0", "--assume", "v0 != v0"), 2, "cannot hold"),
        (("--ptx", "div.u32 d, a, b;"), 3, "unspecified value"),
        (("--ptx", "shfl.sync.bfly.b32 d, a, 1, 31, -1;"), 3, "lanes meet"),
        (("--ptx", "add.u64 d, a, b;"), 3, "32 bits"),
        (("lane", "--cost", "vlau=2"), 2, "did you mean 'valu'"),
    ],
)
def test_refusals(cli, arguments, status, message):
    ran = cli("synth", "--target", "gfx1100", *arguments)
    assert (ran.status, message in ran.err) == (status, True), ran.err


def test_no_dearer_than_a_fold_of_llvms():
    pytest.importorskip("llvmlite")
    text = """; RUN: opt -mtriple=amdgpu11.00-amd-amdhsa -S < %s | FileCheck %s --check-prefix=A
; A-NEXT: [[R:%.*]] = call i32 @llvm.amdgcn.ds.swizzle(i32 [[V:%.*]], i32 5151)
"""
    [row] = synth_against_llvm.compared(text)
    assert (row.llvm, row.synth) == (4, 1)
