import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from runner.samples import HARD, WRONG, proof, verdicts, write

from smtsem.runner import cluster

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def local_cluster(tmp_path_factory):
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        local_directory=str(tmp_path_factory.mktemp("dask")),
    ) as running:
        yield running


def kill_a_busy_worker(running):
    """Waits until a Dask worker has started a prover, and kills both, as a lost machine would."""
    deadline = time.monotonic() + 100
    while time.monotonic() < deadline:
        for nanny in running.workers.values():
            worker = psutil.Process(nanny.pid)
            if provers := worker.children():
                for process in (worker, *provers):
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
                return True
        time.sleep(0.02)
    return False


def test_a_run_survives_the_loss_of_a_worker(cli, tmp_path, monkeypatch, local_cluster):
    monkeypatch.chdir(tmp_path)  # the workers are elsewhere, so they cannot open these paths
    Path("side.s").write_text("v_add_u32 v0, v2, v1\n")
    from_file = proof("file").replace('after.asm = "v_add_u32 v0, v2, v1"', 'after.file = "side.s"')
    write(tmp_path, *(proof(f"p{n}") for n in range(4)), proof("bad", WRONG), from_file, HARD)
    address = local_cluster.scheduler_address
    with ThreadPoolExecutor(1) as thread:
        killed = thread.submit(kill_a_busy_worker, local_cluster)
        ran = cli("prove", "proofs.toml", "--scheduler", address, "--timeout", "1", "--json", "-")
    assert killed.result()
    expected = dict.fromkeys(["p0", "p1", "p2", "p3", "file"], "proved")
    assert verdicts(ran.results) == expected | {"bad": "refuted", "hard": "unknown"}


def test_a_cluster_with_another_build_decides_nothing(cli, tmp_path, monkeypatch, local_cluster):
    monkeypatch.setattr(cluster, "_build", lambda: "another")
    address = local_cluster.scheduler_address
    ran = cli("prove", write(tmp_path, proof("p")), "--scheduler", address, "--json", "-")
    assert ran.status == 3 and "the cluster runs smtsem" in ran.results[0]["reason"]


def test_an_absent_scheduler_is_bad_input(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{not_listening.getsockname()[1]}"
        ran = cli("prove", write(tmp_path, proof("p")), "--scheduler", address)
    assert ran.status == 2 and "cannot reach a Dask scheduler" in ran.err


def test_without_dask_the_message_names_the_extra(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    ran = cli("prove", write(tmp_path, proof("p")), "--scheduler", "unused")
    assert ran.status == 2 and "smtsem[dask]" in ran.err
