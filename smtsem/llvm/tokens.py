"""Reads types and attributes from a line of IR."""

import re
from collections.abc import Callable, Mapping
from itertools import accumulate
from typing import TypeVar

from smtsem.core.errors import InputError, Position, Unsupported
from smtsem.llvm.ir import Attributes
from smtsem.llvm.types import FLOATS, POINTER_WIDTHS, VOID, Type

T = TypeVar("T")

WIDEST_INTEGER = 1024
NESTING_LIMIT = 64
_DEEPER = {**dict.fromkeys("([{<", 1), **dict.fromkeys(")]}>", -1)}
_TOKEN = re.compile(r';.*|[%@!c]?"[^"]*"|[%@!#]?[-+\w.$\\]+|\S')
_INTEGER_TYPE = re.compile(r"i\d+")
_OTHER_TYPES = ("void", "ptr", "<", "[", "{")
_FOREIGN_TYPES = ("fp128", "x86_fp80", "ppc_fp128", "x86_amx", "token", "metadata", "target")
_VALUES = (
    "true", "false", "null", "none", "poison", "undef", "zeroinitializer", "splat", "asm",
    "getelementptr", "bitcast", "addrspacecast", "ptrtoint", "ptrtoaddr", "inttoptr", "trunc",
    "add", "sub", "xor", "blockaddress",
)  # fmt: skip


def tokens_of(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text) if token[0] != ";"]


def unquoted(token: str) -> str:
    """The name in a token such as `%x` or `@"a b"`."""
    return token[1:].strip('"')


class Cursor:
    """LLVM has checked the text, so what is not understood here is valid but unsupported."""

    def __init__(
        self, text: str, position: Position, named_types: Mapping[str, str], depth: int = 0
    ) -> None:
        """`depth` is how deep the name stands of the type that `text` defines."""
        self.tokens = [*tokens_of(text), ""]
        self.depths = list(accumulate((_DEEPER.get(x, 0) for x in self.tokens), initial=depth))
        if max(self.depths) > NESTING_LIMIT:
            raise InputError(f"nested more than {NESTING_LIMIT} deep", position)
        self.index = 0
        self.position = position
        self.named_types = named_types

    @property
    def next(self) -> str:
        return self.tokens[self.index]

    def take(self) -> str:
        token = self.next
        if not token:
            raise Unsupported("this form of IR", self.position)
        self.index += 1
        return token

    def accept(self, *words: str) -> bool:
        found = self.next in words
        self.index += found
        return found

    def expect(self, *words: str) -> None:
        for word in words:
            if not self.accept(word):
                raise Unsupported(f"{self.next!r} in this place", self.position)

    def listed(self, item: Callable[[], T], closing: str) -> list[T]:
        items = []
        while not self.accept(closing):
            items.append(item())
            self.accept(",")
        return items

    def bracketed(self) -> tuple[str, ...]:
        """The tokens inside the parentheses that come next, if any do."""
        if not self.accept("("):
            return ()
        start, depth = self.index, 1
        while depth:
            token = self.take()
            depth += (token == "(") - (token == ")")
        return tuple(self.tokens[start : self.index - 1])

    def at_type(self) -> bool:
        token = self.next
        return (
            token in FLOATS
            or token in _OTHER_TYPES
            or token in _FOREIGN_TYPES
            or token in self.named_types
            or bool(_INTEGER_TYPE.fullmatch(token))
        )

    def type(self) -> Type:
        token = self.take()
        if token in FLOATS:
            return FLOATS[token]
        if _INTEGER_TYPE.fullmatch(token) and int(token[1:]) <= WIDEST_INTEGER:
            return Type("int", int(token[1:]))
        if token == "ptr":
            return self.pointer(int(self.bracketed()[0]) if self.accept("addrspace") else 0)
        if token == "void":
            return VOID
        if token == "{":
            return Type("struct", 0, tuple(self.listed(self.type, "}")))
        if token == "<" and self.accept("{"):
            packed = Type("packed", 0, tuple(self.listed(self.type, "}")))
            self.expect(">")
            return packed
        if token in ("<", "[") and self.next.isdecimal():
            length = int(self.take())
            self.expect("x")
            found = Type("vector" if token == "<" else "array", length, (self.type(),))
            self.take()
            return found
        if token in self.named_types:
            depth = self.depths[self.index] + 1
            return Cursor(self.named_types[token], self.position, self.named_types, depth).type()
        raise Unsupported(f"the type {self.next if token == '<' else token}", self.position)

    def pointer(self, space: int) -> Type:
        if space not in POINTER_WIDTHS:
            raise Unsupported(f"address space {space}", self.position)
        return Type("ptr", POINTER_WIDTHS[space], space=space)

    def attributes(self) -> Attributes:
        """The keywords up to the next type or value."""
        found: Attributes = {}
        while (self.next[:1].isalpha() or self.next[:1] == '"') and not self.at_type():
            if self.next in _VALUES or self.next.startswith('c"'):
                break
            name = self.take()
            has_word = self.accept("=") or (name in ("align", "cc") and self.next.isdecimal())
            found[name] = (self.take(),) if has_word else self.bracketed()
        return found
