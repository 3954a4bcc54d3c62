import json
import random

import pytest

import smtsem
from smtsem.prover import smtlib

ENGINES = pytest.mark.parametrize("engine", ["emulator", "solver"])
ADD = {"target": "gfx942", "asm": "v_add_u32 v0, v1, v2", "in": {"v1": [1, 2], "v2": 5}}


@pytest.fixture
def replay(cli, tmp_path):
    def replay(*vectors, engine="emulator"):
        path = tmp_path / "vectors.jsonl"
        path.write_text("\n".join(v if isinstance(v, str) else json.dumps(v) for v in vectors))
        return cli("replay", path, "--engine", engine, "-j", "1", "--json", "-")

    return replay


def passes(ran):
    assert {result["verdict"] for result in ran.results} <= {"passed", "failed"}
    return [result["ok"] for result in ran.results]


@ENGINES
def test_only_what_is_given_is_checked(replay, engine):
    outs = [{"v0": [6, 7, 5]}, {"v0": [None, 7], "s0": None}, {"v0": 5}, {"vcc": 1 << 40}]
    ran = replay(*(ADD | {"out": out} for out in outs), engine=engine)
    assert (ran.status, passes(ran)) == (1, [True, True, False, False])
    assert ran.results[2]["reason"] == "v0 is 0x6 in lane 0, not 0x5"


@ENGINES
def test_memory_branches_and_choices(replay, engine):
    code = "s_cbranch_scc1 over\nds_write_b16 v0, v1\nover:\nds_read_b32 v2, v0"
    vector = {"target": "gfx942", "asm": code, "in": {"v1": "0xbeef", "lds": {"2": "0102"}}}
    swap = {"target": "gfx950", "asm": "v_permlane16_swap_b32 v0, v1", "in": {"exec": 1 << 16}}
    claim = smtsem.equiv(
        "v_mov_b32 v0, 0", swap["asm"], target="gfx950", assume=["exec == 1 << 16", "v1 == 0"]
    )
    example = claim.counterexample
    swap |= {"in": example.entry, "out": example.after}
    ran = replay(
        vector | {"out": {"v2": "0x0201beef", "lds": {"0": "efbe"}}},
        vector | {"out": {"lds": {"1": "be00"}}},
        swap | {"choices": example.choices},
        swap,
        engine=engine,
    )
    assert passes(ran) == [True, False, True, False]


@pytest.mark.parametrize(
    ("code", "tags", "out", "expected"),
    [
        ("v_rcp_f32 v0, 4.0", ["approx"], 0x3E800001, True),
        ("v_rcp_f32 v0, 4.0", ["approx"], 0x3E800002, False),
        ("v_rcp_f32 v0, 4.0", [], 0x3E800001, False),
        ("v_rcp_f32 v1, 4.0\nv_add_f32 v0, 0xbe7ffff0, v1", ["approx"], 0x34900000, True),
        ("v_rcp_f32 v1, 4.0\nv_mov_b32 v0, 5", ["approx"], 6, False),
        ("v_rcp_f16 v0, 4.0", ["approx"], 0x33FF, True),
        ("v_sin_f32 v0, 0.5", ["approx"], 0xB3000000, True),
        ("v_sqrt_f32 v0, -1.0", ["nan"], 0x7F800001, True),
        ("v_sqrt_f32 v0, -1.0", ["approx"], 0x7F800001, False),
        ("v_sqrt_f32 v0, -1.0", ["nan"], 0x7F800000, False),
        ("v_sqrt_f32 v1, -1.0\nv_mov_b32 v0, v1", ["nan"], 0x7FC00000, True),
        ("v_sqrt_f16 v0, -1.0", ["nan"], 0x7E01, True),
        ("v_sqrt_f64 v[0:1], -1.0", ["nan"], 5, True),
        ("v_sub_u32 v0, -1, v1", ["nan"], 0x7FC00000, False),
    ],
)
def test_tolerances(replay, code, tags, out, expected):
    ran = replay({"target": "gfx942", "asm": code, "tags": tags, "out": {"v0": out}})
    assert passes(ran) == [expected]


def test_the_solver_engine_really_uses_the_formulas(replay, monkeypatch):
    monkeypatch.setitem(smtlib.TEXT, "add", lambda _, args: f"(bvor {' '.join(args)})")
    constants = {"target": "gfx942", "asm": "s_add_u32 s0, 3, 5", "out": {"s0": 8}}
    assert passes(replay(ADD | {"out": {"v0": [6]}}, constants, engine="solver")) == [False, False]


def test_the_engines_agree_on_random_states(replay):
    draw, vectors = random.Random(3), []
    lines = [
        "v_add_u32_dpp v0, v1, v0 row_shr:3",
        "ds_bpermute_b32 v1, v0, v1",
        "v_bfe_i32 v0, v1, v0, 9",
    ]
    lines += [
        "v_cmp_lt_f32 vcc, v0, v1",
        "v_cndmask_b32 v1, v0, v1, vcc",
        "v_readfirstlane_b32 s0, v1",
    ]
    for _ in range(4):
        code = "\n".join(draw.sample(lines, 3))
        state = {name: [draw.getrandbits(32) for _ in range(64)] for name in ("v0", "v1")}
        state["exec"] = draw.getrandbits(64)
        out = smtsem.run(code, state, target="gfx942")
        vectors.append({"target": "gfx942", "asm": code, "in": state, "out": out})
    assert all(passes(replay(*vectors, engine="solver")))


def test_a_bad_line_does_not_stop_the_rest(replay):
    good = ADD | {"out": {}, "source": "another tool's key"}
    lines = ["[]", "{", ADD, good | {"tag": []}, good | {"out": {"v0": "x"}}, "[" * 100_000]
    ran = replay(*lines, good | {"asm": "s_nop 0\nv_mov_b32 v0,"}, "", good)
    assert ran.status == 2
    assert [result["verdict"] for result in ran.results] == ["error"] * 7 + ["passed"]
    assert [result["position"]["line"] for result in ran.results[:7]] == [1, 2, 3, 4, 5, 6, 7]


def test_damaged_vectors_never_give_an_internal_error(replay):
    draw, vectors = random.Random(0), []
    odd = [None, True, -1, 1.5, 1 << 70, "", "0x", [], [[]], [None], {}, {"0": 1}, {"x": "00"}]
    for _ in range(300):
        vector = ADD | {"in": dict(ADD["in"]), "out": {"v0": [6]}, "choices": {}}
        table = draw.choice([vector, vector["in"], vector["out"]])
        table[draw.choice([*table, "wave", "tags", "mode", "lds", "exec", "v[0:1]"])] = draw.choice(
            odd
        )
        vectors.append(vector)
    assert {result["verdict"] for result in replay(*vectors).results} == {
        "passed",
        "failed",
        "error",
    }


def test_the_shared_vectors(cli, shared):
    ran = cli(
        "replay", *(shared / "vectors").glob("*.jsonl"), "--skip-tag", "matrix", "--json", "-"
    )
    failed = [
        result["name"]
        for result in ran.results
        if result["verdict"] not in ("passed", "unsupported")
    ]
    assert len(ran.results) > 300
    assert failed == ["vop2/0047"]  # it was recorded with denormals flushed, but gives no mode


@ENGINES
def test_a_vector_of_ptx_names_its_registers(replay, engine):
    vector = {"target": "gfx1100", "ptx": "add.u64 d, a, b;", "in": {"%a": [1 << 40], "%b": 1}}
    ran = replay(*(vector | {"out": {"%d": [(1 << 40) + n]}} for n in (1, 2)), engine=engine)
    assert passes(ran) == [True, False]
