"""The division helpers have no trustworthy pseudocode, but LLVM's sequence must divide exactly."""

import numpy as np
import pytest
from floats.float_programs import run
from floats.float_samples import columns, operands

from smtsem.core.floats import F32, F64
from smtsem.core.ops import Op

SINGLE = """
v_div_scale_f32 v2, s[0:1], v1, v1, v0
v_rcp_f32 v3, v2
v_div_scale_f32 v4, vcc, v0, v1, v0
v_fma_f32 v5, -v2, v3, 1.0
v_fma_f32 v3, v5, v3, v3
v_mul_f32 v5, v4, v3
v_fma_f32 v6, -v2, v5, v4
v_fma_f32 v5, v6, v3, v5
v_fma_f32 v2, -v2, v5, v4
v_div_fmas_f32 v2, v2, v3, v5
v_div_fixup_f32 v0, v2, v1, v0
"""
DOUBLE = """
v_div_scale_f64 v[4:5], s[0:1], v[2:3], v[2:3], v[0:1]
v_rcp_f64 v[6:7], v[4:5]
v_fma_f64 v[8:9], -v[4:5], v[6:7], 1.0
v_fma_f64 v[6:7], v[6:7], v[8:9], v[6:7]
v_fma_f64 v[8:9], -v[4:5], v[6:7], 1.0
v_fma_f64 v[6:7], v[6:7], v[8:9], v[6:7]
v_div_scale_f64 v[8:9], vcc, v[0:1], v[2:3], v[0:1]
v_mul_f64 v[10:11], v[8:9], v[6:7]
v_fma_f64 v[4:5], -v[4:5], v[10:11], v[8:9]
v_div_fmas_f64 v[4:5], v[4:5], v[6:7], v[10:11]
v_div_fixup_f64 v[0:1], v[4:5], v[2:3], v[0:1]
"""


@pytest.mark.parametrize(
    ("code", "format_", "count", "large_gap"), [(SINGLE, F32, 20000, 96), (DOUBLE, F64, 5000, 768)]
)
def test_the_sequence_rounds_like_ieee_division(code, format_, count, large_gap):
    kinds, size = [format_] * 2, format_.width // 8
    a, b = (x[0] for x in columns(operands(Op("fdiv", format_.width), kinds, count), kinds))
    gap = (a % format_.sign >> format_.fraction_bits).astype(int)
    is_disputed = (b % format_.sign < format_.smallest_normal) & (gap >= large_gap)
    a, b = a[~is_disputed], b[~is_disputed]
    words = [word for each in (a, b) for word in each.view(np.uint32).reshape(len(a), -1).T]
    read = run(code, "gfx900", words)
    found = np.stack([read(n) for n in range(size // 4)], axis=1).view(f"f{size}").ravel()
    with np.errstate(all="ignore"):
        wanted = a.view(f"f{size}") / b.view(f"f{size}")
        same = (found.view(a.dtype) == wanted.view(a.dtype)) | np.isnan(found) & np.isnan(wanted)
    assert [(hex(x), hex(y)) for x, y in zip(a[~same], b[~same], strict=True)] == []
