"""How the audit reads each side's pseudocode, where that departs from the plain language."""

from collections.abc import Mapping, Sequence

from smtsem.assembly.lifting import modifier_constants
from smtsem.audit import dialect
from smtsem.audit.operands import value_type
from smtsem.core.errors import InputError, Source
from smtsem.core.locations import ACTIVE
from smtsem.core.targets import TARGETS, Machine
from smtsem.graph import Node
from smtsem.pseudocode.library import Definition, library
from smtsem.pseudocode.lowering import CALL_DEPTH_LIMIT, Lowering
from smtsem.pseudocode.places import Frame
from smtsem.pseudocode.syntax import Syntax
from smtsem.pseudocode.values import Operand, Type, Value, is_float, type_named

_ARITHMETIC = ("+", "-", "*", "<<")


def _clear_modifiers(lowering: Lowering) -> None:
    lowering.constants |= modifier_constants()
    lowering.constants["ACTIVE"] = Value(lowering.recorder.input(ACTIVE))


class OurLowering(Lowering):
    """Counts bits one by one, as the manuals do. A solver cannot match a tree against that."""

    def __init__(self, machine: Machine, per_lane: bool) -> None:
        super().__init__(machine, per_lane)
        _clear_modifiers(self)

    def call(self, name: str, *args: Operand) -> Operand:
        if name != "popcount":
            return super().call(name, *args)
        value = self.integers.typed(args[0])
        total: Operand = self.integers.typed(0)
        for place in range(value.width):
            total = self.binary("+", total, self.integers.bits(value, place, 1))
        return total


class ManualLowering(Lowering):
    """The manuals call instructions as functions, and do arithmetic in at least 32 bits."""

    def __init__(self, machine: Machine, per_lane: bool, callees: Mapping[str, Source]) -> None:
        super().__init__(machine, per_lane)
        self._callees = callees
        _clear_modifiers(self)

    def binary(self, symbol: str, a: Operand, b: Operand) -> Operand:
        if symbol in _ARITHMETIC:
            a, b = self._promoted(a), self._promoted(b)
        return super().binary(symbol, a, b)

    def _promoted(self, operand: Operand) -> Operand:
        if isinstance(operand, Value) and not is_float(operand) and operand.width < 32:
            return self.integers.view(operand, Type(operand.kind, 32))
        return operand

    def call(self, name: str, *args: Operand) -> Operand:
        if name in self._callees:
            body = dialect.read(self._callees[name])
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


class _Exact(Value):
    """A result that has not wrapped."""


class ClampedLowering(ManualLowering):
    """The manuals' prose on `clamp`: the exact result is held to the range of its type."""

    def binary(self, symbol: str, a: Operand, b: Operand) -> Operand:
        result = super().binary(symbol, a, b)
        return _Exact(*result) if symbol in _ARITHMETIC and isinstance(result, Value) else result

    def _promoted(self, operand: Operand) -> Operand:
        if isinstance(operand, Value) and operand.width < 64:
            return self.integers.view(operand, Type("i", 64))
        return operand

    def converted(self, operand: Operand, type_: Type) -> Node:
        return super().converted(self._saturated(operand, type_), type_)

    def _view(self, syntax: Syntax) -> Operand:
        base, name = syntax.parts
        operand, type_ = self.frame.variables.get(base.text), type_named(name.text)
        if isinstance(operand, _Exact) and type_:
            return self.integers.view(self._saturated(operand, type_), type_)
        return super()._view(syntax)

    def _saturated(self, operand: Operand, type_: Type) -> Operand:
        if not isinstance(operand, _Exact) or operand.width <= type_.width:
            return operand
        lowest = -(1 << type_.width - 1) if type_.kind == "i" else 0
        raised = self.call("max", operand, lowest)
        return self.call("min", raised, lowest + (1 << type_.width) - 1)


def _any_version(name: str, target: str) -> Definition | None:
    found = (library().find("instruction", name, each) for each in (target, *TARGETS[::-1]))
    return next(filter(None, found), None)


def _result_type(body: Syntax) -> Type:
    views = (part.parts for part in body.walk() if part.kind == "view")
    types = (type_named(view.text) for base, view in views if base.text == "D0")
    return next(filter(None, types), Type("u", 32))
