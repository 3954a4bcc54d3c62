"""Loads lark grammars, and turns their errors into ours."""

import sys
from contextlib import suppress
from pathlib import Path

import lark
from platformdirs import user_cache_path

from smtsem.core.errors import InputError, Source
from smtsem.core.loading import loading


def table_folder() -> Path:
    """For what is derived from smtsem's own files. Raises OSError if it cannot be made."""
    return user_cache_path("smtsem", ensure_exists=True)


@loading()
def load_parser(
    grammar: Path, start: list[str], transformer: object = None, lexer: str = "contextual"
) -> lark.Lark:
    """An LALR parser. Its tables are cached, for building them takes longer than most proofs."""
    cache: str | bool = False
    name = f"{grammar.parent.name}-{grammar.stem}-{lark.__version__}-{sys.implementation.cache_tag}"
    with suppress(OSError):
        cache = str(table_folder() / f"{name}.lark")
    text = grammar.read_text(encoding="utf-8")
    parser = lark.Lark(
        text, parser="lalr", lexer=lexer, start=start, transformer=transformer, cache=cache
    )
    if lexer == "basic":
        with suppress(lark.UnexpectedInput):
            parser.parse(" ", start[0])  # compiles the lexer's pattern
    return parser


def syntax_error(error: lark.UnexpectedInput, source: Source) -> InputError:
    if isinstance(error, lark.UnexpectedToken):
        found = "end of input" if error.token.type == "$END" else repr(str(error.token))
    else:
        found = repr(getattr(error, "char", ""))
    if found == "'$'" and "${" in source.text:
        found += "; ${...} stands for a name under `each`, and there is none"
    return InputError(f"unexpected {found}", source.position(error.line, error.column))
