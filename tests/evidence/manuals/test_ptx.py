"""Cases from the PTX manual that ptxas does not fold: memory, carries, warps and open results."""

import pytest
from evidence.claims import verdict
from ptx.ptx_running import run

from smtsem.core.errors import Source
from smtsem.core.proof import Side
from smtsem.tracing.inputs import inputs_for, read_alone
from smtsem.tracing.trace import run_wave

WORD, FAR = 0xFFFFFFFF, 0x10000
ONE, TWO, THREE, SIGN = 0x3F800000, 0x40000000, 0x40400000, 0x80000000


def accessed(code, space, address):
    """Memory holds 1 and 2 at that address and the next word."""
    state = {"exec": 1, "%a": address, space: {hex(address): "0100000002000000"}}
    read = read_alone(Side("ptx", Source(code)), state, "gfx1100", 32)
    return run_wave(read.after, 32, inputs_for(read, state))


@pytest.mark.parametrize(
    ("qualifier", "space"), [("global", "memory"), ("shared", "lds"), ("shared::cta", "lds")]
)
@pytest.mark.parametrize(
    ("code", "result", "content"),
    [
        ("ld.{}.u32 d, [a+4];", 2, "0100000002000000"),
        ("st.{}.u32 [a+4], 7; mov.u32 d, 0;", 0, "0100000007000000"),
        ("atom.{}.add.u32 d, [a], 5;", 1, "0600000002000000"),
        ("atom.{}.cas.b32 d, [a], 1, 9;", 1, "0900000002000000"),
        ("atom.{}.cas.b32 d, [a], 9, 1;", 1, "0100000002000000"),
    ],
)
def test_an_access(code, result, content, qualifier, space):
    done = accessed(code.format(qualifier), space, 0x104)
    assert (done.state["%d"][0] if result else "0x0") == hex(result)
    assert done.state[space] == {"0x104": content}
    assert "ptx-alignment" not in done.rules


@pytest.mark.parametrize("address", [0x101, 0x102])
@pytest.mark.parametrize(
    "code", ["ld.global.u32 d, [a];", "st.global.u32 [a], 8;", "atom.global.or.b32 d, [a], 8;"]
)
def test_an_access_must_be_aligned_to_its_size(code, address):
    assert "ptx-alignment" in accessed(code, "memory", address).rules


@pytest.mark.parametrize(
    ("code", "address", "is_undefined"),
    [
        ("ld.shared.u32 d, [a];", FAR - 4, False),
        ("ld.shared.u32 d, [a];", FAR, True),
        ("st.shared.u32 [a], 8;", FAR, True),
        ("ld.global.u32 d, [a];", FAR, False),
    ],
)
def test_shared_memory_has_an_end(code, address, is_undefined):
    assert (".undefined" in run(code, a=address)["rules"]) == is_undefined


@pytest.mark.parametrize(
    ("code", "inputs", "result"),
    [
        ("add.cc.u32 t, a, a; madc.lo.cc.u32 d, b, c, a;", (SIGN, 3, 5), SIGN + 16),
        ("add.cc.u32 t, a, a; madc.lo.cc.u32 t, b, c, a; addc.u32 d, 0, 0;", (WORD, 3, 5), 1),
        ("sub.cc.u32 t, b, c; madc.lo.u32 d, b, c, a;", (0, 5, 3), 16),
        ("sub.cc.u32 t, b, c; madc.lo.cc.u32 d, b, c, a;", (0, 5, 3), 16),
        ("mul.wide.u16 t, 7, 9; mul.hi.u64 d, a, b; add.u64 d, d, c;", (2**63, 6, 0), 3),
        ("mad.hi.sat.s32 d, a, b, c;", (2**30, 2**30, 2**31 - 1), 2**31 - 1),
        ("rem.u32 t, a, b; add.u32 d, t, c;", (7, 1, 0), 0),
        ("lop3.b32 d, a, b, c, 1;", (1, 2, 4), WORD - 7),
        ("fns.b32 d, a, b, c;", (SIGN | 1, 0, 1), 0),
        ("fns.b32 d, a, b, c;", (SIGN | 1, 1, 1), 31),
        ("fns.b32 d, a, b, c;", (SIGN | 1, 31, 0), 31),
        ("prmt.b32 d, a, b, c;", (0x80, 0, 0x4448), 0xFF),
        ("min.f32 d, a, b, c;", (ONE, TWO, THREE), ONE),
        ("min.f32 d, a, b, c;", (TWO, ONE, THREE), ONE),
        ("min.f32 d, a, b, c;", (TWO, THREE, ONE), ONE),
        ("min.xorsign.abs.f32 t, a, b; add.u32 d, t, c;", (SIGN | ONE, SIGN | TWO, 0), ONE),
        ("setp.eq.u32 q, c, 1; setp.lt.and.f16 p, a, b, q; selp.u32 d, 1, 0, p;", (0, 2, 1), 1),
        ("setp.eq.u32 r, c, 1; setp.lt.and.f16x2 p|q, a, b, r; selp.u32 d, 1, 0, p;", (0, 2, 1), 1),
        ("setp.eq.u32 r, c, 1; setp.le.and.f16x2 p|q, a, b, r; selp.u32 d, 1, 0, q;", (0, 2, 1), 1),
        ("mul.f32 t, a, b; add.f32 d, t, c;", (TWO, THREE, ONE), 0x40E00000),
        ("mul.f32 t, a, b; sub.f32 d, c, t;", (TWO, THREE, ONE), 0xC0A00000),
    ],
)
def test_a_result(code, inputs, result):
    end = run(code, **dict(zip("abc", inputs, strict=True)))
    assert end["d"][0] == result
    assert not any(rule.startswith(("ptx-division", "ptx-fns")) for rule in end["rules"])


@pytest.mark.parametrize("code", ["bfe.u64 d, a, b, c;", "bfi.b64 d, a, e, b, c;"])
@pytest.mark.parametrize(("b", "c"), [(255, 255), (256, 0), (0, 256)])
def test_a_wide_field_is_open_past_eight_bits(code, b, c):
    assert bool(run(code, b=b, c=c)["rules"]) == (256 in (b, c))


@pytest.mark.parametrize(("mode", "source"), [("down", 20), ("idx", 17), ("up", 3), ("bfly", 18)])
def test_a_shuffle_without_sync(mode, source):
    end = run(f"shfl.{mode}.b32 d|p, a, 17, {0 if mode == 'up' else 31};", a=list(range(100, 132)))
    assert (end["d"][3], end["p"][3]) == (100 + source, mode != "up")
    assert end["p"][20] == (mode != "down")


@pytest.mark.parametrize(
    "code",
    [
        "match.any.sync.b32 d, a, m;",
        "match.all.sync.b32 d|p, a, m;",
        "redux.sync.add.u32 d, a, m;",
        "vote.sync.uni.pred d, a, m;",
    ],
)
def test_a_thread_must_be_in_its_own_mask(code):
    for members, rules in ((1, set()), (2, {"ptx-not-a-member"})):
        assert run(code, exec_mask=1, m=members, a=members >> 1)["rules"] == rules


@pytest.mark.parametrize(
    ("second", "fused", "wanted"),
    [
        ("add.f32 d, t, c;", "a, b, c", "proved"),
        ("add.f32 d, c, t;", "a, b, c", "proved"),
        ("add.f32 d, t, c;", "a, c, b", "refuted"),
        ("add.rn.f32 d, t, c;", "a, b, c", "refuted"),
    ],
)
def test_a_product_and_a_sum_may_be_fused(second, fused, wanted):
    values = "mov.b32 a, 0x3f800001; mov.b32 b, 0x3f7ffffd; mov.b32 c, 0xbf800000;"
    before = Side("ptx", Source(f"{{ .reg .b32 a, b, c, t; {values} mul.f32 t, a, b; {second} }}"))
    after = f"{{ .reg .b32 a, b, c; {values} fma.rn.f32 d, {fused}; }}"
    assert verdict(after, before=before, language="ptx", target="gfx1100") == wanted


@pytest.mark.parametrize(("offset", "is_undefined"), [(4, False), (5, True), (0x10000, True)])
@pytest.mark.parametrize("access", ["ld.local.u32 d, [p];", "st.local.u32 [p], d;"])
def test_an_access_must_stay_within_the_variables(access, offset, is_undefined):
    code = f""".entry k(.param .u32 n) {{
        .local .align 4 .b8 slot[8]; .reg .b64 p; .reg .b32 d;
        mov.u32 d, 1; mov.u64 p, slot; add.u64 p, p, {offset}; {access}
    }}"""
    assert (".undefined" in run(code)["rules"]) == is_undefined


@pytest.mark.parametrize(("offset", "result"), [(0, 0x11), (1, 0x22), (3, 0x44), (4, None)])
def test_a_parameter_is_read_through_its_address(offset, result):
    code = """.func (.reg .b32 d) f(.param .b32 whole, .reg .b64 n) {
        .reg .b64 p; mov.b64 p, whole; add.u64 p, p, n; ld.param.u8 d, [p];
    }"""
    end = run(code, whole=0x44332211, n=offset)
    assert (None if ".undefined" in end["rules"] else end["d"][0]) == result


@pytest.mark.parametrize(("index", "rules"), [(0, set()), (1, set()), (2, {".undefined"})])
def test_an_indexed_branch_must_name_a_target(index, rules):
    code = "list: .branchtargets A, B; brx.idx i, list; A: mov.u32 d, 1; B:"
    assert run(code, i=index)["rules"] == rules


@pytest.mark.parametrize(("taken", "rules"), [([1] * 32, set()), ([0] + [1] * 31, {".undefined"})])
def test_a_uniform_branch_must_not_diverge(taken, rules):
    assert run("@p bra.uni END; mov.u32 d, 1; END:", p=taken)["rules"] == rules


@pytest.mark.parametrize(("votes", "agree"), [([1, 1], 1), ([0, 0], 1), ([0, 1], 0), ([1, 0], 0)])
def test_a_vote_for_agreement(votes, agree):
    assert run("vote.sync.uni.pred d, p, 3;", exec_mask=3, p=votes * 16)["d"][0] == agree


@pytest.mark.parametrize("opcode", ["div", "rem"])
@pytest.mark.parametrize(("a", "b"), [(0, 5), (5, 0)])
def test_only_a_zero_divisor_leaves_the_result_open(opcode, a, b):
    assert ("ptx-division-by-zero" in run(f"{opcode}.u32 d, a, b;", a=a, b=b)["rules"]) == (b == 0)


@pytest.mark.parametrize("second", ["add.f32 d, t, c;", "add.f32 d, c, t;"])
def test_a_product_and_a_sum_need_not_be_fused(second):
    """Rounded apart, the product is 1 and the sum is 0. Nothing else is allowed."""
    values = "mov.b32 a, 0x3f800001; mov.b32 b, 0x3f7ffffe; mov.b32 c, 0xbf800000;"
    before = Side("ptx", Source(f"{{ .reg .b32 a, b, c, t; {values} mul.f32 t, a, b; {second} }}"))
    for result, wanted in ((0, "proved"), (0xBF800000, "refuted"), (ONE, "refuted")):
        code = f"mov.b32 d, {result};"
        assert verdict(code, before=before, language="ptx", target="gfx1100") == wanted


@pytest.mark.parametrize(
    ("result", "wanted"), [(0x7FFFFFFF, "proved"), (0xFFC00000, "proved"), (ONE, "refuted")]
)
def test_a_nan_result_is_any_nan_but_no_number(result, wanted):
    before = Side("ptx", Source("add.f32 d, 0f7F800000, 0fFF800000;"))
    code = f"mov.b32 d, {result};"
    assert verdict(code, before=before, language="ptx", target="gfx1100") == wanted
