"""An unspecified value that only reaches memory is matched with the other side's bytes."""

import pytest
from ir_proofs import against

pytest.importorskip("llvmlite")

SOURCE = "define void @f(ptr addrspace(5) %p) {{\n store i8 {}, ptr addrspace(5) %p\n ret void\n}}"
STORE = "v_add_u32 v1, v2, v3|scratch_store_byte v0, v1, off|"


@pytest.mark.parametrize("store", [STORE, ""])
@pytest.mark.parametrize(("value", "verdict"), [("poison", "proved"), ("1", "refuted")])
def test_any_byte_may_stand_for_stored_poison(store, value, verdict):
    result = against(SOURCE.format(value), f"{store}s_setpc_b64 s[30:31]")
    assert result.verdict == verdict
