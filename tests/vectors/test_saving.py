import json
from dataclasses import replace

import pytest

from smtsem.claims.check import check
from smtsem.core.errors import Position, Source
from smtsem.core.locations import SPACES
from smtsem.core.mode import Mode
from smtsem.core.proof import Proof, Side
from smtsem.core.state_json import bytes_by_address, chunks_from_json, in_lane
from smtsem.core.targets import TARGETS, machine_for
from smtsem.core.tools import TRIPLE, find_tool, run_tool
from smtsem.emulator.states import state_from_json
from smtsem.tracing.inputs import read_alone
from smtsem.tracing.trace import run_wave
from smtsem.vectors.kernel import ROW_BYTES, kernel_for
from smtsem.vectors.saving import files_of, stem_for

KERNARG, BUFFER = 0x7000_0000_0000, 0x7100_FFFF_FE00
LEFTOVERS = {f"{bank}{number}": 0xDEAD0000 + number for bank in "sv" for number in range(2, 30)}


def expected_row(row, out, wave):
    if row.addresses:
        content = bytes_by_address(chunks_from_json(out[row.name], ""))
        return [content[address] for address in row.addresses]
    whole, _, half = row.name.partition("_")
    if whole in ("exec", "vcc"):
        return [int(out[whole], 16) >> 32 * (half == "hi") & 0xFFFFFFFF] * wave
    return [int(str(in_lane(out[row.name], lane)), 0) for lane in range(wave)]


def assert_the_kernel_gives_the_vector(vector):
    mode = Mode.from_json(vector["in"].get("mode", Mode().bits), None)
    machine = machine_for(vector["target"], vector["wave"], mode)
    text, rows = kernel_for(vector["asm"], machine, vector["in"], vector["out"])
    if assembler := find_tool("llvm-mc"):
        options = [f"-triple={TRIPLE}", f"-mcpu={machine.target}", "-filetype=null"]
        wave = [f"-mattr=+wavefrontsize{machine.wave}"] * (machine.generation >= 10)
        assert run_tool(assembler, options + wave, text).stderr == ""
    read = read_alone(Side("asm", Source(text)), {})
    launch = {"s[0:1]": KERNARG, "memory": {hex(KERNARG): BUFFER.to_bytes(8, "little").hex()}}
    inputs = state_from_json(LEFTOVERS | launch | {"vcc": 5, "scc": 1, "m0": 9}, read.wave)
    final = run_wave(read.after, read.wave, inputs).state
    memory = state_from_json(final, read.wave)[SPACES["memory"]].item()
    for number, row in enumerate(rows):
        wanted = expected_row(row, vector["out"], read.wave)
        data = memory.read(BUFFER + ROW_BYTES * number, 4 * len(wanted))
        assert data == b"".join(word.to_bytes(4, "little") for word in wanted), row.name


def saved_vectors(proof):
    files = dict(files_of(proof, check(proof).counterexample))
    assert all(isinstance(text, str) for text in files.values()), files
    return [json.loads(line) for line in files[".jsonl"].splitlines()]


def proof_of(before, after, target, **keys):
    before, after = (Side("asm", Source(code.replace(" / ", "\n"))) for code in (before, after))
    return Proof("wrong", Position("<test>"), after, before, target=target, **keys)


@pytest.mark.parametrize("target", TARGETS)
def test_registers_and_both_memories_on_every_target(target):
    code = (
        "flat_load_ubyte v2, v[0:1] / ds_read_u8 v3, v4 / s_cbranch_scc1 skip / s_endpgm / skip: / "
        "v_{}_b32 v2, v2, v3 / ds_write_b8 v4, v2 / flat_store_byte v[0:1], v2 / s_not_b32 s4, m0"
    )
    vectors = saved_vectors(proof_of(code.format("xor"), code.format("or"), target))
    assert vectors[0]["out"] != vectors[1]["out"]
    assert_the_kernel_gives_the_vector(vectors[1])


@pytest.mark.parametrize(
    "proof",
    [
        proof_of("v_cmpx_lt_u32 v0, v1", "v_cmpx_le_u32 v0, v1", "gfx1100", wave=64),
        proof_of("v_accvgpr_mov_b32 a1, a0", "v_accvgpr_write_b32 a1, v7", "gfx90a"),
        proof_of("v_mov_b32 v0, v1", "v_add_f32 v0, 0x80000000, v1", "gfx900", mode=Mode(0x3C0)),
        proof_of("s_mov_b32 s0, 7", "s_and_b32 s0, ${n}, 7", "gfx1200", each={"n": range(99)}),
    ],
)
def test_masks_accumulators_modes_and_each(proof):
    for vector in saved_vectors(proof):
        assert_the_kernel_gives_the_vector(vector)


def test_the_counterexamples_of_the_cases(shared):
    from smtsem.core.files import read_source
    from smtsem.proof_files.reader import proofs_in_toml

    proofs = proofs_in_toml(read_source(shared / "cases" / "field.toml"), shared / "cases")
    for proof in [proof for proof in proofs if proof.expect == "refuted"][::4]:
        for vector in saved_vectors(replace(proof, waits=False)):
            if "choices" not in vector:
                assert_the_kernel_gives_the_vector(vector)


def test_save_writes_files_that_replay_and_need_no_more_waits(cli, tmp_path):
    (tmp_path / "a.s").write_text("v_mov_b32 v0, v1\n")
    (tmp_path / "b.s").write_text(
        "ds_swizzle_b32 v0, v1 offset:swizzle(SWAP,1)\nv_not_b32 v0, v0\n"
    )
    files = tmp_path / "a.s", tmp_path / "b.s"
    assert cli("equiv", *files, "--target", "gfx942", "--save", tmp_path / "saved").status == 1
    kernel, _, vectors = sorted((tmp_path / "saved").iterdir())
    assert [each["verdict"] for each in cli("replay", vectors, "--json", "-").results] == [
        "passed"
    ] * 2
    assert cli("waits", kernel).status == 0


def test_names_stay_inside_the_folder_and_apart():
    taken = set()
    names = [stem_for(name, taken) for name in ("../a b", "A/B", "..", "a-b-2")]
    assert names == ["a-b", "A-B-2", "proof", "a-b-2-2"]
