import random

import pytest
from waits.helpers import mends, report
from waits.oracle import uses_a_late_result

from smtsem.core.targets import generation

LOAD = "global_load_dword v{}, v[0:1], off".format
LOAD11 = "global_load_b32 v{}, v[0:1], off".format
STORE = "global_store_dword v[0:1], v9, off"
USE = "v_mov_b32 v8, v2"


@pytest.mark.parametrize(
    ("target", "lines", "wanted"),
    [
        ("gfx900", [LOAD(2), LOAD(3), USE], "s_waitcnt vmcnt(1)"),
        ("gfx900", [LOAD(2), STORE, USE], "s_waitcnt vmcnt(1)"),
        ("gfx1030", [LOAD(2), STORE, USE], "s_waitcnt vmcnt(0)"),
        ("gfx1030", [LOAD(2), "s_waitcnt_vscnt null, 0", USE], "s_waitcnt vmcnt(0)"),
        ("gfx1030", [LOAD(2), "s_waitcnt_vmcnt null, 0", USE], None),
        ("gfx1030", [LOAD(2), "s_waitcnt_vmcnt s0, 0", USE], "s_waitcnt vmcnt(0)"),
        ("gfx900", [LOAD(2), "v_mov_b32 v2, 0"], "s_waitcnt vmcnt(0)"),
        ("gfx900", [LOAD(2), LOAD(2)], None),
        ("gfx900", [LOAD(0), LOAD(2)], "s_waitcnt vmcnt(0)"),
        ("gfx900", [LOAD(2), "ds_read_b32 v2, v0"], "s_waitcnt vmcnt(0)"),
        ("gfx1200", [LOAD11(2), LOAD11(2)], "s_wait_loadcnt 0"),
        ("gfx1200", [LOAD11(2), LOAD11(3), "s_wait_loadcnt_dscnt 0x13f", USE], None),
        ("gfx1200", [LOAD11(2), "s_wait_loadcnt_dscnt 0x100", USE], "s_wait_loadcnt 0"),
        ("gfx1200", [LOAD11(2), "s_wait_idle", USE], None),
        ("gfx1200", ["s_load_b32 s4, s[0:1], 0", "s_wait_dscnt 0", "s_mov_b32 s5, s4"],
         "s_wait_kmcnt 0"),
        ("gfx900", ["flat_load_dword v2, v[0:1]", "s_waitcnt vmcnt(0)", USE],
         "s_waitcnt lgkmcnt(0)"),
        ("gfx900", ["flat_load_dword v2, v[0:1]", LOAD(3), USE], "s_waitcnt vmcnt(0) lgkmcnt(0)"),
        ("gfx1030", ["flat_load_dword v2, v[0:1]", LOAD(3), USE], "s_waitcnt vmcnt(1) lgkmcnt(0)"),
        ("gfx803", ["flat_load_dword v2, v[0:1]", USE], "s_waitcnt vmcnt(0)"),
        ("gfx900", ["ds_read_b32 v2, v0", "s_load_dword s4, s[0:1], 0", USE],
         "s_waitcnt lgkmcnt(0)"),
        ("gfx900", ["ds_read_b32 v2, v0", "ds_write_b32 v0, v1", USE], "s_waitcnt lgkmcnt(1)"),
        ("gfx900", ["s_load_dword s4, s[0:1], 0"] * 2, "s_waitcnt lgkmcnt(0)"),
        ("gfx900", ["s_load_dwordx2 vcc, s[0:1], 0", "v_cndmask_b32 v0, v1, v2, vcc"],
         "s_waitcnt lgkmcnt(0)"),
        ("gfx900", ["s_load_dwordx2 vcc, s[0:1], 0", "s_cbranch_vccz end", "end:"],
         "s_waitcnt lgkmcnt(0)"),
        ("gfx900", ["s_load_dwordx2 vcc, s[0:1], 0", "s_mov_b32 s0, src_vccz"],
         "s_waitcnt lgkmcnt(0)"),
        ("gfx900", ["s_load_dwordx2 flat_scratch, s[0:1], 0", "scratch_store_dword off, v0, s2"],
         "s_waitcnt lgkmcnt(0)"),
        ("gfx900", ["global_atomic_add v2, v[0:1], v3, off glc", USE], "s_waitcnt vmcnt(0)"),
        ("gfx900", ["global_atomic_add v[0:1], v2, off", USE, "v_mov_b32 v0, 0"], None),
        ("gfx942", ["buffer_atomic_add v2, off, s[0:3], 0 sc0", USE], "s_waitcnt vmcnt(0)"),
        ("gfx1200", ["global_atomic_add_u32 v2, v[0:1], v3, off th:TH_ATOMIC_RETURN", USE],
         "s_wait_loadcnt 0"),
        ("gfx1100", [LOAD11(2), "v_dual_mov_b32 v8, v1 :: v_dual_mov_b32 v9, v2"],
         "s_waitcnt vmcnt(0)"),
        ("gfx900", [LOAD(2), "s_waitcnt 0xf70", USE], None),
        ("gfx900", [LOAD(2), "s_waitcnt 0x4f70", USE], "s_waitcnt vmcnt(0)"),
        ("gfx1100", [LOAD11(2), "s_waitcnt 0x3f7", USE], None),
        ("gfx1100", [LOAD11(2), "s_waitcnt 0x7f0", USE], "s_waitcnt vmcnt(0)"),
        ("gfx900", ["image_load v2, v0, s[0:7] dmask:0x1 unorm", USE], "s_waitcnt vmcnt(0)"),
        ("gfx900", ["exp mrt0 v2, v2, v2, v2 done", "v_mov_b32 v2, 0"], "s_waitcnt expcnt(0)"),
        ("gfx900", ["exp mrt0 v2, v2, v2, v2 done", USE], None),
    ],
)  # fmt: skip
def test_the_weakest_wait_that_mends(target, lines, wanted):
    assert mends(lines, target) == ([wanted] if wanted else [])


@pytest.mark.parametrize(("target", "capacity"), [("gfx900", 15), ("gfx1030", 63)])
def test_a_full_counter_has_let_the_oldest_go(target, capacity):
    def lines(later):
        return ["ds_read_b32 v2, v0", *["ds_write_b32 v0, v1"] * later, USE]

    assert mends(lines(capacity - 1), target) == [f"s_waitcnt lgkmcnt({capacity - 1})"]
    assert mends(lines(capacity), target) == []


def test_the_path_with_fewest_later_loads_counts():
    lines = [LOAD(2), "s_cbranch_scc1 skip", LOAD(3), "skip:", LOAD(4), USE]
    assert mends(lines, "gfx900") == ["s_waitcnt vmcnt(1)"]


def test_a_load_is_followed_round_a_loop():
    (finding,) = report(["again:", USE, LOAD(2), "s_cbranch_scc1 again"], "gfx900").findings
    assert (finding.producer.line, finding.position.line) == (3, 2)
    assert USE in finding.message and LOAD(2) in finding.message
    assert "s_waitcnt vmcnt(0)" in finding.message


def test_code_that_cannot_be_reached_is_no_producer():
    assert mends(["s_branch over", LOAD(2), "over:", USE], "gfx900") == []


def test_only_a_return_must_find_everything_landed():
    assert not report([LOAD(2)], "gfx900").findings
    assert not report([LOAD(2), "s_endpgm"], "gfx900").findings
    assert not report([STORE, "s_setpc_b64 s[30:31]"], "gfx900").findings
    (finding,) = report([LOAD(2), "s_setpc_b64 s[30:31]"], "gfx900").findings
    assert finding.mend == ("s_waitcnt vmcnt(0)",) and "`s_setpc_b64 s[30:31]`" in finding.message


def test_a_return_reads_its_address():
    lines = ["s_load_dwordx2 s[30:31], s[0:1], 0", "s_setpc_b64 s[30:31]"]
    (finding,) = report(lines, "gfx900").findings
    assert "reads s30" in finding.message


@pytest.mark.parametrize(
    "lines",
    [
        ["global_load_lds_dword v[0:1], off", "ds_read_b32 v2, v3"],
        [LOAD(9), "s_set_gpr_idx_on s0, gpr_idx(SRC0)", "v_mov_b32 v0, v1"],
    ],
)
def test_what_is_not_modelled_is_said(lines):
    assert report(lines, "gfx942").unmodelled
    assert not report([lines[0], "s_waitcnt vmcnt(0)", *lines[1:]], "gfx942").unmodelled


def random_lines(chance, target):
    split = generation(target) >= 12
    word, read = ("b32", "load") if generation(target) >= 11 else ("dword", "read")

    def line():
        v, s, count = chance.randrange(2, 9), chance.randrange(4, 7), chance.randrange(3)
        wait = f"s_waitcnt {chance.choice(['vm', 'lgkm'])}cnt({count})"
        if split:
            wait = f"s_wait_{chance.choice(['load', 'ds', 'km'])}cnt {count}"
        return chance.choice(
            [
                f"global_load_{word} v{v}, v[0:1], off",
                f"global_store_{word} v[0:1], v{v}, off",
                f"flat_load_{word} v{v}, v[0:1]",
                f"ds_{read}_b32 v{v}, v0",
                f"s_load_{word} s{s}, s[0:1], 0",
                f"v_mov_b32 v{v}, s{s}",
                *[wait] * 4,
            ]
        )

    lines = [line() for _ in range(9)]
    lines.insert(chance.randrange(9), "s_cbranch_scc1 there")
    lines.insert(chance.randrange(10), "there:")
    return lines


@pytest.mark.parametrize("target", ["gfx900", "gfx1030", "gfx1100", "gfx1200"])
def test_random_code_is_judged_as_a_run_of_its_paths_judges_it(target):
    chance, verdicts = random.Random(target), []
    for _ in range(120):
        lines = random_lines(chance, target)
        verdicts.append(uses_a_late_result(lines, generation(target), at_the_end=False, walks=25))
        assert bool(mends(lines, target)) == verdicts[-1], lines
    assert 20 < sum(verdicts) < 100
