import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from runner.samples import ADD, SWAPPED, WRONG, proof, write

import smtsem

DOUBLE = "define i32 @double(i32 %x) {\n  %y = add i32 %x, %x\n  ret i32 %y\n}\n"


def test_equiv_and_ensure():
    assert smtsem.equiv(ADD, SWAPPED, target="gfx942").ok
    refuted = smtsem.equiv(ADD, WRONG, target="gfx942", cache=False)
    assert (refuted.verdict, str(refuted.position)) == ("refuted", "<after.asm>:2:1")
    assert "v0 differs in lane" in smtsem.describe(refuted)
    keys = {"target": "gfx942", "each": {"n": range(1, 32)}, "assume": ["exec == -1"]}
    assert smtsem.ensure("v_lshlrev_b32 v0, ${n}, v1", "v0[0] == 0", **keys).ok
    assert not smtsem.ensure("v_lshlrev_b32 v0, ${n}, v1", "v0[1] == 0", **keys).ok


def test_bad_input_is_a_verdict():
    assert "did you mean 'scratch'" in smtsem.equiv(ADD, ADD, target="gfx942", scrach=[]).reason
    assert smtsem.ensure(ADD, target="gfx942").verdict == "error"


def test_files_and_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, proof("good"), proof("bad", WRONG))
    assert [result.verdict for result in smtsem.prove(".", jobs=1)] == ["proved", "refuted"]
    with pytest.raises(smtsem.InputError, match="no proof"):
        smtsem.prove(tmp_path, k="absent")
    Path("add.s").write_text(ADD)
    assert smtsem.equiv(Path("add.s"), {"asm": SWAPPED, "target": "gfx900"}, target="gfx942").ok


def test_threads_get_their_own_answers():
    def verdict(after):
        return smtsem.equiv(ADD, after, target="gfx942", cache=False).verdict

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(verdict, [SWAPPED, WRONG] * 4)) == ["proved", "refuted"] * 4


def test_run():
    assert smtsem.run(ADD, {"v1": 1, "v2": 2}, target="gfx942")["v0"] == "0x3"
    with pytest.raises(smtsem.InputError, match="target"):
        smtsem.run(ADD)


def test_a_run_is_stopped_at_its_timeout():
    counting = "s_mov_b32 s0, 1\nagain: s_add_u32 s0, s0, 1\ns_cbranch_scc0 again"
    with pytest.raises(smtsem.Undecided, match="out of time"):
        smtsem.run(counting, target="gfx942", timeout=0.01)


def test_lanes():
    registers = smtsem.lanes("ds_swizzle_b32 v0, v1 offset:swizzle(SWAP,4)", target="gfx942")
    assert registers["v0"]["from"][1] == [["v1", 5]]


def test_validate_and_fuzz(tmp_path):
    path = write(tmp_path, DOUBLE, name="f.ll")
    assert [result.verdict for result in smtsem.validate(path, target="gfx942")] == ["proved"]
    tripled = write(tmp_path, "v_mul_lo_u32 v0, v0, 3\ns_setpc_b64 s[30:31]", name="f.s")
    assert smtsem.validate(path, target="gfx942", asm=tripled)[0].verdict == "refuted"
    with pytest.raises(smtsem.InputError, match="different wave sizes"):
        smtsem.validate(path, target="gfx1100", wave=32, llc_args="-mattr=+wavefrontsize64")
    results = smtsem.fuzz(2, seed=1, size=2, targets=["gfx942"], levels=[2], keep=tmp_path)
    assert [(each.name, each.ok) for each in results] == [("fuzz_1_0", True), ("fuzz_1_1", True)]


def test_vectors_are_made_and_replayed(tmp_path):
    [made] = smtsem.make_vectors("s_not_b32", target="gfx942", random=1)
    assert made.name == "s_not_b32" and not made.undecided
    lines = [*made.vectors, made.vectors[0] | {"asm": "s_nop 0"}]
    path = write(tmp_path, *(json.dumps(line) + "\n" for line in lines), name="not.jsonl")
    *right, wrong = smtsem.replay_vectors(path)
    assert {result.verdict for result in right} == {"passed"} and wrong.verdict == "failed"


def test_check_waits():
    code = "ds_read_b32 v0, v1\n{}\nv_not_b32 v0, v0"
    assert smtsem.check_waits(code.format("s_waitcnt lgkmcnt(0)"), target="gfx942")[0].ok
    [finding] = smtsem.check_waits(code.format("s_nop 0"), target="gfx942")
    assert (finding.kind, finding.position.line) == ("wait", 3)


def test_definitions_and_their_audit(tmp_path):
    assert "instruction" in smtsem.spec("v_xad_u32", ["gfx942"])[0]["text"]
    assert smtsem.coverage(["gfx942"])[0]["percent"] > 90
    for operator, verdict in (("^", "equal"), ("|", "different")):
        text = f"V_XOR_B32\nD0.u32 = S0.u32 {operator} S1.u32\n"
        [finding] = smtsem.audit_definitions(write(tmp_path, text), targets=["gfx942"])
        assert finding.verdict == verdict


def test_synthesize():
    found = smtsem.synthesize(target="gfx942", lanes=[1, 0, 3, 2])
    assert found["verdict"] == "found" and "quad_perm:[1,0,3,2]" in found["code"][0]
    with pytest.raises(smtsem.InputError, match="did you mean 'valu'"):
        smtsem.synthesize(target="gfx942", bits="v0 & v1", cost={"value": 2})


def test_every_name_of_the_library_is_there():
    assert all(callable(getattr(smtsem, name)) for name in smtsem.__all__)
