"""Parses one instruction's text into a mnemonic and fields, with no regard to the target."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import lark

from smtsem.assembly.expressions import Call, Marked, Tree, Value, evaluate
from smtsem.assembly.registers import BANKS, Register, register_named, register_range
from smtsem.core.errors import InputError, Position, SmtsemError, Source, Unsupported
from smtsem.core.grammars import load_parser, syntax_error
from smtsem.holes import Hole

_MNEMONIC = re.compile(r"\s*([\w.]+)\s*")
# Up to a comma that is outside brackets.
_CHUNK = re.compile(r"(?:[^,(\[]++|[(\[](?:[^()\[\]]++|[(\[][^()\[\]]*+[)\]])*+[)\]]|[(\[].*)+")
# A first word that what follows it cannot continue.
_LEADING_WORD = re.compile(
    r"\s*(\w+)(?:\[(0|[1-9]\d{0,2}):([1-9]\d{0,2})\])?(?:\s+(?=[A-Za-z])|\s*$)"
)
# Most constants and modifiers need no grammar. A leading 0 means octal, so that is left to it.
_NUMBER = r"-?(?:0x[0-9a-f]{1,15}|[1-9][0-9]{0,17}|0)"
_PLAIN_ITEM = re.compile(rf"(?:([a-z_][a-z_0-9]*):)?({_NUMBER})")
_PLAIN = re.compile(rf"\s*{_PLAIN_ITEM.pattern}(?:\s+[a-z_][a-z_0-9]*:{_NUMBER})*\s*")


class Field(NamedTuple):
    """An operand or a modifier as it was written."""

    column: int
    value: Value
    name: str = ""
    """Of a modifier that was written `name:value`, in lower case."""
    marks: tuple[str, ...] = ()
    """Those of `neg`, `abs`, `sext` and `lit` that were written around the value."""

    @property
    def position(self) -> Position:
        return at_column(self.column)

    def error(self, message: str) -> InputError:
        return InputError(message, self.position)


class Statement(NamedTuple):
    mnemonic: str
    """In lower case, with any suffix such as `_e32`."""
    fields: tuple[Field, ...]
    column: int = 1

    def error(self, message: str) -> InputError:
        return InputError(message, at_column(self.column))


def at_column(column: int) -> Position:
    """A place in the instruction's text. The reader turns it into a place in the file."""
    return Position("", 1, column)


@cache
def parser() -> lark.Lark:
    return load_parser(Path(__file__).with_name("operands.lark"), ["items"], lexer="basic")


def parse_statements(text: str, holes: Sequence[Hole] = ()) -> tuple[Statement, ...]:
    """One statement, or the two of `x :: y`."""
    return _statements(text, holes) if "$" in text else _constant_statements(text)


def _statements(text: str, holes: Sequence[Hole] = ()) -> tuple[Statement, ...]:
    first, joiner, _ = text.partition("::")
    x = _statement(first, 0, holes)
    return (x, _statement(text, len(first) + 2, holes)) if joiner else (x,)


_constant_statements = lru_cache(maxsize=1 << 16)(_statements)


def _statement(text: str, start: int, holes: Sequence[Hole]) -> Statement:
    head = _MNEMONIC.match(text, start)
    if not head:
        raise InputError("expected an instruction", at_column(start + 1))
    if head[1][0] == "." or text.startswith("=", head.end()):
        raise Unsupported(f"the directive {head[1]} in a plain listing")
    fields: list[Field] = []
    expected = head.end()
    for chunk in _CHUNK.finditer(text, expected):
        if chunk.start() != expected or chunk[0].isspace():
            raise InputError("expected an operand", at_column(expected + 1))
        if "$" in chunk[0]:
            fields += _fields(chunk[0], expected + 1, holes)
        else:
            fields += _constant_fields(chunk[0], expected + 1)
        expected = chunk.end() + 1
    if expected < len(text):
        raise InputError("expected an operand", at_column(expected + 1))
    return Statement(head[1].lower(), tuple(fields), head.start(1) + 1)


@lru_cache(maxsize=1 << 16)
def _constant_fields(text: str, column: int) -> tuple[Field, ...]:
    return tuple(_fields(text, column, ()))


def _fields(text: str, column: int, holes: Sequence[Hole]) -> Iterator[Field]:
    # Registers and modifiers recur in many pairings, so the two are parsed and cached apart.
    word = _LEADING_WORD.match(text)
    if word and (register := _leading_register(word)):
        yield Field(column + word.start(1), register)
        text, column = text[word.end() :], column + word.end()
    if _PLAIN.fullmatch(text):
        for plain in _PLAIN_ITEM.finditer(text):
            yield Field(column + plain.start(), int(plain[2], 0), plain[1] or "")
        return
    try:
        items = _items(text) if text else []
    except lark.UnexpectedInput as error:
        raise syntax_error(error, Source(text, at_column(column))) from None
    for offset, item in items:
        try:
            yield from _item_fields(item, column + offset, holes)
        except SmtsemError as error:
            error.position = at_column(column + offset)
            raise


def _leading_register(word: re.Match[str]) -> Register | None:
    name = word[1].lower()
    if not word[2]:
        return register_named(name)
    with suppress(KeyError, InputError):  # the grammar's way reports it, with its column
        return register_range(BANKS[name], int(word[2]), int(word[3]))
    return None


@lru_cache(maxsize=1 << 14)
def _items(text: str) -> list[tuple[int, Tree]]:
    """Each item's offset in the text, and its tree."""
    trees = [item for item in parser().parse(text).children if isinstance(item, lark.Tree)]
    offsets = [len(text) - len(text.lstrip()), *map(_offset, trees[1:])]
    return list(zip(offsets, trees, strict=False))


def _offset(item: Tree | lark.Token) -> int:
    while isinstance(item, lark.Tree):
        item = item.children[0]
    return item.start_pos or 0


def _item_fields(item: Tree, column: int, holes: Sequence[Hole]) -> list[Field]:
    name = ""
    if item.data == "modifier":
        word, setting = item.children
        assert isinstance(setting, lark.Tree)
        name, item = str(word).lower(), setting
    value = evaluate(item, holes)
    if name:
        return [Field(column, value, name)]
    if isinstance(value, Marked):
        return [Field(column, value.value, marks=value.marks)]
    if isinstance(value, list) and all(isinstance(each, Call) for each in value):
        return [Field(column, call) for call in value]
    return [Field(column, value)]
