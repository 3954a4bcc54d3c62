"""Runs whole processes, as users do, and measures them."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

SMTSEM = str(Path(sys.executable).with_name("smtsem"))
ANY_VERDICT = (0, 1, 3)
"""The exit statuses of a run whose input was good."""


class Measured(NamedTuple):
    output: str
    seconds: float
    megabytes: float
    """The peak of the largest process."""


def measure(*command: str | Path, statuses: Collection[int] = (0,)) -> Measured:
    """Any other exit status ends the benchmark, for a crash would look fast."""
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in statuses:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        return Measured(output.read(), seconds, usage.ru_maxrss / 1024)


def fastest(
    *commands: Sequence[str | Path], runs: int = 11, statuses: Collection[int] = (0,)
) -> list[float]:
    """The best time of each. They take turns, so that a busy spell hurts all alike."""
    rounds = [
        [measure(*command, statuses=statuses).seconds for command in commands] for _ in range(runs)
    ]
    return [min(times) for times in zip(*rounds, strict=True)]


def prove(path: Path) -> tuple[list[dict[str, Any]], Measured]:
    run = measure(
        SMTSEM, "prove", path, "--no-cache", "-j", "1", "--json", "-", statuses=ANY_VERDICT
    )
    return json.loads(run.output)["results"], run
