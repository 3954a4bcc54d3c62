"""The float functions that pseudocode cannot define for itself.

Those named `ieee_...` are told their rounding and ignore the mode. The rest follow it.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, get_args

from smtsem.core.errors import InputError, Unsupported
from smtsem.core.floats import APPROXIMATED, FORMATS, Rounding
from smtsem.core.ops import Op
from smtsem.graph import Node
from smtsem.ieee import Ieee
from smtsem.pseudocode import floats
from smtsem.pseudocode.floats import as_input, as_output, common, ieee
from smtsem.pseudocode.values import (
    RELATIONS,
    Builtin,
    Operand,
    Type,
    Value,
    is_float,
    static,
    type_named,
)

if TYPE_CHECKING:
    from smtsem.pseudocode.expressions import Expressions

_WIDEST_RESULT = 256
_INTEGERS = ("i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64")


def _one_of(word: Operand, words: tuple[str, ...]) -> str:
    if not isinstance(word, str) or word not in words:
        raise InputError("expected one of " + ", ".join(f'"{each}"' for each in words))
    return word


def _rounding(word: Operand) -> Rounding:
    return _one_of(word, get_args(Rounding))  # type: ignore[return-value]


def _type(name: Operand) -> Type:
    type_ = type_named(name) if isinstance(name, str) else None
    if type_ is None or type_.width > _WIDEST_RESULT:
        raise InputError(f'expected a type of at most {_WIDEST_RESULT} bits, such as "f32"')
    return type_


def _query(method: Callable[[Ieee, Node], Node]) -> Builtin:
    def query(scope: "Expressions", x: Operand) -> Operand:
        [value] = common(scope, x)
        return Value(method(ieee(scope, value.type), value.node))

    return query


def _map(method: Callable[[Ieee, Node], Node]) -> Builtin:
    def mapped(scope: "Expressions", x: Operand) -> Operand:
        [value] = common(scope, x)
        return Value(method(ieee(scope, value.type), value.node), value.kind)

    return mapped


def _absolute(scope: "Expressions", x: Operand) -> Operand:
    if isinstance(x, int | float):
        return abs(x)
    if is_float(x):
        return _map(Ieee.magnitude)(scope, x)
    negative = scope.integers.truth(scope.integers.binary("<", x, 0))
    return scope.choose(negative, scope.integers.unary("-", x), x)


def _exponent(scope: "Expressions", x: Operand) -> Operand:
    return scope.integers.view(_query(Ieee.exponent)(scope, x), Type("i", 32))


def _format_fact(name: str) -> Builtin:
    return lambda scope, x: int(getattr(floats.format_of(common(scope, x)[0].type), name))


def _with_bits(scope: "Expressions", like: Operand, bits: Operand) -> Operand:
    return scope.integers.view(bits, common(scope, like)[0].type)


def _extreme(name: str) -> Builtin:
    def extreme(scope: "Expressions", a: Operand, b: Operand) -> Operand:
        x, y = common(scope, a, b)
        return Value(ieee(scope, x.type).extreme(name, x.node, y.node), x.kind)

    return extreme


def _exact(scope: "Expressions", name: str, rounding: Operand, *operands: Operand) -> Value:
    values = common(scope, *operands)
    nodes = [value.node for value in values]
    result = ieee(scope, values[0].type).rounded(name, _rounding(rounding), *nodes)
    return Value(result, values[0].kind)


def _exact_ldexp(scope: "Expressions", x: Operand, count: Operand, rounding: Operand) -> Operand:
    [value], exponent = common(scope, x), floats.exponent_of(scope, count)
    result = ieee(scope, value.type).rounded("fldexp", _rounding(rounding), value.node, exponent)
    return Value(result, value.kind)


def _exact_relation(scope: "Expressions", symbol: Operand, a: Operand, b: Operand) -> Operand:
    x, y = common(scope, a, b)
    return Value(ieee(scope, x.type).relation(_one_of(symbol, (*RELATIONS, "<>")), x.node, y.node))


def _exact_conversion(scope: "Expressions", x: Operand, to: Operand, rounding: Operand) -> Value:
    type_, direction = _type(to), _rounding(rounding)
    if not is_float(x):
        whole = scope.integers.typed(x)
        if whole.width > 64:
            raise Unsupported("a conversion from an integer of more than 64 bits to a float")
        result = ieee(scope, type_).from_integer(whole.node, whole.kind == "i", direction)
        return Value(result, type_.kind)
    [value] = common(scope, x)
    source = ieee(scope, value.type)
    if type_.is_float:
        return Value(ieee(scope, type_).converted(value.node, source.format, direction), type_.kind)
    integral = (
        value.node if direction == "zero" else source.rounded("fround", direction, value.node)
    )
    return Value(source.to_integer(integral, type_.width, type_.kind == "i"), type_.kind)


def _conversion(source_name: str, target_name: str) -> Builtin:
    def convert(scope: "Expressions", x: Operand) -> Operand:
        source, target = _type(source_name), _type(target_name)
        value = floats.cast(scope, x, source) if is_float(x) else scope.integers.view(x, source)
        if source.is_float:
            value = as_input(scope, value)
        if not target.is_float:
            return _exact_conversion(scope, value, target_name, "zero")
        result = _exact_conversion(scope, value, target_name, floats.rounding(scope, target))
        if not source.is_float:
            return as_output(scope, result, lambda: scope.recorder.false)
        return as_output(scope, result, lambda: ieee(scope, source).is_infinite(value.node))

    return convert


def _integral(rounding: Rounding) -> Builtin:
    return lambda scope, x: _exact(scope, "fround", rounding, as_input(scope, *common(scope, x)))


def _approximate(scope: "Expressions", function: Operand, x: Operand) -> Operand:
    [value] = common(scope, x)
    result = ieee(scope, value.type).approximated(_one_of(function, APPROXIMATED), value.node)
    scope.recorder.lean_on("approximate-functions", scope.path)
    return Value(result, value.kind)


def _roughly(scope: "Expressions", rule: Operand, likely: Operand, operands: Operand) -> Operand:
    """Some fixed function of `operands`, for which the emulator gives `likely`."""
    scope.call("lean_on", rule)
    value, inputs = scope.integers.typed(likely), scope.integers.typed(operands)
    # Calls with one Op are one function, so operands of another width need another.
    op = Op("fapprox", value.width, (None, f"{rule}/{inputs.width}"))
    return Value(scope.recorder.apply(op, (value.node, inputs.node)), value.kind)


def _scaled_fma(
    scope: "Expressions", a: Operand, b: Operand, c: Operand, power: Operand
) -> Operand:
    """(a * b + c) * 2**power, rounded once. It flushes no operand."""
    values = common(scope, a, b, c)
    type_, scale = values[0].type, static(power, "the power")
    format_ = floats.format_of(type_)
    if abs(scale) > format_.bias:
        raise InputError(f"the power is at most {format_.bias} either way")
    params = (format_, floats.rounding(scope, type_), *([scale] if scale else []))
    result = scope.recorder.apply(Op("ffma", type_.width, params), tuple(v.node for v in values))
    return _flush_output(scope, Value(result, type_.kind))


def _round_by_mode(scope: "Expressions", x: Operand) -> Operand:
    return _integral(floats.rounding(scope, common(scope, x)[0].type))(scope, x)


def sum_of_lanes(scope: "Expressions", x: Operand) -> Operand:
    [value] = common(scope, x)

    def add(*pair: Node) -> Node:
        return floats.arithmetic(scope, "fadd", [Value(each, value.kind) for each in pair]).node

    return Value(scope.recorder.in_pairs(add, value.node), value.kind)


def _flush_output(scope: "Expressions", x: Operand) -> Operand:
    return as_output(scope, common(scope, x)[0], lambda: scope.recorder.true)


def _keeps_output_denormals(scope: "Expressions", x: Operand) -> Operand:
    return int(scope.machine.mode.keeps_output_denormals(common(scope, x)[0].width))


BUILTINS: dict[str, Builtin] = {
    "isNAN": _query(Ieee.is_nan),
    "isSignalNAN": _query(Ieee.is_signaling),
    "isINF": _query(Ieee.is_infinite),
    "isZero": _query(Ieee.is_zero),
    "isDENORM": _query(Ieee.is_denormal),
    "sign": _query(Ieee.sign),
    "exponent": _exponent,
    "fraction": _query(Ieee.fraction),
    "float_bits": _query(lambda _, node: node),
    "float_with_bits": _with_bits,
    "fraction_width": _format_fact("fraction_bits"),
    "exponent_bias": _format_fact("bias"),
    "abs": _absolute,
    "cvtToQuietNAN": _map(Ieee.quieted),
    "flush_denormal": _map(Ieee.flushed),
    "ordered_min": _extreme("min"),
    "ordered_max": _extreme("max"),
    "approximate": _approximate,
    "roughly": _roughly,
    "scaled_fma": _scaled_fma,
    "round_by_mode": _round_by_mode,
    "flush_input": lambda scope, x: as_input(scope, *common(scope, x)),
    "flush_output": _flush_output,
    "keeps_output_denormals": _keeps_output_denormals,
    "fma": lambda scope, a, b, c: floats.arithmetic(scope, "ffma", common(scope, a, b, c)),
    "sqrt": lambda scope, x: floats.arithmetic(scope, "fsqrt", common(scope, x)),
    "ldexp": lambda scope, x, count: floats.arithmetic(
        scope, "fldexp", common(scope, x), floats.exponent_of(scope, count)
    ),
    "trunc": _integral("zero"),
    "floor": _integral("down"),
    "ceil": _integral("up"),
    "round_even": _integral("even"),
    **{
        f"{source}_to_{target}": _conversion(source, target)
        for source in (*FORMATS, *_INTEGERS)
        for target in (*FORMATS, *_INTEGERS)
        if source != target and (source in FORMATS or target in FORMATS)
    },
    "ieee_add": lambda scope, a, b, rounding: _exact(scope, "fadd", rounding, a, b),
    "ieee_mul": lambda scope, a, b, rounding: _exact(scope, "fmul", rounding, a, b),
    "ieee_div": lambda scope, a, b, rounding: _exact(scope, "fdiv", rounding, a, b),
    "ieee_fma": lambda scope, a, b, c, rounding: _exact(scope, "ffma", rounding, a, b, c),
    "ieee_sqrt": lambda scope, x, rounding: _exact(scope, "fsqrt", rounding, x),
    "ieee_round": lambda scope, x, rounding: _exact(scope, "fround", rounding, x),
    "ieee_ldexp": _exact_ldexp,
    "ieee_convert": _exact_conversion,
    "ieee_compare": _exact_relation,
}
