"""One operation at a time through llc. Each proof holds two definitions against each other."""

import re
from itertools import product

import pytest
from evidence.ir_lines import decide, function, module, ran, through

from smtsem.core.errors import Source

FLUSHING = '# "denormal-fp-math"="preserve-sign" "denormal-fp-math-f32"="preserve-sign"'
PORTABLE = """
i32 = mul i32 %a, %b
i32 = call i32 @fshl(i32 %a, i32 %b, i32 %c)
i32 = call i32 @fshr(i32 %a, i32 %b, i32 %c)
i32 = call i32 @bswap(i32 %a)
i32 = call i32 @ctlz(i32 %a, i1 false)
i32 = call i32 @abs(i32 %a, i1 false)
i32 = call i32 @uadd.sat(i32 %a, i32 %b)
i16 = call i16 @ssub.sat(i16 %a, i16 %b)
i16 = call i16 @ushl.sat(i16 %a, i16 %b)
i16 = call i16 @sshl.sat(i16 %a, i16 %b)
i64 = add i64 %a, %b
i32 = lshr i32 %a, 5; and i32 %0, 127
i32 = shl i32 %a, 7; ashr i32 %0, 20
float = fneg float %a
float = call float @fabs(float %a)
float = call float @copysign(float %a, float %b)
float = fsub float %a, %b
float = call float @fma(float %a, float %b, float %c)
float = call float @fmuladd(float %a, float %b, float %c)
float = call float @floor(float %a)
float = call float @minnum(float %a, float %b)
half = call half @maxnum(half %a, half %b)
half = call half @minimum(half %a, half %b)
half = call half @maximumnum(half %a, half %b)
half = fptrunc float %a to half
float = fpext half %a to float
float = sitofp i32 %a to float
i32 = fptosi float %a to i32
i1 = fcmp ule float %a, %b
i1 = fcmp one float %a, %b
"""
SIXTEEN_BITS = """
<2 x i16> = add <2 x i16> %a, %b
<2 x i16> = shufflevector <2 x i16> %a, <2 x i16> %a, <2 x i32> <i32 1, i32 0>; sub <2 x i16> %0, %b
<2 x half> = fneg <2 x half> %a; fmul <2 x half> %0, %b
<4 x i8> = add <4 x i8> %a, %b
i32 = lshr i32 %a, 8; and i32 %0, 255; lshr i32 %b, 16; add i32 %1, %2
i32 = ashr i32 %a, 24; ashr i32 %b, 16; add i32 %0, %1
i32 = add i16 %a, %b; zext i16 %0 to i32
i32 = mul i16 %a, %b; add i16 %0, %c; zext i16 %1 to i32
i32 = call half @fma(half %a, half %b, half %c); bitcast half %0 to i16; zext i16 %1 to i32
float = call float @fabs(float %a); fneg float %0; fmul float %1, %b
"""
UNDER_FLUSHING = """
float = fmul float %a, %b; fadd float %0, %c
half = fmul half %a, %b; fadd half %0, %c
float = fmul float %a, %b; fadd float %0, 1.0e1
float = fmul float %a, 1.0e1; fadd float %0, %b
half = fmul half %a, %b; fadd half %0, 1.0e1
half = fmul half %a, 1.0e1; fadd half %0, %b
float = fpext half %a to float; fpext half %b to float; fmul float %0, %1; fadd float %c, %2
half = fpext half %a to float; fmul float %b, %0; fadd float %c, %1; fptrunc float %2 to half
half = call half @canonicalize(half %a)
half = fptrunc float %a to half
"""
WITH_A_CLAMP = """
half = fmul half %a, %b; call half @maxnum(half %0, half 0.0); call half @minnum(half %1, half 1.0)
"""
INTRINSICS = """
ptr = call ptr @ptrmask(ptr %a, i64 %b)
i32 = call i32 @expect(i32 %a, i32 %b)
i32 = call i32 @amdgcn.perm(i32 %a, i32 %b, i32 %c)
i32 = call i32 @amdgcn.sbfe(i32 %a, i32 %b, i32 %c)
i32 = call i32 @amdgcn.mul.i24(i32 %a, i32 %b)
float = call float @amdgcn.rcp(float %a)
i1 = call i1 @amdgcn.class(float %a, i32 %b)
i32 = call i32 @amdgcn.mbcnt.lo(i32 %a, i32 %b)
i32 = call i32 @amdgcn.readfirstlane(i32 %a)
i32 = call i32 @amdgcn.readlane(i32 %a, i32 37)
i32 = call i32 @amdgcn.readlane(i32 %a, i32 %b)
i32 = call i32 @amdgcn.writelane(i32 %a, i32 %b, i32 %c)
i32 = call i32 @amdgcn.wave.shuffle(i32 %a, i32 %b)
i32 = call i32 @amdgcn.ds.bpermute(i32 %a, i32 %b)
i32 = call i32 @amdgcn.ds.permute(i32 %a, i32 %b)
i32 = call i32 @amdgcn.ds.swizzle(i32 %a, i32 49184)
i32 = call i32 @amdgcn.ds.swizzle(i32 %a, i32 7215)
i64 = icmp ult i32 %a, %b; call i64 @amdgcn.ballot(i1 %0)
i1 = call i1 @amdgcn.inverse.ballot(i64 %a)
i32 = call i32 @amdgcn.mov.dpp(i32 %a, i32 273, i32 15, i32 15, i1 true)
i32 = call i32 @amdgcn.mov.dpp(i32 %a, i32 273, i32 14, i32 7, i1 true)
"""
ARITHMETIC_INTRINSICS = """
float = call float @amdgcn.fmed3(float %a, float %b, float %c)
float = call float @amdgcn.fmul.legacy(float %a, float %b)
float = call float @amdgcn.fma.legacy(float %a, float %b, float %c)
i32 = call i32 @amdgcn.frexp.exp(float %a)
i32 = call i32 @amdgcn.sffbh(i32 %a)
<2 x i16> = call <2 x i16> @amdgcn.cvt.pk.i16(i32 %a, i32 %b)
<2 x half> = call <2 x half> @amdgcn.cvt.pkrtz(float %a, float %b)
i32 = call i32 @amdgcn.udot4(i32 %a, i32 %b, i32 %c, i1 false)
i32 = call i32 @amdgcn.udot8(i32 %a, i32 %b, i32 %c, i1 false)
i32 = call i32 @amdgcn.udot4(i32 %a, i32 %b, i32 7, i1 false)
{ float, i32 } = call { float, i32 } @frexp(float %a)
"""
RDNA_INTRINSICS = """
i32 = call i32 @amdgcn.mov.dpp8(i32 %a, i32 16434824)
i32 = call i32 @amdgcn.mov.dpp8(i32 %a, i32 5478005)
i32 = call i32 @amdgcn.permlane64(i32 %a)
i32 = call i32 @amdgcn.ds.bpermute(i32 %a, i32 %b)
i32 = call i32 @amdgcn.ds.permute(i32 %a, i32 %b)
"""
# PTX passes nothing narrower than 32 bits, and its NaNs need not be quiet.
FOR_NVIDIA = """
i32 = call i32 @bswap(i32 %a)
i32 = call i32 @fshl(i32 %a, i32 %b, i32 %c)
i32 = call i32 @fshr(i32 %a, i32 %b, i32 %c)
<4 x i8> = shufflevector <4 x i8> %a, <4 x i8> %b, <4 x i32> <i32 7, i32 0, i32 5, i32 2>
i32 = bitcast i32 %a to <4 x i8>; extractelement <4 x i8> %0, i32 2; sext i8 %1 to i32
i32 = load i32, ptr %a
i32 = atomicrmw add ptr %a, i32 %b monotonic
i32 = cmpxchg ptr %a, i32 %b, i32 %c monotonic monotonic; extractvalue { i32, i1 } %0, 0
i128 = add i128 %a, %b
i128 = sub i128 %a, %b
<2 x i16> = call <2 x i16> @smin(<2 x i16> %a, <2 x i16> %b)
<2 x half> = fsub nnan <2 x half> %a, %b
<2 x half> = fcmp olt <2 x half> %a, %b; select <2 x i1> %0, <2 x half> %a, <2 x half> %b
<2 x half> = fptrunc nnan <2 x float> %a to <2 x half>
float = call nnan float @fma(float %a, float %b, float %c)
float = fmul nnan contract float %a, %b; fsub nnan contract float %0, %c
float = call float @copysign(float %a, float %b)
float = call nnan float @minimum(float %a, float %b)
"""


def lines(text, tail=""):
    return [f"{line} {tail}".strip() for line in text.strip().splitlines()]


def dpp(*controls):
    call = "i32 = call i32 @amdgcn.update.dpp(i32 %a, i32 %b, i32 {}, i32 {}, i32 {}, i1 {})"
    masks = [(15, 15, "true"), (13, 11, "false")]
    return [call.format(control, *masks[n % 2]) for n, control in enumerate(controls)]


def permlanes(names, selects):
    call = "i32 = call i32 @amdgcn.{}(i32 %a, i32 %b, {}, i1 {}, i1 {})"
    flags = [("true", "false"), ("false", "true"), ("false", "false")]
    return [call.format(name, selects, *each) for name, each in product(names, flags)]


def swaps():
    for size, member in product((16, 32), (0, 1)):
        call = f"@amdgcn.permlane{size}.swap(i32 %a, i32 %b, i1 false, i1 false)"
        yield f"i32 = call {{ i32, i32 }} {call}; extractvalue {{ i32, i32 }} %0, {member}"


def reductions():
    """Of a uniform value, for llc makes a loop of any other."""
    first = "i32 = call i32 @amdgcn.readfirstlane(i32 %a)"
    for name in ("add", "sub", "xor", "and", "max"):
        yield f"{first}; call i32 @amdgcn.wave.reduce.{name}(i32 %0, i32 0)"


FOR_AMD = {
    "gfx803": lines(PORTABLE) + lines(SIXTEEN_BITS) + lines(UNDER_FLUSHING, FLUSHING),
    "gfx900": lines(SIXTEEN_BITS) + lines(UNDER_FLUSHING, FLUSHING) + lines(WITH_A_CLAMP)
    + dpp(0, 0xFF, 0x101, 0x10F, 0x111, 0x11F, 0x121, 0x12F, 0x140, 0x141, 0x1B)
    + dpp(0x130, 0x134, 0x138, 0x13C, 0x142, 0x143, 0x134, 0x142, 0x143, 0x130),
    "gfx950": lines(INTRINSICS) + [*swaps(), *reductions()] + dpp(0x15F)
    + [f"i64 = call i64 @amdgcn.icmp(i32 %a, i32 %b, i32 {n})" for n in range(32, 42)]
    # llc makes an unordered comparison of 6, `one`, which is one of its known faults.
    + [f"i64 = call i64 @amdgcn.fcmp(float %a, float %b, i32 {n})" for n in range(1, 15) if n != 6]
    + ["i32 = call i32 @amdgcn.bitop3(i32 %a, i32 %b, i32 %c, i32 202)"],
    "gfx1030": lines(SIXTEEN_BITS) + dpp(0x150, 0x16F)
    + permlanes(("permlane16", "permlanex16"), "i32 1985229328, i32 -1732584194")
    + permlanes(["permlane16"], "i32 %c, i32 %d"),
    "gfx1100": lines(RDNA_INTRINSICS) + lines(WITH_A_CLAMP) + lines(ARITHMETIC_INTRINSICS),
    "gfx1200": lines(PORTABLE) + permlanes(("permlane16.var", "permlanex16.var"), "i32 %c")
    + lines(ARITHMETIC_INTRINSICS)
    + ["i32 = call i32 @amdgcn.ds.bpermute.fi.b32(i32 %a, i32 %b)"],
}  # fmt: skip


@pytest.mark.parametrize(
    ("target", "line"), [(target, line) for target, each in FOR_AMD.items() for line in each]
)
def test_machine_code_refines_the_ir(target, line):
    options = "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={target}", "-mattr=+wavefrontsize64"
    listing = through("llc", module(FOR_AMD[target]), *options)
    name = f"f{FOR_AMD[target].index(line)}"
    code = re.search(rf"^\t\.type\t{name},.*?s_setpc_b64 s\[30:31\]\n", listing, re.M | re.S)[0]
    # LLVM lets a writelane overwrite an inactive lane, which is one of its known faults.
    assume = (Source("exec == -1"),) if "writelane" in line else ()
    result = decide(function(line, name), code, "asm", target=target, wave=64, assume=assume)
    assert result.verdict == "proved", (result.reason, code)


@pytest.mark.parametrize("line", lines(FOR_NVIDIA))
def test_ptx_refines_the_ir(line):
    code = through("llc", function(line), "-mtriple=nvptx64-nvidia-cuda", "-mcpu=sm_90")
    result = decide(function(line), code, "ptx", target="gfx1100")
    assert result.verdict == "proved", (result.reason, code)


CONTROLS = [0x100, 0x110, 0x120, 0x130, 0x131, 0x134, 0x138, 0x13C, 0x142, 0x144, 0x150, 0x160]


@pytest.mark.parametrize("control", CONTROLS)
@pytest.mark.parametrize("target", ["gfx900", "gfx1030"])
def test_a_dpp_control_is_refused_where_llc_refuses_it(target, control):
    options = "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={target}"
    [line] = dpp(control)
    is_invalid = "Invalid dpp_ctrl" in ran("llc", function(line), *options).stderr
    assert (decide(*[function(line)] * 2, target=target).verdict == "error") == is_invalid
