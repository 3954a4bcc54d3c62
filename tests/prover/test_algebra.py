"""Each law proves claims that SAT cannot, and never one that the emulator contradicts."""

from functools import partial, reduce
from itertools import product
from random import Random

import pytest
from soundness.pairs import Pair

import smtsem.claims.check
from benchmarks.workloads.pairs import pair, proof_file
from smtsem.core.errors import Source
from smtsem.core.locations import Location
from smtsem.core.settings import Settings
from smtsem.proof_files.reader import proofs_in_toml
from smtsem.prover.cases import same_in_each_case
from smtsem.prover.networks import same_network
from smtsem.prover.polynomials import same_polynomial
from smtsem.prover.reductions import same_reduction
from smtsem.prover.samples import Sampler
from smtsem.prover.solver import Solver
from smtsem.simulation import Simulation
from smtsem.terms import Terms

SCAN = "; ".join(
    f"v_add_u32_dpp v20, v20, v20 {control}"
    for control in [f"row_shr:{n}" for n in (1, 2, 4, 8)]
    + ["row_bcast:15 row_mask:0xa", "row_bcast:31 row_mask:0xc"]
)
FLAGS = "v_cmp_lt_u32 vcc, v0, v1; v_cndmask_b32_e64 v21, 0, 1, vcc; v_mov_b32 v20, v21"
FETCH = "; ".join(f"ds_swizzle_b32 v2{n}, v{n} offset:swizzle(SWAP,{{0}})" for n in (0, 1))
ADD_64 = "v_add_co_u32 v0, vcc, v0, v20; v_addc_co_u32 v1, vcc, v1, v21, vcc"


def butterfly(step, spans):
    return "; ".join(f"{FETCH.format(span)}; {step}" for span in spans)


def sort(pairs):
    step = "v_min_u32 v20, v{0}, v{1}; v_max_u32 v{1}, v{0}, v{1}; v_mov_b32 v{0}, v20"
    return "; ".join(step.format(*each) for each in pairs)


def butterflies(step):
    return (
        butterfly(step, (1, 2, 4, 8, 16)),
        butterfly(step, (16, 4, 8, 2, 1)),
        ("SWAP,8", "SWAP,4"),
    )


def scan(name):
    return SCAN.replace("v_add_u32", name).replace("v20", "v0")


def mirrored(name, dual, change):
    return scan(name), f"{change}; {scan(dual)}; {change}", ("0xc", "0x4")


def lane_by_lane(step):
    """Scalar code that takes each lane of v0 and v1 in turn, and leaves its total in s0."""
    trip = "v_readlane_b32 s20, v0, {0}; v_readlane_b32 s21, v1, {0}; " + step
    return "s_mov_b32 s0, 0; " + "; ".join(map(trip.format, range(64)))


# Before, after, and an edit that makes `after` wrong.
CLAIMS = {
    "sum-64": butterflies(ADD_64),
    "max-16": butterflies("v_pk_max_i16 v0, v0, v20"),
    "max-64": butterflies(
        "v_cmp_lt_u64 vcc, v[0:1], v[20:21];"
        "v_cndmask_b32 v0, v0, v20, vcc; v_cndmask_b32 v1, v1, v21, vcc"
    ),
    "min-by-max": mirrored("v_min_u32", "v_max_u32", "v_not_b32 v0, v0"),
    "and-by-or": mirrored("v_and_b32", "v_or_b32", "v_not_b32 v0, v0"),
    "signed-by-unsigned": mirrored("v_max_i32", "v_max_u32", "v_xor_b32 v0, 0x80000000, v0"),
    "scaled-scan": (
        f"v_mul_lo_u32 v0, v0, -3; {scan('v_add_u32')}",
        f"{scan('v_add_u32')}; v_mul_lo_u32 v0, v0, -3",
        ("-3", "3"),
    ),
    "dot-product": (
        lane_by_lane("s_mul_i32 s20, s20, s21; s_add_u32 s0, s0, s20"),
        f"v_mul_lo_u32 v20, v0, v1; {SCAN}; v_readlane_b32 s0, v20, 63",
        ("v0, v1", "v0, v0"),
    ),
    "product": butterflies("v_mul_lo_u32 v0, v0, v20"),
    "ballot-count": (
        f"{FLAGS}; s_bcnt1_i32_b64 s0, vcc",
        f"{FLAGS}; {SCAN}; v_readlane_b32 s0, v20, 63",
        ("v20, 63", "v20, 62"),
    ),
    "ballot-prefix": (
        f"{FLAGS}; v_mbcnt_lo_u32_b32 v2, vcc_lo, 0; v_mbcnt_hi_u32_b32 v2, vcc_hi, v2",
        f"{FLAGS}; {SCAN}; v_sub_u32 v2, v20, v21",
        ("0xc", "0x4"),
    ),
    "product-by-halves": (
        "v_mul_lo_u32 v2, v0, v1",
        "v_and_b32 v20, 0xffff, v0; v_and_b32 v21, 0xffff, v1; v_lshrrev_b32 v22, 16, v0;"
        "v_lshrrev_b32 v23, 16, v1; v_mul_u32_u24 v22, v22, v21; v_mad_u32_u24 v22, v23, v20, v22;"
        "v_mul_u32_u24 v20, v20, v21; v_lshl_add_u32 v2, v22, 16, v20",
        ("0xffff, v1", "0x7fff, v1"),
    ),
    "sort": (
        sort((i, i + 1) for last in range(7, 0, -1) for i in range(last)),
        sort((i, i + 1) for turn in range(8) for i in range(turn % 2, 7, 2)) + "; s_nop 0",
        ("v_max_u32 v6, v5, v6; v_mov_b32 v5, v20; s_nop", "s_nop"),
    ),
}


@pytest.mark.parametrize("name", CLAIMS)
@pytest.mark.parametrize("wrong", [False, True])
def test_a_claim_and_its_wrong_twin(name, wrong):
    before, after, edit = CLAIMS[name]
    keys = {
        "scratch": ["v[20:23]", "s[20:21]", "vcc", "scc"],
        "assume": ["exec == -1"],
        "waits": False,
    }
    workload = pair([before], [after.replace(*edit) if wrong else after], wrong, **keys)
    (proof,) = proofs_in_toml(Source(proof_file({name: workload})), None)
    assert smtsem.claims.check.check(proof).ok


@pytest.mark.parametrize(("name", "verdict"), [("v_max_i32", "proved"), ("v_or_b32", "refuted")])
def test_an_extreme_is_the_value_of_some_lane(name, verdict):
    code = f"{scan(name)}; v_readlane_b32 s0, v0, 63".replace("; ", "\n")
    keys = {"assume": ["exec == -1"], "ensure": ["any(s0 == old(v0))"], "waits": False}
    proof = Pair(name, {"target": "gfx942", "program.asm": code, **keys}).proof()
    assert smtsem.claims.check.check(proof).verdict == verdict


def polynomial(terms, random, leaves):
    """A product, whole or from its halves; now and then a piece is cut short or misplaced."""

    def pieces(value):
        if random.random() < 0.4:
            return [(value, 0)]
        return [(terms.resize(terms.extract(value, low, 4), 8), low) for low in (0, 4)]

    total = terms.const(0, 8)
    for (x, x_low), (y, y_low) in product(*map(pieces, leaves)):
        piece, shift = terms.make("mul", x, y), x_low + y_low + (random.random() < 0.1)
        if random.random() < 0.2:
            piece = terms.resize(terms.extract(piece, 0, 4), 8)
        total = terms.make("add", total, terms.make("shl", piece, terms.const(shift, 8)))
    return total


def network(terms, random, leaves):
    nodes = list(leaves)
    for _ in range(6):
        a, b = random.sample(nodes[-4:], 2)
        nodes.append(terms.make(random.choice(["umin", "umax"] * 4 + ["smax"]), a, b))
    return nodes[-1]


def bit_count(terms, random, _leaves):
    words = [terms.input(Location(name)) for name in ("s0", "s1")]
    mask, low = terms.concat(*words), random.choice([0, 31, 32, 33])
    bits = terms.resize(terms.lanebit(random.choice([mask, mask, words[1]])), 32)
    below = terms.table([(1 << lane) - 1 & 0xFFFFFFFF for lane in range(64)], 32)
    return random.choice(
        [
            terms.across_lanes("add", bits),
            terms.gather(bits, terms.const(low, 32)),
            terms.resize(terms.extract(mask, low, 1), 32),
            terms.resize(terms.make("popcount", mask), 32),
            terms.make("add", *[terms.make("popcount", random.choice(words)) for _ in "ab"]),
            terms.gather(terms.make("popcount", terms.and_(words[1], below)), terms.const(low, 32)),
            terms.make("popcount", words[1]),
        ]
    )


def disguised(terms, random, leaves):
    """A reduction over four lanes, under a map or lane by lane. Many of them are equal."""
    name, sign = random.choice(["add", "umin", "umax", "smax"]), terms.const(0x80, 8)
    maps = [
        terms.not_,
        lambda x: terms.make("xor", x, sign),
        lambda x: terms.make("mul", x, terms.const(-3, 8)),
        lambda x: terms.make("mul", x, leaves[1] if x.varying else terms.in_first_lane(leaves[1])),
        lambda x: x,
    ]
    inner, outer = (random.choice(maps) for _ in "ab")
    if random.random() < 0.3:
        lanes = [terms.gather(leaves[0], terms.const(lane, 32)) for lane in range(4)]
        return outer(reduce(partial(terms.make, name), map(inner, lanes)))
    value = inner(leaves[0])
    for span in random.sample([1, 2], 2):
        partner = terms.make("xor", terms.lane, terms.const(span, 32))
        value = terms.make(name, value, terms.gather(value, partner))
    return outer(terms.in_first_lane(value))


def distance(terms, random, leaves):
    """By extremes or by a test, of this lane's values or of its neighbour's."""
    order, (x, y) = random.choice("us"), random.sample(leaves, 2)
    lane = terms.make("xor", terms.lane, terms.const(random.randrange(2), 32))

    def minus(a, b):
        return terms.make("sub", terms.gather(a, lane), terms.gather(b, lane))

    if random.random() < 0.5:
        return minus(*[terms.make(order + end, x, y) for end in random.sample(["max", "min"], 2)])
    arms = random.sample([minus(x, y), minus(y, x)], 2)
    return terms.select(terms.compare(f"{order}lt", x, y), *arms)


LAWS = {
    distance: lambda terms, a, b: same_in_each_case(terms, a, b, ()),
    disguised: same_reduction,
    polynomial: lambda terms, a, b: same_polynomial(a, b),
    network: lambda terms, a, b: same_network(64, a, b, Solver(Settings()), 1),
    bit_count: same_reduction,
}


@pytest.mark.parametrize("generate", LAWS)
def test_a_law_proves_only_what_is_equal(generate):
    terms, random = Terms(64), Random(0)
    leaves = [terms.input(Location(name, 8, True)) for name in "xyz"[: 2 + (generate is network)]]
    nodes = list(dict.fromkeys(generate(terms, random, leaves) for _ in range(120)))[:50]
    simulation = Simulation(nodes)
    values = dict(zip(nodes, simulation.run(Sampler(64).inputs(simulation.locations)), strict=True))
    proved = [(a, b) for k, a in enumerate(nodes) for b in nodes[:k] if LAWS[generate](terms, a, b)]
    assert proved
    assert all((values[a] == values[b]).all() for a, b in proved)
