"""Applies a definition of specs/llvm to each element, with its poison and its flags."""

from collections.abc import Sequence

from smtsem.core.errors import Unsupported
from smtsem.graph import Node
from smtsem.llvm.instructions import FAST_MATH
from smtsem.llvm.scope import Element, Elements, Scope, typed
from smtsem.llvm.types import Type
from smtsem.pseudocode.library import Definition
from smtsem.pseudocode.values import Value

_POISONED_BY = {"nnan": "isNAN", "ninf": "isINF"}
_SHOWS_ZERO_SIGN = ("ir_fdiv", "llvm_copysign")


class Operation:
    """`family` names the poison flags, where one set serves several definitions."""

    def __init__(
        self,
        scope: Scope,
        name: str,
        types: Sequence[Type],
        result: Type,
        flags: Sequence[str] = (),
        family: str = "",
    ) -> None:
        self.scope = scope
        self.name = name
        self.types = [each.element for each in types]
        self.result = result
        self.flags = flags
        definition = scope.definition(name)
        if definition is None:
            raise Unsupported(f"the operation {name.partition('_')[2]}")
        self.definition: Definition = definition
        mode, has_bfloat = (
            scope.machine.mode,
            any(each.element.kind == "bf" for each in (*types, result)),
        )
        if has_bfloat and not (mode.keeps_input_denormals(32) and mode.keeps_input_denormals(16)):
            scope.pass_over("flushing bfloat as the float in which it is computed")
        self.poison_tests = [f"{name}_poison"] if scope.definition(f"{name}_poison") else []
        self.poison_tests += [f"{family or name}_poison_{f}" for f in flags if f not in FAST_MATH]
        for test in self.poison_tests:
            if not scope.definition(test):
                raise Unsupported(f"the flag {test.rpartition('_')[2]} in this place")

    def on(self, operands: Sequence[Elements]) -> Elements:
        """A scalar operand serves all elements. A struct of vectors is made member by member."""
        members = self.result.members if self.result.kind == "struct" else (self.result,)
        widths = [member.element.size for member in members]
        self.scope.set_result(members[0].element)
        count = members[0].leaf_count
        results = [
            self._one([each[i] if len(each) > 1 else each[0] for each in operands])
            for i in range(count)
        ]
        if len(members) == 1:
            return results
        columns = [self.scope.split(result.bits, widths) for result in results]
        return [
            Element(column[member], result.poison)
            for member in range(len(members))
            for column, result in zip(columns, results, strict=True)
        ]

    def _call(self, name: str, nodes: Sequence[Node]) -> Node:
        return self.scope.node(name, *map(typed, nodes, self.types))

    def _one(self, operands: Elements) -> Element:
        scope, recorder, traits = self.scope, self.scope.recorder, self.definition.traits
        numeric = "arithmetic" in traits or "numeric" in traits
        nodes = [each.number if numeric else each.bits for each in operands]
        if "sees_signals" in traits:
            nodes = list(map(self._quiet_or_signaling, operands, self.types))
        if "nsz" in self.flags and self.name in _SHOWS_ZERO_SIGN:
            nodes[1] = scope.node("ir_any_zero", typed(nodes[1], self.types[1]))
        poison = scope.any_poison(operands)
        if "combines" in traits:
            poison = recorder.in_any_lane(recorder.and_(scope.active, poison))
            poison = poison if any(e.poison.value != 0 for e in operands) else recorder.false
        poison = recorder.or_(poison, *[self._call(test, nodes) for test in self.poison_tests])
        if scope.definition(f"{self.name}_undefined"):
            self._check_division(operands)
        result = Element(self._contracted(self._call(self.name, nodes), operands), poison)
        if "sign" in traits and operands[0].plain:
            plain = self._call(self.name, [operands[0].plain])
            result = result._replace(plain=plain, signals=operands[0].signals)
        if not (self.flags or "arithmetic" in traits):
            return self._with_factors(result, operands)
        result = with_fast_math(scope, result, self.result.element, self.flags)
        for operand, type_ in zip(operands, self.types, strict=True):
            result = _poisoned(scope, result, operand.number, type_, self.flags)
        if "arithmetic" in traits:
            signals = recorder.or_(*map(scope.may_signal, operands, self.types))
            any_nan = scope.node(
                "ir_any_nan", typed(result.bits, self.result.element), Value(signals)
            )
            result = Element(any_nan, result.poison, plain=result.bits, signals=signals)
        return self._with_factors(result, operands)

    def _quiet_or_signaling(self, operand: Element, type_: Type) -> Node:
        """Its number, unless an earlier operation left a NaN signaling."""
        if operand.signals is None:
            return operand.bits
        signals = self.scope.node("isSignalNAN", typed(operand.bits, type_))
        recorder = self.scope.recorder
        return recorder.select(
            recorder.and_(operand.signals, signals), operand.bits, operand.number
        )

    def _check_division(self, operands: Elements) -> None:
        """A poison divisor may be 0, and a poison dividend may be the lowest integer."""
        recorder, (dividend, divisor) = self.scope.recorder, operands
        lowest = recorder.const(1 << dividend.bits.width - 1, dividend.bits.width)
        worst = recorder.select(dividend.poison, lowest, dividend.bits)
        undefined = self._call(f"{self.name}_undefined", [worst, divisor.bits])
        self.scope.undefined_where(recorder.or_(divisor.poison, undefined))

    def _negated(self, node: Node) -> Node:
        return self._call("ir_fneg", [node])

    def _with_factors(self, result: Element, operands: Elements) -> Element:
        if self.name == "ir_fmul" and "contract" in self.flags:
            return result._replace(factors=(operands[0].number, operands[1].number))
        if self.name == "ir_fneg" and (factors := operands[0].factors):
            return result._replace(factors=(self._negated(factors[0]), factors[1]))
        return result

    def _contracted(self, separate: Node, operands: Elements) -> Node:
        if "contract" not in self.flags or self.name not in ("ir_fadd", "ir_fsub"):
            return separate
        subtracts = self.name == "ir_fsub"
        for side in (1, 0):
            if factors := operands[side].factors:
                (a, b), c = factors, operands[1 - side].number
                if subtracts:
                    a, c = (self._negated(a), c) if side else (a, self._negated(c))
                values = [typed(node, self.types[0]) for node in (a, b, c, separate)]
                separate = self.scope.node("ir_fused_or", *values)
        return separate


def with_fast_math(scope: Scope, result: Element, type_: Type, flags: Sequence[str]) -> Element:
    """What the flags make of a result."""
    result = _poisoned(scope, result, result.number, type_, flags)
    if "nsz" in flags and type_.is_float:
        return Element(scope.node("ir_any_zero", typed(result.bits, type_)), result.poison)
    return result


def _poisoned(
    scope: Scope, result: Element, number: Node, type_: Type, flags: Sequence[str]
) -> Element:
    tests = [_POISONED_BY[flag] for flag in flags if flag in _POISONED_BY and type_.is_float]
    found = [scope.node(test, typed(number, type_)) for test in tests]
    return result._replace(poison=scope.recorder.or_(result.poison, *found))
