"""What the instructions of one block are lowered in: values with poison, and specs/llvm."""

from typing import NamedTuple, TypeAlias

from smtsem.core.errors import Unsupported
from smtsem.core.locations import ACTIVE, UNDEFINED, Location
from smtsem.core.ops import Op
from smtsem.graph import Node
from smtsem.llvm.types import Type
from smtsem.portable.reading import Reading
from smtsem.pseudocode.library import Definition, library
from smtsem.pseudocode.lowering import Lowering
from smtsem.pseudocode.places import Frame
from smtsem.pseudocode.values import Operand, Value, is_float, type_named

STOPPED = Location(".stopped", 1, varying=True)
"""The lane is in a call that never returns, so nothing that follows counts."""


class Element(NamedTuple):
    """A scalar, or one element of a vector or an aggregate."""

    bits: Node
    poison: Node
    plain: Node | None = None
    """Of a float: the same number, before its NaN was made unspecified."""
    factors: tuple[Node, Node] | None = None
    """Of a product that a sum may absorb."""
    signals: Node | None = None
    """With `plain`: whether the NaN may be a signaling one."""

    @property
    def number(self) -> Node:
        return self.plain or self.bits


Elements: TypeAlias = list[Element]


def typed(node: Node, type_: Type) -> Value:
    return Value(node, type_.kind if type_.is_float else "u")


class Scope(Lowering):
    def __init__(self, reading: Reading, may_stop: bool, null_is_valid: bool) -> None:
        super().__init__(machine := reading.machine)
        self.reading = reading
        self.null_is_outside = reading.poison_comes_in and not null_is_valid
        """No object holds flat address 0. Only a rewrite of IR can make use of that."""
        self._may_stop = may_stop
        self.inexact = ""
        """A promise that the block makes and that is not modelled."""
        self.set_flag("IS_AFTER", reading.is_after)
        self.set_active(self.recorder.read(ACTIVE))
        self.set_flag("FOLLOWS_POISON", False)
        self.set_flag("CLAMP", False)
        self.set_flag("FLUSHES_F32", not machine.mode.keeps_output_denormals(32))
        self.set_flag("FLUSHES_F16_F64", not machine.mode.keeps_output_denormals(64))

    def set_active(self, active: Node) -> None:
        self.active = active
        self.constants["ACTIVE"] = Value(active)

    def set_flag(self, name: str, truth: bool) -> None:
        self.constants[name] = Value(self.recorder.const(truth, 1))

    def set_result(self, type_: Type) -> None:
        """Tell the definitions which type is asked of them."""
        zero = typed(self.recorder.const(0, type_.size), type_)
        self.constants["RESULT"] = zero
        self.constants["RESULT_TYPE"] = str(zero.type)
        self.constants["SIGNED_RESULT_TYPE"] = f"i{type_.size}"
        self.constants["WIDER_RESULT_TYPE"] = f"i{type_.size + 2}"

    def definition(self, name: str) -> Definition | None:
        return library().find("function", name, self.machine.target)

    def node(self, name: str, *args: Operand) -> Node:
        """The bits that a function of specs/ gives."""
        return self.integers.typed(self.call(name, *args)).node

    def undefined_where(self, condition: Node) -> None:
        recorder = self.recorder
        if condition is not recorder.false:
            condition = recorder.and_(condition, recorder.not_(self.stopped()))
            happens = recorder.in_any_lane(recorder.and_(recorder.read(ACTIVE), condition))
            recorder.write(UNDEFINED, recorder.or_(recorder.read(UNDEFINED), happens))

    def stopped(self) -> Node:
        return self.recorder.read(STOPPED) if self._may_stop else self.recorder.false

    def pass_over(self, promise: str) -> None:
        """Leave a promise out of the model. In a loose reading, it may always be broken."""
        self.inexact = promise
        if self.reading.loose:
            self.undefined_where(self.recorder.true)

    def in_active_lanes(self, node: Node) -> Node:
        """Says that only these matter, which lets terms see through an earlier masked write."""
        if not node.varying or node.fixed:
            return node
        return self.recorder.apply(Op("when", node.width), (self.recorder.read(ACTIVE), node))

    def any_poison(self, elements: Elements) -> Node:
        return self.recorder.or_(*[element.poison for element in elements])

    def may_signal(self, element: Element, type_: Type) -> Node:
        if element.signals:
            return element.signals
        return (
            self.node("isSignalNAN", typed(element.bits, type_))
            if type_.is_float
            else self.recorder.false
        )

    def frozen(self, element: Element, rule: str) -> Node:
        recorder = self.recorder
        if element.poison is recorder.false:
            return element.bits
        choice = recorder.unspecified(rule, element.bits, element.poison)
        return recorder.select(element.poison, choice, element.bits)

    def packed(self, elements: Elements) -> Node:
        return self.recorder.concat(*[element.bits for element in reversed(elements)])

    def split(self, bits: Node, widths: list[int]) -> list[Node]:
        """Lowest first."""
        parts, low = [], 0
        for width in widths:
            parts.append(self.recorder.extract(bits, low, width))
            low += width
        return parts

    def call(self, name: str, *args: Operand) -> Operand:
        if name == "instruction":
            return self._instruction(str(args[0]), args[1:])
        if name == "is_uniform":
            return int(not self.integers.typed(args[0]).node.varying)
        if name == "across_lanes":
            return Value(
                self.recorder.across_lanes(str(args[0]), self.integers.typed(args[1]).node)
            )
        return super().call(name, *args)

    def _instruction(self, mnemonic: str, sources: tuple[Operand, ...]) -> Operand:
        """What an instruction with one destination writes to it."""
        if "*" in mnemonic:
            mnemonic = mnemonic.replace("*", str(self.integers.typed(sources[0]).type))
        definition = library().find("instruction", mnemonic, self.machine.target)
        if definition is None:
            raise Unsupported(f"this intrinsic, as {self.machine.target} has no {mnemonic}")
        caller, self.frame = self.frame, Frame()
        try:
            for parameter, source in zip(definition.parameters, (None, *sources), strict=True):
                type_ = type_named(parameter.type)
                assert type_
                value = None if source is None else self.integers.typed(source, type_)
                if value and (value.width != type_.width or is_float(value) != type_.is_float):
                    raise Unsupported(f"this intrinsic on {value.type}")
                self.declare(parameter.name, type_, value.node if value else None)
            self.run(definition.body)
            return self.value(definition.parameters[0].name)
        finally:
            self.frame = caller
