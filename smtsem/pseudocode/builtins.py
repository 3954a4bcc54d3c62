"""The functions that pseudocode cannot define for itself."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from smtsem.core.errors import InputError, Unsupported
from smtsem.core.targets import target_set
from smtsem.pseudocode import float_builtins, memory
from smtsem.pseudocode.library import library
from smtsem.pseudocode.storage import MustUnroll
from smtsem.pseudocode.values import WIDTH_LIMIT, Builtin, Operand, Type, Value, is_float, static

if TYPE_CHECKING:
    from smtsem.pseudocode.expressions import Expressions


def _integer(scope: "Expressions", operand: Operand) -> Value:
    if is_float(operand):
        raise Unsupported("this function of a float")
    return scope.integers.typed(operand)


def _across_lanes(scope: "Expressions") -> None:
    if scope.lane_loop:
        raise MustUnroll


def _lane_wise(name: str) -> Builtin:
    return lambda scope, x: Value(scope.recorder.make(name, _integer(scope, x).node))


def _count(name: str) -> Builtin:
    def count(scope: "Expressions", x: Operand) -> Operand:
        return Value(scope.recorder.resize(scope.recorder.make(name, _integer(scope, x).node), 32))

    return count


def _extreme(name: str) -> Builtin:
    def extreme(scope: "Expressions", a: Operand, b: Operand | None = None) -> Operand:
        """Of two values, or of one over all lanes."""
        if is_float(a) or (b is not None and is_float(b)):
            raise Unsupported(f"{name} of floats")
        x, y, kind = scope.integers.unified(a, a if b is None else b)
        primitive = ("s" if kind == "i" else "u") + name
        if b is not None:
            return Value(scope.recorder.make(primitive, x, y), kind)
        _across_lanes(scope)
        return Value(scope.recorder.across_lanes(primitive, x), kind)

    return extreme


def _sum(scope: "Expressions", x: Operand) -> Operand:
    _across_lanes(scope)
    if is_float(x):
        return float_builtins.sum_of_lanes(scope, x)
    value = _integer(scope, x)
    terms = scope.integers.resized(value, 32) if value.width == 1 else value.node
    return Value(scope.recorder.across_lanes("add", terms), value.kind)


def _vote(method: str) -> Builtin:
    def vote(scope: "Expressions", x: Operand) -> Operand:
        _across_lanes(scope)
        return Value(getattr(scope.recorder, method)(scope.integers.truth(x)))

    return vote


def _at(scope: "Expressions", x: Operand, lane: Operand) -> Operand:
    _across_lanes(scope)
    value = scope.integers.typed(x)
    return Value(scope.recorder.gather(value.node, _integer(scope, lane).node), value.kind)


def _extend(kind: str) -> Builtin:
    def extend(scope: "Expressions", x: Operand, width: Operand = 64) -> Operand:
        size = static(width, "a width")
        if not 0 < size <= WIDTH_LIMIT:
            raise InputError(f"a width is from 1 to {WIDTH_LIMIT}")
        bits = Value(scope.integers.typed(x).node, kind)
        return scope.integers.view(bits, Type(kind, size))

    return extend


def _applies(scope: "Expressions", rule: Operand) -> bool:
    if not isinstance(rule, str) or not library().versions("rule", rule):
        raise InputError(f"no rule is named {rule!r}")
    return library().find("rule", rule, scope.machine.target) is not None


def _erratum(scope: "Expressions", rule: Operand) -> Operand:
    applies = _applies(scope, rule) and scope.machine.errata
    if applies:
        scope.recorder.lean_on(str(rule), scope.path)
    return Value(scope.recorder.const(applies, 1))


def _lean_on(scope: "Expressions", rule: Operand, condition: Operand = 1) -> Operand:
    if _applies(scope, rule):
        recorder = scope.recorder
        recorder.lean_on(str(rule), recorder.and_(scope.path, scope.integers.truth(condition)))
    return 0


def _unspecified(scope: "Expressions", rule: Operand, likely: Operand) -> Operand:
    _applies(scope, rule)
    value = scope.integers.typed(likely)
    if scope.path.value == 0:
        return value
    choice = scope.recorder.unspecified(str(rule), value.node, scope.path)
    if not (scope.per_lane or scope.lane_loop):
        choice = scope.recorder.in_first_lane(choice)
    return Value(choice, value.kind)


def _refuse(error: type[InputError | Unsupported]) -> Builtin:
    def refuse(scope: "Expressions", message: Operand) -> Operand:
        if scope.path.value == 0:
            return 0
        raise error(str(message))

    return refuse


BUILTINS: dict[str, Builtin] = {
    "at": _at,
    "ballot": _vote("ballot"),
    "all": _vote("in_all_lanes"),
    "any": _vote("in_any_lane"),
    "sum": _sum,
    "min": _extreme("min"),
    "max": _extreme("max"),
    "popcount": _count("popcount"),
    "leading_zeros": _count("clz"),
    "trailing_zeros": _count("ctz"),
    "reverse_bits": _lane_wise("reverse"),
    "signext": _extend("i"),
    "zeroext": _extend("u"),
    "width": lambda scope, x: scope.integers.typed(x).width,
    "is_signed": lambda scope, x: int(scope.integers.typed(x).kind == "i"),
    "on": lambda scope, targets: int(scope.machine.target in target_set(str(targets))),
    "erratum": _erratum,
    "lean_on": _lean_on,
    "unspecified": _unspecified,
    "unsupported": _refuse(Unsupported),
    "illegal": _refuse(InputError),
    **float_builtins.BUILTINS,
    **memory.BUILTINS,
}


def call(scope: "Expressions", name: str, args: Sequence[Operand]) -> Operand:
    builtin = BUILTINS[name]
    most = builtin.__code__.co_argcount - 1
    if not most - len(builtin.__defaults__ or ()) <= len(args) <= most:
        raise InputError(f"{name} does not take {len(args)} arguments")
    return builtin(scope, *args)
