"""A process that runs one call at a time, and that can be killed at any moment."""

import gc
import os
import pickle
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, BinaryIO, NamedTuple, NoReturn

from smtsem.core.errors import SmtsemError, Undecided

ALLOCATIONS_PER_COLLECTION = 100_000
"""In processes that are ours. With Python's default, the collector takes a tenth of the time."""
_ORPHAN_GRACE = 5.0


class Call(NamedTuple):
    function: Callable[..., Any]
    """It is pickled, and so are its arguments and its value."""
    arguments: tuple[Any, ...]
    timeout: float


class Failure(NamedTuple):
    """Stands for the value of a call that gave none."""

    reason: str
    seconds: float = 0.0
    raised: SmtsemError | None = None
    """What the call said of its input, as opposed to being stopped or crashing."""

    @property
    def error(self) -> SmtsemError:
        return self.raised or Undecided(self.reason)


class Worker:
    """The parent's end. The worker sends one message when it is ready, then one for each call."""

    def __init__(self, fork: bool) -> None:
        calls_in, calls_out = os.pipe()
        replies_in, replies_out = os.pipe()
        self._calls = os.fdopen(calls_out, "wb")
        self._replies = os.fdopen(replies_in, "rb")
        _PARENTS_ENDS.update((self._calls, self._replies))
        self.pid = (_fork if fork else _spawn)(calls_in, replies_out)
        os.close(calls_in)
        os.close(replies_out)

    def fileno(self) -> int:
        return self._replies.fileno()

    def send(self, call: Call) -> None:
        with suppress(BrokenPipeError):  # `receive` reports the death
            _send((call, os.getcwd()), self._calls)

    def receive(self) -> Any:
        """Raises EOFError if the worker has died."""
        try:
            return pickle.load(self._replies)
        except pickle.UnpicklingError:
            raise EOFError from None

    def resident_bytes(self) -> int:
        """With that of the tools that it has started."""
        import psutil

        total = 0
        with suppress(psutil.Error):
            process = psutil.Process(self.pid)
            for member in (process, *process.children(recursive=True)):
                total += member.memory_info().rss
        return total

    def kill(self) -> str:
        """Ends the worker and the tools that it has started, and says how it ended."""
        for send_signal in (os.killpg, os.kill):  # it has no group of its own in its first moment
            with suppress(ProcessLookupError, PermissionError):
                send_signal(self.pid, signal.SIGKILL)
        for pipe in (self._calls, self._replies):
            _PARENTS_ENDS.discard(pipe)
            with suppress(BrokenPipeError):
                pipe.close()
        code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        return f"signal {-code}, {signal.strsignal(-code)}" if code < 0 else f"exit status {code}"


_PARENTS_ENDS: set[BinaryIO] = set()
"""A forked worker closes these, or the others would not notice their parent's death."""


def can_fork() -> bool:
    """A fork saves the imports, but is safe only on Linux and in a process with one thread."""
    return sys.platform == "linux" and len(sys._current_frames()) == 1


@cache
def warm_up() -> None:
    """Loads all that every proof needs, so that the first one's `seconds` are its own."""
    from smtsem.claims import check

    check.warm_up()


def _fork(calls: int, replies: int) -> int:
    sys.stdout.flush()
    sys.stderr.flush()
    pid = os.fork()
    if pid == 0:
        serve(calls, replies)
    return pid


def _spawn(calls: int, replies: int) -> int:
    # multiprocessing would import the caller's main script again, and refuses inside Dask.
    program = (
        "import sys; sys.path[:] = sys.argv[1:]; import smtsem.runner.worker as w; w.serve(3, 4)"
    )
    spare = max(calls, replies, 4) + 1
    moves = [(calls, spare), (replies, 4), (spare, 3)]
    return os.posix_spawn(
        sys.executable,
        [sys.executable, "-c", program, *sys.path],
        {"OPENBLAS_NUM_THREADS": "1", **os.environ},
        file_actions=[(os.POSIX_SPAWN_DUP2, *move) for move in moves]
        + [(os.POSIX_SPAWN_CLOSE, spare)],
    )


def serve(calls: int, replies: int) -> NoReturn:
    """The worker's whole life."""
    status = 1
    try:
        _detach(calls, replies)
        gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
        with os.fdopen(calls, "rb") as inbox, os.fdopen(replies, "wb") as outbox:
            gc.disable()  # what a fork shares stays shared only if the collector leaves it alone
            warm_up()
            gc.freeze()
            gc.enable()
            _send(None, outbox)
            while True:
                _send(_answer(*pickle.load(inbox)), outbox)
    except (EOFError, BrokenPipeError):
        status = 0
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(status)


def _detach(*kept: int) -> None:
    """Leaves Ctrl-C and standard output to the parent."""
    os.setsid()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM):
        signal.signal(number, signal.SIG_DFL)
    while _PARENTS_ENDS:
        _PARENTS_ENDS.pop().close()
    for descriptor in kept:
        os.set_inheritable(descriptor, False)
    os.dup2(2, 1)


def _answer(call: Call, folder: str) -> Any:
    # The parent kills a call that overruns; the alarm is for when the parent itself was killed.
    signal.setitimer(signal.ITIMER_REAL, call.timeout + _ORPHAN_GRACE)
    try:
        os.chdir(folder)
        return call.function(*call.arguments)
    except SmtsemError as error:
        # A fresh one, for Dask makes pickle follow an exception's context, which may not load.
        return Failure(str(error), raised=type(error)(error.message, error.position))
    except MemoryError:
        return Failure("out of memory")
    except Exception as error:
        if os.environ.get("SMTSEM_TRACEBACK"):
            sys.excepthook(*sys.exc_info())
        return Failure(f"internal error: {type(error).__name__}: {error}")
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def _send(message: object, pipe: BinaryIO) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()
