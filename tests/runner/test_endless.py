import random

import pytest
from runner.samples import write

from smtsem.assembly.reader import read_assembly
from smtsem.core.errors import Source, Undecided
from smtsem.core.targets import machine_for
from smtsem.emulator.states import state_from_json
from smtsem.tracing import endless
from smtsem.tracing.trace import run_wave

ENDLESS = {
    "spin": "top: s_branch top",
    "counting": "top: s_add_u32 s0, s0, 1\ns_branch top",
    "no decrement": "top: s_add_u32 s1, s1, 1\ns_cmp_eq_u32 s0, 0\ns_cbranch_scc1 top",
    "a flag in memory": "top: ds_read_b32 v0, v1\nv_cmp_eq_u32 vcc, 0, v0\ns_cbranch_vccnz top",
    "around a loop that ends": (
        "top: s_mov_b32 s0, 3\ninner: s_sub_u32 s0, s0, 1\ns_cbranch_scc0 inner\ns_branch top"
    ),
}
ENDING = {
    "by way of another register": (
        "top: s_cmp_eq_u32 s1, 0\ns_mov_b32 s1, s2\ns_cbranch_scc0 out\n"
        "s_add_u32 s3, s3, 1\ns_lshr_b32 s2, s3, 6\ns_branch top\nout:"
    ),
    "by way of memory": (
        "v_mov_b32 v2, 1\ntop: ds_add_rtn_u32 v0, v1, v2\nv_cmp_lt_u32 vcc, 0x1000, v0\n"
        "v_mov_b32 v0, 0\ns_cbranch_vccz top"
    ),
    "by way of EXEC": (
        "top: s_lshl_b64 exec, exec, 1\nv_cmp_eq_u32 vcc, 0, v0\n"
        "s_cmp_lg_u64 vcc, 0\ns_mov_b64 vcc, 0\ns_cbranch_scc1 top"
    ),
}


def run(code):
    return run_wave(read_assembly(Source(code), machine_for("gfx942")), 64, state_from_json({}, 64))


@pytest.fixture
def short_windows(monkeypatch):
    monkeypatch.setattr(endless, "_WINDOW", 30)
    monkeypatch.setattr("smtsem.executor.walk.STEP_LIMIT", 1000)


@pytest.mark.parametrize("name", ENDLESS)
def test_an_endless_loop_is_noticed(short_windows, name):
    with pytest.raises(Undecided, match="never ends"):
        run(ENDLESS[name])


@pytest.mark.parametrize("name", ENDING)
def test_a_loop_that_ends_is_left_alone(short_windows, name):
    assert run(ENDING[name]).steps > 100


def test_no_loop_that_is_called_endless_would_have_ended(short_windows, monkeypatch):
    draw, endless_loops = random.Random(0), []
    steps = ["s_add_u32 s{}, s{}, 1", "s_lshr_b32 s{}, s{}, 4", "s_xor_b32 s{}, s{}, s3"]
    for _ in range(150):
        body = [draw.choice(steps).format(*draw.choices("0123", k=2)) for _ in range(4)]
        code = "\n".join(["top:", *body, "s_cmp_lt_u32 s0, 3", "s_cbranch_scc1 top"])
        try:
            run(code)
        except Undecided as error:
            endless_loops += [code] * ("never ends" in error.message)
    assert len(endless_loops) > 20
    monkeypatch.setattr(endless, "_WINDOW", 10**9)
    for code in endless_loops:
        with pytest.raises(Undecided, match="still running"):
            run(code)


@pytest.mark.parametrize("command", ["run", "lanes"])
def test_an_endless_loop_has_no_final_state(cli, tmp_path, command):
    ran = cli(command, write(tmp_path, ENDLESS["counting"], name="a.s"), "--target", "gfx942")
    assert (ran.status, ran.out) == (3, "")
    assert "a.s:2:1: this loop never ends" in ran.err
