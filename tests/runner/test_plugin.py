import os
import subprocess
import sys

import pytest
from runner.samples import WRONG, proof, write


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
