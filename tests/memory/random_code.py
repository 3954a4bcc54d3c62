"""Seeded random programs, and a check of their terms against the emulator."""

import numpy as np

from smtsem.assembly.reader import read_assembly
from smtsem.core.errors import Source
from smtsem.core.locations import CUT_SHORT, register
from smtsem.core.targets import machine_for
from smtsem.emulator.arrays import dtype
from smtsem.emulator.domain import Emulator
from smtsem.emulator.memory import Memory, batch
from smtsem.executor import Executor, State
from smtsem.memory import SAME_MEMORY
from smtsem.simulation import Simulation
from smtsem.terms import Terms

WAVES = 6


class CrowdedInputs(dict):
    """Small numbers, so that addresses alias, overlap and are misaligned. Made on first use."""

    def __init__(self, seed, wave):
        self.generator, self.wave = np.random.default_rng(seed), wave

    def get(self, location, default=None):
        if location not in self:
            self[location] = self._fresh(location)
        return self[location]

    def _fresh(self, location):
        if not location.width:
            return batch(Memory(seed=n) for n in self.generator.integers(1, 2**62, WAVES).tolist())
        shape = (WAVES, self.wave if location.varying else 1)
        values = self.generator.integers(0, 1 << min(location.width, 32), shape)
        if location.name.startswith("exec"):
            values[0], values[1], values[2] = 0xFFFFFFFF, 0, values[2] & values[3] & values[4]
        elif location in (register("v", 1), register("s", 1), register("s", 3)):
            values[:] = 0
        elif location.name in ("v0", "s0", "s2", "s4"):
            values = values % 300 & np.array([-1, -1, -1, -4, -4, 7])[:, None]
        return values.astype(dtype(location.width))


def assert_terms_match_emulator(code, target, seed, rewrite=None, unroll=6, assume=None):
    """Every location, wherever no loop was cut short. Gives the number of such waves."""
    machine = machine_for(target)
    program = read_assembly(Source(code), machine)
    inputs, terms = CrowdedInputs(seed, machine.wave), Terms(machine.wave)
    if assume:
        assume(terms, inputs)
    emulator = Emulator(machine.wave, inputs)
    expected = Executor(State(emulator)).run(program)
    state = Executor(State(terms), unroll=unroll).run(program)
    locations = [each for each in sorted(program.written()) if each.name[0] != "."]
    roots = [state.read(each) for each in (CUT_SHORT, *locations)]
    roots = [rewrite(terms, root) if rewrite and root.width else root for root in roots]
    cut_short, *values = Simulation(roots).run(inputs)
    for location, value in zip(locations, values, strict=True):
        wanted = expected.read(location)
        same = value == wanted if location.width else emulator.apply(SAME_MEMORY, (value, wanted))
        assert (same | cut_short).all(), f"{location.name} differs, seed {seed}:\n{code}"
    return WAVES - int(np.broadcast_to(cut_short, (WAVES, 1)).sum())


def _data(rng, dwords):
    first = rng.choice([8, 12, 16])
    return f"v{first}" if dwords == 1 else f"v[{first}:{first + dwords - 1}]"


def _offset(rng):
    return rng.choice([0, 0, 0, 4, 4, 8, 12, 16, 1, 2, 3, 6, 128, 256])


_LANE_OFFSETS = [
    "v_lshlrev_b32 {0}, 2, v7",
    "v_lshlrev_b32 {0}, 3, v7",
    "v_lshlrev_b32 {0}, 4, v7",
    "v_mul_u32_u24 {0}, 12, v7",
    "v_mov_b32 {0}, v7",
    "v_and_b32 {0}, 12, v7",
    "v_xor_b32 {0}, 5, v7\nv_lshlrev_b32 {0}, 2, {0}",
    "v_lshl_add_u32 {0}, v7, 2, s4",
    "v_mov_b32 {0}, s4",
    "v_mov_b32 {0}, 8",
    "v_mov_b32 {0}, v0",
    "v_and_b32 {0}, 0x38, v0",
    "v_and_b32 {0}, 7, v0\nv_mul_u32_u24 {0}, 12, {0}",
    "v_and_b32 {0}, 0xf0, v0\nv_add_u32 {0}, 0x100, {0}",
    "v_lshlrev_b32 {0}, 2, v7\nv_add_u32 {0}, 0xff80, {0}",
    "v_lshlrev_b32 {0}, 2, v7\nv_add_u32 {0}, -64, {0}",
]
_SIZES = [("u8", "b8", 1), ("i16", "b16", 1), *[("b32", "b32", 1)] * 3, ("b64", "b64", 2)]
_SIZES += [("b96", "b96", 3), ("b128", "b128", 4)]


def random_access(rng, family, atomics=("add", "max", "inc")):
    loaded, stored, dwords = rng.choice(_SIZES)
    data, at, offset = _data(rng, dwords), rng.choice(["v2", "v2", "v3"]), f"offset:{_offset(rng)}"
    base = {"global": f", {rng.choice(['s[0:1]', 's[0:1]', 's[2:3]'])}", "scratch": ", off"}
    tail, kind = f"{base.get(family, '')} {offset}", rng.random()
    if kind < 0.1 and family != "scratch":
        name = rng.choice(atomics)
        if family == "ds":
            return f"ds_{name}_rtn_u32 v12, {at}, {rng.choice(['v8', 'v6'])} {offset}"
        return f"global_atomic_{name}_u32 v12, {at}, {rng.choice(['v8', 'v6'])}{tail} glc"
    if kind < 0.6:
        source = rng.choice(["v6", data]) if dwords == 1 else data
        return f"{family}_store_{stored} {at}, {source}{tail}"
    return f"{family}_load_{loaded} {data}, {at}{tail}"


def random_accesses(rng, count, **options):
    """For gfx1100."""
    lines = ["v_mbcnt_lo_u32_b32 v7, -1, 0", "v_mov_b32 v6, s6"]
    lines += [rng.choice(_LANE_OFFSETS).format(each) for each in ("v2", "v3")]
    lines = ["s_mov_b32 s7, exec_lo", "s_mov_b32 exec_lo, -1", *lines, "s_mov_b32 exec_lo, s7"]
    family, open_labels = rng.choice(["ds", "ds", "global", "global", "scratch"]), []
    for number in range(count):
        roll = rng.random()
        if roll < 0.12:
            mask = rng.choice(["-1", "-1", "s7", "s8", "0xffff", "1"])
            lines.append(f"s_mov_b32 exec_lo, {mask}")
        elif roll < 0.22:
            branch = rng.choice(["s_cbranch_execz", "s_bitcmp1_b32 s9, 0\ns_cbranch_scc1"])
            lines.append(f"{branch} label{number}")
            open_labels.append(f"label{number}:")
        elif roll < 0.35 and open_labels:
            lines.append(open_labels.pop(rng.randrange(len(open_labels))))
        lines.append(random_access(rng, family, **options))
    return "\n".join(lines + open_labels).replace("v_add_u32", "v_add_nc_u32")
