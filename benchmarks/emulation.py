"""The emulator against bare numpy doing the same arithmetic."""

from functools import partial
from timeit import repeat

import numpy as np
from tabulate import tabulate

from smtsem.assembly.reader import read_assembly
from smtsem.core.errors import Source
from smtsem.core.locations import EXEC_HI, EXEC_LO, register
from smtsem.core.targets import machine_for
from smtsem.emulator.arrays import Array
from smtsem.emulator.domain import Emulator
from smtsem.executor import Executor, State

WAVES, ROUNDS = 1024, 50
ROUND = """
v_add_u32 v0, v1, v0
v_xor_b32 v1, v0, v1
v_lshl_add_u32 v2, v1, 3, v2
v_bfe_u32 v3, v2, 5, 11
v_mul_lo_u32 v3, v3, v0
v_bfi_b32 v1, v3, v1, v2
v_alignbit_b32 v0, v0, v0, 7
v_max_u32 v2, v2, v3
"""


def _bare(registers: list[Array], active: Array | None) -> Array:
    v = list(registers)

    def write(number: int, value: Array) -> None:
        v[number] = value if active is None else np.where(active, value, v[number])

    for _ in range(ROUNDS):
        write(0, v[1] + v[0])
        write(1, v[0] ^ v[1])
        write(2, (v[1] << 3) + v[2])
        write(3, v[2] >> 5 & 0x7FF)
        write(3, v[3] * v[0])
        write(1, v[3] & v[1] | ~v[3] & v[2])
        write(0, v[0] >> 7 | v[0] << 25)
        write(2, np.maximum(v[2], v[3]))
    return v[0]


def emulation() -> str:
    generator = np.random.default_rng(0)
    registers = list(generator.integers(0, 2**32, (4, WAVES, 64), np.uint32))
    program = read_assembly(Source(ROUND * ROUNDS), machine_for("gfx942"))
    rows = []
    for name, active in (
        ("all lanes on", None),
        ("random EXEC", generator.random((WAVES, 64)) < 0.5),
    ):
        flags = np.ones((WAVES, 64), bool) if active is None else active
        halves = np.packbits(flags, axis=1, bitorder="little").view("<u4")
        inputs = {register("v", number): values for number, values in enumerate(registers)}
        inputs |= {EXEC_LO: halves[:, :1], EXEC_HI: halves[:, 1:]}
        emulate = partial(Executor(State(Emulator(64, inputs))).run, program)
        bare = partial(_bare, registers, active)
        if (emulate().read(register("v", 0)) != bare()).any():
            raise SystemExit("the emulator and the numpy code disagree")
        ours, theirs = (min(repeat(run, number=1, repeat=7)) for run in (emulate, bare))
        rows.append([name, ours * 1000, theirs * 1000, ours / theirs])
    return tabulate(
        rows, ["1,024 waves", "Emulator (ms)", "numpy (ms)", "Ratio"], "github", floatfmt=".1f"
    )
