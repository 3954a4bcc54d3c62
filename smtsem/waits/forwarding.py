"""The hazards of gfx11 and gfx12 that vector instructions close, and s_nop does not."""

from collections.abc import Iterator
from typing import NamedTuple

from smtsem.core.targets import Machine
from smtsem.waits import masks
from smtsem.waits.effects import Effect
from smtsem.waits.findings import Finding, finding
from smtsem.waits.flow import Code
from smtsem.waits.waiting import alu_wait

_VALUS_TO_HIDE_A_TRANSCENDENTAL = 6
_TRANSCENDENTALS_TO_HIDE_ONE = 2
_VALUS_AFTER_SECOND_WRITE = 4
_VALUS_BETWEEN_WRITES = 2


def check_forwarding(code: Code, machine: Machine) -> list[Finding]:
    checker = _Checker(code, machine.generation)
    checks = [
        ({"permlane", "compare"}, checker.permlane_after_compare),
        ({"wmma"}, checker.matrix_result),
    ]
    if machine.target == "gfx1100":
        checks.append(({"transcendental"}, checker.transcendental_result))
    if machine.generation == 11 and machine.wave == 64:
        checks.append(({"salu"}, checker.writes_around_exec))
    needed = [check for traits, check in checks if traits <= code.traits]
    valus = [i for block in code.blocks for i in block if "valu" in code.effects[i].traits]
    return [found for index in valus for check in needed for found in check(index)]


class _Writes(NamedTuple):
    """Looking back from a reader: its sources still to be found, and the VALU passed since the
    reader or since the first write that was found."""

    sources: frozenset[int]
    valus: int = 0
    found_one: bool = False
    exec_changed: bool = False


class _Checker:
    def __init__(self, code: Code, generation: int) -> None:
        self.code = code
        self.effects = code.effects
        self.drain = alu_wait(["va_vdst"], generation)
        self.mended: set[int] = set()

    def _finding(self, producer: int, consumer: int, problem: str, *mend: str) -> Finding:
        return finding(self.code.nodes[producer], self.code.nodes[consumer], problem, mend)

    def _previous_valus(self, index: int, passed_over: str) -> list[int]:
        found = []

        def visit(earlier: int, _: bool) -> bool | None:
            traits = self.effects[earlier].traits
            if "valu" in traits and passed_over not in traits:
                found.append(earlier)
                return None
            return None if "call" in traits else True

        self.code.look_back(index, True, visit)
        return found

    def permlane_after_compare(self, index: int) -> Iterator[Finding]:
        if "permlane" not in self.effects[index].traits:
            return
        for earlier in self._previous_valus(index, passed_over="vector_nop"):
            if self.effects[earlier].writes & masks.EXEC:
                problem = "follows {} with no other vector instruction between"
                yield self._finding(earlier, index, problem, "v_mov_b32 v0, v0")
                return

    def matrix_result(self, index: int) -> Iterator[Finding]:
        consumer = self.effects[index]
        if "wmma" not in consumer.traits:
            return
        for earlier in self._previous_valus(index, passed_over=""):
            producer = self.effects[earlier]
            if "wmma" in producer.traits and (shared := producer.writes & consumer.factors):
                problem = f"reads {masks.name_of(shared)} right after {{}}"
                yield self._finding(earlier, index, problem, "v_nop")
                return

    def transcendental_result(self, index: int) -> Iterator[Finding]:
        consumer = self.effects[index]
        found = []

        def visit(earlier: int, trail: tuple[int, int]) -> tuple[int, int] | None:
            effect = self.effects[earlier]
            is_transcendental = "transcendental" in effect.traits
            if is_transcendental and _written(consumer.source_halves, effect):
                found.append(earlier)
                return None
            valus, others = trail[0] + ("valu" in effect.traits), trail[1] + is_transcendental
            far = valus >= _VALUS_TO_HIDE_A_TRANSCENDENTAL or others >= _TRANSCENDENTALS_TO_HIDE_ONE
            return None if far or _drains(effect) or earlier in self.mended else (valus, others)

        self.code.look_back(index, (0, 0), visit)
        if found:
            self.mended.add(index)
            name = masks.name_of(self.effects[found[0]].writes & consumer.reads)
            problem = f"reads {name} too soon after the transcendental {{}}"
            yield self._finding(found[0], index, problem, *self.drain)

    def writes_around_exec(self, index: int) -> Iterator[Finding]:
        consumer = self.effects[index]
        if len(consumer.source_halves) < 2 or index in self.mended:
            return
        found = []

        def visit(earlier: int, trail: _Writes) -> _Writes | None:
            effect = self.effects[earlier]
            if "valu" not in effect.traits:
                if trail.found_one and effect.writes & masks.EXEC:
                    return trail._replace(exec_changed=True)
                return None if _drains(effect) else trail
            written = _written(trail.sources, effect)
            if written and trail.exec_changed:
                found.append(earlier)
                return None
            valus = 0 if written and not trail.found_one else trail.valus + 1
            found_one = trail.found_one or bool(written)
            far = valus > (_VALUS_BETWEEN_WRITES if found_one else _VALUS_AFTER_SECOND_WRITE)
            if far or earlier in self.mended:
                return None
            return _Writes(trail.sources - written, valus, found_one, trail.exec_changed)

        self.code.look_back(index, _Writes(consumer.source_halves), visit)
        if found:
            self.mended.add(index)
            name = masks.name_of(self.effects[found[0]].writes & consumer.reads)
            problem = f"reads {name} from {{}} and another VGPR from after a change of EXEC"
            yield self._finding(found[0], index, problem, *self.drain)


def _written(sources: frozenset[int], effect: Effect) -> frozenset[int]:
    return frozenset([source for source in sources if source & effect.written_halves])


def _drains(effect: Effect) -> bool:
    """Whether every earlier VALU result is written before it is issued."""
    return effect.waits.get("va_vdst") == 0 or bool(effect.traits & {"vector_memory", "call"})
