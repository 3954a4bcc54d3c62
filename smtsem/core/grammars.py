"""Loads lark grammars, and turns their errors into ours."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from io import BytesIO
from pathlib import Path

import lark
from platformdirs import user_cache_path

from smtsem.core.errors import InputError, Source
from smtsem.core.files import read_checked, write_checked
from smtsem.core.loading import loading


def table_folder() -> Path:
    """For what is derived from smtsem's own files. Raises OSError if it cannot be made."""
    return user_cache_path("smtsem", ensure_exists=True)


@loading()
def load_parser(grammar: Path, start: list[str], lexer: str = "contextual") -> lark.Lark:
    """An LALR parser. Its tables are kept, for building them takes longer than most proofs."""
    text = grammar.read_text(encoding="utf-8")
    build = partial(lark.Lark, text, parser="lalr", lexer=lexer, start=start)
    recipe = repr((text, start, lexer, lark.__version__, sys.implementation.cache_tag))
    name = f"parser-{hashlib.sha256(recipe.encode()).hexdigest()[:32]}"
    try:
        parser = _from_tables(table_folder() / name, build)
    except OSError:
        parser = build()
    if lexer == "basic":
        with suppress(lark.UnexpectedInput):
            parser.parse(" ", start[0])  # compiles the lexer's pattern
    return parser


def _from_tables(path: Path, build: Callable[[], lark.Lark]) -> lark.Lark:
    """Lark's own cache is written in place, and is trusted even if it is damaged."""
    if tables := read_checked(path):
        return lark.Lark.load(BytesIO(tables))
    parser, saved = build(), BytesIO()
    parser.save(saved)
    with suppress(OSError):
        write_checked(path, saved.getvalue())
    return parser


def syntax_error(error: lark.UnexpectedInput, source: Source) -> InputError:
    if isinstance(error, lark.UnexpectedToken):
        found = "end of input" if error.token.type == "$END" else repr(str(error.token))
    else:
        found = repr(getattr(error, "char", ""))
    if found == "'$'" and "${" in source.text:
        found += "; ${...} stands for a name under `each`, and there is none"
    return InputError(f"unexpected {found}", source.position(error.line, error.column))
