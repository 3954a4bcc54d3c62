import json
import shutil
import subprocess
from dataclasses import replace

import pytest

from smtsem.core.errors import Position, Source
from smtsem.core.proof import Proof, Side
from smtsem.core.settings import Settings
from smtsem.core.tools import find_tool
from smtsem.core.vector import Vector
from smtsem.replay.check import check_vector
from smtsem.vectors.generation import generate

HERE = Position("<test>")


def made(code, target="gfx942", language="asm", **keys):
    proof = Proof("test", HERE, Side(language, Source(code)), target=target, **keys)
    return generate(proof, Settings(), random_count=2)


def tagged(generated, tag):
    return [vector for vector in generated.vectors if tag in vector["tags"]]


def passes(vector, **changes):
    fields = (vector[key] for key in ("target", "asm", "in", "out", "wave"))
    read = Vector(vector["name"], HERE, *fields, tuple(vector["tags"]))
    return check_vector(replace(read, **changes), Settings()).verdict == "passed"


@pytest.mark.parametrize(
    ("code", "near_miss"),
    [
        ("v_max_i32 v0, v1, v2", "v_max_u32 v0, v1, v2"),
        ("v_cmp_lt_u64 vcc, v[0:1], v[2:3]", "v_cmp_le_u64 vcc, v[0:1], v[2:3]"),
        ("v_cmp_lt_f32 vcc, v0, v1", "v_cmp_nge_f32 vcc, v0, v1"),
        ("s_cmp_lt_i32 s0, s1", "s_cmp_le_i32 s0, s1"),
        ("v_add_u16 v0, v1, v2", "v_add_u32 v0, v1, v2"),
        ("ds_read_i8 v0, v1 offset:3", "ds_read_u8 v0, v1 offset:3"),
        ("global_atomic_umax v[0:1], v2, off", "global_atomic_smax v[0:1], v2, off"),
    ],
)
def test_vectors_pass_on_their_code_and_catch_a_near_miss(code, near_miss):
    vectors = [vector for vector in made(code).vectors if vector["asm"] == code][:24]
    assert all(map(passes, vectors))
    assert not all(passes(vector, code=near_miss) for vector in vectors)


def test_the_solver_finds_the_branch_that_sampling_misses():
    test = "s_mul_i32 s1, s0, 77\ns_cmp_eq_u32 s1, 0x12345678\n"
    generated = made(test + "s_cbranch_scc0 out\ns_mov_b32 s2, 1\nout:")
    (vector,) = tagged(generated, "solver")
    assert int(vector["in"]["s0"], 16) * 77 % 2**32 == 0x12345678
    assert vector["out"]["s2"] == "0x1" and not generated.undecided


def test_inactive_lanes_and_overlaps_are_shown():
    generated = made("v_sub_u32 v0, v1, v2")
    idle = next(vector for vector in tagged(generated, "exec") if vector["in"]["exec"] == "0x0")
    assert idle["out"]["v0"] == idle["in"]["v0"]
    assert {vector["asm"][10:] for vector in tagged(generated, "overlap")} == {
        "v0, v0, v2", "v0, v1, v0", "v0, v1, v1", "v0, v0, v0",
    }  # fmt: skip


def test_what_is_unspecified_is_not_checked():
    vectors = made("v_permlane32_swap_b32_e32 v0, v1", "gfx950").vectors
    by_exec = {v["in"]["exec"]: v for v in vectors if "overlap" not in v["tags"]}
    assert None not in by_exec[hex(2**64 - 1)]["out"]["v1"]
    lone = by_exec["0x1"]
    assert lone["out"]["v1"] == [None, *lone["in"]["v1"][1:]] and lone["rules"]


def test_addresses_are_small_and_aligned_except_to_reach_a_branch():
    for vector in tagged(made("global_load_dwordx2 v[2:3], v[0:1], off"), "random"):
        assert all(int(start, 16) < 1 << 16 for start in vector["in"]["memory"])
        assert all(int(start, 16) % 8 == 0 for start in vector["in"]["memory"])


def test_assumptions_hold_and_loops_end():
    code = "top:\ns_sub_u32 s0, s0, 1\ns_cbranch_scc0 top"
    vectors = made(code, assume=(Source("s0 != 0"),)).vectors
    assert vectors and all(0 < int(vector["in"]["s0"], 16) <= 16 for vector in vectors)


def test_ptx_is_named_by_its_registers_and_stays_defined():
    vectors = made("div.u32 d, a, b;", None, "ptx").vectors
    full = next(vector for vector in vectors if "random" in vector["tags"])
    a, b, d = (full[key][name] for key, name in (("in", "%a"), ("in", "%b"), ("out", "%d")))
    assert [int(x, 16) // int(y, 16) for x, y in zip(a, b, strict=True)] == [int(z, 16) for z in d]


def test_the_command_writes_the_same_vectors_each_time_and_replay_takes_them(cli, tmp_path):
    arguments = ("vectors", "v_bfe_i32", "s_cbranch_vccz", "--target", "gfx1100", "--wave", "64")
    first = cli(*arguments)
    assert first.status == 0 and first.out == cli(*arguments).out
    (tmp_path / "made.jsonl").write_text(first.out)
    assert cli("replay", tmp_path / "made.jsonl", "-j", "1").status == 0


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["v_bfe_i32"], 2, "--target"),
        (["v_bfe_i23", "--target", "gfx942"], 2, "did you mean"),
        (["missing.s", "--target", "gfx942"], 2, "cannot read"),
        (["v_mfma_f32_32x32x2_f32", "--target", "gfx942"], 3, "v_mfma"),
    ],
)
def test_bad_subjects(cli, arguments, status, words):
    ran = cli("vectors", *arguments)
    assert ran.status == status and words in ran.err


@pytest.mark.skipif(not find_tool("llvm-mc"), reason="needs LLVM's tools")
@pytest.mark.parametrize("word", ["v_add_f16_e64", "v_add_u16_sdwa", "v_mov_b64_dpp"])
def test_a_suffix_picks_the_form(cli, word):
    ran = cli("vectors", word, "--target", "gfx942", "--random", 1)
    assert json.loads(ran.out.splitlines()[0])["asm"].startswith(f"{word} v")


def test_words(cli):
    ran = cli("vectors", "v_mov_b32 v0, 0x1234", "--target", "gfx900", "--words")
    assert json.loads(ran.out.split("\n")[0])["words"] == ["0x7e0002ff", "0x00001234"]


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_the_header_compiles_and_holds_the_right_sums(cli, tmp_path):
    code = 's_add_u32 s0, s1, s2 ; */ "quoted" \\ ??/'
    subjects = (code, "ds_write_b8 v0, v1", "--target", "gfx900")
    assert cli("vectors", *subjects, "-o", tmp_path / "vectors.h").status == 0
    (tmp_path / "main.c").write_text(
        """#include <string.h>
        #include "vectors.h"
        static uint64_t get(struct smtsem_state s, const char *name) {
            for (size_t i = 0; i < s.value_count; i++)
                if (!strcmp(s.values[i].name, name)) return s.values[i].lanes[0];
            return 0;
        }
        int main(void) {
            int right = 0;
            for (int i = 0; i < SMTSEM_VECTOR_COUNT; i++) {
                struct smtsem_vector v = smtsem_vectors[i];
                if (strncmp(v.code, "s_add_u32 s0, s1, s2", 20)) continue;
                uint64_t sum = get(v.out, "scc") << 32 | get(v.out, "s0");
                if (get(v.in, "s1") + get(v.in, "s2") != sum) return 1;
                right++;
            }
            return right < 100;
        }"""
    )
    compile_ = ["cc", "-std=c99", "-Wall", "-Werror", "-pedantic", "main.c", "-o", "main"]
    subprocess.run(compile_, cwd=tmp_path, check=True)
    assert subprocess.run([tmp_path / "main"]).returncode == 0
