import os
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, replace

import pytest
from runner.samples import WRONG, proof, write

from smtsem.core import grammars
from smtsem.core.errors import Position, Source
from smtsem.core.mode import Mode
from smtsem.core.proof import Proof, Side
from smtsem.core.results import Result
from smtsem.core.settings import Settings
from smtsem.runner import fingerprint
from smtsem.runner.cache import Cache

SIDE = Side("asm", Source("s_nop 0"))
PROOF = Proof("p", Position("p.toml"), SIDE, SIDE)
PROVED = Result("p", "p.toml", "proved")
TEXTS = (Source("v0"),)
OTHER_VALUES = {
    "after": replace(SIDE, source=Source("s_nop 1")), "before": None, "ensure": TEXTS,
    "target": "gfx900", "wave": 32, "mode": Mode(0), "assume": TEXTS, "scratch": TEXTS,
    "outputs": (), "lanes": "active", "each": {"n": range(2)}, "bind": {"a": "v0"},
    "errata": False, "waits": False, "reassociate": True, "unroll": 3,
}  # fmt: skip


@pytest.fixture
def cache(tmp_path):
    cache = Cache(tmp_path, Settings())
    cache.put(PROOF, PROVED)
    return cache


def test_all_that_can_change_a_verdict_is_in_the_key(cache, tmp_path):
    assert {field.name for field in fields(Proof)} == {*OTHER_VALUES, "name", "position", "expect"}
    assert cache.get(PROOF).cached
    for key, value in OTHER_VALUES.items():
        assert cache.get(replace(PROOF, **{key: value})) is None, key
    for change in ({"target": "gfx900"}, {"function": "f"}, {"binary": b"x"}, {"language": "ptx"}):
        assert cache.get(replace(PROOF, after=replace(SIDE, **change))) is None
    for settings in (Settings(solver="bitwuzla"), Settings(cross_check=True)):
        assert Cache(tmp_path, settings).get(PROOF) is None


def test_an_edited_definition_changes_the_fingerprint(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprint, "_origin", lambda _: tmp_path / "__init__.py")
    digests = set()
    for text in ("D0 = S0", "D0 = S1"):
        (tmp_path / "moves.isa").write_text(text)
        digests.add(fingerprint.own_digest.__wrapped__())
    assert len(digests) == 2


def test_another_assembler_or_disassembler_changes_the_fingerprint(tmp_path, monkeypatch):
    monkeypatch.setenv("SMTSEM_LLVM", str(tmp_path))
    digests = {fingerprint.fingerprint.__wrapped__()}
    for name, content in [("llvm-mc", "21"), ("llvm-mc", "22.1"), ("llvm-objdump", "21")]:
        (tmp_path / name).write_text(content)
        (tmp_path / name).chmod(0o755)
        digests.add(fingerprint.fingerprint.__wrapped__())
    assert len(digests) == 4


def test_the_solver_version_is_found():
    assert fingerprint.library_version("z3")


def test_a_proved_claim_may_move_and_be_renamed(cache):
    found = cache.get(replace(PROOF, name="q", position=Position("q.toml", 9), expect="refuted"))
    assert (found.name, found.file, found.verdict, found.ok) == ("q", "q.toml", "proved", False)


def test_a_cached_refutation_is_whole_and_follows_its_line(cli, tmp_path):
    path = write(tmp_path, proof("bad", WRONG))
    first, second = (cli("prove", path, "--json", "-").results[0] for _ in range(2))
    assert second["cached"] and second | {"cached": False, "seconds": first["seconds"]} == first
    assert not cli("prove", path, "--json", "-", "--no-cache").results[0]["cached"]
    write(tmp_path, "\n", proof("bad", WRONG))
    moved = cli("prove", path, "--json", "-").results[0]
    assert moved["position"]["line"] == first["position"]["line"] + 1


@pytest.mark.parametrize("verdict", ["unknown", "unsupported", "error"])
def test_only_decisions_are_kept(tmp_path, verdict):
    cache = Cache(tmp_path, Settings())
    cache.put(PROOF, replace(PROVED, verdict=verdict))
    assert cache.get(PROOF) is None


def test_a_damaged_entry_is_a_miss(cache, tmp_path):
    (entry,) = tmp_path.glob("*/*")
    whole, draw = entry.read_bytes(), random.Random(0)
    damaged = [b"", whole[:-1], whole.replace(b'"proved"', b'"refuted"')]
    for at in draw.sample(range(len(whole)), 50):
        damaged.append(whole[:at] + bytes([whole[at] ^ 1 << draw.randrange(8)]) + whole[at + 1 :])
    for content in damaged:
        entry.write_bytes(content)
        assert cache.get(PROOF) is None


def test_the_damaged_tables_of_a_grammar_are_built_again(tmp_path, monkeypatch):
    monkeypatch.setattr(grammars, "table_folder", lambda: tmp_path / "tables")
    grammar = write(tmp_path, 'start: "right"', name="grammar.lark")
    grammars.load_parser(grammar, ["start"])
    (tables,) = (tmp_path / "tables").iterdir()
    made = tables.stat().st_mtime_ns
    assert grammars.load_parser(grammar, ["start"]).parse("right")
    assert tables.stat().st_mtime_ns == made
    tables.write_bytes(tables.read_bytes().replace(b"right", b"wrong"))
    assert grammars.load_parser(grammar, ["start"]).parse("right")


def test_readers_never_see_half_of_a_write(cache):
    def write_and_read(_):
        cache.put(PROOF, PROVED)
        return cache.get(PROOF)

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(write_and_read, range(100)))


def test_a_cache_that_cannot_be_written_only_misses(tmp_path):
    (tmp_path / "file").touch()
    cache = Cache(tmp_path / "file", Settings())
    cache.put(PROOF, PROVED)
    assert cache.get(PROOF) is None


def test_only_long_unused_results_of_other_versions_are_removed(tmp_path):
    old, recent, foreign = (tmp_path / f"results-{tail}" for tail in ("0" * 32, "1" * 32, "mine"))
    for folder in (old, recent, foreign):
        folder.mkdir()
    for folder in (old, foreign):
        os.utime(folder, (0, 0))
    Cache(tmp_path, Settings())
    assert set(tmp_path.iterdir()) == {recent, foreign}
