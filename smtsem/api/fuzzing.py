"""`fuzz`: validates a compiler on generated functions, and shrinks what it gets wrong."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

from smtsem.api.arguments import FileName, Options, listed, session_for
from smtsem.core.errors import InputError, suggestion
from smtsem.core.files import write_whole
from smtsem.core.results import Result, stopped
from smtsem.core.targets import TARGETS, machine_for
from smtsem.llvm.fuzzing import SELECTORS, Case, Space, case_number, shrunk
from smtsem.runner.selection import with_unroll
from smtsem.runner.session import INTERRUPTION, Item, Session
from smtsem.runner.worker import Call, Failure

COUNT, SIZE = 100, 8
LEVELS = ("0", "1", "2", "3")
FINDINGS = Path("fuzz-findings")
_BATCH = 32
_SECONDS_TO_COMPILE = 180.0
_MOST_CASES = 1_000_000
_LARGEST = 1000


def fuzz(
    count: int = COUNT,
    *,
    seed: int | None = None,
    size: int = SIZE,
    targets: Sequence[str] = (),
    wave: int | None = None,
    levels: Sequence[int | str] = LEVELS,
    selectors: Sequence[str] = tuple(SELECTORS),
    llc: str | None = None,
    keep: FileName = FINDINGS,
    unroll: int | None = None,
    **options: Unpack[Options],
) -> list[Result]:
    """One result for each function. Those that are not proved are written to the folder `keep`."""
    space = space_for(listed(targets), wave, levels, listed(selectors), size, llc)
    with session_for(**options) as session:
        outcomes = Campaign(space, session, Path(keep), unroll).outcomes(count, seed)
        results = [result for _, result in outcomes]
        session.raise_if_interrupted()
        return results


def space_for(
    targets: Sequence[str],
    wave: int | None,
    levels: Sequence[int | str],
    selectors: Sequence[str],
    size: int,
    llc: str | None,
) -> Space:
    if not 0 < size <= _LARGEST:
        raise InputError(f"--size is at most {_LARGEST}, and at least 1")
    _check_words("levels", list(map(str, levels)), LEVELS)
    _check_words("selectors", selectors, list(SELECTORS))
    everywhere = [each for each in TARGETS if wave != 32 or machine_for(each).wave == 32]
    chosen = [each.lower() for each in targets or everywhere]
    for target in chosen:
        machine_for(target, wave)
    return Space(chosen, list(map(int, levels)), selectors, size, wave, llc)


def _check_words(flag: str, words: Sequence[str], known: Sequence[str]) -> None:
    for word in words or [""]:
        if word not in known:
            raise InputError(f"--{flag} takes {', '.join(known)}{suggestion(word, known)}")


@dataclass(frozen=True)
class Campaign:
    space: Space
    session: Session
    keep: Path
    unroll: int | None

    def outcomes(
        self, count: int, seed: int | None, text: str = "", shard: tuple[int, int] = (1, 1)
    ) -> Iterator[tuple[Item, Result]]:
        """Each proof with its result. `text` and `shard` select among the `count` functions."""
        if not 0 < count <= _MOST_CASES:
            raise InputError(f"--count is at most {_MOST_CASES}, and at least 1")
        seed = random.randrange(10**6) if seed is None else abs(seed)
        index, shards = shard
        numbers = [n for n in range(index - 1, count, shards) if text in f"fuzz_{seed}_{n}"]
        for first in range(0, len(numbers), _BATCH):
            cases = [case_number(n, seed, self.space) for n in numbers[first : first + _BATCH]]
            for case, (item, result) in zip(cases, self._judged(cases), strict=True):
                if result.verdict == "refuted" and not self.session.interrupted:
                    case, item, result = self._shrunk(case, item, result)
                yield (
                    item,
                    result
                    if result.ok or result.reason == INTERRUPTION
                    else self._kept(case, result),
                )
            if self.session.interrupted:
                return

    def _judged(self, cases: Sequence[Case]) -> list[tuple[Item, Result]]:
        calls = [Call(Case.proof, (case,), _SECONDS_TO_COMPILE) for case in cases]
        items = [
            stopped(case.function.name, "", item.error)
            if isinstance(item, Failure)
            else with_unroll(item, self.unroll)
            for case, item in zip(cases, self.session.map(calls), strict=True)
        ]
        return list(zip(items, self.session.results(items), strict=True))

    def _shrunk(self, case: Case, item: Item, result: Result) -> tuple[Case, Item, Result]:
        failures = [(item, result)]

        def still_fails(variant: Case) -> bool:
            if self.session.interrupted:
                return False
            [(its_item, its_result)] = self._judged([variant])
            if its_result.kind != result.kind:
                return False
            failures.append((its_item, its_result))
            return True

        smallest = shrunk(case, still_fails)
        return smallest, *failures[-1]

    def _kept(self, case: Case, result: Result) -> Result:
        path = self.keep / f"{case.function.name}.ll"
        command = case.command(path)
        heading = f"; {result.verdict}: {' '.join(command.split())}"
        try:
            write_whole(path, f"{heading}\n{case.function.text()}")
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None
        return replace(result, file=str(path), reason=f"{result.reason}; to repeat: {command}")
