"""Parses pseudocode into a small tree."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import lark

from smtsem.core.errors import InputError, Position, Source
from smtsem.core.grammars import load_parser, syntax_error

NESTING_LIMIT = 200
WORD_LIMIT = 2048
LINE_LIMIT = 1 << 16
_FOREIGN = {"and": "&&", "or": "||", "not": "!", "elif": "elsif", "end": "endif or endfor"}
"""Words of other languages, and ours for them."""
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
            if len(token) > WORD_LIMIT:
                raise InputError(f"a word has more than {WORD_LIMIT} characters", position)
        return Syntax(str(tree.data), str(token or ""), tuple(parts), position)

    for number, line in enumerate(source.text.split("\n"), 1):
        if len(line) > LINE_LIMIT:
            message = f"a line has more than {LINE_LIMIT} characters"
            raise InputError(message, source.position(number))
    try:
        return convert(parser().parse(source.text, start=start), 0)
    except lark.UnexpectedInput as error:
        fault = syntax_error(error, source)
        raise InputError(fault.message + _advice(error, source, start), fault.position) from None


def _advice(error: lark.UnexpectedInput, source: Source, start: str) -> str:
    if not isinstance(error, lark.UnexpectedToken):
        return "; a comment starts with //" if getattr(error, "char", "") == "#" else ""
    if error.token == "=" and start == "expression":
        return "; a comparison is =="
    if error.token == "%" and start == "expression":
        return "; write a name of IR or PTX without its %"
    # Such a word passes for a name, so the parser may stop only at the token after it.
    words = [*source.text[: error.token.start_pos].rsplit(maxsplit=1)[-1:], str(error.token)]
    return next((f"; write {_FOREIGN[x]} for {x!r}" for x in words if x in _FOREIGN), "")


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
