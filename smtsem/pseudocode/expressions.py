"""Lowers expressions."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TypeVar

from smtsem.core.errors import InputError, SmtsemError, Unsupported
from smtsem.core.locations import Location
from smtsem.graph import Node
from smtsem.holes import Hole
from smtsem.pseudocode import floats
from smtsem.pseudocode.places import Places
from smtsem.pseudocode.storage import ElementArray, LaneArray, MustUnroll
from smtsem.pseudocode.syntax import Syntax
from smtsem.pseudocode.values import Operand, Type, Value, fits, is_float, static, type_named

T = TypeVar("T")
_NUMBER = re.compile(r"(?:(\d+)')?(.*?)(ULL|LL|U|)")
_FLOAT = re.compile(r"-?\d+[.eE]")
_SUFFIXES = {"U": Type("u", 32), "LL": Type("i", 64), "ULL": Type("u", 64)}


def declared_type(syntax: Syntax) -> Type:
    """The type written as `32'U`."""
    width, kind = syntax.text.split("'")
    type_ = type_named(kind.lower() + width)
    if type_ is None:
        raise InputError(f"{syntax.text} is not a type", syntax.position)
    return type_


class Expressions(Places, ABC):
    holes: Sequence[Hole] = ()
    """What `$0`, `$1` and so on stand for."""

    @abstractmethod
    def call(self, name: str, *args: Operand) -> Operand: ...

    def evaluate(self, syntax: Syntax) -> Operand:
        try:
            result: Operand = getattr(self, f"_{syntax.kind}")(syntax)
        except SmtsemError as error:
            error.position = error.position or syntax.position
            raise
        return result

    def integer(self, syntax: Syntax) -> Value:
        return self.integers.typed(self.evaluate(syntax))

    def condition(self, syntax: Syntax) -> Node:
        return self.integers.truth(self.evaluate(syntax))

    def under(self, condition: Node, action: Callable[[], T]) -> T:
        """Run `action` on the part of the path where `condition` holds."""
        path, loop = self.path, self.lane_loop
        trips = loop.trips if loop else None
        self.path = self.recorder.and_(path, condition)
        if loop:
            loop.trips = loop.trips & loop.may_hold(condition)
        try:
            return action()
        finally:
            self.path = path
            if loop and trips is not None:
                loop.trips = trips

    def binary(self, symbol: str, a: Operand, b: Operand) -> Operand:
        if is_float(a) or is_float(b):
            return floats.binary(self, symbol, a, b)
        return self.integers.binary(symbol, a, b)

    def choose(self, condition: Node, a: Operand, b: Operand) -> Operand:
        if is_float(a) or is_float(b):
            a, b = floats.unified(self, a, b)
        x, y, kind = self.integers.unified(a, b)
        return Value(self.recorder.select(condition, x, y), kind)

    def _name(self, syntax: Syntax) -> Operand:
        found = self.find(syntax.text)
        found = floats.named(self, syntax.text) if found is None else found
        return self.read(syntax.text) if found is None else found

    def _string(self, syntax: Syntax) -> Operand:
        return syntax.text[1:-1]

    def _hole(self, syntax: Syntax) -> Operand:
        if int(syntax.text[1:]) >= len(self.holes):
            raise InputError(f"unexpected {syntax.text!r}")
        return self.holes[int(syntax.text[1:])]

    def _number(self, syntax: Syntax) -> Operand:
        if syntax.text.isdigit():
            return int(syntax.text)
        match = _NUMBER.fullmatch(syntax.text)
        assert match
        width, digits, suffix = match.groups()
        if _FLOAT.match(digits):
            number = float(digits.removesuffix("F"))
            size = int(width or (32 if digits.endswith("F") else 0))
            return floats.cast(self, number, Type("f", size)) if size else number
        try:
            literal = int(digits) if digits.lstrip("-").isdigit() else int(digits, 0)
        except ValueError:
            raise InputError("malformed number") from None
        type_ = type_named(("u" if "U" in suffix else "i") + width) if width else None
        type_ = type_ or _SUFFIXES.get(suffix)
        if (width and not type_) or (type_ and not fits(literal, type_.width)):
            raise InputError(f"{syntax.text} does not fit in its type")
        return self.integers.typed(literal, type_) if type_ else literal

    def _unary(self, syntax: Syntax) -> Operand:
        operand = self.evaluate(syntax.parts[0])
        if is_float(operand):
            return floats.unary(self, syntax.text, operand)
        return self.integers.unary(syntax.text, operand)

    def _binary(self, syntax: Syntax) -> Operand:
        left, right = syntax.parts
        if syntax.text not in ("&&", "||"):
            return self.binary(syntax.text, self.evaluate(left), self.evaluate(right))
        first = self.condition(left)
        undecided = first if syntax.text == "&&" else self.recorder.not_(first)
        if undecided.value == 0:
            return Value(first)
        second = self.under(undecided, lambda: self.condition(right))
        return Value(self.recorder.make("and" if syntax.text == "&&" else "or", first, second))

    def _conditional(self, syntax: Syntax) -> Operand:
        test, if_true, if_false = syntax.parts
        condition = self.condition(test)
        if condition.value is not None:
            return self._decided(*((if_true, if_false) if condition.value else (if_false, if_true)))
        a = self.under(condition, lambda: self.evaluate(if_true))
        b = self.under(self.recorder.not_(condition), lambda: self.evaluate(if_false))
        return self.choose(condition, a, b)

    def _decided(self, taken: Syntax, dropped: Syntax) -> Operand:
        """The arm that is not taken still has its say in the type, if it is valid."""
        result = self.evaluate(taken)
        try:
            other = self.under(self.recorder.false, lambda: self.evaluate(dropped))
            if isinstance(result, str) or (self.per_lane and not isinstance(other, Value)):
                return result
            return self.choose(self.recorder.true, result, other)
        except (InputError, Unsupported):
            return result

    def _cast(self, syntax: Syntax) -> Operand:
        type_, operand = declared_type(syntax.parts[0]), self.evaluate(syntax.parts[1])
        keeps_bits = syntax.parts[0].text.endswith("'B") and isinstance(operand, Value)
        if (is_float(operand) or type_.is_float) and not keeps_bits:
            return floats.cast(self, operand, type_)
        return self.integers.view(operand, type_)

    def _concat(self, syntax: Syntax) -> Operand:
        parts = [self.evaluate(part) for part in syntax.parts]
        nodes = [part.node for part in parts if isinstance(part, Value)]
        if len(nodes) < len(parts):
            raise InputError("a literal in { } needs a width, as in 8'0")
        return Value(self.recorder.concat(*nodes))

    def _call(self, syntax: Syntax) -> Operand:
        name, *args = syntax.parts
        return self.call(name.text, *map(self.evaluate, args))

    def _view(self, syntax: Syntax) -> Operand:
        base, name = syntax.parts
        type_ = type_named(name.text)
        if type_ is None:
            if base.kind != "name":
                raise InputError(f"unknown view {name.text!r}", name.position)
            return self._name(base._replace(text=f"{base.text}.{name.text}"))
        operand = self._register(base, type_.width) or self.evaluate(base)
        if isinstance(operand, float):
            return floats.cast(self, operand, type_)
        return self.integers.view(operand, type_)

    def _index(self, syntax: Syntax) -> Operand:
        base, index = syntax.parts
        if register := self._register(syntax, 32):
            return register
        array = self.array(base)
        if array is None:
            return self.integers.bits(self.integer(base), self.evaluate(index), 1)
        place = self.integer(index).node
        if self.lane_loop and array in self.lane_loop.masks.values() and not place.fixed:
            raise MustUnroll  # past its end a mask has zeros, where an array of lanes wraps
        if isinstance(array, LaneArray):
            return Value(self.read_lane(array, place), array.type.kind)
        return Value(array.read(self.recorder, place), array.type.kind)

    def _slice(self, syntax: Syntax) -> Operand:
        return self.integers.bits(self.integer(syntax.parts[0]), *self.extent(syntax))

    _field = _slice

    def extent(self, syntax: Syntax) -> tuple[Operand, int]:
        """The lowest bit and the width of `x[i]`, `x[high : low]` or `x[low +: width]`."""
        first = self.evaluate(syntax.parts[1])
        if syntax.kind == "index":
            return first, 1
        second = self.evaluate(syntax.parts[2])
        if syntax.kind == "field":
            return first, static(second, "a field's width")
        if isinstance(first, Value) and isinstance(second, Value) and first.node.name == "add":
            start, span = first.node.args
            if start is second.node:
                return second, static(Value(span), "a slice's width") + 1
        return second, static(self.integers.binary("-", first, second), "a slice's width") + 1

    def array(self, syntax: Syntax) -> ElementArray | LaneArray | None:
        whole = self.as_mask(syntax)
        if self.lane_loop and whole.kind == "name" and whole.text in self.lane_loop.masks:
            return self.lane_loop.masks[whole.text]
        return self.frame.arrays.get(syntax.text) if syntax.kind == "name" else None

    def as_mask(self, syntax: Syntax) -> Syntax:
        """Without a view that keeps each lane's bit, as in the manuals' `VCC.u64[laneId]`."""
        type_ = type_named(syntax.parts[1].text) if syntax.kind == "view" else None
        return syntax.parts[0] if type_ and type_.width >= self.machine.wave else syntax

    def register_operand(
        self, syntax: Syntax, width: int
    ) -> tuple[list[Location], Node | None] | None:
        """The registers of `SGPR[n]`, or those of `VGPR[lane][n]` with the lane."""
        if syntax.kind != "index":
            return None
        base, number = syntax.parts
        if (base.kind, base.text) == ("name", "SGPR"):
            return self.numbered("s", self.evaluate(number), width), None
        if base.kind == "index" and (base.parts[0].kind, base.parts[0].text) == ("name", "VGPR"):
            lane = self.integer(base.parts[1]).node
            return self.numbered("v", self.evaluate(number), width), lane
        return None

    def _register(self, syntax: Syntax, width: int) -> Value | None:
        operand = self.register_operand(syntax, width)
        if operand is None:
            return None
        registers, lane = operand
        if lane is None:
            return Value(self.recorder.read_all(registers))
        return Value(self.recorder.concat(*[self.read_lane(r, lane) for r in reversed(registers)]))
