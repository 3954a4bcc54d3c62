"""Keeps the definitions parsed on disk, as Python keeps bytecode.

Parsing the dozen that a small proof uses would take longer than the proof.
"""

import hashlib
import pickle
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from smtsem.core.errors import InputError, Source
from smtsem.core.files import write_whole
from smtsem.core.grammars import table_folder
from smtsem.pseudocode.syntax import Syntax, parse

_PARSER_FILES = ("grammar.lark", "syntax.py", "parsed.py")
_KEPT_SECONDS = 14 * 24 * 3600
_stored: dict[str, bytes] = {}
"""By position and text, so an entry can never stand for another definition."""


def parsed(source: Source) -> Syntax:
    with suppress(KeyError, zlib.error):
        body: Syntax = pickle.loads(zlib.decompress(_stored[_key(source)]))
        return body
    return parse(source)


def load(version: bytes, sources: Iterable[Source]) -> None:
    """Read what is stored for this version of the definitions, or else parse and store them all."""
    parser = b"".join(Path(__file__).with_name(name).read_bytes() for name in _PARSER_FILES)
    with suppress(OSError):
        folder = table_folder()
        path = folder / f"definitions-{hashlib.sha256(version + parser).hexdigest()[:32]}"
        with suppress(Exception):  # pickle names no errors for a damaged file
            _stored.update(pickle.loads(path.read_bytes()))
            return
        write_whole(path, b"")  # in a folder that cannot be written, do not parse them in vain
        for source in sources:
            with suppress(InputError):  # reported if the definition is used
                _stored[_key(source)] = zlib.compress(pickle.dumps(parse(source)), 1)
        write_whole(path, pickle.dumps(_stored))
        for other in folder.glob("definitions-*"):
            if other.stat().st_mtime < time.time() - _KEPT_SECONDS:
                other.unlink()


def _key(source: Source) -> str:
    return f"{source.start}\n{source.text}"
