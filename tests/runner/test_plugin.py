import os
import re
import subprocess
import sys

import pytest
from runner.samples import HARD, SWAPPED, WRONG, proof, write


@pytest.fixture
def run_pytest(tmp_path):
    write(tmp_path, proof("good"), proof("bad", WRONG), proof("known", WRONG, expect="refuted"))
    (tmp_path / "pyproject.toml").write_text('[project]\nname = "proof"\n')
    (tmp_path / "unrelated.ll").write_text("not IR")

    def run(*arguments):
        command = [sys.executable, "-m", "pytest", "-p", "smtsem.pytest_plugin", *arguments]
        environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=200
        ).stdout

    return run


def test_one_test_for_each_proof_and_selection_by_name(run_pytest):
    out = run_pytest("-k", "not known")
    assert "1 failed, 1 passed, 1 deselected" in out
    assert "FAILED proofs.toml::bad" in out and "v0 differs in lane" in out


def test_under_xdist(run_pytest, tmp_path):
    pytest.importorskip("xdist")
    write(tmp_path, "[[proof]]\nname = ", name="broken.toml")
    out = run_pytest("-p", "xdist.plugin", "-n", "2")
    assert "2 failed, 2 passed" in out and "not valid TOML" in out


def test_each_test_gets_its_own_result_when_proofs_run_side_by_side(run_pytest, tmp_path):
    more = [proof(f"p{n}", WRONG if n % 3 == 0 else SWAPPED) for n in range(7)]
    write(tmp_path, *more[:4], HARD, *more[4:], name="more.toml")
    (tmp_path / "other_test.py").write_text("def test_between(): pass")
    (tmp_path / "conftest.py").write_text(
        "def pytest_itemcollected(item):\n    if item.name == 'hard': item.add_marker('skip')"
    )
    out = run_pytest("--smtsem-jobs", "2", "--smtsem-timeout", "1000")
    assert "4 failed, 7 passed, 1 skipped" in out
    assert re.findall(r"FAILED \w+.toml::(\w+)", out) == ["p0", "p3", "p6", "bad"]
