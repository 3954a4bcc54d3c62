"""The outside evidence other than the audit: test vectors, and tests that use a reference."""

import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from functools import partial
from io import StringIO
from itertools import count
from pathlib import Path
from typing import NamedTuple

import pytest

from scripts.mutation.watching import forget_lowered, watched
from smtsem.core.settings import Settings
from smtsem.core.vector import Vector
from smtsem.proof_files.vectors import read_vectors
from smtsem.replay.check import check_vector

REFERENCES = {
    "tools": [
        "tests/floats/test_division.py",
        "tests/floats/test_llvm_folding.py",
        "tests/floats/test_small_formats.py",
        "tests/evidence/tools",
    ],
    "manuals": [
        "tests/assembly/test_dpp.py",
        "tests/assembly/test_operands.py",
        "tests/llvm/test_ir_semantics.py",
        "tests/memory/test_instructions.py",
        "tests/ptx/test_ptx_floats.py",
        "tests/ptx/test_ptx_integers.py",
        "tests/ptx/test_ptx_warps.py",
        "tests/evidence/manuals",
    ],
}
"""Under `tools`, another program or a vendor's pseudocode gives the expected results. Under
`manuals`, they were worked out from a manual's text, tables and examples."""


class Check(NamedTuple):
    kind: str
    name: str
    run: Callable[[], object]
    """Fails by raising."""
    statements: frozenset[tuple[str, int]] = frozenset()
    """Those of `specs/` that it lowers, by file and line."""
    seconds: float = 0.0

    def passes(self) -> bool:
        try:
            self.run()
        except (Exception, pytest.skip.Exception, pytest.fail.Exception):
            return False
        return True


def passing_checks(vector_files: list[Path]) -> list[Check]:
    """Those that pass without a mutant, each with what it uses. The quickest come first."""
    passing = []
    for check in (*_vectors(vector_files), *_tests()):
        forget_lowered()
        started = time.process_time()
        with watched() as seen:
            passes = check.passes()
        if passes:
            seconds = time.process_time() - started
            passing.append(check._replace(statements=frozenset(seen.statements), seconds=seconds))
        else:
            print(f"left out, for it does not pass here: {check.name}", file=sys.stderr)
    forget_lowered()
    return _varied(sorted(passing, key=lambda check: check.seconds))


def _varied(checks: list[Check]) -> list[Check]:
    """One of each that use the same statements, then a second of each, and so on."""
    earlier: defaultdict[object, count[int]] = defaultdict(count)
    return sorted(checks, key=lambda check: next(earlier[check.statements]))


def _vectors(paths: list[Path]) -> Iterator[Check]:
    for path in paths:
        for vector in read_vectors(path):
            if not isinstance(vector, Vector):
                sys.exit(f"{vector.position}: {vector.reason}")
            yield Check("vectors", vector.name, partial(_replay, vector))


def _replay(vector: Vector) -> None:
    assert check_vector(vector, Settings()).ok


class _Collector:
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.tests = [item for item in session.items if isinstance(item, pytest.Function)]


def _tests() -> Iterator[Check]:
    """Each is called directly, which is far quicker than pytest's run, so it takes no fixture."""
    for kind, paths in REFERENCES.items():
        collector = _Collector()
        with redirect_stdout(StringIO()) as said:
            failed = pytest.main(["--collect-only", "-q", "--assert=plain", *paths], [collector])
        if failed:
            sys.exit(said.getvalue())
        for test in collector.tests:
            arguments = test.callspec.params if hasattr(test, "callspec") else {}
            yield Check(kind, test.nodeid, partial(test.function, **arguments))
