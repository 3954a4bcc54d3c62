"""Parses pseudocode into a small tree."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import lark

from smtsem.core.errors import InputError, Position, Source
from smtsem.core.grammars import load_parser, syntax_error

NESTING_LIMIT = 200
_LEVELS = ("||", "&&", "|", "^", "&", "== != <>", "< <= > >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {symbol: level for level, row in enumerate(_LEVELS) for symbol in row.split()}


class Syntax(NamedTuple):
    kind: str
    """The name of a rule in `grammar.lark`."""
    text: str
    """Its name, literal or operator, if it has one."""
    parts: tuple["Syntax", ...]
    position: Position

    def walk(self) -> Iterator["Syntax"]:
        pending = [self]
        while pending:
            syntax = pending.pop()
            yield syntax
            pending += syntax.parts


@cache
def parser() -> lark.Lark:
    # A contextual lexer compiles a pattern for each state, which costs more than a small proof.
    return load_parser(
        Path(__file__).with_name("grammar.lark"), ["block", "expression"], lexer="basic"
    )


def parse(source: Source, start: str = "block") -> Syntax:
    """Statements, or with `start="expression"` one expression."""

    def convert(tree: lark.Tree[lark.Token], depth: int) -> Syntax:
        if depth > NESTING_LIMIT:
            raise InputError(f"nested more than {NESTING_LIMIT} deep", source.start)
        if tree.data == "chain":
            below = depth + len(tree.children) // 2
            operands = [convert(x, below) for x in tree.children if isinstance(x, lark.Tree)]
            return _grouped(
                operands, [x for x in tree.children if isinstance(x, lark.Token)], source
            )
        token, parts = None, []
        for child in tree.children:
            if isinstance(child, lark.Token):
                token = child
            else:
                parts.append(convert(child, depth + 1))
        if token is None:
            position = parts[0].position if parts else source.start
        else:
            position = source.position(token.line or 1, token.column or 1)
        return Syntax(str(tree.data), str(token or ""), tuple(parts), position)

    try:
        return convert(parser().parse(source.text, start=start), 0)
    except lark.UnexpectedInput as error:
        raise syntax_error(error, source) from None


def _grouped(operands: list[Syntax], symbols: list[lark.Token], source: Source) -> Syntax:
    """Split at the operator that binds least, and of several at the last."""
    if not symbols:
        return operands[0]
    split = min(reversed(range(len(symbols))), key=lambda k: _PRECEDENCE[symbols[k]])
    left = _grouped(operands[: split + 1], symbols[:split], source)
    right = _grouped(operands[split + 1 :], symbols[split + 1 :], source)
    symbol = symbols[split]
    position = source.position(symbol.line or 1, symbol.column or 1)
    return Syntax("binary", str(symbol), (left, right), position)
