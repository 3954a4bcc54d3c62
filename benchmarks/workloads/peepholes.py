"""Long chains of local rewrites over eight registers.

Each step changes one register reversibly, so a fault anywhere still shows at the end.
"""

from collections.abc import Sequence
from random import Random

from benchmarks.workloads.pairs import FULL_MASKS, WAIT, Workload, pair

Rule = tuple[str, str]
"""Code before and after. `{d}` is changed, `{a}`, `{b}` and `{c}` are read, `{n}` is a count."""

_XOR, _ADD = "; v_xor_b32 {d}, v20, {d}", "; v_add_u32 {d}, v20, {d}"

FOLDS: list[Rule] = [
    ("v_add_u32 v20, {a}, {b}" + _ADD, "v_add3_u32 {d}, {d}, {b}, {a}"),
    ("v_xor_b32 v20, {a}, {b}" + _ADD, "v_xad_u32 {d}, {b}, {a}, {d}"),
    ("v_lshlrev_b32 v20, {n}, {a}" + _ADD, "v_lshl_add_u32 {d}, {a}, {n}, {d}"),
    ("v_not_b32 v20, {a}; v_add_u32 v20, 1, v20" + _ADD, "v_sub_u32 {d}, {d}, {a}"),
    (
        "v_xor_b32 v20, {b}, {c}; v_and_b32 v20, {a}, v20; v_xor_b32 v20, {c}, v20" + _XOR,
        "v_bfi_b32 v20, {a}, {b}, {c}" + _XOR,
    ),
    (
        "v_lshrrev_b32 v20, {n}, {a}; v_and_b32 v20, {mask}, v20" + _XOR,
        "v_bfe_u32 v20, {a}, {n}, {width}" + _XOR,
    ),
    (
        "v_lshrrev_b32 v20, {n}, {d}; v_lshlrev_b32 v21, {rest}, {d}; v_or_b32 {d}, v20, v21",
        "v_alignbit_b32 {d}, {d}, {d}, {n}",
    ),
    (
        "v_lshlrev_b32 v20, 16, {a}; v_and_b32 v21, 0xffff, {b}; v_or_b32 v20, v20, v21" + _XOR,
        "s_mov_b32 s0, 0x5040100; v_perm_b32 v20, {a}, {b}, s0" + _XOR,
    ),
    (
        "v_and_b32 v20, 0xffffff, {a}; v_and_b32 v21, 0xffffff, {b}; v_mul_lo_u32 v20, v20, v21"
        + _ADD,
        "v_mad_u32_u24 {d}, {a}, {b}, {d}",
    ),
    (
        "v_cmp_lt_i32 vcc, {a}, {b}; s_nop 1; v_cndmask_b32 v20, {a}, {b}, vcc" + _XOR,
        "v_max_i32 v20, {b}, {a}" + _XOR,
    ),
]

CROSS_LANE: list[Rule] = FOLDS + [
    (
        f"ds_swizzle_b32 v20, {{a}} offset:{span << 10 | 31:#x}; {WAIT}" + _ADD,
        f"s_nop 1; v_add_u32_dpp {{d}}, {{a}}, {{d}} {control} {FULL_MASKS} bound_ctrl:1",
    )
    for span, control in [
        (1, "quad_perm:[1,0,3,2]"),
        (2, "quad_perm:[2,3,0,1]"),
        (7, "row_half_mirror"),
        (15, "row_mirror"),
    ]
]

IDENTITIES: list[Rule] = [
    *CROSS_LANE,
    (
        "v_and_b32 v20, {a}, {b}; v_or_b32 v21, {a}, {b}; v_add_u32 v20, v20, v21" + _XOR,
        "v_add_u32 v20, {a}, {b}" + _XOR,
    ),
    (
        "v_or_b32 v20, {a}, {b}; v_and_b32 v21, {a}, {b}; v_sub_u32 v20, v20, v21" + _ADD,
        "v_xad_u32 {d}, {a}, {b}, {d}",
    ),
    (
        "v_ashrrev_i32 v21, 31, {a}; v_xor_b32 v20, v21, {a}; v_sub_u32 v20, v20, v21" + _XOR,
        "v_sub_u32 v20, 0, {a}; v_max_i32 v20, {a}, v20" + _XOR,
    ),
    (
        "v_sub_u32 v21, 0, {b}; v_lshrrev_b32 v20, {b}, {a}; v_lshlrev_b32 v21, v21, {a};"
        " v_or_b32 v20, v20, v21" + _ADD,
        "v_alignbit_b32 v20, {a}, {a}, {b}" + _ADD,
    ),
    (
        "v_ashrrev_i32 v21, 31, {c}; v_bfi_b32 v20, v21, {a}, {b}" + _ADD,
        "v_cmp_gt_i32 vcc, 0, {c}; s_nop 1; v_cndmask_b32 v20, {b}, {a}, vcc" + _ADD,
    ),
    (
        "v_xor_b32 v20, {a}, {b}; v_cmp_eq_u32 vcc, 0, v20; s_nop 1;"
        " v_cndmask_b32 v20, {c}, {a}, vcc" + _XOR,
        "v_cmp_ne_u32 vcc, {a}, {b}; s_nop 1; v_cndmask_b32 v20, {b}, {c}, vcc" + _XOR,
    ),
    (
        "v_not_b32 v20, {a}; v_not_b32 v21, {b}; v_min_u32 v20, v20, v21; v_not_b32 v20, v20"
        + _ADD,
        "v_max_u32 v20, {a}, {b}" + _ADD,
    ),
]
"""Also rewrites that no normal form sees through, so that the sweep has work to do."""


def _steps(random: Random, count: int, rules: Sequence[Rule]) -> tuple[list[str], list[str]]:
    before, after = [], []
    for _ in range(count):
        shift, width = random.randint(1, 15), random.randint(2, 16)
        fields = dict(zip("dabc", (f"v{n}" for n in random.sample(range(8), 4)), strict=True))
        numbers = {"n": shift, "rest": 32 - shift, "width": width, "mask": hex((1 << width) - 1)}
        old, new = (code.format(**fields, **numbers) for code in random.choice(rules))
        before.append(old)
        after.append(new)
    return before, after


def _chain(before: list[str], after: list[str], wrong: bool) -> Workload:
    return pair(before, after, wrong, scratch=["v[20:21]", "s0", "vcc"])


def chain(random: Random, wrong: bool, steps: int, rules: Sequence[Rule] = FOLDS) -> Workload:
    before, after = _steps(random, steps, rules)
    if wrong:
        register = f"v{random.randrange(8)}"
        flip = f"v_xor_b32 {register}, {1 << random.randrange(32):#x}, {register}"
        after.insert(random.randrange(steps), flip)
    return _chain(before, after, wrong)


def rare_input(random: Random, wrong: bool, steps: int) -> Workload:
    """One value in 2**32 of an input spoils a register; in the right twin, no value can."""
    before, after = _steps(random, steps, FOLDS)
    register, key = f"v{random.randrange(8)}", random.getrandbits(32) | 1
    trap = [
        f"v_lshlrev_b32 v20, 1, v9; v_xor_b32 v20, {'v9' if wrong else 2}, v20",
        f"v_cmp_eq_u32 vcc, {key:#x}, v20; s_nop 1",
        f"v_not_b32 v20, {register}; v_cndmask_b32 {register}, {register}, v20, vcc",
    ]
    after.insert(random.randrange(steps), ";".join(trap))
    return _chain(before, after, wrong)
