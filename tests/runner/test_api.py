from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from runner.samples import ADD, SWAPPED, WRONG, proof, write

import smtsem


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
