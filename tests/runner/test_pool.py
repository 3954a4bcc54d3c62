import os
import subprocess
import time

import psutil
import pytest

from smtsem.runner.pool import Pool
from smtsem.runner.worker import Call, Failure

PID = Call(os.getpid, (), 60)


@pytest.fixture
def pool():
    pool = Pool(1, fork=True)
    yield pool
    pool.close()


def is_gone(pid):
    try:
        psutil.Process(pid).wait(0)
    except psutil.TimeoutExpired:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        pass
    return True


@pytest.mark.parametrize("fork", [True, False])
def test_workers_are_long_lived_and_end_with_their_pool(fork):
    pool = Pool(2 if fork else 1, fork=fork)
    pids = set(pool.map([PID] * 6) + pool.map([PID] * 6))
    pool.close()
    assert len(pids) <= 2 and os.getpid() not in pids
    assert all(map(is_gone, pids))


def test_a_dead_worker_costs_one_call(pool):
    first, dead, last = pool.map([PID, Call(os._exit, (7,), 60), PID])
    assert dead.reason == "the worker died (exit status 7)"
    assert isinstance(last, int) and last != first


def test_a_worker_that_dies_while_idle_costs_nothing(pool):
    (first,) = pool.map([PID])
    os.kill(first, 9)
    os.waitid(os.P_PID, first, os.WEXITED | os.WNOWAIT)
    assert isinstance(pool.map([PID])[0], int)


def test_an_exception_keeps_the_worker(pool):
    first, failure, last = pool.map([PID, Call(int, ("x",), 60), PID])
    assert failure.reason.startswith("internal error: ValueError")
    assert first == last


def test_a_timeout_stops_a_call_and_the_tool_that_it_started(pool):
    (worker,) = pool.map([PID])
    tools, failure = set(), None
    for update in pool.run([Call(subprocess.call, (["sleep", "600"],), 0.3)]):
        failure = update.finished.get(0)
        if not failure:
            tools |= {child.pid for child in psutil.Process(worker).children()}
    assert isinstance(failure, Failure) and "out of time" in failure.reason
    assert tools and is_gone(worker)
    while not all(map(is_gone, tools)):
        time.sleep(0.01)


def test_the_memory_cap_stops_a_call(pool):
    (worker,) = pool.map([PID])
    pool.memory = (psutil.Process(worker).memory_info().rss >> 20) + 50
    hog = "import time; data = b'x' * (100 << 20); time.sleep(600)"
    failure, after = pool.map(
        [Call(subprocess.call, ([psutil.Process().exe(), "-c", hog],), 60), PID]
    )
    assert "out of memory" in failure.reason
    assert isinstance(after, int)
