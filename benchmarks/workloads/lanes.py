"""Swaps, transposes, reductions, scans, sorts and shuffles."""

from collections.abc import Sequence
from random import Random

from benchmarks.workloads.pairs import ALL_LANES, FULL_MASKS, WAIT, Workload, lane_number, pair

SUMS = ("add_u32", "xor_b32")
EXTREMES = ("min_u32", "max_u32", "min_i32", "max_i32", "or_b32", "and_b32")
_SWAP_SCRATCH = ["v[20:22]", "s[0:1]", "scc"]


def _mask(lanes: Sequence[bool], low: str, high: str) -> str:
    bits = sum(on << lane for lane, on in enumerate(lanes))
    return f"s_mov_b32 {low}, {bits & 0xFFFFFFFF:#x}; s_mov_b32 {high}, {bits >> 32:#x}"


def _swap_by_bpermute(span: int, first: str, second: str, keeps_exec: bool = True) -> list[str]:
    lines = [
        f"s_mov_b64 s[0:1], exec; s_mov_b64 exec, -1; {lane_number('v20')}",
        f"v_xor_b32 v20, {span}, v20; v_lshlrev_b32 v20, 2, v20",
        f"ds_bpermute_b32 v21, v20, {first}; ds_bpermute_b32 v22, v20, {second}; {WAIT}",
    ]
    for half, move in ((0, f"{second}, v21"), (span, f"{first}, v22")):
        lines.append(_mask([lane & span == half for lane in range(64)], "exec_lo", "exec_hi"))
        lines += ["s_and_b64 exec, exec, s[0:1]"] * keeps_exec + [f"v_mov_b32 {move}"]
    return [*lines, "s_mov_b64 exec, s[0:1]"]


def swap_lowering(random: Random, wrong: bool) -> Workload:
    span, first, second = random.choice([16, 32]), *(f"v{random.randrange(6)}" for _ in range(2))
    before = [f"v_permlane{span}_swap_b32_e32 {first}, {second}"]
    after = _swap_by_bpermute(span, first, second, keeps_exec=not wrong)
    return pair(before, after, wrong, target="gfx950", after_target="gfx942", scratch=_SWAP_SCRATCH)


def transpose(random: Random, wrong: bool) -> Workload:
    a, b, c, d = (f"v{n}" for n in random.sample(range(12), 4))
    swaps = [(32, a, c), (32, b, d), (16, a, b), (16, c, d)]
    before = [f"v_permlane{span}_swap_b32_e32 {x}, {y}; s_nop 1" for span, x, y in swaps]
    if wrong:
        index = random.randrange(4)
        swaps[index] = (swaps[index][0], swaps[index][2], swaps[index][1])
    after = [line for swap in swaps for line in _swap_by_bpermute(*swap)]
    return pair(
        before,
        after,
        wrong,
        target="gfx950",
        after_target="gfx942",
        scratch=_SWAP_SCRATCH,
        assume=ALL_LANES,
    )


def _dpp_scan(random: Random, operation: str, wrong: bool) -> list[str]:
    controls = [f"row_shr:{count} {FULL_MASKS}" for count in (1, 2, 4, 8)]
    if wrong:
        index = random.randrange(1, 4)
        controls[index] = f"row_shr:{(1 << index) - 1} {FULL_MASKS}"
    controls += [
        "row_bcast:15 row_mask:0xa bank_mask:0xf",
        "row_bcast:31 row_mask:0xc bank_mask:0xf",
    ]
    return [f"v_{operation}_dpp v2, v2, v2 {control}; s_nop 1" for control in controls]


def _fetch_by_xor(span: int, by_swizzle: bool) -> str:
    """Lane `i ^ span` of v2, into v20. The lane number is in v21."""
    if by_swizzle and span < 32:
        return f"ds_swizzle_b32 v20, v2 offset:{span << 10 | 31:#x}; {WAIT}"
    address = f"v_xor_b32 v22, {span}, v21; v_lshlrev_b32 v22, 2, v22"
    return f"{address}; ds_bpermute_b32 v20, v22, v2; {WAIT}"


def reduction(random: Random, wrong: bool, operations: Sequence[str]) -> Workload:
    operation, spans = random.choice(operations), random.sample([1, 2, 4, 8, 16, 32], 6)
    steps = [f"{_fetch_by_xor(span, True)}; v_{operation} v2, v20, v2" for span in spans]
    before = [lane_number("v21"), *steps, f"s_nop 1; v_readlane_b32 s4, v2, {random.randrange(64)}"]
    after = [*_dpp_scan(random, operation, wrong), "v_readlane_b32 s4, v2, 63"]
    return pair(before, after, wrong, assume=ALL_LANES, outputs=["s4"])


def scan(random: Random, wrong: bool, operations: Sequence[str]) -> Workload:
    operation, before = random.choice(operations), [lane_number("v21")]
    for span in random.sample([1, 2, 4, 8, 16, 32], 6):
        before += [
            f"v_subrev_u32 v22, {span}, v21; v_lshlrev_b32 v22, 2, v22",
            f"ds_bpermute_b32 v20, v22, v2; {WAIT}; v_{operation} v20, v20, v2",
            f"v_cmp_le_u32 vcc, {span}, v21; s_nop 1; v_cndmask_b32 v2, v2, v20, vcc",
        ]
    return pair(
        before, _dpp_scan(random, operation, wrong), wrong, assume=ALL_LANES, outputs=["v2"]
    )


def bitonic_sort(random: Random, wrong: bool) -> Workload:
    """The wrong twin turns one pair around in the last step."""
    kind, depth = random.choice(["u32", "i32"]), random.choice([4, 5, 6])
    before, after = [lane_number("v21")], [lane_number("v21")]
    for stage in range(1, depth + 1):
        for bit in reversed(range(stage)):
            before += [
                _fetch_by_xor(1 << bit, True),
                f"v_bfe_u32 v22, v21, {stage}, 1; v_bfe_u32 v23, v21, {bit}, 1",
                f"v_cmp_eq_u32 vcc, v22, v23; v_min_{kind} v22, v20, v2; v_max_{kind} v23, v20, v2",
                "v_cndmask_b32 v2, v23, v22, vcc",
            ]
            keeps_larger = [(lane >> stage ^ lane >> bit) & 1 == 1 for lane in range(64)]
            if wrong and (stage, bit) == (depth, 0):
                keeps_larger[random.randrange(64)] ^= True
            after += [
                _fetch_by_xor(1 << bit, False),
                _mask(keeps_larger, "s0", "s1"),
                f"v_cmp_lt_{kind} vcc, v20, v2; s_xor_b64 vcc, vcc, s[0:1]",
                "s_nop 1; v_cndmask_b32 v2, v2, v20, vcc",
            ]
    return pair(before, after, wrong, assume=ALL_LANES, outputs=["v2"])


def dynamic_shuffle(random: Random, wrong: bool) -> Workload:
    data, address = (f"v{n}" for n in random.sample(range(3, 12), 2))
    after = [
        f"v_permlane64_b32 v20, {data}; ds_bpermute_b32 v21, {address}, {data}",
        f"ds_bpermute_b32 v20, {address}, v20; {lane_number('v22')}; v_lshlrev_b32 v22, 2, v22",
        f"v_xor_b32 v22, v22, {address}; v_and_b32 v22, {0x20 if wrong else 0x80:#x}, v22",
        f"v_cmp_eq_u32 vcc, 0, v22; {WAIT}; v_cndmask_b32 v2, v20, v21, vcc",
    ]
    before = [f"ds_bpermute_b32 v2, {address}, {data}; {WAIT}"]
    return pair(
        before, after, wrong, wave=64, after_target="gfx1100", assume=ALL_LANES, outputs=["v2"]
    )
