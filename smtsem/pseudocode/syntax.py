"""Parses pseudocode into a small tree."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import lark

from smtsem.core.errors import InputError, Position, Source
from smtsem.core.grammars import load_parser, syntax_error

NESTING_LIMIT = 200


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
