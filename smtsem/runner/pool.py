"""Spreads calls over long-lived workers, and holds each call to its time and memory."""

import os
import selectors
import time
from collections import defaultdict, deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from smtsem.runner.worker import Call, Failure, Worker, can_fork, warm_up

DEFAULT_MEMORY = 4096
"""MiB for one worker."""
TICK = 0.1
"""Seconds between looks at the workers' clocks and memory."""
_START_TIMEOUT = 120.0
_SECONDS_UNMEASURED = 0.25
"""A quick call should not wait for the import of psutil."""


class Update(NamedTuple):
    """What has happened since the last one. Calls are known by their index."""

    finished: dict[int, Any]
    """The value of each, or its Failure."""
    running: list[int]


@dataclass
class _Job:
    index: int
    call: Call
    sent: bool
    """False while its worker is still starting."""
    since: float = field(default_factory=time.monotonic)
    resident: int = 0
    measured: float = 0.0
    """When `resident` was last read."""

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.since


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Pool:
    """Up to `size` workers, or one for each core, of `memory` MiB each. They start when needed.

    `fork` saves a start of Python, but suits only a small process that is ours.
    """

    def __init__(self, size: int | None, memory: int = DEFAULT_MEMORY, fork: bool = False) -> None:
        self._size = size or core_count()
        self.memory = memory
        self._fork = fork
        self._idle: list[Worker] = []
        self._busy: dict[Worker, _Job] = {}

    def run(self, calls: Sequence[Call]) -> Generator[Update, None, None]:
        """Gives an update at least every TICK."""
        waiting = deque(enumerate(calls))
        if min(len(calls), self._size) > len(self._idle) + 1 and self._forks():
            warm_up()  # once for all; a lone worker is faster with memory that it does not share
        try:
            self._start(waiting)
            while self._busy:
                finished = self._collect() | self._enforce_limits()
                self._start(waiting)
                yield Update(finished, [job.index for job in self._busy.values()])
        finally:
            while self._busy:
                self._busy.popitem()[0].kill()

    def map(self, calls: Sequence[Call]) -> list[Any]:
        """The value or Failure of each call."""
        return gathered(self.run(calls))

    def values(self, calls: Sequence[Call]) -> list[Any]:
        """Like `map`, but the first Failure stops the other calls and is raised."""
        with closing(self.run(calls)) as updates:
            return gathered(map(_without_failure, updates))

    def close(self) -> None:
        for worker in (*self._idle, *self._busy):
            worker.kill()
        self._idle, self._busy = [], {}

    def _forks(self) -> bool:
        return self._fork and can_fork()

    def _start(self, waiting: deque[tuple[int, Call]]) -> None:
        while waiting and len(self._busy) < self._size:
            index, call = waiting.popleft()
            if not self._idle:
                self._busy[Worker(self._forks())] = _Job(index, call, sent=False)
            elif _readable([worker := self._idle.pop()], 0):  # it died while it was idle
                worker.kill()
                waiting.appendleft((index, call))
            else:
                self._busy[worker] = _Job(index, call, sent=True)
                worker.send(call)

    def _collect(self) -> dict[int, Any]:
        finished = {}
        for worker in _readable(list(self._busy), TICK):
            job = self._busy[worker]
            try:
                value = worker.receive()
            except EOFError:
                del self._busy[worker]
                finished[job.index] = Failure(f"the worker died ({worker.kill()})", job.seconds)
                continue
            if not job.sent:
                self._busy[worker] = _Job(job.index, job.call, sent=True)
                worker.send(job.call)
                continue
            del self._busy[worker]
            failed = isinstance(value, Failure)
            finished[job.index] = value._replace(seconds=job.seconds) if failed else value
            if job.resident > self.memory << 19:  # half full: the next call must not pay for it
                worker.kill()
            else:
                self._idle.append(worker)
        return finished

    def _enforce_limits(self) -> dict[int, Any]:
        finished = {}
        for worker, job in list(self._busy.items()):
            if reason := self._excess(worker, job):
                del self._busy[worker]
                finished[job.index] = Failure(reason, job.seconds)
                worker.kill()
        return finished

    def _excess(self, worker: Worker, job: _Job) -> str | None:
        if not job.sent:
            return "the worker did not start" if job.seconds > _START_TIMEOUT else None
        if job.seconds > job.call.timeout + _grace(job.call.timeout):
            return f"out of time: stopped at the timeout of {job.call.timeout:g} s"
        if job.seconds > _SECONDS_UNMEASURED and time.monotonic() > job.measured + TICK:
            job.resident, job.measured = worker.resident_bytes(), time.monotonic()
            if job.resident > self.memory << 20:
                return f"out of memory: stopped at the cap of {self.memory} MiB"
        return None


def gathered(updates: Iterable[Update]) -> list[Any]:
    """What has come of each call, in the order of the calls."""
    values = {index: value for update in updates for index, value in update.finished.items()}
    return [values[index] for index in sorted(values)]


def _without_failure(update: Update) -> Update:
    for value in update.finished.values():
        if isinstance(value, Failure):
            raise value.error
    return update


def _grace(timeout: float) -> float:
    """Time for a call to stop by itself, which keeps its worker and gives a better reason."""
    return min(0.25 + timeout / 20, 2.0)


def _readable(workers: list[Worker], timeout: float) -> list[Worker]:
    with selectors.PollSelector() as selector:
        for worker in workers:
            selector.register(worker, selectors.EVENT_READ, worker)
        return [key.data for key, _ in selector.select(timeout)]


_SPARE_POOLS: defaultdict[tuple[int, int | None, int], list[Pool]] = defaultdict(list)


@contextmanager
def borrowed_pool(size: int | None, memory: int = DEFAULT_MEMORY) -> Iterator[Pool]:
    """A pool whose workers live as long as this process, for callers that come again and again."""
    spare = _SPARE_POOLS[os.getpid(), size, memory]
    try:
        pool = spare.pop()
    except IndexError:
        pool = Pool(size, memory)
    try:
        yield pool
    finally:
        spare.append(pool)
