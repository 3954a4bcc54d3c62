"""Exact integers that depend on the names of an `each`, and so are known only by their range."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from smtsem.core.errors import InputError
from smtsem.core.locations import Location
from smtsem.core.ops import Op
from smtsem.core.program import Routine
from smtsem.graph import Graph, Node
from smtsem.recorder import Recorder

WIDTH = 64
_LARGEST_SHIFT = 4096
_MOST_BITS = 8192
_EXACT: dict[str, Callable[[int, int], int]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.floordiv,
    "%": operator.mod, "&": operator.and_, "|": operator.or_, "^": operator.xor,
    "<<": operator.lshift, ">>": operator.rshift, "**": operator.pow,
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le,
    ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
_PRIMITIVE = {
    "+": "add", "-": "sub", "*": "mul", "/": "udiv", "%": "urem",
    "&": "and", "|": "or", "^": "xor", "<<": "shl", ">>": "ashr",
}  # fmt: skip


class NeedsValue(Exception):
    """A hole's range does not settle a question, so the range of one of `names` must be split."""

    def __init__(self, *holes: "int | Hole") -> None:
        self.names = frozenset().union(*(hole.names for hole in holes if isinstance(hole, Hole)))


@dataclass(frozen=True, eq=False)
class Hole:
    """An integer from `low` to `high`, bounds that may not be reached."""

    low: int
    high: int
    names: frozenset[str]
    emit: Callable[[Graph], Node]
    """Builds the value in two's complement, WIDTH bits wide."""

    def operand(self, width: int) -> Op | Routine:
        """The value's low bits, or its sign extension, as the operand of a step."""
        recorder = Recorder(32)
        return recorder.operand(recorder.resize(self.emit(recorder), width, True))


Integer: TypeAlias = int | Hole


def bounds(value: Integer) -> tuple[int, int]:
    return (value.low, value.high) if isinstance(value, Hole) else (value, value)


def within(value: Integer, low: int, high: int) -> bool:
    """Whether low <= value <= high, where that is the same for all of a hole's values."""
    least, most = bounds(value)
    if low <= least and most <= high:
        return True
    if most < low or high < least:
        return False
    raise NeedsValue(value)


def known(value: Integer) -> int:
    if isinstance(value, Hole):
        raise NeedsValue(value)
    return value


def variable(name: str, low: int, high: int) -> tuple[Location, Hole]:
    """A hole for a name, and the input that holds its distance from `low`."""
    location = Location(f"each.{name}", (high - low).bit_length())

    def emit(graph: Graph) -> Node:
        return graph.make(
            "add", graph.resize(graph.input(location), WIDTH), graph.const(low, WIDTH)
        )

    return location, _checked(Hole(low, high, frozenset([name]), emit))


def calculate(symbol: str, a: Integer, b: Integer) -> Integer:
    """A binary operator on unbounded integers. Division rounds down; comparisons give 0 or 1."""
    if isinstance(a, int) and isinstance(b, int):
        if symbol in ("/", "%") and b == 0:
            raise InputError("division by zero")
        if symbol in ("<<", ">>", "**") and not 0 <= b <= _LARGEST_SHIFT:
            raise InputError(f"the right side of {symbol} must be from 0 to {_LARGEST_SHIFT}")
        least_bits = (a.bit_length() - 1) * b if symbol == "**" else 0
        if least_bits <= _MOST_BITS and (exact := _EXACT[symbol](a, b)).bit_length() <= _MOST_BITS:
            return int(exact)
        raise InputError(f"an integer has more than {_MOST_BITS} bits")

    def emit(graph: Graph) -> Node:
        x, y = _node(graph, a), _node(graph, b)
        if symbol in _PRIMITIVE:
            return graph.make(_PRIMITIVE[symbol], x, y)
        return graph.resize(graph.relation(symbol, x, y, signed=True), WIDTH)

    if not (_fits(*bounds(a)) and _fits(*bounds(b))):
        raise NeedsValue(a, b)
    low, high = _range(symbol, a, b)
    return low if low == high else _checked(Hole(low, high, NeedsValue(a, b).names, emit))


def either(test: Hole, a: Integer, b: Integer) -> Hole:
    """`a` unless `test` is 0, and then `b`."""

    def emit(graph: Graph) -> Node:
        return graph.select(graph.is_zero(test.emit(graph)), _node(graph, b), _node(graph, a))

    ends = (*bounds(a), *bounds(b))
    return _checked(Hole(min(ends), max(ends), NeedsValue(test, a, b).names, emit))


def _node(graph: Graph, value: Integer) -> Node:
    return graph.const(value, WIDTH) if isinstance(value, int) else value.emit(graph)


def _fits(low: int, high: int) -> bool:
    return low >= -(1 << WIDTH - 1) and high < 1 << WIDTH - 1


def _checked(hole: Hole) -> Hole:
    if not _fits(hole.low, hole.high):
        raise NeedsValue(hole)
    return hole


def _range(symbol: str, a: Integer, b: Integer) -> tuple[int, int]:
    (a_low, a_high), (b_low, b_high) = bounds(a), bounds(b)
    if symbol in ("&", "|", "^"):
        if symbol == "&" and (a_low >= 0 or b_low >= 0):
            return 0, min(high for low, high in (bounds(a), bounds(b)) if low >= 0)
        limit = 1 << max(max(n, ~n) for n in (a_low, a_high, b_low, b_high)).bit_length()
        return 0 if a_low >= 0 and b_low >= 0 else -limit, limit - 1
    if (
        symbol == "**"
        or (symbol in ("/", "%") and (a_low < 0 or b_low <= 0))
        or (symbol in ("<<", ">>") and (b_low < 0 or b_high >= WIDTH))
    ):
        raise NeedsValue(a, b)
    if symbol == "%":
        return 0, min(a_high, b_high - 1)
    if symbol not in _PRIMITIVE:
        return 0, 1
    corners = [_EXACT[symbol](x, y) for x in (a_low, a_high) for y in (b_low, b_high)]
    return min(corners), max(corners)
