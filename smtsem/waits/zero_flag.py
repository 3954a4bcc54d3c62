"""Up to gfx950, VCCZ follows a write of all of VCC, but not of one half.

AMD's manuals make no such exception. LLVM's SIInsertWaitcnts.cpp does, and writes VCC anew.
"""

from smtsem.waits import masks
from smtsem.waits.findings import Finding, finding
from smtsem.waits.flow import Code


def check_zero_flag(code: Code) -> list[Finding]:
    readers = [
        index
        for block in code.blocks
        for index in block
        if code.effects[index].zero_flags & masks.VCC
    ]
    problem = "tests VCCZ, which {} does not update, as it writes only half of VCC"
    return [
        finding(code.nodes[writer], code.nodes[reader], problem, ("s_mov_b64 vcc, vcc",))
        for reader in readers
        for writer in _half_writers(code, reader)[:1]
    ]


def _half_writers(code: Code, reader: int) -> list[int]:
    found = []

    def visit(earlier: int, _: bool) -> bool | None:
        written = code.effects[earlier].writes & masks.VCC
        if written not in (0, masks.VCC):
            found.append(earlier)
        # An earlier reader has had its own finding.
        return None if written or code.effects[earlier].zero_flags & masks.VCC else True

    code.look_back(reader, True, visit)
    return found
