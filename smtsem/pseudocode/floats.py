"""Operators, casts and named constants on floats."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from smtsem.core.errors import Unsupported
from smtsem.pseudocode.values import Operand, Type, Value

if TYPE_CHECKING:
    from smtsem.pseudocode.expressions import Expressions

BUILTINS: dict[str, Callable[..., Operand]] = {}


def named(scope: "Expressions", name: str) -> Operand | None:
    return None


def unified(scope: "Expressions", a: Operand, b: Operand) -> tuple[Value, Value]:
    raise Unsupported("float arithmetic")


def cast(scope: "Expressions", operand: Operand, type_: Type) -> Value:
    raise Unsupported("float arithmetic")


def unary(scope: "Expressions", symbol: str, operand: Operand) -> Operand:
    raise Unsupported("float arithmetic")


def binary(scope: "Expressions", symbol: str, a: Operand, b: Operand) -> Operand:
    raise Unsupported("float arithmetic")
