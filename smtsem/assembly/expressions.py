"""Evaluates what stands in one operand or after one modifier's colon."""

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import lark

from smtsem import holes
from smtsem.assembly.registers import BANKS, Register, joined, register_named, register_range
from smtsem.core.errors import InputError
from smtsem.core.ops import ones, signed
from smtsem.holes import Hole, Integer

NESTING_LIMIT = 64
_INTEGER = re.compile(r"(?:0x([\da-f]+)|0b([01]+)|(0[0-7]*)|([1-9]\d*))u?l{0,2}")
_LOCAL_LABEL = re.compile(r"\d+[bf]")
# The names that the assembler defines for s_version.
_SYMBOLS = {
    f"UC_VERSION_{name}": value
    for name, value in [
        ("GFX7", 0), ("GFX10", 4), ("GFX11", 6), ("GFX12", 9),
        ("W64_BIT", 0x2000), ("W32_BIT", 0x4000), ("MDP_BIT", 0x8000),
    ]
}  # fmt: skip
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")

Tree: TypeAlias = lark.Tree[lark.Token]


class Call(NamedTuple):
    """A macro, such as `vmcnt(0)` or `swizzle(SWAP, 1)`. Its name is in lower case."""

    name: str
    args: tuple["Value", ...]


class Address(NamedTuple):
    """What the linker fills in, such as `table@rel32@lo+4`."""

    symbol: str


class Marked(NamedTuple):
    """A register or a number inside `neg`, `abs`, `sext` or `lit`, outermost first."""

    marks: tuple[str, ...]
    value: "Register | Integer | float"


Value: TypeAlias = "Integer | float | str | Register | Call | Address | Marked | list[Value]"
"""A str is a word or a string, in the case it was written in."""


def evaluate(tree: Tree, known_holes: Sequence[Hole], depth: int = 0) -> Value:
    if depth > NESTING_LIMIT:
        raise InputError(f"an expression is nested more than {NESTING_LIMIT} deep")
    token = next((str(child) for child in tree.children if isinstance(child, lark.Token)), "")
    parts = [evaluate(c, known_holes, depth + 1) for c in tree.children if isinstance(c, lark.Tree)]
    match tree.data:
        case "word" if token in _SYMBOLS:
            return _SYMBOLS[token]
        case "word":
            return Address(token) if "@" in token else register_named(token.lower()) or token
        case "integer":
            return token if _LOCAL_LABEL.fullmatch(token) else _integer_token(token)
        case "float":
            return _float_token(token)
        case "string":
            return token[1:-1]
        case "hole" if int(token[1:]) < len(known_holes):
            return known_holes[int(token[1:])]
        case "range" if token.lower() in BANKS:
            first, last = (holes.known(integer(end)) for end in (parts[0], parts[-1]))
            return register_range(BANKS[token.lower()], first, last)
        case "half" if token.lower() == "v":
            name = f"v{holes.known(integer(parts[0]))}.{str(tree.children[-1])[-1].lower()}"
            return register_named(name) or name
        case "list":
            registers = [part for part in parts if isinstance(part, Register)]
            return (joined(registers) if len(registers) == len(parts) else None) or parts
        case "call":
            return _call(token.lower(), parts)
        case "bars":
            return _marked("abs", parts[0])
        case "unary":
            return _unary(token, parts[0])
        case "binary":
            return _binary(token, *parts)
    raise InputError(f"unexpected {token!r}")


def integer(value: Value) -> Integer:
    if isinstance(value, int | Hole):
        return value
    if isinstance(value, str):
        raise InputError(f"expected an integer, but {value!r} is not defined")
    raise InputError("expected an integer")


def _integer_token(token: str) -> int:
    match = _INTEGER.fullmatch(token.lower())
    if not match or not match.lastindex:
        raise InputError(f"{token!r} is not a number")
    value = int(match[match.lastindex], (16, 2, 8, 10)[match.lastindex - 1])
    if value >> 64:
        raise InputError(f"{token} does not fit in 64 bits")
    return signed(value, 64)


def _float_token(token: str) -> float:
    try:
        return float.fromhex(token) if token.lower().startswith("0x") else float(token)
    except (ValueError, OverflowError):
        raise InputError(f"{token!r} is not a number") from None


def _call(name: str, args: list[Value]) -> Value:
    if name not in ("neg", "abs", "sext", "lit"):
        return Call(name, tuple(args))
    if len(args) != 1:
        raise InputError(f"{name} takes one argument")
    return _marked(name, args[0])


def _marked(mark: str, inner: Value) -> Marked:
    marks, value = inner if isinstance(inner, Marked) else ((), inner)
    may_hold = {"neg": ("abs", "lit"), "abs": ("lit",), "sext": ("lit",), "lit": ()}[mark]
    if marks and marks[0] not in may_hold:
        raise InputError(f"{mark} cannot be applied to {marks[0]}")
    if isinstance(value, Register) and mark != "lit":
        return Marked((mark, *marks), value)
    return Marked((mark, *marks), value if isinstance(value, float) else integer(value))


def _unary(symbol: str, value: Value) -> Value:
    if symbol == "-" and isinstance(value, Register | Marked):
        return _marked("neg", value)
    if symbol == "-" and isinstance(value, float):
        return -value
    if symbol == "!":
        return holes.calculate("==", integer(value), 0)
    return _binary("+" if symbol == "+" else "-", -1 if symbol == "~" else 0, value)


def _binary(symbol: str, left: Value, right: Value) -> Value:
    """The assembler's arithmetic: 64 bits, with -1 for a comparison that holds."""
    if symbol in ("|", "&") and isinstance(right, Call) and isinstance(left, Call | list):
        return [*left, right] if isinstance(left, list) else [left, right]
    if isinstance(left, Address) or isinstance(right, Address):
        return left if isinstance(left, Address) else right
    a, b = integer(left), integer(right)
    symbol = "!=" if symbol == "<>" else symbol
    if symbol in ("&&", "||"):
        return holes.calculate(symbol[0], *(holes.calculate("!=", n, 0) for n in (a, b)))
    if symbol in _COMPARISONS:
        return holes.calculate("-", 0, holes.calculate(symbol, a, b))
    if symbol in ("<<", ">>") and not holes.within(b, 0, 63):
        raise InputError("a shift count must be from 0 to 63")
    if symbol in ("/", "%", ">>") and not all(holes.within(n, 0, 1 << 63) for n in (a, b)):
        result: Integer = _of_negative(symbol, holes.known(a), holes.known(b))
    else:
        result = holes.calculate(symbol, a, b)
    return signed(result & ones(64), 64) if isinstance(result, int) else result


def _of_negative(symbol: str, a: int, b: int) -> int:
    """A right shift is logical, and division rounds toward zero."""
    if symbol == ">>":
        return (a & ones(64)) >> b
    size = holes.known(holes.calculate(symbol, abs(a), abs(b)))
    is_negative = a < 0 if symbol == "%" else (a < 0) != (b < 0)
    return -size if is_negative else size
