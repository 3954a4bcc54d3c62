"""IR that reaches beyond its own function: calls, variables, effects, layouts and licences."""

from dataclasses import replace

import pytest
from ir_proofs import against, compiled, decide, function, needs_llvm_22, pair, results_of, side

P = "ptr addrspace(1)"
OWN = "ptr addrspace(5)"
WORDS = "i32 (i32 noundef %a, i32 noundef %b)"
POINTERS = f"void ({P} noundef %p, {P} noundef %q)"
FLOATS = "half (half %a, half %b)"
MODULE = """
declare void @use(i32)
declare i32 @next()
declare i32 @pure(i32) memory(none)
@table = constant [4 x i32] [i32 1, i32 2, i32 4, i32 8]
@text = addrspace(4) constant [3 x i8] c"a\\5C\\00"
@counter = addrspace(1) global i32 0
define i32 @double(i32 range(i32 0, 100) %a) {
  %r = add i32 %a, %a
  ret i32 %r
}
define fastcc i32 @larger(i32 %a, i32 %b) {
  %c = icmp ugt i32 %a, %b
  br i1 %c, label %x, label %y
x:
  ret i32 %a
y:
  ret i32 %b
}
define i32 @again(i32 %a) {
  %r = call i32 @again(i32 %a)
  ret i32 %r
}
"""


def in_module(signature, before, after):
    sides = [
        replace(side(MODULE + function(signature, it)), function="f") for it in (before, after)
    ]
    return decide(*sides)


def use(value):
    return f"call void @use(i32 {value})"


def branch(first, second, condition="ult"):
    return (
        f"%c = icmp {condition} i32 %a, %b | br i1 %c, label %x, label %y | "
        f"x: | {first} | ret i32 0 | y: | {second} | ret i32 0"
    )


DIVIDE = "%r = udiv i32 %a, %b"
NEXT = "%x = call i32 @next() | %y = call i32 @next() | %r = sub i32 {} | ret i32 %r"
LOOK_UP = "%p = getelementptr i32, ptr @table, i32 %a | %r = load i32, ptr %p | ret i32 %r"
SLOT = f"%t = alloca i32, addrspace(5) | call void @llvm.lifetime.start({OWN} %t)"
END, FILL = f"call void @llvm.lifetime.end({OWN} %t)", f"store i32 %a, {OWN} %t"
READ_LANE = "%r = call i32 @llvm.amdgcn.readlane(i32 %a, i32 %n) | ret i32 %r"
FETCH = f"%r = load i32, {OWN} %t"


@pytest.mark.parametrize(
    ("signature", "before", "right", "wrong"),
    [
        (
            WORDS,
            "%r = call i32 @double(i32 %a) | ret i32 %r",
            "%r = shl nuw i32 %a, 1 | ret i32 %r",
            "%r = shl i32 %a, 2 | ret i32 %r",
        ),
        (
            WORDS,
            "%m = call fastcc i32 @larger(i32 %a, i32 %b) | br label %e | "
            "e: | %r = phi i32 [ %m, %0 ] | ret i32 %r",
            "%r = call i32 @llvm.umax(i32 %a, i32 %b) | ret i32 %r",
            "%r = call i32 @llvm.smax(i32 %a, i32 %b) | ret i32 %r",
        ),
        (WORDS, LOOK_UP, "%r = shl i32 1, %a | ret i32 %r", "%r = add i32 %a, 1 | ret i32 %r"),
        (
            "i8 ()",
            "%r = load i8, ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @text, i32 1) | "
            "ret i8 %r",
            "ret i8 92",
            "ret i8 0",
        ),
        (
            WORDS,
            f"%r = load i32, {P} @counter, align 1 | ret i32 %r",
            f"%r = load i32, {P} @counter, align 4 | ret i32 %r",
            f"%r = load i32, {P} @counter, align 8 | ret i32 %r",
        ),
        (
            "i1 (ptr %p, i64 %i)",
            "%q = getelementptr inbounds i8, ptr %p, i64 %i | %r = icmp eq ptr %q, null |ret i1 %r",
            "%r = icmp eq ptr %p, null | ret i1 %r",
            "ret i1 false",
        ),
        (
            f"i64 ({P} %p)",
            f"%r = load i64, {P} %p | ret i64 %r",
            f"%r = load i64, {P} %p, align 8 | ret i64 %r",
            f"%r = load i64, {P} %p, align 16 | ret i64 %r",
        ),
        (
            f"i32 ({P} %p, i32 %a)",
            f"store i32 %a, {P} %p | %r = load i32, {P} %p | ret i32 %r",
            f"store i32 %a, {P} %p | ret i32 %a",
            f"store i32 %a, {P} %p | ret i32 0",
        ),
        (
            WORDS,
            branch(use(1), use(2)),
            branch(use(2), use(1), "uge"),
            branch(use(2), use(1)),
        ),
        (
            WORDS,
            f"{use('%a')} | {use('%b')} | ret i32 0",
            f"%z = or i32 %a, 0 | {use('%z')} | {use('%b')} | ret i32 0",
            f"{use('%b')} | {use('%a')} | ret i32 0",
        ),
        (  # The call may never return, so the division may never run.
            WORDS,
            f"{use(0)} | {DIVIDE} | ret i32 %r",
            f"{use(0)} | {DIVIDE} | ret i32 %r",
            f"{DIVIDE} | {use(0)} | ret i32 %r",
        ),
        (WORDS, NEXT.format("%x, %y"), NEXT.format("%x, %y"), NEXT.format("%x, %x")),
        (
            POINTERS,
            f"%v = load volatile i8, {P} %p | ret void",
            f"%z = getelementptr i8, {P} %p, i32 0 | %v = load volatile i8, {P} %z | ret void",
            f"%v = load volatile i8, {P} %q | ret void",
        ),
        (
            POINTERS,
            f"store volatile i8 1, {P} %p | store volatile i8 2, {P} %p | ret void",
            f"store volatile i8 1, {P} %p | store volatile i8 2, {P} %p | ret void",
            f"store volatile i8 2, {P} %p | store volatile i8 2, {P} %p | ret void",
        ),
        (
            WORDS,
            f"{SLOT} | {FILL} | {FETCH} | {END} | ret i32 %r",
            "ret i32 %a",
            f"{SLOT} | {FILL} | {END} | {FETCH} | ret i32 %r",
        ),
        (
            WORDS,
            f"{SLOT} | {FILL} | {FETCH} | ret i32 %r",
            f"{SLOT} | {FILL} | {FETCH}, align 2 | ret i32 %r",
            f"{SLOT} | {FILL} | {FETCH}, align 16 | ret i32 %r",
        ),
        (
            WORDS,
            f"%n = and i32 %b, 63 | {READ_LANE}",
            READ_LANE.replace("%n", "%b"),
            f"%n = and i32 %b, 31 | {READ_LANE}",
        ),
        (
            FLOATS,
            "%m = fmul half %a, 2.0 | %r = call half @llvm.amdgcn.readfirstlane(half %m) | "
            "ret half %r",
            "%u = call half @llvm.amdgcn.readfirstlane(half %a) | %r = fmul half %u, 2.0 | "
            "ret half %r",
            "%r = fmul half %a, 2.0 | ret half %r",
        ),
        (
            f"i8 ({P} noundef %p)",
            f"%v = load <2 x i8>, {P} %p, align 1 | %r = extractelement <2 x i8> %v, i32 1 | "
            "ret i8 %r",
            f"%q = getelementptr inbounds i8, {P} %p, i32 1 | %r = load i8, {P} %q | ret i8 %r",
            f"%r = load i8, {P} %p | ret i8 %r",
        ),
    ],
)
def test_right_and_wrong_twin(signature, before, right, wrong):
    verdicts = [in_module(signature, before, after).verdict for after in (right, wrong)]
    assert verdicts == ["proved", "refuted"]


@pytest.mark.parametrize(
    ("before", "after", "verdict", "word"),
    [
        ("%r = call i32 @again(i32 %a) | ret i32 %r", "ret i32 0", "unsupported", "recursive"),
        (f"{use(0)} | ret i32 0", "ret i32 0", "unsupported", "only one side"),
        (
            f"{use(0)} | %r = load i32, {P} @counter | ret i32 %r",
            f"%r = load i32, {P} @counter | {use(0)} | ret i32 %r",
            "unsupported",
            "beside accesses",
        ),
        ("%r = ptrtoint ptr @table to i32 | ret i32 %r", "ret i32 0", "unsupported", "@table"),
        ("ret i32 ptrtoint (ptr @table to i32)", "ret i32 0", "unsupported", "@table"),
        (
            "%x = call i32 @pure(i32 %a) | %y = call i32 @pure(i32 %a) | ret i32 %y",
            "%x = call i32 @pure(i32 %a) | ret i32 %x",
            "unknown",
            "@pure",
        ),
        ("ret i32 0", "store i32 0, ptr @table | ret i32 0", "refuted", "undefined behaviour"),
    ],
)
def test_limits(before, after, verdict, word):
    result = in_module(WORDS, before, after)
    assert (result.verdict, word in result.reason) == (verdict, True), result.reason


def test_a_flag_that_allows_rewrites_proves_but_does_not_refute():
    def sums(flag, order="%a, %b", last="1.0"):
        return (
            f"%s = fadd {flag} half {order} | "
            "%t = insertelement <2 x half> poison, half %s, i32 0 | "
            f"%r = insertelement <2 x half> %t, half {last}, i32 1 | ret <2 x half> %r"
        )

    def verdict(after):
        return pair("<2 x half> (half %a, half %b)", sums("reassoc"), after).verdict

    assert verdict(sums("reassoc", "%b, %a")) == verdict(sums("")) == "proved"
    assert verdict(sums("", "%a, %a")) == "unknown"
    assert verdict(sums("", last="2.0")) == "refuted"
    assert verdict(sums("afn")) == "unsupported"
    lone = side(function(FLOATS, "%r = fadd reassoc half %a, %b | ret half %r"))
    assert decide(None, lone, ensure=["result == result"]).verdict == "unsupported"


def test_a_flag_may_not_spread_to_an_operation_that_lacked_it():
    sums = "%s = fadd reassoc half %a, %b | %r = fadd {} half %s, %b | ret half %r"
    assert pair(FLOATS, sums.format(""), sums.format("reassoc")).verdict == "unsupported"


def test_a_promise_may_not_move_to_another_pointer():
    loads = f"%v = load i8, {P} %p, !invariant.load !{{}} | %w = load i8, {P} %q@ | ret void"
    before, after = (loads.replace("@", each) for each in ("", ", !invariant.load !{}"))
    assert pair(POINTERS, before, after).verdict == "unsupported"


@pytest.mark.parametrize(("attribute", "rules"), [("", ("ir-defined-arguments",)), ("noundef", ())])
def test_a_second_use_of_an_argument_that_may_be_undef_is_listed(attribute, rules):
    bodies = [f"%r = {each} | ret i8 %r" for each in ("mul i8 %a, 2", "add i8 %a, %a")]
    result = pair(f"i8 (i8 {attribute} %a)", *bodies)
    assert (result.verdict, result.rules) == ("proved", rules)


@pytest.mark.parametrize(("value", "verdict"), [(7, "proved"), (8, "refuted")])
def test_an_lds_array_of_no_size_may_be_written(value, verdict):
    kernel = function("amdgpu_kernel void ()", "store i32 7, ptr addrspace(3) @all | ret void")
    code = f"v_mov_b32 v0, 0|v_mov_b32 v1, {value}|ds_write_b32 v0, v1|s_endpgm"
    assert (
        against("@all = external addrspace(3) global [0 x i32]\n" + kernel, code).verdict == verdict
    )


@pytest.mark.parametrize(
    ("line", "body", "verdict"),
    [
        ('datalayout = "E-p:32:32"', "ret i32 %a", "proved"),
        ('datalayout = "E"', "%v = bitcast i32 %a to <4 x i8> | ret i32 %a", "unsupported"),
        ('triple = "powerpc64"', "%v = bitcast i32 %a to <4 x i8> | ret i32 %a", "unsupported"),
        ('datalayout = "f64:32"', "%v = load {i8, double}, ptr null | ret i32 %a", "unsupported"),
    ],
)
def test_a_foreign_layout_is_refused_where_it_matters(line, body, verdict):
    both = side(f"target {line}\n" + function(WORDS, body))
    assert decide(both, both).verdict == verdict


FLOAT = "float (float %a, float %b, float %c)"
COMPILED = [
    (
        f"amdgpu_kernel void (i8 %pad, ptr addrspace(4) byref({{i32, i64}}) %in, {P} %out)",
        "%p = getelementptr i8, ptr addrspace(4) %in, i32 8 | %v = load i32, ptr addrspace(4) %p | "
        f"store i32 %v, {P} %out | ret void",
        "i32 8 ",
        "i32 0 ",
    ),
    (
        "amdgpu_ps float (float %a, float %b, float %c)",
        "%r = fsub float %c, %b | ret float %r",
        "%c, %b",
        "%b, %c",
    ),
    (
        f"amdgpu_ps float ({'float, ' * 8}float %a, float %b)",
        "%r = fsub float %a, %b | ret float %r",
        "%a, %b",
        "%b, %a",
    ),
    (
        'i32 (i32 %a, i32 %b) "amdgpu-flat-work-group-size"="1,1"',
        "%r = call i32 @llvm.amdgcn.readfirstlane(i32 %a) | ret i32 %r",
        "%a",
        "%b",
    ),
    (
        "void (ptr addrspace(3) %p, i32 %a)",
        "%r = atomicrmw min ptr addrspace(3) %p, i32 %a monotonic | ret void",
        " min",
        " umin",
    ),
    (
        "<2 x half> (float %a, float %b)",
        "%r = call <2 x half> @llvm.amdgcn.cvt.pkrtz(float %a, float %b) | ret <2 x half> %r",
        "%a, float %b",
        "%b, float %a",
    ),
    (
        "float (<2 x float> %a)",
        "%r = call nnan float @llvm.vector.reduce.fmax(<2 x float> %a) | ret float %r",
        "fmax",
        "fmin",
    ),
    (
        "i32 (ptr addrspace(3) %p)",
        "%v = load <40 x i32>, ptr addrspace(3) %p | %r = extractelement <40 x i32> %v, i32 39 | "
        "ret i32 %r",
        "i32 39",
        "i32 38",
    ),
    (FLOAT, "%m = fmul fast float %a, %b | %r = fadd fast float %m, %c | ret float %r", "", ""),
    (
        FLOAT,
        "%r = call float @llvm.amdgcn.fmed3(float %a, float %b, float %c) | ret float %r",
        "float %c) |",
        "float %a) |",
    ),
    (
        FLOAT,
        "%r = call float @llvm.amdgcn.fmul.legacy(float %a, float %b) | ret float %r",
        "float %b)",
        "float %c)",
    ),
    (
        "{float, i32} (float %a, float %b)",
        "%r = call {float, i32} @llvm.frexp(float %a) | ret {float, i32} %r",
        "%a",
        "%b",
    ),
    (
        "i32 (float %a, float %b)",
        "%r = call i32 @llvm.amdgcn.fcmp.i32(float %a, float %b, i32 11) | ret i32 %r",
        "11",
        "3",
    ),
    (
        "i32 (<2 x i16> %a, <2 x i16> %b)",
        "%r = call i32 @llvm.amdgcn.sdot2(<2 x i16> %a, <2 x i16> %b, i32 5, i1 0) | ret i32 %r",
        "sdot",
        "udot",
    ),
    (
        "<2 x i16> (i32 %a, i32 %b)",
        "%n = call i32 @llvm.amdgcn.sffbh(i32 %b) | "
        "%r = call <2 x i16> @llvm.amdgcn.cvt.pk.i16(i32 %a, i32 %n) | ret <2 x i16> %r",
        "pk.i16",
        "pk.u16",
    ),
]


@needs_llvm_22
@pytest.mark.parametrize(("signature", "body", "old", "new"), COMPILED)
def test_compiled_code_fits_its_own_ir_alone(signature, body, old, new):
    [proof] = compiled(function(signature, body), "gfx1030")
    other = replace(proof, before=side(function(signature, body.replace(old, new))))
    verdicts = [each.verdict for each in results_of([proof, other])]
    assert verdicts == ["proved", "refuted" if old else "proved"]


def test_a_contraction_that_is_not_modelled_is_not_refuted():
    body = "%m = fmul contract half %a, %b | %f = freeze half %m | %r = fadd contract half %f, %a"
    fused = (
        "%r = call half @llvm.fma(half %a, half %b, half %a) | %f = freeze half %r | ret half %f"
    )
    signature = "half (half noundef %a, half noundef %b)"
    assert pair(signature, f"{body} | ret half %r", fused).verdict == "unknown"


@needs_llvm_22
def test_a_function_that_is_inlined_and_dropped_has_no_result():
    helper = function("internal i32 (i32 %a) alwaysinline", "ret i32 %a").replace("@f", "@g")
    caller = function(WORDS, "%r = call i32 @g(i32 %b) | ret i32 %r")
    results = results_of(compiled(helper + caller, "gfx942"))
    assert [(each.name, each.verdict) for each in results] == [("f", "proved")]


def test_two_lds_variables_are_not_one():
    before, after = (
        side(
            f"@{name} = addrspace(3) global i32 poison\n"
            + function("amdgpu_kernel void ()", f"store i32 1, ptr addrspace(3) @{name} | ret void")
        )
        for name in "ab"
    )
    assert [decide(before, each).verdict for each in (before, after)] == ["proved", "refuted"]


@pytest.mark.parametrize("attribute", ["willreturn", "memory(none)"])
def test_a_caller_may_not_promise_what_its_callee_does_not(attribute):
    before, after = (
        replace(side(MODULE + function(f"void () {each}", f"{use(0)} | ret void")), function="f")
        for each in ("", attribute)
    )
    assert decide(before, after).verdict == "unsupported"
