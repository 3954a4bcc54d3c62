"""Each key of a proof, with a twin that comes out the other way."""

from pathlib import Path

import pytest
import z3
from soundness.pairs import Pair

from benchmarks.workloads.pairs import proof_file
from smtsem.claims.check import check
from smtsem.core.errors import Position, Source
from smtsem.core.settings import Settings
from smtsem.core.state_json import in_lane
from smtsem.proof_files.reader import proofs_in_toml
from smtsem.prover import solver
from smtsem.terms import store

SWAP = "v_permlane16_swap_b32_e32 v0, v1"


def result_of(before, after, settings=None, each=(), **keys):
    sides = {"before.asm": before, "after.asm": after} if before else {"program.asm": after}
    table = {"target": "gfx950", **sides, **keys, **{f"each.{k}": v for k, v in dict(each).items()}}
    (proof,) = proofs_in_toml(Source(proof_file({"p": table}), Position("p.toml")), Path())
    return check(proof, settings)


def verdict(before, after, **keys):
    return result_of(before, after, **keys).verdict


@pytest.mark.parametrize(
    ("before", "after", "keys"),
    [
        ("v_mov_b32 v1, v0", "v_mov_b32 v2, v0\nv_mov_b32 v1, v2", {"scratch": ["v2"]}),
        ("v_mov_b32 v1, v0", "v_mov_b32 v2, v0\nv_mov_b32 v1, v2", {"outputs": ["v1"]}),
        ("s_mov_b32 vcc_lo, 0", "s_mov_b64 vcc, 0", {"scratch": ["vcc_hi"]}),
        ("v_mov_b32 v1, v0", "v_and_b32 v1, 15, v0", {"assume": ["v0 < 16"]}),
        ("v_mov_b32 v1, v0", "v_and_b32 v1, 31, v0", {"assume": ["v0 <= 16"]}),
        ("v_mov_b32 v1, v0", "v_mov_b32 v1, v2", {"assume": ["v0 == v3", "v3 == v2"]}),
        ("v_mov_b32 v1, v0", "v_mbcnt_lo_u32_b32 v1, -1, 0", {"assume": ["v0 == min(lane, 32)"]}),
        (
            "v_mov_b32 v1, v0",
            "v_readlane_b32 s0, v0, 7\ns_nop 1\nv_mov_b32 v1, s0",
            {"assume": ["v0 == at(v0, lane + 1)", "s0 == at(v0, 0)"]},
        ),
        ("v_readfirstlane_b32 s0, v0", "v_readlane_b32 s0, v0, 4", {"assume": ["exec[4:0] == 16"]}),
    ],
)
def test_a_key_makes_the_difference(before, after, keys):
    assert verdict(before, after, **keys) == "proved"
    assert verdict(before, after) == "refuted"


@pytest.mark.parametrize(
    "assume",
    [["v0 == 1", "v0 == 2"], ["v0 < 4", "v0 > 9"], ["exec == 0", "any(exec[lane])"], ["lane < 63"],
     ["s0 == lane"], ["v0[7:0] == 1", "v0[3:0] == 2"], ["v0 < at(v0, lane ^ 1)"]],
)  # fmt: skip
def test_assumptions_that_cannot_hold_are_an_error(assume):
    result = result_of("v_mov_b32 v1, v0", "v_mov_b32 v1, v0", assume=assume)
    assert (result.verdict, result.position.file) == ("error", "p.toml")
    assert "cannot hold" in result.reason


@pytest.mark.parametrize("limit", ["v0 <= 16", "v0 < 17", "16 >= v0", "v0 == v2 + 1 && v2 < 16"])
def test_an_assumption_allows_its_last_value(limit):
    result = result_of("v_mov_b32 v1, v0", "v_and_b32 v1, 15, v0", assume=[limit])
    assert "0x10" in result.counterexample.entry["v0"]


def test_outputs_that_nothing_writes_are_an_error():
    assert "nothing to compare" in result_of("v_mov_b32 v1, 0", "s_nop 0", outputs=["v11"]).reason


def test_sides_with_different_default_waves_need_wave():
    keys = {"after.target": "gfx1100"}
    assert "set wave" in result_of("v_mov_b32 v1, v0", "v_mov_b32 v1, v0", **keys).reason
    assert verdict("v_mov_b32 v1, v0", "v_mov_b32 v1, v0", wave=64, **keys) == "proved"


def test_a_counterexample_is_small_and_names_the_line():
    after = "s_mov_b64 s[0:1], exec\ns_mov_b64 exec, -1\nv_mov_b32 v1, v0\ns_mov_b64 exec, s[0:1]"
    result = result_of("v_mov_b32 v1, v0", after, scratch=["s[0:1]"])
    example = result.counterexample
    (difference,) = example.differences
    assert (difference.name, difference.code) == ("v1", "v_mov_b32 v1, v0")
    assert len(difference.lanes) == 1 and difference.inactive == difference.lanes
    assert int(example.entry["exec"], 16).bit_count() <= 1
    ((_, lanes),) = [item for item in example.entry.items() if item[0] != "exec"]
    assert sum(int(value, 16).bit_count() for value in lanes) == 1


def test_a_counterexample_that_does_not_replay_is_no_verdict(monkeypatch):
    monkeypatch.setitem(store.RULES, "umax", lambda terms, op, args: args[0])
    result = result_of(
        "v_max_u32 v2, v0, v1",
        "v_min_u32 v3, v0, v1\nv_xor_b32 v2, v0, v1\nv_xor_b32 v2, v2, v3",
        scratch=["v3"],
    )
    assert (result.verdict, result.counterexample) == ("unknown", None)
    assert "does not reproduce" in result.reason


@pytest.mark.parametrize(
    ("expression", "wrong_at"),
    [
        ("n == 54321 ? 0 : n", 54321),
        ("n - (n > 65533)", 65534),
        ("n // 2 * 2 + (n & 1) + (n % 40000 == 39999)", 39999),
        ("(n << 70 >> 70) + (n == 0)", 0),
    ],
)
def test_a_wide_each_names_the_value_that_fails(expression, wrong_at):
    each = {"n": "0..65534"}
    result = result_of("s_mov_b32 s0, ${n}", f"s_mov_b32 s0, ${{{expression}}}", each=each)
    assert result.counterexample.each == {"n": wrong_at}


def test_a_wide_each_is_not_enumerated():
    each = {"a": "0..0xffffff", "b": "-100000..100000"}
    before = "s_mov_b32 s0, ${a}\ns_add_i32 s0, s0, ${b}"
    assert verdict(before, "s_mov_b32 s0, ${a + b}", each=each, scratch=["scc"]) == "proved"


@pytest.mark.parametrize(("rows", "expected"), [("2 * n", "proved"), ("2 * n + 1", "refuted")])
def test_a_broadcast_is_open_only_in_the_rows_that_a_range_of_masks_enables(rows, expected):
    code = f"v_mov_b32 v1, v0 row_bcast:15 row_mask:${{{rows}}}"
    keys = {"each": {"n": "0..7"}, "ensure": ["lane > 15 || v1 == old(v1)"]}
    assert verdict("", code, **keys) == expected


def test_each_covers_both_ends_and_no_more():
    def upto(last):
        return verdict("s_mov_b32 s0, ${n}", "s_mov_b32 s0, ${n & 1023}", each={"n": f"3..{last}"})

    assert (upto(1023), upto(1024)) == ("proved", "refuted")


def test_each_checks_legality_over_the_whole_range():
    code = "ds_swizzle_b32 v1, v0 offset:${n}"
    result = result_of(code, code, each={"n": "0..0x10000"})
    assert result.verdict == "error" and "65536" in result.reason


def test_each_fills_register_names():
    before, after = "v_mov_b32 v${n}, v5", "v_mov_b32 v${n}, 0\nv_or_b32 v${n}, v${n}, v5"
    assert result_of(before, after, each={"n": "0..20"}).counterexample.each == {"n": 5}
    assert verdict(before, after, each={"n": "0..20"}, assume=["${n} != 5"]) == "proved"


@pytest.mark.parametrize(
    ("more", "after", "expected"),
    [
        ("", "v_mov_b32 v0, v7", "proved"),
        ("v_add_u32 v0, v0, v2", "v_mul_lo_u32 v0, v7, v7", "proved"),
        ("v_and_b32 v0, 3, v0", "v_and_b32 v0, 3, v7", "proved"),
        ("v_and_b32 v0, 3, v0", "v_and_b32 v0, 7, v7", "refuted"),
        ("v_min_u32 v0, 1, v0\nv_lshlrev_b32 v0, 4, v0", "v_and_b32 v0, 16, v7", "proved"),
        ("v_sub_u32 v0, v0, v0", "v_mov_b32 v0, 1", "refuted"),
        ("v_mov_b32 v2, v0", "v_mov_b32 v0, 1\nv_mov_b32 v2, 2", "refuted"),
    ],
)
def test_before_may_choose_its_unspecified_values(more, after, expected):
    result = result_of(f"{SWAP}\n{more}", after, assume=["exec == 0x10000"])
    assert (result.verdict, result.rules) == (expected, ("swap-inactive-partner",))


def test_after_must_be_right_for_all_of_its_unspecified_values():
    result = result_of(None, SWAP, assume=["exec == 0x10000"], ensure=["lane != 16 || v0 != 77"])
    (choice,) = result.counterexample.choices.values()
    assert choice[16] == "0x4d"


def test_a_rule_is_listed_only_where_it_can_matter():
    assert result_of(SWAP, SWAP, assume=["exec == -1"]).rules == ()


def test_running_out_of_time_is_unknown():
    before = "v_mul_lo_u32 v3, v0, v1\nv_mul_hi_u32 v3, v3, v2"
    ensure = [
        "!exec[lane] || 64'U(v0) * 64'U(v1) != 0x5a3e1f4dd8c1b6c7ULL + 64'U(v0 < 2 || v1 < 2)"
    ]
    result = result_of(None, before, Settings(timeout=0.3), ensure=ensure)
    assert result.verdict == "unknown" and "out of time" in result.reason


HARD = ("v_and_b32 v2, v0, v1\nv_or_b32 v3, v0, v1\nv_add_u32 v2, v2, v3", "v_add_u32 v2, v0, v1")


def test_queries_are_written_as_smtlib(tmp_path):

    assert result_of(*HARD, Settings(emit_smt2=tmp_path), outputs=["v2"]).verdict == "proved"
    (query,) = tmp_path.glob("*.smt2")
    checker = z3.Solver()
    checker.from_file(str(query))
    assert checker.check() == z3.unsat


@pytest.mark.parametrize("settings", [Settings(solver="bitwuzla"), Settings(cross_check=True)])
def test_bitwuzla_proves_and_refutes(settings):
    pytest.importorskip("bitwuzla")
    assert result_of(*HARD, settings, outputs=["v2"]).verdict == "proved"
    rare = ["!exec[lane] || (v2 ^ (v2 >> 7)) != 0x12345678"]
    assert result_of(None, HARD[1], settings, ensure=rare).verdict == "refuted"


def test_solvers_that_disagree_give_no_verdict(monkeypatch):
    monkeypatch.setattr(solver, "_ask_bitwuzla", lambda *_: solver.Answer(solver.Status.SAT))
    result = result_of(*HARD, Settings(cross_check=True), outputs=["v2"])
    assert result.verdict == "unknown" and "disagree" in result.reason


@pytest.mark.parametrize(("comparison", "expected"), [("eq", "proved"), ("ne", "refuted")])
def test_a_comparison_that_cannot_fire_keeps_its_value(comparison, expected):
    """Twice a number is never 1. It guards harm that is too rare for simulation to meet."""
    after = (
        f"v_lshlrev_b32 v3, 1, v0\nv_xor_b32 v3, 2, v3\nv_cmp_{comparison}_u32 vcc, 1, v3\n"
        + "v_alignbit_b32 v4, v4, v4, 7\nv_xor_b32 v4, v4, v5\n" * 4
        + "v_xor_b32 v4, 0x12345678, v4\n"
        "s_mov_b32 s2, 0x7654321\nv_cmp_eq_u32 s[0:1], s2, v4\ns_and_b64 vcc, vcc, s[0:1]\n"
        "v_cndmask_b32 v1, v1, v2, vcc"
    )
    assert verdict("v_mov_b32 v1, v1", after, outputs=["v1"], waits=False) == expected


def test_lanes_that_cannot_be_zero_are_made_alike():
    keys = {"before.asm": "v_max_u32 v2, v0, v1", "after.asm": "v_mov_b32 v2, v1"}
    proof = Pair("", {"target": "gfx942", "assume": ["v0 != v1"], **keys}).proof()
    entry = check(proof).counterexample.entry
    lanes = {tuple(in_lane(entry.get(name), k) for name in ("v0", "v1")) for k in range(64)}
    assert len(lanes) <= 2
