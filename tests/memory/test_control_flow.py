"""Predicated execution against running each wave on its own, step by step."""

import random

import numpy as np
import pytest
from memory.random_code import WAVES, CrowdedInputs, assert_terms_match_emulator

from smtsem.assembly.reader import read_assembly
from smtsem.claims.check import check
from smtsem.core.errors import Position, Source
from smtsem.core.locations import CUT_SHORT, TAKEN
from smtsem.core.proof import Proof, Side
from smtsem.core.targets import machine_for
from smtsem.emulator.domain import Emulator
from smtsem.executor import Executor, State
from smtsem.simulation import wave_of
from smtsem.terms import Terms

GFX942 = machine_for("gfx942")
_BODIES = [
    "s_mul_i32 s8, s8, 5\ns_add_u32 s8, s8, s9",
    "s_xor_b32 s9, s9, s8\ns_lshr_b32 s8, s8, 1",
    "v_add_u32 v8, s8, v8",
    "v_cmp_lt_u32 vcc, v8, v9\ns_and_saveexec_b64 s[10:11], vcc",
    "s_or_b64 exec, exec, s[10:11]",
    "ds_write_b32 v0, v8",
    "ds_read_b32 v9, v0 offset:4",
    "v_permlane16_swap_b32 v8, v9",
]
_TESTS = ["s_bitcmp1_b32 s8, {0}\ns_cbranch_scc1", "s_bitcmp0_b32 s9, {0}\ns_cbranch_scc1"]
_TESTS += ["s_cbranch_execz", "s_cbranch_execnz", "s_cbranch_vccnz", "s_branch"]


def tangled(rng, blocks):
    """Any block may jump to any other, so loops nest, overlap and have several entries."""
    lines = ["s_mov_b32 s12, 9"]
    for number in range(blocks):
        target = rng.randrange(blocks + 1)
        lines += [f"block{number}:", rng.choice(_BODIES)]
        if target <= number:
            lines += [f"s_sub_u32 s12, s12, 1\ns_cbranch_scc1 block{blocks}"]
        lines.append(f"{rng.choice(_TESTS).format(rng.randrange(4))} block{target}")
    return "\n".join([*lines, f"block{blocks}:"])


def one_step_at_a_time(program, inputs):
    state = State(Emulator(64, inputs))
    executor, index = Executor(state), 0
    while index < len(program.steps):
        step = program.steps[index]
        executor.step(step, state)
        index = step.target if step.target is not None and state.read(TAKEN).item() else index + 1
    return state


@pytest.mark.parametrize("seed", range(60))
def test_waves_that_diverge_end_as_each_would_alone(seed):
    program = read_assembly(Source(tangled(random.Random(seed), 7)), machine_for("gfx950"))
    inputs = CrowdedInputs(seed, 64)
    registers = [each for each in program.written() if each.width and each.name[0] != "."]
    read = {each for step in program.steps for each in step.reads if hasattr(each, "varying")}
    entry = {each: inputs.get(each) for each in sorted({*read, *registers}) if each.name[0] != "."}
    together = Executor(State(Emulator(64, entry))).run(program)
    for wave in range(WAVES):
        alone = one_step_at_a_time(program, wave_of(entry, wave))
        for register in registers:
            values = together.read(register)
            assert (values[wave % len(values)] == alone.read(register)[0]).all(), register


def test_terms_of_tangled_code_match_the_emulator():
    """The inputs hold unspecified values by name, so both domains must name them alike."""
    codes = {seed: tangled(random.Random(seed), 5) for seed in range(40)}
    finished = [
        assert_terms_match_emulator(codes[seed], "gfx950", seed, unroll=3) for seed in codes
    ]
    assert sum(finished) > 0.7 * WAVES * len(codes)


_TAKE_A_BIT = [
    "s_ff1_i32_b64 s4, s[2:3]\n{}\ns_bitset0_b64 s[2:3], s4",
    "s_ff1_i32_b64 s4, s[2:3]\n{}\ns_lshl_b64 s[6:7], 1, s4\ns_xor_b64 s[2:3], s[2:3], s[6:7]",
    "s_ff1_i32_b64 s4, s[2:3]\n{}\ns_sub_u32 s6, s2, 1\ns_subb_u32 s7, s3, 0\n"
    "s_and_b64 s[2:3], s[2:3], s[6:7]",
    "s_flbit_i32_b64 s4, s[2:3]\ns_sub_u32 s4, 63, s4\n{}\ns_bitset0_b64 s[2:3], s4",
]
_USE_THE_BIT = """
    v_readlane_b32 s5, v8, s4
    s_mov_b32 m0, s4
    v_writelane_b32 v9, s8, m0
    s_sub_u32 s8, s8, s5
    s_min_i32 s9, s9, s5
    s_mul_i32 s10, s10, s5
"""
_LOOPS = [
    "again:\n{}\ns_cmp_lg_u64 s[2:3], 0\ns_cbranch_scc1 again",
    "again:\ns_cmp_eq_u64 s[2:3], 0\ns_cbranch_scc1 done\n{}\ns_branch again\ndone:",
    "again:\n{}\ns_cmp_eq_u64 s[2:3], 0\ns_cbranch_scc1 done\ns_add_u32 s8, s8, 1\n"
    "s_branch again\ndone:",
]


@pytest.mark.parametrize(("loop", "take"), [(0, 0), (1, 1), (2, 2), (0, 3), (1, 3)])
def test_a_loop_over_bits_needs_no_unrolling_and_matches_the_emulator(loop, take):
    body = _TAKE_A_BIT[take].format(_USE_THE_BIT)
    code = "s_mov_b64 s[2:3], exec\n" + _LOOPS[loop].format(body)
    assert assert_terms_match_emulator(code, "gfx900", seed=take, unroll=2) == WAVES


@pytest.mark.parametrize(
    "change",
    [
        "s_bitset0_b64 s[2:3], 40",
        "s_cmp_eq_u32 s5, 0\ns_cbranch_scc1 out",
        "s_bitcmp0_b32 s4, 0\ns_cbranch_scc1 again",
        "ds_write_b32 v0, v9",
    ],
)
def test_a_loop_that_does_more_to_its_mask_or_its_flow_is_unrolled(change):
    body = _TAKE_A_BIT[0].format(_USE_THE_BIT) + f"\n{change}"
    code = "s_and_b64 s[2:3], exec, 0x1011\ns_or_b32 s3, s3, s11\ns_and_b32 s3, s3, 0x103\n"
    code += _LOOPS[0].format(body) + "\nout:"
    assert assert_terms_match_emulator(code, "gfx900", seed=0, unroll=8) >= WAVES - 2


def test_branches_inside_a_counted_loop_do_not_count_toward_the_bound():
    code = """
        s_mov_b32 s0, 200
        again:
        s_bitcmp1_b32 s1, s0
        s_cbranch_scc1 skip
        s_add_u32 s2, s2, s0
        skip:
        s_sub_u32 s0, s0, 1
        s_cbranch_scc0 again
    """
    terms = Terms(64)
    state = Executor(State(terms), unroll=2).run(read_assembly(Source(code), GFX942))
    assert state.read(CUT_SHORT) is terms.false


def verdict(code, ensure, assume=(), **keys):
    side = Side("asm", Source(code.replace(";", "\n")))
    keys |= {"ensure": (Source(ensure),), "target": "gfx950", "waits": False}
    return check(Proof("", Position("test"), side, assume=tuple(map(Source, assume)), **keys))


COUNT_DOWN = (
    "s_mov_b32 s1, 0; again:; s_add_u32 s1, s1, 1; s_sub_u32 s0, s0, 1; s_cbranch_scc0 again"
)


def test_a_loop_that_may_run_past_the_bound_is_unknown():
    result = verdict(COUNT_DOWN, "s1 == old(s0) + 1", assume=["s0 <= 4"], unroll=4)
    assert (result.verdict, result.position.line) == ("unknown", 5)
    assert verdict(COUNT_DOWN, "s1 == old(s0) + 1", assume=["s0 < 4"], unroll=4).verdict == "proved"


def test_a_loop_that_may_run_past_the_bound_can_still_be_refuted():
    assert verdict(COUNT_DOWN, "s1 == old(s0)", unroll=4).verdict == "refuted"


def test_each_trip_has_unspecified_values_of_its_own():
    code = """
        s_mov_b32 s0, 1; v_mov_b32 v0, 0; v_mov_b32 v3, 0
        again:; ds_write_b32 v0, v1; ds_read_b32 v2, v0; v_xor_b32 v3, v2, v3
        s_sub_u32 s0, s0, 1; s_cbranch_scc0 again
    """
    result = verdict(code, "v3 == 0", assume=["exec == -1"])
    assert result.verdict == "refuted"
    first, second = (np.array(each) for each in result.counterexample.choices.values())
    assert (first != second).any()


def test_loops_nested_past_the_limit_are_unsupported():
    labels = [f"loop{depth}" for depth in range(150)]
    code = [
        *(f"{each}:; s_nop 0" for each in labels),
        *(f"s_cbranch_scc1 {x}" for x in labels[::-1]),
    ]
    assert verdict(";".join(code), "1").verdict == "unsupported"


def test_a_loop_that_never_ends_is_unknown():
    assert verdict("again:; s_branch again", "1").verdict == "unknown"
