"""Runs whole processes, as users do, and measures them."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

SMTSEM = str(Path(sys.executable).with_name("smtsem"))


class Measured(NamedTuple):
    output: str
    seconds: float
    megabytes: float
    """The peak of the largest process."""


def measure(*command: str | Path) -> Measured:
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=output)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        output.seek(0)
        return Measured(output.read(), seconds, usage.ru_maxrss / 1024)


def fastest(*commands: Sequence[str | Path], runs: int = 11) -> list[float]:
    """The best time of each. They take turns, so that a busy spell hurts all alike."""
    rounds = [[measure(*command).seconds for command in commands] for _ in range(runs)]
    return [min(times) for times in zip(*rounds, strict=True)]


def prove(path: Path) -> tuple[list[dict[str, Any]], Measured]:
    run = measure(SMTSEM, "prove", path, "--no-cache", "-j", "1", "--json", "-")
    return json.loads(run.output)["results"], run
