"""Spreads calls over a Dask cluster. Each Dask thread passes its call to a worker of our own."""

import pickle
import queue
import time
from collections.abc import Generator, Sequence
from contextlib import suppress
from typing import Any

from smtsem.core.errors import InputError
from smtsem.runner.fingerprint import library_version, own_digest
from smtsem.runner.pool import TICK, Update, borrowed_pool
from smtsem.runner.worker import Call, Failure

_SECONDS_TO_CONNECT = 10
_SECONDS_WITHOUT_WORKERS = 120.0


class Cluster:
    def __init__(self, address: str, memory: int) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("Dask is not installed: pip install 'smtsem[dask]'") from None
        try:
            self._client: Any = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        self._memory = memory

    def run(self, calls: Sequence[Call]) -> Generator[Update, None, None]:
        """Dask sends the call of a lost machine to another."""
        arrived: queue.SimpleQueue[Any] = queue.SimpleQueue()
        pending = {}
        for index, call in enumerate(calls):
            # As bytes, so that Dask does not search the proof for futures.
            arguments = (pickle.dumps(call), self._memory, _build())
            future = self._client.submit(_call_here, *arguments, pure=False)
            pending[future] = index
            future.add_done_callback(arrived.put)
        staffed = time.monotonic()
        try:
            while pending:
                finished = {}
                with suppress(queue.Empty):
                    future = arrived.get(timeout=TICK)
                    finished[pending.pop(future)] = _value(future)
                if finished or self._has_workers():
                    staffed = time.monotonic()
                elif time.monotonic() - staffed > _SECONDS_WITHOUT_WORKERS:
                    lost = Failure("the cluster has no workers")
                    yield Update(dict.fromkeys(pending.values(), lost), [])
                    return
                yield Update(finished, [])
        finally:
            with suppress(Exception):
                self._client.cancel(list(pending))

    def close(self) -> None:
        self._client.close()

    def _has_workers(self) -> bool:
        try:
            return bool(self._client.nthreads())
        except Exception:  # Dask has many ways to say that the scheduler is gone
            return False


def _value(future: Any) -> Any:
    try:
        return pickle.loads(future.result())
    except Exception as error:
        return Failure(f"the cluster failed: {type(error).__name__}: {error}")


def _build() -> str:
    return f"{own_digest()} with {library_version('z3')}"


def _call_here(call: bytes, memory: int, clients_build: str) -> bytes:
    if _build() != clients_build:
        reason = f"the cluster runs smtsem {_build()}, and the client {clients_build}"
        return pickle.dumps(Failure(reason))
    with borrowed_pool(1, memory) as pool:
        return pickle.dumps(pool.map([pickle.loads(call)])[0])
