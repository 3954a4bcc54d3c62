"""Where AMD's pseudocode is wrong or silent, LLVM's constant folder is a second opinion."""

import re

import numpy as np
import pytest
from floats.float_programs import run
from floats.float_samples import operands, width_of

from smtsem.core.floats import F16, F32, F64
from smtsem.core.ops import Op
from smtsem.core.tools import find_tool, run_tool

TYPES = {F16: "half", F32: "float", F64: "double", 32: "i32"}
V0, V6 = "v[0:1]", "v[6:7]"


def folded(intrinsic, result, kinds, rows):
    opt = find_tool("opt") or pytest.skip("needs LLVM's opt")
    functions = []
    for number, row in enumerate(rows):
        args = ", ".join(
            f"{TYPES[kind]} bitcast (i{width_of(kind)} {bits} to {TYPES[kind]})"
            for kind, bits in zip(kinds, row, strict=True)
        )
        whole = f"i{width_of(result)}"
        functions.append(f"""define {whole} @f{number}() {{
            %value = call {TYPES[result]} @llvm.{intrinsic}({args})
            %bits = bitcast {TYPES[result]} %value to {whole}
            ret {whole} %bits
        }}""")
    text = run_tool(
        opt, ["-S", "-mtriple=amdgcn", "-passes=instcombine"], "\n".join(functions)
    ).stdout
    return [int(bits) % (1 << width_of(result)) for bits in re.findall(r"ret i\d+ (\S+)", text)]


@pytest.mark.parametrize(
    ("code", "intrinsic", "result", "kinds"),
    [
        (f"v_trig_preop_f64 {V6}, {V0}, v2", "amdgcn.trig.preop.f64", F64, [F64, 32]),
        ("v_fma_dx9_zero_f32 v6, v0, v2, v4", "amdgcn.fma.legacy", F32, [F32] * 3),
        ("v_mul_dx9_zero_f32 v6, v0, v2", "amdgcn.fmul.legacy", F32, [F32] * 2),
        ("v_fract_f16 v6, v0", "amdgcn.fract.f16", F16, [F16]),
        ("v_fract_f32 v6, v0", "amdgcn.fract.f32", F32, [F32]),
        ("v_rndne_f16 v6, v0", "roundeven.f16", F16, [F16]),
        (f"v_rndne_f64 {V6}, {V0}", "roundeven.f64", F64, [F64]),
        ("v_frexp_mant_f32 v6, v0", "amdgcn.frexp.mant.f32", F32, [F32]),
        ("v_frexp_exp_i32_f32 v6, v0", "amdgcn.frexp.exp.i32.f32", 32, [F32]),
        (f"v_frexp_exp_i32_f64 v6, {V0}", "amdgcn.frexp.exp.i32.f64", 32, [F64]),
    ],
)
def test_instruction_agrees_with_the_folder(code, intrinsic, result, kinds):
    rows = operands(Op(intrinsic, 0), kinds, 400)
    if kinds[-1] == 32:
        # LLVM folds any infinity or NaN to a NaN, and does not cut the segment to five bits.
        rows = [(x, segment % 24) for x, segment in rows if x % F64.sign < F64.infinity]
    words = [
        [row[i] >> low & 0xFFFFFFFF for row in rows] for i in range(len(kinds)) for low in (0, 32)
    ]
    read = run(code, "gfx1100", words)
    found = read(6).astype(np.uint64) | read(7).astype(np.uint64) << 32
    for row, ours, theirs in zip(
        rows, found.tolist(), folded(intrinsic, result, kinds, rows), strict=True
    ):
        both_nan = result != 32 and min(ours % result.sign, theirs % result.sign) > result.infinity
        assert ours == theirs or both_nan, [hex(bits) for bits in row]
