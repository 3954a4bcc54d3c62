"""Makes pytest collect proof files, with one test for each proof.

pytest loads this in every project, so all else is imported only once a candidate file is seen.
"""

from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from smtsem.core.proof import Proof
    from smtsem.core.results import Result

_PROVER = pytest.StashKey["_Prover"]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("smtsem")
    group.addoption("--smtsem-timeout", type=_seconds, metavar="SECONDS", help="for one proof")
    group.addoption("--smtsem-jobs", type=_count, metavar="N", help="workers (default: all cores)")
    group.addoption("--smtsem-solver", choices=("z3", "bitwuzla"), default="z3")
    group.addoption("--smtsem-no-cache", action="store_true", help="neither use nor keep results")
    parser.addini(
        "smtsem_llvm", "collect .ll files that are not named, too", type="bool", default=False
    )


def _seconds(text: str) -> float:
    from smtsem.cli.options import seconds

    return seconds(text)


def _count(text: str) -> int:
    from smtsem.cli.options import positive_integer

    return positive_integer(text)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    suffix = file_path.suffix.lower()
    if suffix == ".toml":
        from smtsem.proof_files.finding import is_proof_file

        wanted = is_proof_file(file_path)
    else:
        named = parent.session.isinitpath(file_path)
        wanted = suffix == ".ll" and (named or parent.config.getini("smtsem_llvm"))
    return ProofFile.from_parent(parent, path=file_path) if wanted else None


class _Prover:
    """Proves tests that follow one another side by side, and hands out their results in turn."""

    def __init__(self, config: pytest.Config) -> None:
        from smtsem.core.settings import Settings
        from smtsem.runner.pool import Pool
        from smtsem.runner.session import Session

        options = config.option
        settings = Settings(options.smtsem_timeout or Settings.timeout, options.smtsem_solver)
        # Under xdist the cores are taken, and which test comes next is not known.
        self._looks_ahead = not hasattr(config, "workerinput")
        pool = Pool(options.smtsem_jobs if self._looks_ahead else 1)
        self.session = Session(settings, pool, cache=not options.smtsem_no_cache)
        self._coming: deque[ProofItem] = deque()
        """The tests that `_results` has yet to answer."""
        self._results = self.session.results([])

    def result_of(self, item: "ProofItem") -> "Result":
        if not (self._coming and self._coming[0] is item):
            self._end_row()
            self._coming.extend(self._row_from(item))
            self._results = self.session.results([each.proof for each in self._coming])
        try:
            result = next(self._results)
        except BaseException:
            self._end_row()
            raise
        self._coming.popleft()
        if not self._coming:
            self._end_row()
        self.session.raise_if_interrupted()
        return result

    def close(self) -> None:
        self._end_row()
        self.session.close()

    def _end_row(self) -> None:
        self._coming.clear()
        self._results.close()

    def _row_from(self, first: "ProofItem") -> Iterator["ProofItem"]:
        """It ends before any other test, for nothing would watch the workers while that ran."""
        yield first
        tests = first.session.items
        if self._looks_ahead and first in tests:
            for test in tests[tests.index(first) + 1 :]:
                if not isinstance(test, ProofItem) or _may_be_skipped(test):
                    return
                yield test


def _may_be_skipped(test: pytest.Item) -> bool:
    return any(mark.name in ("skip", "skipif", "xfail") for mark in test.iter_markers())


def _prover(config: pytest.Config) -> _Prover:
    if _PROVER not in config.stash:
        config.stash[_PROVER] = _Prover(config)
        config.add_cleanup(config.stash[_PROVER].close)
    return config.stash[_PROVER]


class ProofFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from smtsem.proof_files import finding

        file = finding.ProofFile(self.path, named=self.session.isinitpath(self.path))
        for proof in _prover(self.config).session.read([file]):
            name = self.path.name if proof.name == str(self.path) else proof.name
            yield ProofItem.from_parent(self, name=name, proof=proof)


class ProofItem(pytest.Item):
    def __init__(self, *, proof: "Proof | Result", **arguments: Any) -> None:
        super().__init__(**arguments)
        self.proof = proof

    def runtest(self) -> None:
        from smtsem.reports.explanation import explain
        from smtsem.reports.summary import verdict_phrase

        result = _prover(self.config).result_of(self)
        self.user_properties.append(("verdict", result.verdict))
        if not result.ok:
            details = "\n".join(explain(result))
            pytest.fail(f"{verdict_phrase(result)}: {details}", pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        position = self.proof.position
        here = position is not None and position.file == str(self.path)
        return self.path, position.line - 1 if position and here else 0, self.name
