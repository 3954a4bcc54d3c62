"""A chain of divergent branches against the same code with selects."""

from random import Random

from benchmarks.workloads.pairs import Workload, pair

_OPERATIONS = ("add_u32", "sub_u32", "xor_b32", "mul_u32_u24")
_RESULTS = range(2, 8)


def if_conversion(random: Random, wrong: bool, blocks: int) -> Workload:
    """Either may be `before`. The wrong twin turns the last test around."""
    branching, selecting = [], []
    for block in range(blocks):
        result = f"v{random.choice(_RESULTS)}"
        a, b = (f"v{n}" for n in random.sample(range(2, 16), 2))
        taken, other = (f"v_{name} {{}}, v{random.randrange(8, 16)}, {result}"
                        for name in random.sample(_OPERATIONS, 2))  # fmt: skip
        kind, has_else = random.choice(["u32", "i32"]), random.random() < 0.4
        branching += [f"v_cmp_lt_{kind} vcc, {a}, {b}; s_and_saveexec_b64 s[0:1], vcc"]
        branching += [f"s_cbranch_execz else{block}"] * random.randrange(2)
        branching += [f"{taken.format(result)}; else{block}:"]
        branching += [f"s_andn2_b64 exec, s[0:1], exec; {other.format(result)}"] * has_else
        branching += ["s_mov_b64 exec, s[0:1]"]
        test = "ge" if wrong and block == blocks - 1 else "lt"
        selecting += [f"v_cmp_{test}_{kind} vcc, {a}, {b}; {taken.format('v20')}"]
        selecting += [other.format("v21") if has_else else "s_nop 0", "s_nop 0"]
        selecting += [f"v_cndmask_b32 {result}, {'v21' if has_else else result}, v20, vcc"]
    before, after = random.sample([branching, selecting], 2)
    return pair(before, after, wrong, scratch=["v[20:21]", "s[0:1]", "vcc", "scc"])
