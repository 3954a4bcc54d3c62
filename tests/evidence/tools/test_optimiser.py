"""Poison and undefined behaviour in specs/llvm, against what InstCombine makes of the flags.

A rewrite that uses a flag fails if ours is poison too seldom, and one that infers a flag fails if
ours is poison too often.
"""

import pytest
from evidence.ir_lines import decide, function, optimised

USES_A_FLAG = """
i1 = add nuw i8 %a, %b; icmp ult i8 %0, %a
i1 = add nsw i8 %a, %b; icmp slt i8 %0, %a
i1 = sub nuw i8 %a, %b; icmp ugt i8 %0, %a
i1 = sub nsw i8 %a, %b; icmp slt i8 %0, 0
i5 = mul nuw i5 %a, %b; udiv i5 %0, %b
i5 = mul nsw i5 %a, %b; sdiv i5 %0, %b
i8 = shl nuw i8 %a, %b; lshr i8 %0, %b
i8 = shl nsw i8 %a, %b; ashr i8 %0, %b
i8 = lshr exact i8 %a, %b; shl i8 %0, %b
i8 = ashr exact i8 %a, %b; shl i8 %0, %b
i5 = udiv exact i5 %a, %b; mul i5 %0, %b
i5 = sdiv exact i5 %a, %b; mul i5 %0, %b
i8 = or disjoint i8 %a, %b; sub i8 %0, %b
i16 = trunc nuw i16 %a to i8; zext i8 %0 to i16
i16 = trunc nsw i16 %a to i8; sext i8 %0 to i16
i16 = zext nneg i8 %a to i16; ashr i16 %0, 7
i1 = icmp samesign ult i8 %a, %b; icmp slt i8 %a, %b; and i1 %0, %1
i8 = udiv i8 %a, %a
i8 = srem i8 %a, %a
i8 = sdiv i8 %a, -1
i1 = call i8 @abs(i8 %a, i1 true); icmp slt i8 %0, 0
i1 = call i8 @ctlz(i8 %a, i1 true); icmp eq i8 %0, 8
i1 = shl i8 1, %b; icmp eq i8 %0, 0; xor i8 %a, 0; icmp eq i8 %2, 0; or i1 %1, %3
half = fadd nsz half %a, 0.0
"""
INFERS_A_FLAG = """
i8 = and i8 %a, 127; and i8 %b, 127; add i8 %0, %1
i8 = ashr i8 %a, 1; ashr i8 %b, 1; add i8 %0, %1
i8 = or i8 %a, 15; and i8 %b, 15; sub i8 %0, %1
i8 = ashr i8 %a, 1; ashr i8 %b, 1; sub i8 %0, %1
i8 = and i8 %a, 15; and i8 %b, 15; mul i8 %0, %1
i8 = ashr i8 %a, 5; ashr i8 %b, 5; mul i8 %0, %1
i8 = and i8 %a, 15; and i8 %b, 3; shl i8 %0, %1
i8 = and i8 %a, 248; and i8 %b, 3; lshr i8 %0, %1
i8 = and i8 %a, 240; and i8 %b, 15; add i8 %0, %1
i8 = lshr i16 %a, 8; trunc i16 %0 to i8
i8 = ashr i16 %a, 9; udiv i16 %a, 300; add i16 %0, %1; trunc i16 %2 to i8
i16 = udiv i8 %a, 3; sext i8 %0 to i16
half = and i8 %a, 127; sitofp i8 %0 to half
i1 = or i8 %a, 128; or i8 %b, 128; icmp slt i8 %0, %1
i1 = and i8 %a, 127; and i8 %b, 127; icmp slt i8 %0, %1
i8 = or i8 %a, 16; call i8 @ctlz(i8 %0, i1 false)
i8 = or i8 %a, 1; call i8 @abs(i8 %0, i1 false)
i8 = and i8 %a, 127; and i8 %b, 127; call i8 @ushl.sat(i8 1, i8 %1); add i8 %0, %2
i8 = sub i8 0, %a; icmp slt i8 %a, 0; select i1 %1, i8 %0, i8 %a
i8 = udiv i8 %a, 4
i8 = and i8 %a, 127; sdiv i8 %0, 3
"""
LINES = (USES_A_FLAG + INFERS_A_FLAG.lstrip()).strip().splitlines()


@pytest.mark.parametrize("line", LINES)
def test_instcombine_refines(line):
    combined = optimised(LINES, line, "instcombine<no-verify-fixpoint>")
    result = decide(function(line), combined)
    assert result.verdict == "proved", (combined, result.reason)
