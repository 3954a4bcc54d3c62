"""specs/llvm against LLVM's constant folder, on vectors of corner values."""

import random
from itertools import product

import pytest
from evidence.ir_lines import decide, function, optimised

HALVES = [0, 0x8000, 1, 0x3800, 0x3C00, 0xBE00, 0x4100, 0x5BF8, 0x5C00, 0xD800, 0xD808, 0xFBFF]
SPECIAL_HALVES = [0x7C00, 0xFC00, 0x7E00]
OVERFLOWING = [(3, 3), (5, 0), (100, 90), (-100, 90), (-100, -90), (2, -3)]
LANES = 24


def corners(type_):
    if type_ == "half":
        return [f"0xH{bits:04X}" for bits in HALVES + SPECIAL_HALVES]
    width = int(type_[1:])
    top, pattern = 1 << width - 1, 0x9E3779B97F4A7C15 % (1 << width)
    return list(dict.fromkeys([1, 0, 2, 3, width - 1, width, top - 1, top, -1, -3, pattern]))


def vectors(*types, without=(), count=LANES):
    """Each value meets itself, and then others at random."""
    columns = [[each for each in corners(type_) if each not in without] for type_ in types]
    rows = list(zip(*columns, strict=False))
    if len(types) > 1:
        rows += random.Random(0).sample(list(product(*columns)), count)
    elements = [[f"{type_} {row[n]}" for row in rows] for n, type_ in enumerate(types)]
    return len(rows), [f"<{', '.join(each)}>" for each in elements]


def instruction(name, type_, result=None, **options):
    count, (a, b) = vectors(type_, type_, **options)
    return f"<{count} x {result or type_}> = {name} <{count} x {type_}> {a}, {b}"


def cast(name, source, result):
    count, (a,) = vectors(source)
    return f"<{count} x {result}> = {name} <{count} x {source}> {a} to <{count} x {result}>"


def call(name, *types, result=None, tail="", **options):
    count, columns = vectors(*types, **options)
    whole = f"<{count} x {result or types[0]}>"
    given = ", ".join(f"<{count} x {t}> {each}" for t, each in zip(types, columns, strict=True))
    return f"{whole} = call {whole} @{name}({given}{tail})"


def integer_lines():
    for name in ["add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr"]:
        yield instruction(name, "i8")
    for name in ("shl", "lshr", "ashr"):
        yield instruction(name, "i13")
    for name in ("udiv", "urem", "sdiv", "srem"):
        yield instruction(name, "i8", without=(0, -1))
    for name in ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"]:
        yield instruction(f"icmp {name}", "i8", "i1")
    for name in ["min", "max", "add.sat", "sub.sat"]:
        yield from (call(f"{sign}{name}", "i8", "i8") for sign in "us")
    for sign in "us":
        yield call(f"{sign}cmp", "i8", "i8", result="i4")
        for name, (a, b) in product(("add", "sub", "mul"), OVERFLOWING):
            yield f"{{ i8, i1 }} = call {{ i8, i1 }} @{sign}{name}.with.overflow(i8 {a}, i8 {b})"
    for name, type_ in product(("fshl", "fshr"), ("i8", "i13")):
        yield call(name, type_, type_, type_)
    for name, flag in product(("ctlz", "cttz", "abs"), ("true", "false")):
        yield call(name, "i8", tail=f", i1 {flag}")
    yield from (call(name, "i48") for name in ("ctpop", "bitreverse", "bswap"))
    yield from (cast(name, "i8", "i13") for name in ("zext", "sext"))
    yield cast("trunc", "i13", "i8")
    for sign in "us":
        yield cast(f"{sign}itofp", "i32", "half")
        yield cast(f"fpto{sign}i", "half", "i8")
        yield call(f"fpto{sign}i.sat", "half", result="i8")
    for name in [
        "oeq",
        "one",
        "olt",
        "ole",
        "ogt",
        "oge",
        "ueq",
        "une",
        "ult",
        "ule",
        "ugt",
        "uge",
        "ord",
        "uno",
    ]:
        yield instruction(f"fcmp {name}", "half", "i1")
    yield call("copysign", "half", "half")
    for classes in (0x155, 0x333, 0x0F0, 0x300, 0x001):
        for value in (
            "7D00",
            "7E00",
            "FC00",
            "BC00",
            "8001",
            "8000",
            "0000",
            "0001",
            "3C00",
            "7C00",
        ):
            yield f"i1 = call i1 @is.fpclass(half 0xH{value}, i32 {classes})"


def float_lines():
    """Which NaN or zero some of them give is left open, so the folder's is only one answer."""
    for name in ("fadd", "fsub", "fmul", "fdiv"):
        yield instruction(name, "half")
    for name in ["minimum", "maximum", "minnum", "maxnum", "minimumnum", "maximumnum"]:
        yield call(name, "half", "half")
    for name in ["fabs", "floor", "ceil", "trunc", "round", "roundeven", "rint"]:
        yield call(name, "half")
    yield call("fma", "half", "half", "half")
    yield call("fmuladd", "half", "half", "half")
    yield call("ldexp", "half", "i32")
    for power in (3, -3, 70_000, -70_000):  # The folder drops the bits above 32.
        yield f"half = call half @ldexp(half 0xH3E00, i64 {power})"
    for value in ("0xH0001", "0xH5BF8", "0xH7C00", "0xH7E00"):
        yield f"{{ half, i32 }} = call {{ half, i32 }} @frexp(half {value})"
    yield cast("fpext", "half", "float")


EXACT, OPEN = list(integer_lines()), list(float_lines())


@pytest.mark.parametrize("line", EXACT + OPEN, ids=lambda line: line.partition(" = ")[2][:48])
def test_the_folder_agrees(line):
    folded = optimised(EXACT + OPEN, line, "instsimplify")
    assert "%0" not in folded
    assert decide(function(line), folded).verdict == "proved"
    if line in EXACT:
        assert decide(folded, function(line)).verdict == "proved"
