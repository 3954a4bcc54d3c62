"""The rules for memory against the emulator, with aliasing, overlap and misalignment."""

import random
from itertools import product

import numpy as np
import pytest
from memory.random_code import CrowdedInputs, assert_terms_match_emulator, random_accesses

from smtsem.assembly.reader import read_assembly
from smtsem.core.errors import Source
from smtsem.core.locations import SPACES, Location, register
from smtsem.core.settings import Settings
from smtsem.core.targets import machine_for
from smtsem.emulator.domain import Emulator
from smtsem.executor import Executor, State
from smtsem.graph import cone
from smtsem.memory import SAME_MEMORY
from smtsem.prover.oracle import Oracle
from smtsem.prover.prover import Prover
from smtsem.prover.solver import Solver
from smtsem.simulation import Simulation
from smtsem.terms import Terms
from smtsem.terms.memory_lowering import lowered

GFX1100 = machine_for("gfx1100")


def without_stores(terms, value):
    [_, result] = lowered(terms.memories, terms.true, [value])
    assert not {"load", "store", "in_turn", "same_memory"} & {node.name for node in cone([result])}
    return result


def run(terms, code, side="after"):
    return Executor(State(terms), side).run(read_assembly(Source(code), GFX1100))


@pytest.mark.parametrize("seed", range(150))
def test_rewritten_accesses_match_the_emulator(seed):
    assert_terms_match_emulator(random_accesses(random.Random(seed), 10), "gfx1100", seed)


def assume_apart(terms, inputs):
    """Facts that only the solver can use, and inputs that meet them with little to spare."""
    ranges = {"v0": (33, 40), "s4": (52, 59), "s0": (12, 19), "s2": (70, 77)}
    premises = []
    for name, (low, high) in (ranges | {"s1": (0, 0), "s3": (0, 0)}).items():
        location = register(name[0], int(name[1:]))
        inputs[location] = low + inputs.get(location) % (high - low + 1)
        for relation, bound in ((">=", low), ("<=", high)):
            premises.append(terms.relation(relation, terms.input(location), terms.const(bound, 32)))
    terms.oracle, terms.has_assumptions = Oracle(Prover(terms, Solver(Settings()), premises)), True


@pytest.mark.parametrize("seed", range(20))
def test_accesses_parted_by_assumptions_match_the_emulator(seed):
    code = random_accesses(random.Random(seed), 6)
    assert_terms_match_emulator(code, "gfx1100", seed, assume=assume_apart)


@pytest.mark.parametrize("seed", range(24))
def test_a_load_finds_its_store_far_down_a_chain(seed):
    rng = random.Random(seed)
    family, bases = [("ds", [""]), ("scratch", [", off"]), ("global", [", s[0:1]", ", s[2:3]"])][
        seed % 3
    ]
    stride, lines = rng.choice([0, 0, 1024]), ["v_mbcnt_lo_u32_b32 v7, -1, 0"]
    lines = ["s_mov_b32 exec_lo, -1", *lines, f"v_mul_u32_u24 v2, {stride}, v7"]
    offsets = sorted(rng.sample(range(0, 200, 2), 40), reverse=rng.random() < 0.5)
    for offset in offsets:
        if rng.random() < 0.1:
            lines.append(f"s_mov_b32 exec_lo, {rng.choice(['-1', 's8'])}")
        size, base = rng.choice(["b8", "b16", "b32"]), rng.choices(bases, [9, 1][: len(bases)])[0]
        lines.append(f"{family}_store_{size} v2, v{8 + offset}{base} offset:{offset}")
    for number, offset in enumerate(offsets):
        at = offset + rng.randrange(4)
        lines.append(f"{family}_load_u8 v{210 + number}, v2{bases[0]} offset:{at}")
    assume = assume_apart if family == "global" and not stride else None
    assert_terms_match_emulator("\n".join(lines), "gfx1100", seed, assume=assume)


def test_a_stretch_is_not_passed_by_what_holds_under_the_mask_of_only_some_stores():
    def apart_unless_the_mask_is_empty(terms, inputs):
        registers = [register("s", number) for number in (0, 1, 2, 3, 8)]
        for each in registers:
            inputs[each] = 0 * inputs.get(each)
        s0, s1, s2, s3, s8 = map(terms.input, registers)
        apart = terms.or_(terms.is_zero(s8), terms.eq(s2, terms.const(1 << 20, 32)))
        prover = Prover(terms, Solver(Settings()), [*map(terms.is_zero, (s0, s1, s3)), apart])
        terms.oracle, terms.has_assumptions = Oracle(prover), True

    stores = [f"global_store_b32 v2, v8, s[2:3] offset:{4 * n}" for n in range(16)]
    lines = ["s_mov_b32 exec_lo, -1", "v_mov_b32 v2, 0", "v_mov_b32 v8, s6", stores[0]]
    lines += ["s_mov_b32 exec_lo, s8", *stores[1:], "s_mov_b32 exec_lo, -1"]
    code = "\n".join([*lines, "global_load_b32 v9, v2, s[0:1]"])
    assert_terms_match_emulator(code, "gfx1100", 0, assume=apart_unless_the_mask_is_empty)


@pytest.mark.parametrize("seed", range(40))
def test_lowered_loads_match_the_emulator(seed):
    code = random_accesses(random.Random(seed), 4, atomics=("add", "max"))
    assert_terms_match_emulator(code, "gfx1100", seed, without_stores)


@pytest.mark.parametrize("update", ["inc", "cmpstore"])
def test_a_lowered_atomic_that_does_not_commute_matches_the_emulator(update):
    data = "v8, v9" if update == "cmpstore" else "v8"
    name = f"ds_{update}_rtn_{'b' if update == 'cmpstore' else 'u'}32"
    code = f"""
        s_mov_b32 exec_lo, 0x8431
        v_and_b32 v2, 4, v0
        v_and_b32 v8, 3, v8
        v_and_b32 v9, 1, v9
        ds_store_b32 v2, v9
        {name} v12, v2, {data}
    """
    assert_terms_match_emulator(code, "gfx1100", 1, without_stores)


@pytest.mark.parametrize("seed", range(25))
def test_a_lowered_comparison_of_memories_matches_the_emulator(seed):
    lines = random_accesses(random.Random(seed), 3, atomics=("add",)).split("\n")
    accesses = [i for i, line in enumerate(lines) if "offset:" in line]
    moved = list(lines)
    moved[accesses[0]], moved[accesses[-1]] = lines[accesses[-1]], lines[accesses[0]]
    codes, terms, inputs = ["\n".join(lines), "\n".join(moved)], Terms(32), CrowdedInputs(seed, 32)
    emulator = Emulator(32, inputs)
    for space in SPACES.values():
        same, wanted = (
            domain.apply(SAME_MEMORY, tuple(run(domain, code).read(space) for code in codes))
            for domain in (terms, emulator)
        )
        [value] = Simulation([without_stores(terms, same)]).run(inputs)
        assert (value == wanted).all()


def test_accesses_called_disjoint_never_meet():
    rng, terms = random.Random(0), Terms(32)
    aliasing = terms.memories.aliasing
    x, s = terms.input(Location("x", 2, varying=True)), terms.input(Location("s", 2))
    xs = np.array([[(wave + lane // 2) % 4 for lane in range(32)] for wave in range(16)], np.uint32)
    inputs = {x.location: xs, s.location: np.arange(16, dtype=np.uint32)[:, None] // 4}

    def address():
        total = terms.const(rng.choice([0, 1, 4, 8, 24, -4, -24, 2**31]), 32)
        for atom in rng.sample([x, s, terms.extract(terms.lane, 0, 1)], rng.randrange(4)):
            factor = terms.const(rng.choice([4, 8, 12, 24, -12, 64, 2**30, 3 * 2**29]), 32)
            total = terms.make("add", total, terms.make("mul", terms.resize(atom, 32), factor))
        return total

    apart = 0
    for _ in range(1500):
        addresses, sizes = [address(), address()], rng.choices([1, 2, 4, 8], k=2)
        spans = map(aliasing.span, ["lds"] * 2, addresses, sizes)
        if aliasing.are_disjoint(*[aliasing.access(span, terms.true) for span in spans]):
            a, b = Simulation(addresses).run(inputs)
            distances = a[:, :, None] - b[:, None, :] + np.uint32(sizes[0] - 1)
            assert (distances >= sum(sizes) - 1).all()
            apart += 1
    assert apart > 500


def test_loads_give_one_term_whatever_their_width():
    terms = Terms(32)
    wide = run(terms, "global_load_b128 v[4:7], v[0:1], off")
    for dword, form in product(range(4), ["b32", "u8"]):
        narrow = run(terms, f"global_load_{form} v8, v[0:1], off offset:{4 * dword}")
        value, wanted = narrow.read(register("v", 8)), wide.read(register("v", 4 + dword))
        width = 32 if form == "b32" else 8
        assert terms.resize(value.args[1], width) is terms.resize(wanted.args[1], width)


def test_disjoint_stores_give_one_memory_in_any_order():
    terms = Terms(32)
    start = "v_mbcnt_lo_u32_b32 v0, -1, 0\nv_lshlrev_b32 v0, 6, v0\n"
    stores = [f"global_store_b32 v0, v{8 + i}, s[0:1] offset:{4 * i}" for i in range(16)]
    ends = set()
    for seed in range(5):
        random.Random(seed).shuffle(stores)
        ends.add(run(terms, start + "\n".join(stores)).read(SPACES["memory"]))
    assert len(ends) == 1


def test_terms_grow_linearly_with_accesses_that_may_alias():
    def size(count):
        terms = Terms(32)
        copy = "global_load_b32 v4, v[0:1], off offset:{0}\n"
        copy += "global_store_b32 v[2:3], v4, off offset:{0}"
        run(terms, "\n".join(copy.format(4 * i) for i in range(count)))
        return terms.size

    assert size(200) < 4.2 * size(50)
