"""Typed values, and the rules by which operators combine them."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from smtsem import holes
from smtsem.core.errors import InputError
from smtsem.core.ops import signed
from smtsem.graph import Node
from smtsem.holes import Hole, Integer
from smtsem.recorder import Recorder

WIDTH_LIMIT = 4096
RELATIONS = ("==", "!=", "<", "<=", ">", ">=")
_FLOAT_KINDS = ("f", "bf")
_VIEW = re.compile(r"(bf|[buif])(\d+)")
_SAME_FOR_BOTH_SIGNS = {"+": "add", "-": "sub", "*": "mul", "&": "and", "|": "or", "^": "xor"}


class Type(NamedTuple):
    kind: str
    """`u` (also for plain bits), `i`, `f` or `bf`."""
    width: int

    @property
    def is_float(self) -> bool:
        return self.kind in _FLOAT_KINDS

    def __str__(self) -> str:
        return f"{self.kind}{self.width}"


class Value(NamedTuple):
    node: Node
    kind: str = "u"

    @property
    def width(self) -> int:
        return self.node.width

    @property
    def type(self) -> Type:
        return Type(self.kind, self.node.width)


Operand: TypeAlias = Value | int | Hole | float | str
"""All but a Value are bare literals, which take their type from where they are used."""
Builtin: TypeAlias = Callable[..., Operand]
"""Takes the lowering, and then the arguments."""


@lru_cache(maxsize=256)
def type_named(name: str) -> Type | None:
    """The type of a view such as `u32`."""
    match = _VIEW.fullmatch(name)
    if not match or not 0 < int(match[2]) <= WIDTH_LIMIT:
        return None
    return Type("u" if match[1] == "b" else match[1], int(match[2]))


def is_float(operand: Operand) -> bool:
    return operand.kind in _FLOAT_KINDS if isinstance(operand, Value) else type(operand) is float


def fits(literal: Integer, width: int) -> bool:
    return holes.within(literal, -(1 << width - 1), (1 << width) - 1)


def static(operand: Operand, what: str) -> int:
    """The operand's value, which must be known without running the code."""
    if isinstance(operand, int | Hole):
        return holes.known(operand)
    if not isinstance(operand, Value) or operand.node.value is None or is_float(operand):
        raise NotStatic(f"{what} must be a constant integer")
    return signed(operand.node.value, operand.width) if operand.kind == "i" else operand.node.value


class NotStatic(InputError):
    """A value that had to be constant is not, at least until a loop around it is unrolled."""


class Integers:
    """Integer operators. With `strict`, a literal that does not fit is an error, not widened."""

    def __init__(self, recorder: Recorder, strict: bool = False) -> None:
        self.recorder = recorder
        self.strict = strict

    def typed(self, operand: Operand, like: Type | None = None) -> Value:
        """The operand as a Value; a bare literal takes the type `like`, or else 32 bits."""
        if isinstance(operand, Value):
            return operand
        if type(operand) is int and like and 0 <= operand < 1 << like.width:
            return Value(self.recorder.const(operand, like.width), like.kind)
        if isinstance(operand, float | str):
            raise InputError(f"expected an integer, not {operand!r}")
        if like and not fits(operand, like.width):
            if self.strict:
                raise InputError(f"{holes.known(operand):#x} does not fit in {like.width} bits")
            like = None
        if like is None:
            width = next((w for w in (32, 64, 128) if fits(operand, w)), None)
            if width is None:
                raise InputError("a literal has more than 128 bits")
            like = Type("i" if holes.within(operand, -(1 << width), -1) else "u", width)
        if isinstance(operand, Hole):
            node = self.recorder.resize(operand.emit(self.recorder), like.width, signed=True)
            return Value(node, like.kind)
        return Value(self.recorder.const(operand, like.width), like.kind)

    def resized(self, value: Value, width: int) -> Node:
        return self.recorder.resize(value.node, width, signed=value.kind == "i")

    def view(self, operand: Operand, type_: Type) -> Value:
        """The same bits read as another type, cut or extended to its width."""
        return Value(self.resized(self.typed(operand), type_.width), type_.kind)

    def unified(self, a: Operand, b: Operand) -> tuple[Node, Node, str]:
        """Both at the wider one's width, and the kind of a result: signed only if both are."""
        if isinstance(a, Value) and isinstance(b, Value) and a.node.width == b.node.width:
            return a.node, b.node, a.kind if a.kind == b.kind else "u"
        x = self.typed(a, b.type if isinstance(b, Value) else None)
        y = self.typed(b, a.type if isinstance(a, Value) else None)
        kinds = {v.kind for v, was in ((x, a), (y, b)) if isinstance(was, Value)}
        kind = kinds.pop() if len(kinds) == 1 else "u" if kinds else min(x.kind, y.kind)
        width = max(x.width, y.width)
        return self.resized(x, width), self.resized(y, width), kind

    def truth(self, operand: Operand) -> Node:
        if isinstance(operand, int):
            return self.recorder.const(operand != 0, 1)
        if is_float(operand):
            raise InputError("a float is not a condition")
        node = self.typed(operand, Type("i", holes.WIDTH)).node
        return node if node.width == 1 else self.recorder.not_(self.recorder.is_zero(node))

    def unary(self, symbol: str, operand: Operand) -> Operand:
        if symbol == "+":
            return operand
        if symbol == "!":
            return Value(self.recorder.not_(self.truth(operand)))
        if symbol == "~" and isinstance(operand, Value):
            return Value(self.recorder.not_(operand.node), operand.kind)
        return self.binary("-", 0 if symbol == "-" else -1, operand)

    def binary(self, symbol: str, a: Operand, b: Operand) -> Operand:
        make = self.recorder.make
        symbol = "!=" if symbol == "<>" else symbol
        if isinstance(a, int | Hole) and isinstance(b, int | Hole):
            result = holes.calculate(symbol, a, b)
            return self.typed(result, Type("u", 1)) if symbol in RELATIONS else result
        if symbol in ("<<", ">>"):
            return self._shift(symbol, a, b)
        if symbol == "**":
            return holes.calculate(symbol, static(a, "a base"), static(b, "an exponent"))
        x, y, kind = self.unified(a, b)
        if symbol in RELATIONS:
            return Value(self.recorder.relation(symbol, x, y, signed=kind == "i"))
        if symbol in _SAME_FOR_BOTH_SIGNS:
            return Value(make(_SAME_FOR_BOTH_SIGNS[symbol], x, y), kind)
        name = ("s" if kind == "i" else "u") + ("div" if symbol == "/" else "rem")
        return Value(make(name, x, y), kind)

    def _shift(self, symbol: str, a: Operand, b: Operand) -> Value:
        count_is_wide = isinstance(b, Value) and b.width > 32
        value = self.typed(a, self.typed(b).type._replace(kind="u") if count_is_wide else None)
        if isinstance(b, int | Hole) and not holes.within(b, 0, (1 << value.width) - 1):
            count = self.typed(b)
        else:
            count = self.typed(b, value.type)
        width = max(value.width, count.width)
        name = "shl" if symbol == "<<" else "ashr" if value.kind == "i" else "lshr"
        amount = self.recorder.resize(count.node, width)
        return Value(self.recorder.make(name, self.resized(value, width), amount), value.kind)

    def bits(self, whole: Value, low: Operand, width: int) -> Value:
        """A field of `whole`. At a place that is not constant, bits past the end read as 0."""
        recorder = self.recorder
        place = self._place(whole, low, width)
        if place.value is not None:
            return Value(recorder.extract(whole.node, place.value, width))
        mask = whole.node.args[0] if whole.node.name == "zext" else whole.node
        if width == 1 and mask.width == recorder.wave and place.varying and not mask.varying:
            flags = recorder.lanebit(mask)
            if place is recorder.lane:
                return Value(flags)
            wide = recorder.resize(place, max(place.width, 32))
            inside = recorder.compare("ult", wide, recorder.const(mask.width, wide.width))
            return Value(recorder.and_(inside, recorder.gather(flags, place)))
        size = max(whole.width, place.width)
        moved = recorder.make("lshr", *(recorder.resize(n, size) for n in (whole.node, place)))
        return Value(recorder.extract(moved, 0, width))

    def with_bits(self, whole: Value, low: Operand, field: Node) -> Value:
        recorder = self.recorder
        place = self._place(whole, low, field.width)
        if place.value is not None:
            return Value(recorder.insert(whole.node, place.value, field), whole.kind)
        size = max(whole.width, place.width)

        def placed(part: Node) -> Node:
            moved = recorder.make("shl", recorder.resize(part, size), recorder.resize(place, size))
            return recorder.resize(moved, whole.width)

        kept = recorder.and_(whole.node, recorder.not_(placed(recorder.const(-1, field.width))))
        return Value(recorder.or_(kept, placed(field)), whole.kind)

    def _place(self, whole: Value, low: Operand, width: int) -> Node:
        place = self.typed(low).node
        if isinstance(low, Hole) and not holes.within(low, 0, whole.width - width):
            raise holes.NeedsValue(low)
        lowest = place.value or 0
        if width < 1 or lowest + width > whole.width:
            bits = f"bit {lowest}" if width == 1 else f"bits {lowest + width - 1} : {lowest}"
            raise InputError(f"a value of {whole.width} bits has no {bits}")
        return place
