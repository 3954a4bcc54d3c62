"""Lowers a definition and a manual's pseudocode so that both work on the same registers."""

from collections.abc import Mapping, Sequence
from functools import cache

from smtsem.audit import dialect
from smtsem.audit.operands import Slot, is_scalar, slots_of
from smtsem.audit.reading import ClampedLowering, ManualLowering, OurLowering
from smtsem.core.errors import Source, Unsupported
from smtsem.core.locations import register
from smtsem.core.program import Program, Step
from smtsem.core.targets import Machine
from smtsem.pseudocode.conditions import HOLDS
from smtsem.pseudocode.library import Definition
from smtsem.pseudocode.lowering import Lowering
from smtsem.pseudocode.syntax import Syntax, parse
from smtsem.pseudocode.values import Type, Value
from smtsem.pseudocode.wave import lower_wave

TAKEN, _TAKEN_PLACE = register("s", 100), "SGPR[100]"
"""Where both sides of a branch put whether it jumps."""
_WIDE_CLAMP = [
    (f"{pair} = 65'B($0);", f"if true then {pair} = 65'B($0); D0.{kind}64 = $0 endif;")
    for kind in "ui"
    for pair in [f"{{ D1.{kind}1, D0.{kind}64 }}"]
]
"""Of a 65-bit sum, the low 64 bits saturate and the top bit does not."""


@cache
def _code(text: str) -> Syntax:
    return parse(Source(text))


def names_in(syntax: Syntax) -> set[str]:
    return {part.text for part in syntax.walk() if part.kind == "name"}


class Pairing:
    """One definition beside the manual's pseudocode for it.

    `callees` is the pseudocode of other instructions, and `conditions` are on our operands.
    """

    def __init__(
        self,
        definition: Definition,
        pseudocode: Source,
        callees: Mapping[str, Source],
        conditions: Sequence[Syntax] = (),
        is_clamped: bool = False,
    ) -> None:
        self.is_clamped = is_clamped
        self.definition = definition
        self.callees = callees
        self.conditions = conditions
        self.is_approximate = "transcendental" in definition.traits
        approximations = dialect.APPROXIMATIONS if self.is_approximate else ()
        body = dialect.read(pseudocode, approximations)
        self.mentioned = names_in(body)
        if "MEM" in self.mentioned:
            raise Unsupported("the audit does not cover memory accesses", pseudocode.start)
        self.slots = slots_of(definition, self.mentioned.union(*map(names_in, conditions)))
        masks = [name for s in self.slots if s.type.width == 1 for name in s.manual_names]
        rewrites = [(f"{name}.u64[laneId]", name) for name in masks]
        self.body = dialect.rewritten(body, rewrites + list(_WIDE_CLAMP if is_clamped else ()))
        self.is_whole_wave = "VGPR" in self.mentioned
        """Whether the manual's code runs once for the wave, and so tests EXEC itself."""

    def ours(self, machine: Machine) -> Program:
        return lower_definition(
            self.definition, self.slots, machine, self.is_whole_wave, self.is_clamped
        )

    def assumption(self, machine: Machine) -> Step:
        lowering = _with_operands(self.definition, self.slots, machine)
        holds = lowering.recorder.and_(*map(lowering.condition, self.conditions))
        lowering.recorder.write(HOLDS, holds)
        return lowering.recorder.finish().step(self.conditions[0].position)

    def theirs(self, machine: Machine) -> Program:
        before, after = self._manual_operands()
        parts = (*_code(before).parts, *self.body.parts, *_code(after).parts)
        body = self.body._replace(parts=parts)
        if self.is_whole_wave:
            return Program((lower_wave(body, machine).step(body.position),))
        reading = ClampedLowering if self.is_clamped else ManualLowering
        lowering = reading(machine, not is_scalar(self.definition), self.callees)
        lowering.run(body)
        return Program((lowering.recorder.finish().step(body.position),))

    def _manual_operands(self) -> tuple[str, str]:
        """The statements that go before and after the manual's."""
        before, after = [], []
        # A carry-in and a carry-out share the name VCC, which starts as the former.
        for slot in sorted(self.slots, key=lambda slot: not slot.is_written):
            if self.is_whole_wave and slot.bank == "v":
                before += [f"{field} = {slot.number}U" for field in slot.number_fields]
                continue
            width = slot.manual_width
            content = f"{slot.place}.b{slot.type.width if slot.is_written else width}"
            for name in slot.manual_names:
                before += [f"declare {name} : {width}'B", f"{name} = {content}"]
            if slot.is_written:
                after.append(_store(slot, slot.manual_names[0]))
        if _is_branch(self.definition):
            before.append("PC = 0LL; SIMM16 = 16'1")
            after.append(f"{_TAKEN_PLACE} = PC == 8")
        return ";".join(before), ";".join(after)


def lower_definition(
    definition: Definition,
    slots: Sequence[Slot],
    machine: Machine,
    under_exec: bool = False,
    clamp: bool = False,
) -> Program:
    """The body alone, between its slots. With `under_exec`, inactive lanes keep their VGPRs."""
    lowering = _with_operands(definition, slots, machine)
    if clamp:
        lowering.constants["CLAMP"] = Value(lowering.recorder.true)
    lowering.declare("TAKEN", Type("u", 1))
    lowering.run(definition.body)
    is_masked = under_exec and "ignores_exec" not in definition.traits
    for slot in slots:
        if slot.is_written:
            store = _store(slot, slot.name)
            if is_masked and slot.bank == "v":
                store = f"if ACTIVE then {store} endif"
            lowering.run(_code(store))
    if _is_branch(definition):
        lowering.run(_code(f"{_TAKEN_PLACE} = TAKEN"))
    return Program((lowering.recorder.finish().step(definition.source.start),))


def _with_operands(definition: Definition, slots: Sequence[Slot], machine: Machine) -> Lowering:
    lowering = OurLowering(machine, per_lane=not is_scalar(definition))
    for slot in slots:
        bits = lowering.recorder.read_all(slot.registers(slot.type.width))
        value = lowering.recorder.resize(bits, slot.type.width)
        if slot.is_constant:
            lowering.constants[slot.name] = Value(value)
        else:
            lowering.declare(slot.name, slot.type, value)
    return lowering


def _is_branch(definition: Definition) -> bool:
    return any(each.type == "label" for each in definition.parameters)


def _store(slot: Slot, name: str) -> str:
    width = slot.type.width
    return f"{slot.place}.b{32 * len(slot.registers(width))} = {name}.b{width}"
