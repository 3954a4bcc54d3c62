"""A scalar load rounds its address, which is harmless only where the source needs it aligned."""

import pytest
from ir_proofs import decide, side

from smtsem.prover import search

pytest.importorskip("llvmlite")

SOURCE = """
define amdgpu_cs void @f(ptr addrspace(1) inreg %to, ptr addrspace(4) inreg %from) {{
  %value = load <4 x i32>, ptr addrspace(4) %from, align {}
  store <4 x i32> %value, ptr addrspace(1) %to, align 16
  ret void
}}
"""
CODE = """
s_load_dwordx4 s[4:7], s[2:3], 0
s_waitcnt lgkmcnt(0)
v_mov_b64 v[0:1], s[4:5]
v_mov_b64 v[2:3], s[6:7]
v_mov_b32 v4, 0
global_store_dwordx4 v4, v[0:3], s[0:1]
s_endpgm
"""


@pytest.mark.parametrize(("align", "verdict"), [(16, "proved"), (4, "proved"), (2, "refuted")])
def test_a_copy_through_scalar_registers(align, verdict, monkeypatch):
    if verdict == "proved":
        monkeypatch.delattr(search.Search, "_without_stores")
    result = decide(side(SOURCE.format(align)), side(CODE, "asm"), target="gfx942")
    assert result.verdict == verdict
