"""What names stand for, and the operands that expressions of them make."""

import math
import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from smtsem import holes
from smtsem.core.errors import InputError, SmtsemError, Unsupported, suggestion
from smtsem.holes import Hole
from smtsem.pseudocode.library import library
from smtsem.pseudocode.syntax import Syntax
from smtsem.ptx import operands, syntax
from smtsem.ptx.forms import data_type, special_register
from smtsem.ptx.operands import Number, Operand, Parameter, Place, Real, Register, Storage, Vector
from smtsem.ptx.syntax import Declaration

PARAMETER_LIMIT = 32_764
"""Bytes: CUDA's limit for all of a kernel's parameters."""
_COMPONENTS = ("xr", "yg", "zb", "wa")
_NUMBERED = re.compile(r"(.*?)(0|[1-9]\d{0,9})")
_SIGN_MATTERS = ("/", "%", ">>")

Symbol: TypeAlias = Register | Vector | Parameter | Storage | Declaration
"""A Declaration is left as it is if its space is not modelled."""


@dataclass
class Names:
    """What all the scopes of one program share."""

    holes: Sequence[Hole]
    registers: dict[str, Register] = field(default_factory=dict)
    storage: list[Storage] = field(default_factory=list)

    def new_register(
        self, name: str, width: int = 0, varying: bool = True, is_public: bool = False
    ) -> Register:
        unique = "%" + name.removeprefix("%")
        if not is_public and unique in self.registers:
            unique += f"#{len(self.registers)}"
        elif (other := self.registers.get(unique)) is not None:
            if other.is_public:
                raise InputError(f"{unique} and {unique[1:]} would be one name in `bind`")
            other.name += f"#{len(self.registers)}"
            self.registers[other.name] = other
        self.registers[unique] = Register(unique, width, varying, is_public)
        return self.registers[unique]


class Scope:
    """`is_open` marks the outermost scope of a fragment, where registers need no declaration."""

    def __init__(self, names: Names, outer: "Scope | None" = None, is_open: bool = False) -> None:
        self.names = names
        self.outer = outer
        self.is_open = is_open
        self.symbols: dict[str, Symbol] = {}
        self._ranges: dict[str, Declaration] = {}

    def declare(self, declaration: Declaration, varying: bool = True) -> Symbol:
        name = declaration.name
        if name in (self.symbols if declaration.count is None else self._ranges):
            raise InputError(f"{name} is declared twice, or after its use", declaration.position)
        if declaration.count is not None:
            self._ranges[name] = declaration
            return declaration
        self.symbols[name] = self._new_symbol(declaration, name, varying)
        return self.symbols[name]

    def _new_symbol(self, declaration: Declaration, name: str, varying: bool) -> Symbol:
        if declaration.space in ("global", "const"):
            return declaration
        attributes = [attribute.name for attribute in declaration.attributes]
        type_ = next(filter(None, map(data_type, attributes)), None)
        if type_ is None:
            raise InputError(f"{name} needs a type, such as .b32", declaration.position)
        length = 4 if "v4" in attributes else 2 if "v2" in attributes else 1
        if declaration.space == "reg":
            if declaration.dimensions:
                raise InputError("a register cannot be an array", declaration.position)
            parts = [f"{name}.{each[0]}" for each in _COMPONENTS[:length]] if length > 1 else [name]
            made = [self.names.new_register(n, type_.width, varying, self.is_open) for n in parts]
            return Vector(tuple(made)) if length > 1 else made[0]
        if type_.width % 8:
            raise InputError("only a register can be narrower than a byte", declaration.position)
        element = length * type_.width // 8
        size = element * math.prod(declaration.dimensions)
        alignment = declaration.alignment() or element
        if declaration.space != "param":
            self.names.storage.append(Storage(declaration.space, size, alignment))
            return self.names.storage[-1]
        if not 0 < size <= PARAMETER_LIMIT:
            message = f"a parameter has from 1 to {PARAMETER_LIMIT} bytes"
            raise InputError(message, declaration.position)
        unit = math.gcd(size, 4) if declaration.dimensions else size
        parts = [f"{name}.{i}" for i in range(size // unit)] if unit < size else [name]
        registers = tuple(self.names.new_register(part, 8 * unit, varying) for part in parts)
        return Parameter(registers, alignment, type_.element.is_float)

    def find(self, name: str) -> Symbol | None:
        if name not in self.symbols and (numbered := _NUMBERED.fullmatch(name)):
            for split in range(numbered.start(2), len(name)):
                prefix, number = name[:split], name[split:]
                declaration = self._ranges.get(prefix)
                is_plain = number == str(int(number))
                if declaration and is_plain and int(number) < (declaration.count or 0):
                    self.symbols[name] = self._new_symbol(declaration, name, True)
                    break
        if name in self.symbols:
            return self.symbols[name]
        return self.outer.find(name) if self.outer else None

    def operand(self, tree: Syntax) -> Operand:
        try:
            result: Operand = getattr(self, f"_{tree.kind}")(tree)
        except SmtsemError as error:
            error.position = error.position or tree.position
            raise
        return result

    def _name(self, tree: Syntax) -> Operand:
        name = tree.text
        base, _, component = name.partition(".")
        symbol = self.find(base)
        if symbol is None:
            return self._undeclared(name)
        if isinstance(symbol, Declaration):
            raise Unsupported(f"the .{symbol.space} variable {name}")
        if component:
            elements = symbol.elements if isinstance(symbol, Vector) else ()
            for letters, element in zip(_COMPONENTS, elements, strict=False):
                if component in tuple(letters):
                    return element
            raise InputError(f"{base} has no component .{component}")
        if isinstance(symbol, Storage):
            symbol.is_used = True
        return symbol if isinstance(symbol, Register | Vector) else Place(symbol, 0, False)

    def _undeclared(self, name: str) -> Operand:
        if name == "_":
            return operands.Sink()
        if name == "WARP_SZ":
            return Number(32)
        if name[0] == "$" and name[1:].isdigit() and int(name[1:10]) < len(self.names.holes):
            return Number(self.names.holes[int(name[1:10])])
        if form := special_register(name):
            return operands.Special(form)
        scopes = [self]
        while scopes[-1].outer:
            scopes.append(scopes[-1].outer)
        if "." in name or not any(scope.is_open for scope in scopes):
            known = [*library().names("ptx"), *(n for scope in scopes for n in scope.symbols)]
            raise InputError(f"{name} is not declared{suggestion(name, known)}")
        register = self.names.new_register(name, is_public=True)
        next(scope for scope in scopes if scope.is_open).symbols[name] = register
        return register

    def _integer(self, tree: Syntax) -> Operand:
        return Number(syntax.integer(tree.text, tree.position))

    def _float(self, tree: Syntax) -> Operand:
        if tree.text[1] in "fFdD":
            return Real(int(tree.text[2:], 16), 4 * len(tree.text[2:]))
        return Real(int.from_bytes(struct.pack(">d", float(tree.text))), 64)

    def _vector(self, tree: Syntax) -> Operand:
        return Vector(tuple(map(self.operand, tree.parts)))

    def _list(self, tree: Syntax) -> Operand:
        if len(tree.parts) != 1:
            raise InputError("only a call takes a list in parentheses")
        return self.operand(tree.parts[0])

    def _address(self, tree: Syntax) -> Operand:
        inner, *rest = map(self.operand, tree.parts)
        if isinstance(inner, Place) and not rest and not inner.in_brackets:
            return inner._replace(in_brackets=True)
        if isinstance(inner, Register) and not rest:
            return Place(inner, 0, True)
        if isinstance(inner, Number) and not rest:
            return Place(None, inner.value, True)
        raise InputError("an address is a register or a variable, plus a constant")

    def _unary(self, tree: Syntax) -> Operand:
        symbol, operand = tree.text, self.operand(tree.parts[0])
        if isinstance(operand, Register) and symbol == "!":
            return operands.Negated(operand)
        if isinstance(operand, Real) and symbol in "+-":
            return operand._replace(bits=operand.bits ^ (symbol == "-") << operand.width - 1)
        if not isinstance(operand, Number):
            raise InputError(f"{symbol} takes a constant")
        if symbol == "!":
            return Number(holes.calculate("==", operand.value, 0))
        if symbol == "+":
            return operand
        return Number(holes.calculate("-", 0 if symbol == "-" else -1, operand.value))

    def _binary(self, tree: Syntax) -> Operand:
        symbol, (a, b) = tree.text, map(self.operand, tree.parts)
        if isinstance(a, Number) and isinstance(b, Number):
            is_plain = symbol not in _SIGN_MATTERS or all(
                holes.within(each.value, 0, (1 << 63) - 1) for each in (a, b)
            )
            if not is_plain or (symbol in ("<<", ">>") and not holes.within(b.value, 0, 63)):
                raise Unsupported(f"{symbol} on a constant that is negative or this large")
            return Number(holes.calculate(symbol, a.value, b.value))
        if symbol == "|":
            return operands.Pair(a, b)
        if symbol in "+-" and isinstance(a, Register | Place) and isinstance(b, Number):
            place = a if isinstance(a, Place) else Place(a, 0, False)
            return place._replace(offset=holes.calculate(symbol, place.offset, b.value))
        if isinstance(a, Real) or isinstance(b, Real):
            raise Unsupported("arithmetic on float constants")
        raise InputError(f"{symbol} takes constants")
