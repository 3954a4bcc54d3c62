"""The script that records vectors, with the emulator standing in for the GPU."""

import json
import random
import shutil
import subprocess

import pytest

import smtsem
from scripts import record_ptx_vectors as script
from smtsem.ptx.catalogue import instructions

FRAGMENTS = [
    "prmt.b32 d, a, b, c;",
    "div.s16 d, a, b;",
    "add.rz.f64 d, a, b;",
    "setp.lt.and.f32 dp|dq, a, b, c;",
    "shfl.sync.up.b32 d|dp, a, b, c, -1;",
    script.CARRY_CHAINS[-1],
]


def emulated(kernel, data):
    state = {"buffer": 0x1000, "memory": {"0x1000": data.hex()}}
    return bytes.fromhex(smtsem.run({"ptx": kernel}, state, target="gfx1100")["memory"]["0x1000"])


def replayed(cli, tmp_path, fragments, launch):
    vectors = [vector for each in fragments for vector in script.recorded(each, launch, 2)]
    path = tmp_path / "recorded.jsonl"
    path.write_text("".join(json.dumps(vector | {"device": "none"}) + "\n" for vector in vectors))
    return [result["verdict"] for result in cli("replay", path, "--json", "-", "-j", 1).results]


def test_recorded_vectors_replay(cli, tmp_path):
    assert replayed(cli, tmp_path, FRAGMENTS, emulated) == ["passed"] * 2 * len(FRAGMENTS)


def test_a_device_that_disagrees_shows(cli, tmp_path):
    def other(kernel, data):
        return emulated(kernel.replace("prmt.b32", "prmt.b32.f4e"), data)

    assert replayed(cli, tmp_path, FRAGMENTS[:1], other) == ["failed"] * 2


def test_nvidias_assembler_accepts_the_kernels(tmp_path):
    ptxas = shutil.which("ptxas") or pytest.skip("there is no ptxas")
    kernels = []
    for fragment in [*random.Random(1).sample(list(instructions()), 60), *FRAGMENTS]:
        # The forms without .sync ended with sm_62.
        is_current = ".sync" in fragment or not fragment.startswith(("shfl", "vote"))
        for code, _, _ in script.trials(fragment, is_current):
            kernel = script.kernel_for(fragment, code)
            kernels.append(kernel.replace("record", f"record{len(kernels)}"))
    path = tmp_path / "kernels.ptx"
    path.write_text(script.header("8.8", "sm_100") + "".join(kernels))
    command = [ptxas, "-arch=sm_100", "-O0", path, "-o", tmp_path / "kernels.cubin"]
    done = subprocess.run(command, capture_output=True, text=True)
    if "Unsupported .version" in done.stderr or "not defined for option" in done.stderr:
        pytest.skip("this ptxas is older than CUDA 12.9")
    assert len(kernels) > 40 and done.returncode == 0, done.stderr
