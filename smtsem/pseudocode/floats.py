"""Operators, casts and named constants on floats. Arithmetic follows the machine's mode."""

import math
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from smtsem import holes
from smtsem.core.errors import InputError, Unsupported
from smtsem.core.floats import F16, FORMATS, Format, Rounding
from smtsem.core.mode import ROUNDINGS
from smtsem.emulator.floats.exact import round_ratio
from smtsem.graph import Node
from smtsem.ieee import Ieee
from smtsem.pseudocode.values import RELATIONS, Operand, Type, Value, is_float, static

if TYPE_CHECKING:
    from smtsem.pseudocode.expressions import Expressions

F32_TYPE, F64_TYPE = Type("f", 32), Type("f", 64)
_BY_FORMAT = len(ROUNDINGS)
"""The value of ROUND_MODE that leaves each format its own rounding."""
_CONSTANTS: dict[str, Operand] = {
    "INF": math.inf,
    "NAN": math.nan,
    "PI": math.pi,
    "MAX_FLOAT_F32": (2 - 2**-23) * 2**127,
    "ROUND_MODE": _BY_FORMAT,
    "ROUND_NEAREST_EVEN": ROUNDINGS.index("even"),
    "ROUND_UP": ROUNDINGS.index("up"),
    "ROUND_DOWN": ROUNDINGS.index("down"),
    "ROUND_TOWARD_ZERO": ROUNDINGS.index("zero"),
}
_PRIMITIVES = {"+": "fadd", "-": "fadd", "*": "fmul", "/": "fdiv"}
_BETWEEN_LITERALS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": math.pow,
}


class PowerOfTwo(Value):
    """`2.0 ** n`. A product with it is rounded once, even if the power alone is out of range."""

    exponent: Node


def named(scope: "Expressions", name: str) -> Operand | None:
    if not name.startswith("WAVE_MODE."):
        return _CONSTANTS.get(name)
    mode, has_both_bits = scope.machine.mode, scope.machine.generation < 12
    flag = {
        "WAVE_MODE.IEEE": mode.ieee or not has_both_bits,
        "WAVE_MODE.DX10_CLAMP": mode.dx10_clamp or not has_both_bits,
        "WAVE_MODE.FP16_OVFL": mode.fp16_overflow,
    }.get(name)
    return None if flag is None else Value(scope.recorder.const(flag, 1))


def format_of(type_: Type) -> Format:
    if str(type_) not in FORMATS:
        raise Unsupported(f"arithmetic on {type_}")
    return FORMATS[str(type_)]


def ieee(scope: "Expressions", type_: Type) -> Ieee:
    return Ieee(scope.recorder, format_of(type_))


def common(scope: "Expressions", *operands: Operand) -> list[Value]:
    """The operands in a format that holds them all. Bare literals alone are doubles."""
    types = {each.type for each in operands if isinstance(each, Value)}
    for type_ in types:
        if not type_.is_float:
            raise InputError(f"expected a float, not {type_}; a view such as .f32 reads its bits")
    widest = max(types, key=lambda each: each.width, default=F64_TYPE)
    if len(types) > 1 and widest.width < 32:
        widest = F32_TYPE
    return [
        cast(scope, each, widest) if isinstance(each, Value) else _literal(scope, each, widest)
        for each in operands
    ]


def unified(scope: "Expressions", a: Operand, b: Operand) -> tuple[Value, Value]:
    """The arms of a choice. A float and an integer are chosen between as bits."""
    if isinstance(a, Value) and isinstance(b, Value) and not (is_float(a) and is_float(b)):
        return a, b
    x, y = common(scope, a, b)
    return x, y


def _literal(scope: "Expressions", number: Operand, type_: Type) -> Value:
    if isinstance(number, holes.Hole):
        number = holes.known(number)
    if not isinstance(number, int | float):
        raise InputError(f"expected a number, not {number!r}")
    format_ = format_of(type_)
    if number == 0 or (isinstance(number, float) and not math.isfinite(number)):
        bits = format_.infinity * bool(number) | format_.quiet * math.isnan(number)
        bits |= format_.sign * (math.copysign(1, number) < 0)
    else:
        bits = round_ratio(number.as_integer_ratio(), format_, "even")
    return Value(scope.recorder.const(bits, type_.width), type_.kind)


def cast(scope: "Expressions", operand: Operand, type_: Type) -> Value:
    """No cast flushes a denormal, and one to a wider format keeps a NaN signaling."""
    if not type_.is_float:
        raise InputError("a float is not cast to an integer; use a view, or f32_to_i32 and its kin")
    if isinstance(operand, float):
        return _literal(scope, operand, type_)
    if not isinstance(operand, Value) or not is_float(operand):
        return _from_bits(scope, operand, type_)
    if operand.type == type_:
        return operand
    if isinstance(operand, PowerOfTwo):
        return _power_of_two(scope, operand.exponent, type_)
    source, target = ieee(scope, operand.type), ieee(scope, type_)
    result = target.converted(operand.node, source.format, rounding(scope, type_))
    if target.format.holds(source.format):
        signaling = scope.recorder.make("xor", result, target.const(target.format.quiet))
        result = scope.recorder.select(source.is_signaling(operand.node), signaling, result)
    return Value(result, type_.kind)


def _from_bits(scope: "Expressions", operand: Operand, type_: Type) -> Value:
    """As in AMD's manuals, `32'F(0xffc00000)` is a bit pattern. What cannot mean one is refused."""
    bits = scope.integers.typed(operand, Type("u", type_.width))
    is_small_literal = isinstance(operand, int) and operand and operand < 1 << type_.width - 12
    if bits.width != type_.width or is_small_literal or (bits.kind == "i" and not bits.node.fixed):
        raise InputError("a cast to a float keeps the bits; convert with i32_to_f32 and its kin")
    return Value(bits.node, type_.kind)


def unary(scope: "Expressions", symbol: str, operand: Operand) -> Operand:
    if symbol not in "+-":
        raise InputError(f"{symbol} does not take a float")
    if symbol == "+":
        return operand
    if isinstance(operand, float):
        return -operand
    [value] = common(scope, operand)
    return Value(ieee(scope, value.type).negated(value.node), value.kind)


def binary(scope: "Expressions", symbol: str, a: Operand, b: Operand) -> Operand:
    if symbol in RELATIONS or symbol == "<>":
        x, y = (as_input(scope, value) for value in common(scope, a, b))
        return Value(ieee(scope, x.type).relation(symbol, x.node, y.node))
    if symbol not in _BETWEEN_LITERALS:
        raise InputError(f"{symbol} does not take a float")
    if isinstance(a, int | float) and isinstance(b, int | float):
        try:
            return float(_BETWEEN_LITERALS[symbol](a, b))
        except (ArithmeticError, ValueError):
            raise InputError(f"{a} {symbol} {b} has no value") from None
    if symbol == "**":
        return _power(scope, a, b)
    x, y = common(scope, a, b)
    if symbol == "*":
        for factor, power in ((x, y), (y, x)):
            if isinstance(power, PowerOfTwo):
                return arithmetic(scope, "fldexp", [factor], power.exponent)
    if symbol == "-":
        y = Value(ieee(scope, y.type).negated(y.node), y.kind)
    return arithmetic(scope, _PRIMITIVES[symbol], [x, y])


def _power(scope: "Expressions", base: Operand, exponent: Operand) -> Value:
    if is_float(exponent) or common(scope, base, 2.0).count(common(scope, base)[0]) != 2:
        raise Unsupported("a float power other than 2.0 ** an integer")
    return _power_of_two(scope, exponent_of(scope, exponent), common(scope, base)[0].type)


def _power_of_two(scope: "Expressions", exponent: Node, type_: Type) -> Value:
    floats = ieee(scope, type_)
    one = floats.const(floats.format.one)
    power = PowerOfTwo(floats.rounded("fldexp", "even", one, exponent), type_.kind)
    power.exponent = exponent
    return power


def exponent_of(scope: "Expressions", count: Operand) -> Node:
    """An integer as the signed 32 bits that fldexp takes."""
    value = scope.integers.typed(count)
    if is_float(value) or value.width > 32:
        raise InputError("an exponent is an integer of at most 32 bits")
    return scope.integers.resized(value, 32)


def rounding(scope: "Expressions", type_: Type) -> Rounding:
    """The mode's, unless this body has assigned ROUND_MODE."""
    code = static(scope.frame.variables.get("ROUND_MODE", _BY_FORMAT), "ROUND_MODE")
    if not 0 <= code <= _BY_FORMAT:
        raise InputError(f"{code} is not a rounding mode")
    return scope.machine.mode.rounding(type_.width) if code == _BY_FORMAT else ROUNDINGS[code]


def as_input(scope: "Expressions", value: Value) -> Value:
    if scope.machine.mode.keeps_input_denormals(value.width):
        return value
    return Value(ieee(scope, value.type).flushed(value.node), value.kind)


def as_output(scope: "Expressions", value: Value, truly_infinite: Callable[[], Node]) -> Value:
    """A rounded result as the mode leaves it. Where not `truly_infinite`, it has overflowed."""
    floats, recorder, result = ieee(scope, value.type), scope.recorder, value.node
    if scope.machine.mode.fp16_overflow and floats.format == F16:
        overflowed = recorder.and_(floats.is_infinite(result), recorder.not_(truly_infinite()))
        result = recorder.select(overflowed, recorder.make("sub", result, floats.const(1)), result)
    if not scope.machine.mode.keeps_output_denormals(value.width):
        result = floats.flushed(result)
    return Value(result, value.kind)


def arithmetic(scope: "Expressions", name: str, operands: list[Value], *more: Node) -> Value:
    """A primitive that rounds, on operands of one format, under the mode."""
    type_ = operands[0].type
    floats = ieee(scope, type_)
    inputs = [as_input(scope, operand).node for operand in operands]
    result = floats.rounded(name, rounding(scope, type_), *inputs, *more)
    if len(set(inputs)) > 1 and sum(not node.fixed for node in inputs) > 1:
        scope.recorder.lean_on("nan-payload", scope.path)

    def truly_infinite() -> Node:
        poles = [floats.is_zero(inputs[1])] if name == "fdiv" else []
        return scope.recorder.or_(*map(floats.is_infinite, inputs), *poles)

    return as_output(scope, Value(result, type_.kind), truly_infinite)
