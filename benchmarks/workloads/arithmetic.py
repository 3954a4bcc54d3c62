"""Lowerings that stay within a lane."""

from random import Random

from benchmarks.workloads.pairs import Workload, pair


def byte_permute(random: Random, wrong: bool) -> Workload:
    """PTX's prmt, a byte at a time and all at once. The wrong twin does not spread the sign."""
    low, high, selector = (f"v{n}" for n in random.sample(range(7, 16), 3))
    before = ["v_mov_b32 v3, 0"]
    for byte in random.sample(range(4), 4):
        before += [
            f"v_bfe_u32 v4, {selector}, {4 * byte}, 2; v_lshlrev_b32 v4, 3, v4",
            f"v_bfe_i32 v5, {selector}, {4 * byte + 2}, 1; v_bfi_b32 v5, v5, {high}, {low}",
            "v_bfe_i32 v5, v5, v4, 8; v_ashrrev_i32 v6, 31, v5",
            f"v_bfe_i32 v4, {selector}, {4 * byte + 3}, 1; v_bfi_b32 v5, v4, v6, v5",
            f"v_and_b32 v5, 0xff, v5; v_lshl_or_b32 v3, v5, {8 * byte}, v3",
        ]
    spread = "v_lshlrev_b32 v6, 7, v6" if wrong else "v_lshlrev_b32 v5, 8, v6; v_sub_u32 v6, v5, v6"
    after = [
        f"v_lshrrev_b32 v4, 4, {selector}; s_mov_b32 s0, 0x5010400",
        f"v_perm_b32 v4, v4, {selector}, s0; v_and_b32 v5, 0x7070707, v4",
        f"v_perm_b32 v3, {high}, {low}, v5; v_lshrrev_b32 v4, 3, v4; v_and_b32 v4, 0x1010101, v4",
        "v_lshlrev_b32 v5, 8, v4; v_sub_u32 v4, v5, v4",
        f"v_lshrrev_b32 v6, 7, v3; v_and_b32 v6, 0x1010101, v6; {spread}; v_bfi_b32 v3, v4, v6, v3",
    ]
    return pair(before, after, wrong, outputs=["v3"])


def multiply_add(random: Random, wrong: bool) -> Workload:
    a, b = (f"v{n}" for n in random.sample(range(6, 16), 2))
    low, high = (", ".join(random.sample([a, b], 2)) for _ in range(2))
    after = [
        f"v_mul_lo_u32 v20, {low}; v_mul_hi_u32 v21, {high}",
        f"v_add_co_u32 v4, vcc, {random.choice(['v20, v2', 'v2, v20'])}; s_nop 1",
        "v_add_u32 v5, v21, v3" if wrong else "v_addc_co_u32 v5, vcc, v21, v3, vcc",
    ]
    return pair(
        [f"v_mad_u64_u32 v[4:5], s[0:1], {a}, {b}, v[2:3]"], after, wrong, outputs=["v[4:5]"]
    )


def branches_to_select(random: Random, wrong: bool) -> Workload:
    a, b = (f"v{n}" for n in random.sample(range(3, 12), 2))
    kind, other = random.sample(["u32", "i32"], 2)
    before = [
        f"v_cmp_{random.choice(['gt', 'ge'])}_{kind} vcc, {a}, {b}; s_nop 1",
        f"s_and_saveexec_b64 s[0:1], vcc; v_sub_u32 v2, {a}, {b}",
        f"s_andn2_b64 exec, s[0:1], exec; v_sub_u32 v2, {b}, {a}; s_mov_b64 exec, s[0:1]",
    ]
    kind = other if wrong else kind
    after = [f"v_max_{kind} v20, {a}, {b}; v_min_{kind} v21, {a}, {b}; v_sub_u32 v2, v20, v21"]
    return pair(before, after, wrong, scratch=["v[20:21]", "s[0:1]", "vcc", "scc"])


def bitop3_lowering(random: Random, wrong: bool, steps: int = 16) -> Workload:
    before, after, faulty = [], [], random.randrange(steps)
    for step in range(steps):
        total, a, b, c = (f"v{n}" for n in random.sample(range(8), 4))
        table, add = random.randrange(256), f"v_add_u32 {total}, v20, {total}"
        before.append(f"v_bitop3_b32 v20, {a}, {b}, {c} bitop3:{table:#x}; {add}")
        table ^= (wrong and step == faulty) << random.randrange(8)
        for row in range(4):
            if_set, if_clear = (-(table >> 2 * row + bit & 1) for bit in (1, 0))
            after.append(f"v_bfi_b32 v{21 + row}, {c}, {if_set}, {if_clear}")
        after.append(f"v_bfi_b32 v21, {b}, v22, v21; v_bfi_b32 v23, {b}, v24, v23")
        after.append(f"v_bfi_b32 v20, {a}, v23, v21; {add}")
    return pair(before, after, wrong, target="gfx950", after_target="gfx942", scratch=["v[20:24]"])
