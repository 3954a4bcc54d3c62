"""Makes pytest collect proof files, with one test for each proof.

pytest loads this in every project, so all else is imported only once a candidate file is seen.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from smtsem.core.proof import Proof
    from smtsem.core.results import Result
    from smtsem.runner.session import Session

_SESSION = pytest.StashKey["Session"]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("smtsem")
    group.addoption("--smtsem-timeout", type=_seconds, metavar="SECONDS", help="for one proof")
    group.addoption("--smtsem-solver", choices=("z3", "bitwuzla"), default="z3")
    group.addoption("--smtsem-no-cache", action="store_true", help="neither use nor keep results")
    parser.addini(
        "smtsem_llvm", "collect .ll files that are not named, too", type="bool", default=False
    )


def _seconds(text: str) -> float:
    from smtsem.cli.options import seconds

    return seconds(text)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    suffix = file_path.suffix.lower()
    if suffix == ".toml":
        from smtsem.proof_files.finding import is_proof_file

        wanted = is_proof_file(file_path)
    else:
        named = parent.session.isinitpath(file_path)
        wanted = suffix == ".ll" and (named or parent.config.getini("smtsem_llvm"))
    return ProofFile.from_parent(parent, path=file_path) if wanted else None


def _session(config: pytest.Config) -> "Session":
    if _SESSION not in config.stash:
        from smtsem.core.settings import Settings
        from smtsem.runner.pool import Pool
        from smtsem.runner.session import Session

        options = config.option
        settings = Settings(options.smtsem_timeout or Settings.timeout, options.smtsem_solver)
        config.stash[_SESSION] = Session(settings, Pool(1), cache=not options.smtsem_no_cache)
        config.add_cleanup(config.stash[_SESSION].close)
    return config.stash[_SESSION]


class ProofFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from smtsem.proof_files import finding

        file = finding.ProofFile(self.path, named=self.session.isinitpath(self.path))
        for proof in _session(self.config).read([file]):
            name = self.path.name if proof.name == str(self.path) else proof.name
            yield ProofItem.from_parent(self, name=name, proof=proof)


class ProofItem(pytest.Item):
    def __init__(self, *, proof: "Proof | Result", **arguments: Any) -> None:
        super().__init__(**arguments)
        self.proof = proof

    def runtest(self) -> None:
        from smtsem.reports.explanation import explain
        from smtsem.reports.summary import verdict_phrase

        result = _session(self.config).prove([self.proof])[0]
        self.user_properties.append(("verdict", result.verdict))
        if not result.ok:
            details = "\n".join(explain(result))
            pytest.fail(f"{verdict_phrase(result)}: {details}", pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        position = self.proof.position
        here = position is not None and position.file == str(self.path)
        return self.path, position.line - 1 if position and here else 0, self.name
