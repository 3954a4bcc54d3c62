"""Each case is a rewrite that is right in one direction only, or a right one with a wrong twin."""

import pytest
from ir_proofs import decide, function, pair, side

INTS = "i8 (i8 %a, i8 %b)"
FLOATS = "half (half %a, half %b)"
WORDS = "i32 (i32 noundef %a, i32 noundef %b)"
POINTERS = "i32 (ptr addrspace(1) noundef %p, i32 %a)"
P = "ptr addrspace(1)"


def one(instruction, type_="i8"):
    return f"%r = {instruction} | ret {type_} %r"


def call(name, arguments, type_="i32"):
    return one(f"call {type_} @llvm.amdgcn.{name}({arguments})", type_)


FLAGGED = [
    *(f"{op} {flag} i8 %a, %b" for op in ("add", "sub", "mul", "shl") for flag in ("nsw", "nuw")),
    *(f"{op} exact i8 %a, %b" for op in ("udiv", "sdiv", "lshr", "ashr")),
    "or disjoint i8 %a, %b",
]
ONE_WAY = [
    *((INTS, one(each), one(" ".join(each.split()[:1] + each.split()[2:]))) for each in FLAGGED),
    (
        "i1 (i8 %a, i8 %b)",
        one("icmp samesign ult i8 %a, %b", "i1"),
        one("icmp slt i8 %a, %b", "i1"),
    ),
    ("i16 (i8 %a)", one("zext nneg i8 %a to i16", "i16"), one("sext i8 %a to i16", "i16")),
    ("i8 (i16 %a)", one("trunc nuw i16 %a to i8"), one("trunc i16 %a to i8")),
    ("i8 (i16 %a)", one("trunc nsw i16 %a to i8"), one("trunc i16 %a to i8")),
    ("i1 (i1 %a, i1 %b)", one("and i1 %a, %b", "i1"), one("select i1 %a, i1 %b, i1 false", "i1")),
    (INTS, "ret i8 %a", one("freeze i8 %a")),
    (INTS, one("freeze i8 poison"), "ret i8 7"),
    (INTS, "ret i8 poison", "ret i8 undef"),
    (INTS, one("and i8 undef, 1"), "ret i8 1"),
    (INTS, "%d = udiv i8 1, %b | ret i8 %a", "ret i8 %a"),
    (INTS, "%d = sdiv i8 %a, -1 | ret i8 0", "ret i8 0"),
    (INTS, one("call range(i8 0, 8) i8 @llvm.ctpop(i8 %a)"), one("call i8 @llvm.ctpop(i8 %a)")),
    (INTS, one("call noundef i8 @llvm.ctpop(i8 %a)"), one("call i8 @llvm.ctpop(i8 %a)")),
    (INTS, one("call i8 @llvm.abs(i8 %a, i1 true)"), one("call i8 @llvm.abs(i8 %a, i1 false)")),
    (INTS, "%c = icmp eq i8 %a, 3 | call void @llvm.assume(i1 %c) | ret i8 %a", "ret i8 3"),
    (
        "i8 (i1 %c, i8 %a)",
        "br i1 %c, label %x, label %y | x: | ret i8 %a | y: | ret i8 0",
        one("select i1 %c, i8 %a, i8 0"),
    ),
    (
        "i8 (i1 noundef %c)",
        "br i1 %c, label %x, label %y | x: | unreachable | y: | ret i8 0",
        "ret i8 0",
    ),
    (
        "<2 x i8> (<2 x i8> %v)",
        "%w = bitcast <2 x i8> %v to i16 | %r = bitcast i16 %w to <2 x i8> | ret <2 x i8> %r",
        "ret <2 x i8> %v",
    ),
    (
        "ptr (ptr %p, i64 %i)",
        one("getelementptr inbounds i32, ptr %p, i64 %i", "ptr"),
        one("getelementptr i32, ptr %p, i64 %i", "ptr"),
    ),
    (FLOATS, one("fadd nnan half %a, %b", "half"), one("fadd half %b, %a", "half")),
    (FLOATS, one("fadd ninf half %a, %b", "half"), one("fadd half %a, %b", "half")),
    (FLOATS, one("fadd nsz half %a, 0.0", "half"), "ret half %a"),
    (FLOATS, "%m = fmul half %a, 1.0 | " + one("fmul half %m, 1.0", "half"), "ret half %a"),
    (FLOATS, one("fmul half %a, 1.0", "half"), "ret half %a"),
    ("i8 (half %a)", one("fptoui half %a to i8"), one("call i8 @llvm.fptoui.sat.i8.f16(half %a)")),
    (
        WORDS,
        call("wave.shuffle", "i32 %a, i32 %b"),
        "%i = shl i32 %b, 2 | " + call("ds.bpermute", "i32 %i, i32 %a"),
    ),
    (
        WORDS,
        call("mov.dpp", "i32 %a, i32 273, i32 15, i32 15, i1 false"),
        call("update.dpp", "i32 %b, i32 %a, i32 273, i32 15, i32 15, i1 false"),
    ),
    (
        POINTERS,
        f"store i32 %a, {P} %p | ret i32 0",
        f"%f = freeze i32 %a | store i32 %f, {P} %p | ret i32 0",
    ),
    (
        POINTERS,
        one(f"load i32, {P} %p", "i32"),
        f"%v = load i32, {P} %p | " + one("freeze i32 %v", "i32"),
    ),
    (POINTERS, one(f"load i32, {P} %p, align 8", "i32"), one(f"load i32, {P} %p, align 4", "i32")),
]


@pytest.mark.parametrize(("signature", "loose", "strict"), ONE_WAY)
def test_refinement_goes_one_way(signature, loose, strict):
    assert pair(signature, loose, strict).verdict == "proved"
    assert pair(signature, strict, loose).verdict == "refuted"


SWITCH = (
    "switch i8 %a, label %d [ i8 1, label %x i8 2, label %x ] | x: | br label %d | "
    "d: | %r = phi i8 [ %b, %x ], [ 9, %0 ] | ret i8 %r"
)
LOOP = (
    "br label %l | l: | %i = phi i8 [ 0, %0 ], [ %j, %l ] | %j = add i8 %i, 1 | "
    "%n = and i8 %a, 3 | %c = icmp ult i8 %i, %n | br i1 %c, label %l, label %e | e: | ret i8 %j"
)
ALLOCA = (
    "%t = alloca [2 x i8], addrspace(5) | store i8 %a, ptr addrspace(5) %t | "
    "%u = getelementptr i8, ptr addrspace(5) %t, i32 1 | store i8 5, ptr addrspace(5) %u | "
    "%q = getelementptr i8, ptr addrspace(5) %t, i8 %b | "
    "%r = load i8, ptr addrspace(5) %q | ret i8 %r"
)
TWINS = [
    ("half ()", one("fdiv half 0.0, 0.0", "half"), "ret half 0xH{}", "7E00", "7C01"),
    (
        INTS,
        SWITCH,
        "%m = sub i8 %a, 1 | %c = icmp ult i8 %m, {} | " + one("select i1 %c, i8 %b, i8 9"),
        2,
        3,
    ),
    (INTS, LOOP, "%n = and i8 %a, 3 | " + one("add i8 %n, {}"), 1, 0),
    (INTS, ALLOCA, "%c = icmp eq i8 %b, 0 | " + one("select i1 %c, i8 %a, i8 {}"), 5, 6),
    (
        "ptr (ptr %p)",
        one("getelementptr { i8, i64, [3 x i16] }, ptr %p, i32 1, i32 2, i32 1", "ptr"),
        one("getelementptr i8, ptr %p, i32 {}", "ptr"),
        42,
        40,
    ),
    (
        WORDS,
        call("ds.swizzle", "i32 %a, i32 1055"),
        call("update.dpp", "i32 poison, i32 %a, i32 {}, i32 15, i32 15, i1 true"),
        177,
        78,
    ),
    (
        "i16 (i16 %a)",
        one("udiv i16 %a, 10", "i16"),
        "%w = zext i16 %a to i32 | %m = mul i32 %w, {} | %s = lshr i32 %m, 19 | "
        + one("trunc i32 %s to i16", "i16"),
        52429,
        52430,
    ),
]


@pytest.mark.parametrize(("signature", "source", "target", "right", "wrong"), TWINS)
def test_right_and_wrong_twin(signature, source, target, right, wrong):
    verdicts = [
        pair(signature, source, target.replace("{}", str(n))).verdict for n in (right, wrong)
    ]
    assert verdicts == ["proved", "refuted"]


def test_a_cross_lane_call_sees_only_the_lanes_of_its_branch():
    first = "%f = call i32 @llvm.amdgcn.readfirstlane(i32 %a)"
    branch = "%c = icmp eq i32 %b, 0 | br i1 %c, label %x, label %y"
    inside = f"{branch} | x: | {first} | ret i32 %f | y: | ret i32 0"
    hoisted = f"{first} | {branch} | x: | ret i32 %f | y: | ret i32 0"
    assert pair(WORDS, inside, inside).verdict == "proved"
    assert pair(WORDS, inside, hoisted).verdict == "refuted"


def test_an_inactive_lane_holds_a_value_and_not_poison():
    masked = "%v = call i32 @llvm.amdgcn.readlane(i32 0, i32 5) | " + one("and i32 %v, 1", "i32")
    assert pair(WORDS, masked, "ret i32 0").verdict == "proved"
    assert pair(WORDS, masked, "ret i32 2", assume=["exec == 1"]).verdict == "refuted"


def test_only_wave_shuffle_spreads_poison_over_a_vector():
    def both(name, rest):
        cast = f"%w = bitcast <2 x i16> %v to i32 | %m = call i32 @llvm.amdgcn.{name}(i32 %w{rest})"
        whole = call(name, f"<2 x i16> %v{rest}", "<2 x i16>")
        return pair(
            "<2 x i16> (<2 x i16> %v)",
            whole,
            f"{cast} | " + one("bitcast i32 %m to <2 x i16>", "<2 x i16>"),
        )

    shuffle = both("wave.shuffle", ", i32 3")
    assert (shuffle.verdict, shuffle.rules) == ("proved", ("ir-shuffle-spreads-poison",))
    assert both("readfirstlane", "").verdict == "refuted"


@pytest.mark.parametrize(
    ("signature", "source", "target", "word"),
    [
        (FLOATS, one("fadd half %a, %b", "half"), one("fadd fast half %a, %b", "half"), "afn"),
        (FLOATS, one("frem half %a, %b", "half"), "ret half %a", "frem"),
        (
            POINTERS,
            "ret i32 0",
            f"store i32 undef, {P} %p | " + one(f"load i32, {P} %p", "i32"),
            "undef",
        ),
        (FLOATS + " strictfp", "ret half %a", "ret half %a", "strictfp"),
        (INTS, "ret i8 0", "%u = add i8 undef, 0 | " + one("xor i8 %u, %u"), "undef"),
        (POINTERS, "ret i32 0", one(f"load i32, {P} %p, !noalias !{{}}", "i32"), "noalias"),
        (POINTERS, f"%v = load volatile i32, {P} %p | ret i32 0", "ret i32 0", "volatile"),
        (INTS, one('call i8 asm "", "=v"()'), "ret i8 0", "inline assembly"),
        (
            "i32 ()",
            "%t = alloca i8, addrspace(5) | " + one("ptrtoint ptr addrspace(5) %t to i32", "i32"),
            "ret i32 0",
            "escapes",
        ),
        (
            "i8 (i1 %c)",
            "br i1 %c, label %x, label %y | x: | br label %y | y: | br label %x",
            "ret i8 0",
            "more than one entry",
        ),
    ],
)
def test_what_is_not_modelled_is_unsupported(signature, source, target, word):
    result = pair(signature, source, target)
    assert result.verdict == "unsupported"
    assert word in result.reason


def test_a_replacement_may_not_add_a_promise():
    plain, promising = (
        side(function(f"void (ptr {each} %p)", "ret void")) for each in ("", "noalias")
    )
    assert decide(promising, plain).verdict == "proved"
    assert decide(plain, promising).verdict == "unsupported"


@pytest.mark.parametrize(
    ("body", "keys", "place", "word"),
    [
        ("ret i32 %c", {}, (2, 11), "undefined value"),
        ("%x = add i32 %x, 1 | ret i32 %x", {}, (2, 1), "own value"),
        (call("mov.dpp8", "i32 %a, i32 0"), {"target": "gfx900"}, (2, 3), "gfx900 has no"),
        (call("mov.dpp", "i32 %a, i32 256, i32 15, i32 15, i1 true"), {}, (2, 3), "DPP control"),
    ],
)
def test_bad_ir_is_an_error_with_its_place(body, keys, place, word):
    result = pair(WORDS, body, "ret i32 0", **keys)
    assert (result.verdict, result.position[1:]) == ("error", place)
    assert word in result.reason


def test_ensure_speaks_of_parameters_and_the_result():
    lowest = side(function(WORDS, "%m = call i32 @llvm.umin(i32 %a, i32 %b) | ret i32 %m"))
    assert decide(None, lowest, ensure=["result <= a"]).verdict == "proved"
    assert decide(None, lowest, ensure=["result < a"]).verdict == "refuted"
    assert decide(None, lowest, assume=["b < a"], ensure=["result < a"]).verdict == "proved"


@pytest.mark.parametrize(("offset", "verdict"), [(4800, "proved"), (4796, "refuted")])
def test_a_pointer_moved_on_in_a_long_unrolled_loop(offset, verdict):
    step = "%p{} = getelementptr i8, ptr addrspace(1) %p{}, i64 {}|"
    end = "store i32 1, ptr addrspace(1) %p0|%v = load i32, ptr addrspace(1) %p1200|ret i32 %v"
    chain = "".join(step.format(i + 1, i, 4) for i in range(1200))
    result = pair("i32 (ptr addrspace(1) %p0)", chain + end, step.format(1200, 0, offset) + end)
    assert result.verdict == verdict


def test_minnum_sees_a_nan_that_arithmetic_left_signaling():
    product = "%p = fmul half %a, 1.0 | "
    minimum = "call half @llvm.{}.f16(half %{}, half 1.0)"
    of_product = product + one(minimum.format("minnum", "p"), "half")
    assert pair(FLOATS, of_product, one(minimum.format("minnum", "a"), "half")).verdict == "proved"
    never_nan = one(minimum.format("minimumnum", "a"), "half")
    assert pair(FLOATS, never_nan, of_product).verdict == "refuted"


@pytest.mark.parametrize(("bound", "verdict"), [("1.0", "proved"), ("0.0", "refuted")])
def test_a_chain_of_unspecified_nans_is_matched(bound, verdict):
    maximum = "call half @llvm.maxnum.f16(half %{}, half {})"
    chain = f"%m = {maximum.format('a', '0.0')} | " + one(maximum.format("m", "1.0"), "half")
    assert pair(FLOATS, chain, one(maximum.format("a", bound), "half")).verdict == verdict


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [("memcpy", "memmove", "proved"), ("memmove", "memcpy", "refuted")],
)
def test_only_memmove_may_overlap(before, after, verdict):
    copy = f"call void @llvm.{{}}.p1.p1.i64({P} %p, {P} %q, i64 4, i1 false) | ret void"
    result = pair(f"void ({P} inreg %p, {P} inreg %q)", copy.format(before), copy.format(after))
    assert result.verdict == verdict


def test_what_is_reached_from_null_is_neither_refuted_nor_proved():
    load = " | %r = load i8, ptr %p | ret i8 %r"
    from_null = "%p = getelementptr i8, ptr null, i64 %n" + load
    from_integer = "%p = inttoptr i64 %n to ptr" + load
    assert pair("i8 (i64 %n)", from_null, from_integer).verdict == "proved"
    assert pair("i8 (i64 %n)", from_null, "ret i8 0").verdict == "unknown"
    assert pair("i8 (i64 %n)", from_integer, from_null).verdict == "unsupported"
