import json
import os
import signal
import subprocess
import sys

import psutil
import pytest
from runner.samples import ADD, HARD, SWAPPED, WRONG, proof, verdicts, write

from smtsem.cli import COMMANDS
from smtsem.core.settings import Settings
from smtsem.proof_files.finding import find_files
from smtsem.runner.pool import Pool
from smtsem.runner.session import Session

GOOD, BAD = proof("good"), proof("bad", WRONG)
REGRESSION = proof("regression", WRONG, expect="refuted")
MENDED = proof("mended", expect="refuted")
UNSUPPORTED = proof("old", target="gfx700")
ERROR = proof("typo", scrach=[])


@pytest.mark.parametrize(
    ("proofs", "status"),
    [
        ([GOOD, REGRESSION], 0),
        ([GOOD, BAD, UNSUPPORTED], 1),
        ([MENDED], 1),
        ([BAD, ERROR, GOOD], 2),
        ([GOOD, UNSUPPORTED], 3),
    ],
    ids=range(5),
)
def test_exit_status(cli, tmp_path, proofs, status):
    ran = cli("prove", write(tmp_path, *proofs), "--json", "-")
    assert ran.status == status
    assert len(ran.results) == len(proofs)


def test_the_shape_of_a_refutation_in_json(cli, tmp_path):
    path = write(tmp_path, BAD)
    (result,) = cli("prove", path, "--json", "-").results
    assert result.items() >= {"file": str(path), "kind": "value", "ok": False}.items()
    example = result["counterexample"]
    assert example.keys() >= {"in", "before", "after", "each", "choices"}
    assert example["before"]["v0"] != example["after"]["v0"]


def test_a_refutation_names_the_lanes_the_inputs_and_the_line(cli, tmp_path):
    after = "s_mov_b64 exec, -1\nv_mov_b32 v0, v1"
    path = write(tmp_path, proof("p", after, "v_mov_b32 v0, v1", outputs=["v0"]))
    out = cli("prove", path).out
    assert "v0 differs in" in out and "(inactive)" in out and "on entry" in out
    assert f"written at {path}:5:34: v_mov_b32 v0, v1" in out


def test_selection(cli, tmp_path):
    write(tmp_path, *(proof(f"p{n}") for n in range(5)))
    assert list(verdicts(cli("prove", tmp_path, "-k", "p3", "--json", "-").results)) == ["p3"]
    shards = [cli("prove", tmp_path, "--shard", f"{n}/2", "--json", "-").results for n in (1, 2)]
    assert [list(verdicts(shard)) for shard in shards] == [["p0", "p2", "p4"], ["p1", "p3"]]
    assert cli("prove", tmp_path, "-k", "absent").status == 2
    assert cli("prove", tmp_path, "--shard", "0/2").status == 2


def test_an_unreadable_file_is_reported_whatever_is_selected(cli, tmp_path):
    ran = cli("prove", write(tmp_path, GOOD), tmp_path / "absent.toml", "-k", "good", "--json", "-")
    assert (ran.status, [result["verdict"] for result in ran.results]) == (2, ["proved", "error"])


def test_a_folder_that_cannot_be_listed_is_not_passed_over(cli, tmp_path, monkeypatch):
    write(tmp_path, GOOD)
    closed, scandir = tmp_path / "closed", os.scandir
    closed.mkdir()

    def guarded(path):
        if path == str(closed):
            raise PermissionError(13, os.strerror(13), path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", guarded)
    ran = cli("prove", tmp_path, "--json", "-")
    assert (ran.status, verdicts(ran.results)) == (2, {"good": "proved", str(closed): "error"})


def test_equiv_takes_the_keys_as_flags(cli, tmp_path):
    before, after = tmp_path / "before.s", tmp_path / "after.s"
    before.write_text("v_lshlrev_b32 ${d}, ${n}, v1\n")
    after.write_text("v_mov_b32 v5, ${1 << n}\nv_mov_b32 v7, 0\nv_mul_lo_u32 ${d}, v5, v1\n")
    command = [
        "equiv",
        before,
        after,
        "--target",
        "gfx942",
        "--each",
        "n=0..3",
        "--each",
        "d=v0,v1",
    ]
    assert cli(*command).status == 1
    assert cli(*command, "--expect", "refuted").status == 0
    assert cli(*command, "--scratch", "v[4:5],v7").status == 0
    assert cli(*command, "--scratch", "v5", "--assume", "v7 == 0", "--waits", "false").status == 0
    assert cli(*command, "--outputs", "v0,v1", "--after-target", "gfx900").status == 0
    assert "did you mean 'gfx942'" in cli(*command[:3], "--target", "gfx9422").out


def test_queries_are_written_even_if_the_result_was_cached(cli, tmp_path):
    after = "v_xor_b32 v0, v1, v2\nv_and_b32 v3, v1, v2\nv_lshl_add_u32 v0, v3, 1, v0"
    path = write(tmp_path, proof("carry", after, scratch=["v3"]))
    assert (
        cli("prove", path).status == cli("prove", path, "--emit-smt2", tmp_path / "q").status == 0
    )
    assert "(check-sat)" in next((tmp_path / "q").iterdir()).read_text()


def test_a_timeout_costs_one_unknown(cli, tmp_path):
    ran = cli("prove", write(tmp_path, HARD, GOOD), "--timeout", "0.5", "-j", "1", "--json", "-")
    assert (ran.status, verdicts(ran.results)) == (3, {"hard": "unknown", "good": "proved"})


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_stops_the_workers_and_keeps_the_results(tmp_path, number):
    path, report = write(tmp_path, GOOD, HARD, BAD), tmp_path / "report.json"
    command = [sys.executable, "-m", "smtsem", "prove", path, "-j", "1", "--json", report]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stdout.readline().startswith("proved")
        workers = psutil.Process(process.pid).children()
        process.send_signal(number)
        assert process.wait(60) == 130
    assert workers and not any(worker.is_running() for worker in workers)
    results = json.loads(report.read_text())["results"]
    assert verdicts(results) == {"good": "proved", "hard": "unknown", "bad": "unknown"}


def test_an_interrupt_that_arrives_twice_keeps_the_results_too(tmp_path):
    def interrupt_twice(*_):
        if not session.interrupted:
            signal.raise_signal(signal.SIGINT)
            signal.raise_signal(signal.SIGINT)

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    with Session(Settings(), Pool(1), cache=False) as session:
        proofs = session.read(find_files([write(tmp_path, HARD)]))
        [result] = session.results(proofs, interrupt_twice)
    signal.signal(signal.SIGINT, usual)
    assert session.interrupted and result.reason == "interrupted"


def test_a_report_that_cannot_be_written_leaves_the_old_one(cli, tmp_path, monkeypatch):
    path, report = write(tmp_path, GOOD), tmp_path / "report.json"
    report.write_text("old")

    def full_disk(self, data):
        with self.open("wb") as file:
            file.write(data[:5])
        raise OSError(28, os.strerror(28))

    monkeypatch.setattr(type(report), "write_bytes", full_disk)
    ran = cli("prove", path, "--json", report, "--no-cache")
    assert ran.status == 2 and "cannot write" in ran.err
    assert report.read_text() == "old" and sorted(tmp_path.iterdir()) == [path, report]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(cli, name):
    assert cli(name, "--help").out.startswith(f"usage: smtsem {name}")


def test_a_mistyped_command_suggests_the_nearest(cli):
    ran = cli("proove")
    assert ran.status == 2 and "did you mean 'prove'" in ran.err


def test_run_traces_each_step(cli, tmp_path):
    code, state = tmp_path / "code.s", tmp_path / "state.json"
    code.write_text(f"{ADD}\nds_write_b8 v1, v0\n")
    state.write_text('{"exec": "0x6", "v2": 16}')
    command = ["run", code, "--target", "gfx942", "--state", state, "--set", "v1=lane", "--trace"]
    document = json.loads(cli(*command, "--json", "-").out)
    assert document["state"]["v0"][:4] == ["0x0", "0x11", "0x12", "0x0"]
    assert [list(step["writes"]) for step in document["trace"]] == [["v0"], ["lds"]]
    assert "0x1: 1112" in cli(*command).out
    state.write_text('{"exec": "0x6",\n "v2": }')
    assert f"{state}:2:8" in cli(*command).err


def test_run_follows_the_mode(cli, tmp_path):
    code = tmp_path / "code.s"
    code.write_text("v_add_f32 v0, v1, v1")
    command = ["run", code, "--target", "gfx942", "--set", "v1=1"]
    assert "v0   = 0x2" in cli(*command).out
    assert "v0   = 0x0" in cli(*command, "--mode", "denormals=flush").out


def test_a_cached_run_loads_no_heavy_library(cli, tmp_path):
    path = write(tmp_path, proof("good", SWAPPED), REGRESSION)
    assert cli("prove", path).status == 0
    command = [sys.executable, "-X", "importtime", "-m", "smtsem", "prove", path]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "2 from the cache" in done.stdout
    assert "argparse" in loaded and not loaded & {"numpy", "z3", "lark"}
