import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from smtsem.cli import main

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def shared():
    """The folder of extra cases and vectors beside the checkout."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("there is no ../shared")
    return folder


@pytest.fixture(autouse=True)
def cache_folder(tmp_path_factory, monkeypatch):
    """Each test starts with an empty result cache, and none touches the user's."""
    folder = tmp_path_factory.getbasetemp() / "caches" / os.urandom(8).hex()
    monkeypatch.setenv("SMTSEM_CACHE_DIR", str(folder))
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
    return folder


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def results(self):
        """What `--json -` printed."""
        return json.loads(self.out)["results"]


@pytest.fixture
def cli(capfd, monkeypatch):
    """Runs a command in this process, as in `cli("prove", path, "--json", "-").results`."""
    # The idle threads of xdist or Dask would make every command start Python afresh.
    monkeypatch.setattr("smtsem.runner.pool.can_fork", lambda: sys.platform == "linux")

    def run(*arguments):
        capfd.readouterr()
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Ran(status, *capfd.readouterr())

    return run


@pytest.fixture
def cli_process():
    """Like `cli`, in a process of its own."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "smtsem", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
        return Ran(done.returncode, done.stdout, done.stderr)

    return run
