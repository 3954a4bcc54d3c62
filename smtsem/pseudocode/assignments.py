"""Lowers writes to variables, registers, elements and their parts."""

from abc import ABC

from smtsem import holes
from smtsem.core.errors import InputError
from smtsem.graph import Node
from smtsem.pseudocode import floats
from smtsem.pseudocode.expressions import Expressions
from smtsem.pseudocode.storage import LaneArray, MustUnroll
from smtsem.pseudocode.syntax import Syntax
from smtsem.pseudocode.values import Operand, Type, Value, fits, is_float, static, type_named


class Assignments(Expressions, ABC):
    def assign(self, target: Syntax, operand: Operand, sized: bool = False) -> None:
        """With `sized`, the value's width was written out, so losing any of it is an error."""
        name = self.frame.aliases.get(target.text, target.text)
        if target.kind == "name" and name not in self.frame.declared and not self.registers(name):
            if name in self.frame.arrays:
                raise InputError(f"{name} is an array")
            keeps_form = isinstance(operand, str | float)
            self.frame.variables[name] = operand if keeps_form else self.integers.typed(operand)
            return
        type_ = self._type_of(target)
        if sized and isinstance(operand, Value) and operand.width > type_.width:
            raise InputError(f"{operand.width} bits do not fit in {type_.width}; add a cast")
        self._store(target, self.converted(operand, type_))

    def converted(self, operand: Operand, type_: Type) -> Node:
        """What assigning `operand` to something of this type stores."""
        is_number = is_float(operand) or isinstance(operand, int)
        if isinstance(operand, float) or (is_number and type_.is_float):
            return floats.cast(self, operand, type_).node
        if isinstance(operand, int | holes.Hole) and not fits(operand, type_.width):
            raise InputError(f"{holes.known(operand)} does not fit in {type_.width} bits")
        return self.integers.resized(self.integers.typed(operand, type_), type_.width)

    def _type_of(self, target: Syntax) -> Type:
        if target.kind == "view" and (type_ := type_named(target.parts[1].text)):
            return type_
        if target.kind == "concat":
            return Type("u", sum(self._type_of(part).width for part in target.parts))
        if target.kind == "name":
            return self.value(target.text).type
        if target.kind not in ("index", "slice", "field"):
            raise InputError("this cannot be assigned", target.position)
        if self.register_operand(target, 32):
            return Type("u", 32)
        array = self.array(target.parts[0])
        return array.type if array else Type("u", self.extent(target)[1])

    def _store(self, target: Syntax, value: Node) -> None:
        recorder = self.recorder
        if target.kind == "name":
            self._store_named(self.frame.aliases.get(target.text, target.text), value)
        elif target.kind == "concat":
            low = value.width
            for part in target.parts:
                width = self._type_of(part).width
                low -= width
                self._store(part, recorder.extract(value, low, width))
        elif operand := self.register_operand(target, value.width):
            registers, lane = operand
            if lane is None:
                self.write_uniform(registers, value)
            for i, register in enumerate(registers if lane else []):
                self.write_lane(
                    register, lane or recorder.lane, recorder.extract(value, 32 * i, 32)
                )
        elif target.kind == "view":
            self._store_view(target, value)
        elif target.kind not in ("index", "slice", "field"):
            raise InputError("this cannot be assigned", target.position)
        elif array := self.array(target.parts[0]):
            index = self.integer(target.parts[1]).node
            if isinstance(array, LaneArray):
                self.write_lane(array, index, value)
            elif self.lane_loop:
                raise MustUnroll
            else:
                array.write(recorder, index, value, self.path)
        else:
            self._store_bits(target.parts[0], self.extent(target)[0], value)

    def _store_view(self, target: Syntax, value: Node) -> None:
        base = target.parts[0]
        if self._is_new(base):
            self.frame.variables[base.text] = Value(value, self._type_of(target).kind)
        elif value.width % 32 == 0 and self.register_operand(base, value.width):
            self._store(base, value)
        elif self._can_grow(base) or value.width < self._type_of(base).width:
            self._store_bits(base, 0, value)
        else:
            self._store(base, self.recorder.resize(value, self._type_of(base).width))

    def _store_bits(self, base: Syntax, low: Operand, value: Node) -> None:
        whole = Value(self.recorder.const(0, 32)) if self._is_new(base) else self.integer(base)
        if self._can_grow(base):
            is_constant = self.integers.typed(low).node.value is not None
            needed = value.width + (static(low, "a bit") if is_constant else 0)
            if whole.width < needed <= 128:
                width = next(each for each in (32, 64, 128) if needed <= each)
                whole = self.integers.view(whole, Type(whole.kind, width))
            self.frame.variables[base.text] = self.integers.with_bits(whole, low, value)
        else:
            self._store(base, self.integers.with_bits(whole, low, value).node)

    def _store_named(self, name: str, value: Node) -> None:
        if name not in self.frame.variables and (registers := self.registers(name)):
            self.write_uniform(registers, value)
        else:
            self.frame.variables[name] = Value(value, self.value(name).kind)

    def _is_new(self, syntax: Syntax) -> bool:
        return syntax.kind == "name" and self.find(syntax.text) is None

    def _can_grow(self, syntax: Syntax) -> bool:
        """A variable that was never declared is as wide as its assignments need."""
        name = self.frame.aliases.get(syntax.text, syntax.text)
        return syntax.kind == "name" and not (name in self.frame.declared or self.registers(name))
