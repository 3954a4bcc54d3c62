"""Lowers a definition and a manual's pseudocode so that both work on the same registers."""

from collections.abc import Mapping, Sequence
from functools import cache

from smtsem.audit import dialect
from smtsem.audit.operands import MODIFIERS, Slot, is_scalar, slots_of, value_type
from smtsem.core.errors import InputError, Source
from smtsem.core.locations import ACTIVE, register
from smtsem.core.program import Program, Step
from smtsem.core.targets import TARGETS, Machine
from smtsem.pseudocode.conditions import HOLDS
from smtsem.pseudocode.library import Definition, library
from smtsem.pseudocode.lowering import CALL_DEPTH_LIMIT, Lowering
from smtsem.pseudocode.places import Frame
from smtsem.pseudocode.syntax import Syntax, parse
from smtsem.pseudocode.values import Operand, Type, Value, is_float, type_named
from smtsem.pseudocode.wave import lower_wave

TAKEN, _TAKEN_PLACE = register("s", 100), "SGPR[100]"
"""Where both sides of a branch put whether it jumps."""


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
    ) -> None:
        self.definition = definition
        self.callees = callees
        self.conditions = conditions
        self.is_approximate = "transcendental" in definition.traits
        approximations = dialect.APPROXIMATIONS if self.is_approximate else ()
        body = dialect.rewritten(parse(pseudocode), (*dialect.NOTATIONS, *approximations))
        self.mentioned = names_in(body)
        self.slots = slots_of(definition, self.mentioned.union(*map(names_in, conditions)))
        masks = [name for s in self.slots if s.type.width == 1 for name in s.manual_names]
        self.body = dialect.rewritten(body, [(f"{name}.u64[laneId]", name) for name in masks])
        self.is_whole_wave = "VGPR" in self.mentioned
        """Whether the manual's code runs once for the wave, and so tests EXEC itself."""

    def ours(self, machine: Machine) -> Program:
        return lower_definition(self.definition, self.slots, machine, self.is_whole_wave)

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
        lowering = _ManualLowering(machine, not is_scalar(self.definition), self.callees)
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
    definition: Definition, slots: Sequence[Slot], machine: Machine, under_exec: bool = False
) -> Program:
    """The body alone, between its slots. With `under_exec`, inactive lanes keep their VGPRs."""
    lowering = _with_operands(definition, slots, machine)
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
    lowering = _OurLowering(machine, per_lane=not is_scalar(definition))
    _clear_modifiers(lowering)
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


def _clear_modifiers(lowering: Lowering) -> None:
    for name, width in MODIFIERS.items():
        lowering.constants[name] = Value(lowering.recorder.const(0, width))
    lowering.constants["ACTIVE"] = Value(lowering.recorder.input(ACTIVE))


class _OurLowering(Lowering):
    """Counts bits one by one, as the manuals do. A solver cannot match a tree against that."""

    def call(self, name: str, *args: Operand) -> Operand:
        if name != "popcount":
            return super().call(name, *args)
        value = self.integers.typed(args[0])
        total: Operand = self.integers.typed(0)
        for place in range(value.width):
            total = self.binary("+", total, self.integers.bits(value, place, 1))
        return total


class _ManualLowering(Lowering):
    """The manuals call instructions as functions, and do arithmetic in at least 32 bits."""

    def __init__(self, machine: Machine, per_lane: bool, callees: Mapping[str, Source]) -> None:
        super().__init__(machine, per_lane)
        self._callees = callees
        _clear_modifiers(self)

    def binary(self, symbol: str, a: Operand, b: Operand) -> Operand:
        if symbol in ("+", "-", "*", "<<"):
            a, b = self._promoted(a), self._promoted(b)
        return super().binary(symbol, a, b)

    def _promoted(self, operand: Operand) -> Operand:
        if isinstance(operand, Value) and not is_float(operand) and operand.width < 32:
            return self.integers.view(operand, Type(operand.kind, 32))
        return operand

    def call(self, name: str, *args: Operand) -> Operand:
        if name in self._callees:
            body = dialect.rewritten(parse(self._callees[name]), dialect.NOTATIONS)
            return self._instruction(body, args, _result_type(body))
        ours = _any_version(name, self.machine.target)
        if ours is None or library().versions("function", name):
            return super().call(name, *args)
        types = [value_type(each) for each in ours.parameters]
        sources = [self.integers.view(arg, t) for arg, t in zip(args, types[1:], strict=False)]
        return self._instruction(ours.body, sources, types[0])

    def _instruction(self, body: Syntax, sources: Sequence[Operand], result: Type) -> Value:
        if self._depth == CALL_DEPTH_LIMIT:
            raise InputError(f"calls are nested more than {CALL_DEPTH_LIMIT} deep")
        caller = self.frame
        self.frame = Frame({f"S{index}": source for index, source in enumerate(sources)})
        self._depth += 1
        try:
            self.declare("D0", result)
            self.run(body)
            return self.value("D0")
        finally:
            self.frame = caller
            self._depth -= 1


def _any_version(name: str, target: str) -> Definition | None:
    found = (library().find("instruction", name, each) for each in (target, *TARGETS[::-1]))
    return next(filter(None, found), None)


def _result_type(body: Syntax) -> Type:
    views = (part.parts for part in body.walk() if part.kind == "view")
    types = (type_named(view.text) for base, view in views if base.text == "D0")
    return next(filter(None, types), Type("u", 32))
