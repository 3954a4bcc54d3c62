"""An SGPR that a vector instruction has read, when written anew, cannot be read at once.

On gfx12 any read of a register of the pair opens the hazard for good. In wave64 on gfx11 it is a
read as a lane mask, and it lasts until the next write.
"""

from typing import NamedTuple

from smtsem.waits import masks
from smtsem.waits.findings import Finding, finding
from smtsem.waits.flow import Code
from smtsem.waits.waiting import alu_wait

_NOPS_THAT_CLOSE = {32: 4, 64: 8}


class _State(NamedTuple):
    exposed: int = 0
    """What a vector instruction has read."""
    by_salu: int = 0
    """What was then written, and not yet waited for."""
    by_valu: int = 0


def check_scalar_hazards(code: Code, generation: int, wave: int) -> list[Finding]:
    checker = _Checker(code, generation, wave)
    code.flow_forward(_State(), checker.transfer, _join)
    return [checker.finding(index, *late) for index, late in checker.late.items()]


def _join(one: _State, other: _State) -> _State:
    return _State(*(a | b for a, b in zip(one, other, strict=True)))


class _Checker:
    def __init__(self, code: Code, generation: int, wave: int) -> None:
        self.code = code
        self.generation = generation
        self.wave = wave
        # Code around a call or a return may have exposed any register, and llc counts on that.
        has_neighbours = not code.traits.isdisjoint(["call", "return", "indirect_jump"])
        self.maybe_exposed = masks.SGPRS if has_neighbours or generation < 12 else 0
        self.late: dict[int, tuple[int, int]] = {}
        """For each reader, what it reads too soon after a scalar and after a vector write."""

    def transfer(self, state: _State, block: range) -> _State:
        exposed, by_salu, by_valu = state
        lasting, nops = self.generation >= 12, 0
        for index in block:
            effect = self.code.effects[index]
            traits, reads = effect.traits, effect.reads & masks.SGPRS
            is_vector = "valu" in traits
            if not is_vector and "salu" not in traits:
                if not lasting:
                    exposed &= ~effect.writes
                elif traits & {"smem", "vmem"} and "segment" not in traits:
                    by_salu = by_valu = 0
                nops = nops + 1 if "lds_nop" in traits else 0
                if lasting and nops >= _NOPS_THAT_CLOSE[self.wave]:
                    exposed = 0
                continue
            nops = 0
            if by_salu or by_valu:
                by_salu, by_valu = self._read(index, _State(exposed, by_salu, by_valu))
            if lasting and is_vector and reads:
                exposed |= masks.whole_pairs(reads)
            if written := effect.writes & exposed:
                if lasting and written & masks.VCC:
                    by_salu, by_valu = by_salu & ~masks.VCC, by_valu & ~masks.VCC
                    written |= masks.VCC
                by_salu |= 0 if is_vector else written
                by_valu |= written if is_vector else 0
            if not lasting:
                exposed = exposed & ~effect.writes | effect.lane_mask & masks.SGPRS
        return _State(exposed, by_salu, by_valu)

    def _read(self, index: int, state: _State) -> tuple[int, int]:
        exposed, by_salu, by_valu = state
        effect = self.code.effects[index]
        reads = effect.reads & masks.SGPRS
        if "salu" in effect.traits:
            # The scalar unit waits by itself for the vector writes of that kind.
            if self.generation >= 12 and reads & by_valu & masks.VCC:
                by_salu &= ~masks.VCC
            awaited = _fields(0, reads & (exposed | self.maybe_exposed))
            by_valu = _after_waits(awaited, 0, by_valu)[1]
        late = reads & by_salu, reads & by_valu
        if any(late):
            self.late[index] = late
        # Go on as if mended, so that one missing wait is reported once.
        waited = [field for field, count in effect.waits.items() if count == 0] + _fields(*late)
        return (0, 0) if "call" in effect.traits else _after_waits(waited, by_salu, by_valu)

    def finding(self, index: int, by_salu: int, by_valu: int) -> Finding:
        unit, register = ("salu", by_salu) if by_salu else ("valu", by_valu)
        register = masks.VCC if register & masks.VCC else register
        writers = []

        def visit(earlier: int, _: bool) -> bool | None:
            effect = self.code.effects[earlier]
            if unit in effect.traits and effect.writes & register:
                writers.append(earlier)
                return None
            return True

        self.code.look_back(index, True, visit)
        producer, consumer = self.code.nodes[writers[0]], self.code.nodes[index]
        name = masks.name_of(register & consumer.effect.reads)
        problem = f"reads {name} too soon after {{}}, as a vector instruction read its old value"
        mend = alu_wait(_fields(by_salu, by_valu), self.generation)
        return finding(producer, consumer, problem, mend)


def _fields(by_salu: int, by_valu: int) -> list[str]:
    needed = {"sa_sdst": by_salu, "va_sdst": by_valu & ~masks.VCC, "va_vcc": by_valu & masks.VCC}
    return [field for field, registers in needed.items() if registers]


def _after_waits(fields: list[str], by_salu: int, by_valu: int) -> tuple[int, int]:
    if "va_sdst" in fields:
        by_valu &= masks.VCC
    if "va_vcc" in fields:
        by_valu &= ~masks.VCC
    return 0 if "sa_sdst" in fields else by_salu, by_valu
