"""What LLVM's LangRef and IntrinsicsAMDGPU.td leave open or promise, where no tool shows it."""

import random

import numpy as np
import pytest
from evidence.ir_lines import decide, function

from smtsem.core.errors import Source
from smtsem.core.proof import Side
from smtsem.tracing.inputs import inputs_for, read_alone
from smtsem.tracing.trace import run_wave

ONE, ZERO, MINUS_ZERO, QUIET, SIGNALING = "3C00", "0000", "8000", "7E00", "7D00"
EXPONENT = "i32 = call {{ half, i32 }} @frexp(half 0xH{}); extractvalue {{ half, i32 }} %0, 1"
LANE = "call i32 @amdgcn.mbcnt.lo(i32 -1, i32 0); call i32 @amdgcn.mbcnt.hi(i32 -1, i32 %0)"


def constant(type_, value):
    return f"define {type_} @f() {{\n  ret {type_} {value}\n}}\n"


@pytest.mark.parametrize(
    ("a", "b", "allowed"),
    [
        (ZERO, MINUS_ZERO, {ZERO, MINUS_ZERO}),
        (MINUS_ZERO, ZERO, {ZERO, MINUS_ZERO}),
        (ZERO, ZERO, {ZERO}),
        (ZERO, ONE, {ZERO}),
        (ONE, ZERO, {ZERO}),
        (ONE, QUIET, {ONE}),
        (SIGNALING, ONE, {ONE, QUIET}),
        (ONE, SIGNALING, {ONE, QUIET}),
    ],
)
def test_what_minnum_may_give(a, b, allowed):
    line = function(f"half = call half @minnum(half 0xH{a}, half 0xH{b})")
    for result in (ONE, ZERO, MINUS_ZERO, QUIET):
        verdict = decide(line, constant("half", f"0xH{result}")).verdict
        assert verdict == ("proved" if result in allowed else "refuted"), result


@pytest.mark.parametrize(
    ("line", "result", "verdict"),
    [
        ("half = fadd nsz half 0.0, 0.0", "-0.0", "proved"),
        ("half = fadd nsz half 0.0, 0.0", "1.0", "refuted"),
        ("half = fadd nsz half 1.0, 0.0", "0.0", "refuted"),
        ("i8 = sdiv i8 0, 5", "1", "refuted"),
        (EXPONENT.format("7C00"), "77", "proved"),
        (EXPONENT.format(QUIET), "77", "proved"),
        (EXPONENT.format(ONE), "77", "refuted"),
        ("i8 = sdiv i8 5, 0", "1", "proved"),
    ],
)
def test_what_a_constant_expression_may_give(line, result, verdict):
    assert decide(function(line), constant(line.partition(" ")[0], result)).verdict == verdict


def lanes_after(line, state, target="gfx942", wave=64):
    """The result in each lane, and the rules that it rests on."""
    read = read_alone(Side("llvm", Source(function(line))), state, target, wave)
    done = run_wave(read.after, wave, inputs_for(read, state))
    result = done.state["%result"]
    lanes = result if isinstance(result, list) else [result] * wave
    return [int(each, 16) for each in lanes], set(done.rules)


@pytest.mark.parametrize(
    ("name", "model"), [("add", sum), ("umin", min), ("sub", lambda values: -sum(values))]
)
def test_a_wave_reduction_combines_the_active_lanes(name, model):
    values = random.Random(0).sample(range(1, 999), 64)
    line = f"i32 = call i32 @amdgcn.wave.reduce.{name}(i32 %a, i32 0)"
    found, _ = lanes_after(line, {"exec": 1 << 63 | 0b111, "%a": values})
    assert found[0] == model([*values[:3], values[63]]) % 2**32


@pytest.mark.parametrize("values", [[3.0] * 64, [n + 1.0 for n in range(64)]])
def test_a_float_reduction_of_small_integers_is_exact(values):
    state = {"exec": 1 << 63 | 0b111, "%a": np.float32(values).view(np.uint32).tolist()}
    found, _ = lanes_after("float = call float @amdgcn.wave.reduce.fadd(float %a, i32 0)", state)
    assert found[0] == np.float32(sum(values[:3]) + values[63]).view(np.uint32)


VARIED = [5, 6, 5, 5]
PERMLANE = "permlane16(i32 %a, i32 %a, i32 %b, i32 %c, i1 true, i1 false)"
SHIFT = "update.dpp(i32 %a, i32 %b, i32 273, i32 15, i32 15, i1 {})"
SWAP = "{ i32, i32 } @amdgcn.permlane16.swap(i32 %a, i32 %a, i1 false, i1 false)"


@pytest.mark.parametrize(
    ("call", "target", "state", "rule"),
    [
        ("readlane(i32 %a, i32 %b)", "gfx942", {"%a": VARIED, "%b": 1}, None),
        ("readlane(i32 %a, i32 %b)", "gfx942", {"%b": [1, 1, 1, 1, 2]}, None),
        ("readlane(i32 %a, i32 %b)", "gfx942", {"%b": [1, 2, 1, 1]}, "ir-not-uniform"),
        ("readlane(i32 %a, i32 %b)", "gfx942", {"%b": [1, 65, 1, 1]}, None),
        ("readlane(i32 %a, i32 %b)", "gfx942", {"%b": [1, 3, 1, 1]}, "ir-not-uniform"),
        ("writelane(i32 %a, i32 %b, i32 %c)", "gfx942", {"%b": [1, 65, 1, 1]}, None),
        ("readlane(i32 %a, i32 %b)", "gfx942", {"%b": 9}, "ir-inactive-lane"),
        ("writelane(i32 %a, i32 %b, i32 %c)", "gfx942", {"%c": VARIED}, None),
        ("writelane(i32 %a, i32 %b, i32 %c)", "gfx942", {"%a": VARIED}, "ir-not-uniform"),
        ("writelane(i32 %a, i32 %b, i32 %c)", "gfx942", {"%b": VARIED}, "ir-not-uniform"),
        (PERMLANE, "gfx1100", {"%a": VARIED, "%b": 0x1111}, None),
        (PERMLANE, "gfx1100", {"%b": 0x9999}, "ir-inactive-lane"),
        (PERMLANE, "gfx1100", {"%b": [0, 1, 0, 0]}, "ir-not-uniform"),
        (PERMLANE, "gfx1100", {"%c": VARIED}, "ir-not-uniform"),
        ("ds.bpermute(i32 %a, i32 %b)", "gfx1100", {"%a": 64}, None),
        ("ds.bpermute(i32 %a, i32 %b)", "gfx1100", {"%a": 64, "exec": 1 << 16}, None),
        ("ds.bpermute(i32 %a, i32 %b)", "gfx1100", {"%a": 128}, "ir-permute-across-halves"),
        ("ds.permute(i32 %a, i32 %b)", "gfx1100", {"%a": 64}, None),
        ("mov.dpp(i32 %a, i32 1, i32 15, i32 15, i1 true)", "gfx942", {}, None),
        ("mov.dpp(i32 %a, i32 15, i32 14, i32 15, i1 true)", "gfx942", {}, "ir-unwritten-lane"),
        ("mov.dpp(i32 %a, i32 15, i32 15, i32 14, i1 true)", "gfx942", {}, "ir-unwritten-lane"),
        (SHIFT.format("true"), "gfx942", {"exec": 2}, None),
        (SHIFT.format("false"), "gfx942", {"exec": 2}, "dpp-inactive-source"),
    ],
)
def test_where_an_intrinsic_promises_nothing(call, target, state, rule):
    _, rules = lanes_after(f"i32 = call i32 @amdgcn.{call}", {"exec": 0b1111} | state, target)
    assert rules - {"permute-within-halves"} == ({rule} if rule else set())


@pytest.mark.parametrize("member", [0, 1])
@pytest.mark.parametrize("active", [1 | 1 << 16, 1, 1 << 16])
def test_a_swap_needs_the_partner_only_for_what_moves(member, active):
    line = f"i32 = call {SWAP}; extractvalue {{ i32, i32 }} %0, {member}"
    _, rules = lanes_after(line, {"exec": active}, "gfx950")
    assert bool(rules) == (active.bit_count() == 1)


@pytest.mark.parametrize(
    ("call", "poisoned"),
    [
        ("wave.shuffle(i32 %3, i32 3)", range(64)),
        ("wave.shuffle(i32 %3, i32 4)", []),
        ("readlane(i32 %3, i32 3)", range(64)),
        ("readlane(i32 %3, i32 4)", []),
        ("writelane(i32 7, i32 3, i32 %3)", []),
        ("writelane(i32 7, i32 4, i32 %3)", [3]),
        ("writelane(i32 poison, i32 4, i32 7)", [4]),
    ],
)
def test_poison_moves_with_the_value(call, poisoned):
    """%3 is poison in lane 3 and 7 elsewhere. Only poison may be replaced with 8."""
    before = f"i32 = {LANE}; icmp eq i32 %1, 3; select i1 %2, i32 poison, i32 7; call i32 @amdgcn."
    for lane in (3, 4):
        after = f"i32 = {LANE}; icmp eq i32 %1, {lane}; select i1 %2, i32 8, i32 7"
        keys = {"target": "gfx942", "assume": (Source("exec == -1"),)}
        verdict = decide(function(before + call), function(after), **keys).verdict
        assert verdict == ("proved" if lane in poisoned else "refuted")


def test_a_dpp_source_out_of_range_reads_as_zero():
    found, _ = lanes_after(f"i32 = call i32 @amdgcn.{SHIFT.format('true')}", {"%b": 9})
    assert found[:2] == [0, 9]


@pytest.mark.parametrize(
    ("attribute", "result"), [("denormal-fp-math-f32", 0), ("no-such-attribute", 0x00080000)]
)
def test_single_precision_has_a_denormal_mode_of_its_own(attribute, result):
    line = f'float = fptrunc double %a to float # "{attribute}"="preserve-sign"'
    assert lanes_after(line, {"%a": (1023 - 130) << 52})[0][0] == result


@pytest.mark.parametrize(
    ("call", "is_known"),
    [(f"icmp(i32 %a, i32 %b, i32 {n})", n in (32, 41)) for n in (31, 32, 41, 42)]
    + [(f"fcmp(float %a, float %b, i32 {n})", n < 16) for n in (0, 15, 16)],
)
def test_the_predicates_are_those_of_cmpinst(call, is_known):
    line = function(f"i64 = call i64 @amdgcn.{call}")
    assert decide(line, line, target="gfx942").verdict == ("proved" if is_known else "unsupported")


def test_a_wide_sum_of_a_uniform_value_counts_the_lanes():
    line = "i64 = call i64 @amdgcn.wave.reduce.add(i64 4294967297, i32 0)"
    assert lanes_after(line, {"exec": 0b111})[0][0] == 3 * 4294967297
