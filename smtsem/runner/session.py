"""From files to results: the cache, the workers and Ctrl-C, behind one object."""

import math
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol, Self, TypeAlias, TypeVar

from smtsem.core.errors import InputError, Position, Undecided
from smtsem.core.proof import Proof
from smtsem.core.results import Result, stopped
from smtsem.core.settings import Settings
from smtsem.core.vector import Vector
from smtsem.proof_files.finding import ProofFile, read_file, unreadable
from smtsem.runner.pool import Pool, Update, gathered
from smtsem.runner.worker import Call, Failure

INTERRUPTION = "interrupted"
"""The reason of a result that Ctrl-C cut short."""
_SECONDS_TO_READ_IR = 60.0
_SECONDS_OF_ECHO = 1.0
"""A second signal so soon is the first again: `timeout` sends one to us and one to our group."""

T = TypeVar("T")
Item: TypeAlias = Proof | Vector | Result
"""One that is already a Result is passed through."""
OnProgress = Callable[[int, Sequence[str]], None]
"""Is told how many proofs are done, and the names of those that are running."""


class Workers(Protocol):
    def run(self, calls: Sequence[Call]) -> Generator[Update, None, None]: ...

    def close(self) -> None: ...


class Session:
    """`cache` is a folder, True for the default one, or False. Closing it ends the workers."""

    def __init__(
        self,
        settings: Settings,
        pool: Pool,
        cache: bool | Path = True,
        scheduler: str | None = None,
    ) -> None:
        self.settings = settings
        self.interrupted = False
        """Whether Ctrl-C has come. No call starts after that."""
        self.pool = pool
        self._provers: Workers = self.pool
        if scheduler and settings.emit_smt2:
            raise InputError("queries cannot be written from a cluster, which shares no files")
        if scheduler:
            from smtsem.runner.cluster import Cluster

            self._provers = Cluster(scheduler, pool.memory)
        elif (settings.solver == "bitwuzla" or settings.cross_check) and not find_spec("bitwuzla"):
            raise InputError("Bitwuzla is not installed: pip install 'smtsem[bitwuzla]'")
        self._cache = None
        if cache and settings.emit_smt2 is None:
            from smtsem.runner.cache import Cache, default_folder

            self._cache = Cache(default_folder() if cache is True else cache, settings)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.disconnect()
        self.pool.close()

    def disconnect(self) -> None:
        """Leaves the cluster, if there is one, and keeps this machine's workers."""
        if self._provers is not self.pool:
            self._provers.close()

    def read(self, files: Sequence[ProofFile], opt: str | None = None) -> list[Proof | Result]:
        """IR is read in workers, because LLVM can abort."""
        timeout = max(self.settings.timeout, _SECONDS_TO_READ_IR)
        calls = [Call(read_file, (file, opt), timeout) for file in files if file.is_llvm]
        from_ir = iter(self.map(calls))
        items: list[Proof | Result] = []
        for file in files:
            found = next(from_ir) if file.is_llvm else read_file(file)
            if isinstance(found, Failure):
                found = [unreadable(file, Undecided(found.reason, Position(str(file.path))))]
            items += found
        return items

    def map(self, calls: Sequence[Call]) -> list[Any]:
        """The value or Failure of each call, from this machine's workers."""
        return gathered(self._updates(self.pool, calls))

    def call(self, function: Callable[..., T], *arguments: object, timeout: float = 0) -> T:
        """Runs in a worker, by default under the settings' timeout. Raises SmtsemError."""
        call = Call(function, arguments, timeout or self.settings.timeout)
        value: T = self.pool.values([call])[0]
        return value

    def prove(self, items: Sequence[Item]) -> list[Result]:
        """Like `results`, for callers to whom Ctrl-C is an exception."""
        results = list(self.results(items))
        self.raise_if_interrupted()
        return results

    def raise_if_interrupted(self) -> None:
        if self.interrupted:
            raise KeyboardInterrupt

    def results(
        self, items: Sequence[Item], on_progress: OnProgress | None = None
    ) -> Generator[Result, None, None]:
        """One for each item, in order. After Ctrl-C, those not yet decided are `unknown`."""
        known: dict[int, Result] = {}
        open_: list[tuple[int, Proof | Vector]] = []
        for place, item in enumerate(items):
            if isinstance(item, Result):
                known[place] = item
            elif self._cache and isinstance(item, Proof) and (kept := self._cache.get(item)):
                known[place] = _placed(kept, item)
            else:
                open_.append((place, item))
        calls = [Call(_check, (proof, self.settings), self.settings.timeout) for _, proof in open_]
        given = 0
        with closing(self._updates(self._provers, calls)) as updates:
            for update in updates:
                for index, value in update.finished.items():
                    place, proof = open_[index]
                    known[place] = self._accept(proof, value)
                while given in known:
                    yield known[given]
                    given += 1
                if on_progress:
                    on_progress(len(known), [open_[index][1].name for index in update.running])

    def _updates(self, workers: Workers, calls: Sequence[Call]) -> Generator[Update, None, None]:
        """The last one fails the calls that Ctrl-C has left unfinished."""
        unfinished = set(range(len(calls)))
        if calls and not self.interrupted:
            with self._noting_interrupts(), closing(workers.run(calls)) as updates:
                for update in updates:
                    unfinished.difference_update(update.finished)
                    yield update
                    if self.interrupted:
                        break
        yield Update(dict.fromkeys(unfinished, Failure(INTERRUPTION)), [])

    def _accept(self, proof: Proof | Vector, value: Result | Failure) -> Result:
        if isinstance(value, Failure):
            failed = stopped(proof.name, proof.position.file, value.error, proof.expect)
            return _placed(replace(failed, seconds=value.seconds), proof)
        if self._cache and isinstance(proof, Proof):
            self._cache.put(proof, value)
        return _placed(value, proof)

    @contextmanager
    def _noting_interrupts(self) -> Iterator[None]:
        """Turns the first KeyboardInterrupt into a flag, so that no result is lost half way."""
        first_at = math.inf

        def note(*_: object) -> None:
            nonlocal first_at
            if time.monotonic() > first_at + _SECONDS_OF_ECHO:
                raise KeyboardInterrupt
            self.interrupted, first_at = True, min(first_at, time.monotonic())

        in_main_thread = threading.current_thread() is threading.main_thread()
        numbers = [
            number
            for number in (signal.SIGINT, signal.SIGTERM)
            if in_main_thread and signal.getsignal(number) is signal.default_int_handler
        ]
        for number in numbers:
            signal.signal(number, note)
        try:
            yield
        finally:
            for number in numbers:
                signal.signal(number, signal.default_int_handler)


def _placed(result: Result, proof: Proof | Vector) -> Result:
    """A failure that has no line of its own points at its proof."""
    return result if result.ok or result.position else replace(result, position=proof.position)


def _check(proof: Proof | Vector, settings: Settings) -> Result:
    """Imports the prover only in the worker, so that a cached run never loads it."""
    if isinstance(proof, Vector):
        from smtsem.replay.check import check_vector

        return check_vector(proof, settings)
    from smtsem.claims.check import check

    return check(proof, settings)
