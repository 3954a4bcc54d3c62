"""Keeps the definitions indexed and parsed on disk, as Python keeps bytecode.

Scanning them all, and parsing the dozen that a small proof uses, takes longer than the proof.
"""

import hashlib
import io
import pickle
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

from smtsem.core.files import read_checked, write_checked, write_whole
from smtsem.core.grammars import table_folder

Table: TypeAlias = dict[tuple[str, str], bytes]

_READERS = ("grammar.lark", "syntax.py", "library.py", "stored.py", "../core/errors.py")
"""The code that decides what a table holds."""
_KEPT_SECONDS = 14 * 24 * 3600


class Packing:
    """Pickles that load quickly: `classes` go by their number, and so need no import."""

    def __init__(self, *classes: type) -> None:
        known = [tuple.__new__, *classes]
        numbers = {id(each): number for number, each in enumerate(known)}

        class Pickler(pickle.Pickler):
            def persistent_id(self, value: object) -> int | None:
                return numbers.get(id(value))

            def reducer_override(self, value: Any) -> Any:
                """A named tuple is rebuilt without its constructor, which is written in Python."""
                if isinstance(value, tuple):
                    return tuple.__new__, (type(value), tuple(value))
                return NotImplemented

        class Unpickler(pickle.Unpickler):
            persistent_load = known.__getitem__

        self._pickler, self._unpickler = Pickler, Unpickler

    def packed(self, entry: object) -> bytes:
        content = io.BytesIO()
        self._pickler(content).dump(entry)
        return content.getvalue()

    def unpacked(self, content: bytes) -> Any:
        return self._unpickler(io.BytesIO(content)).load()


def stored_table(texts: Iterable[str], build: Callable[[], Table]) -> Table | None:
    """What `build` makes of these texts. None if there is nowhere to keep it."""
    digest = hashlib.sha256("\0".join(texts).encode())
    for name in _READERS:
        digest.update((Path(__file__).parent / name).read_bytes())
    with suppress(OSError):
        path = table_folder() / f"definitions-{digest.hexdigest()[:32]}"
        if content := read_checked(path):
            table: Table = pickle.loads(content)
            return table
        write_whole(path, b"")  # fails before the work if the folder cannot be written
        table = build()
        write_checked(path, pickle.dumps(table))
        for other in path.parent.glob("definitions-*"):
            if other.stat().st_mtime < time.time() - _KEPT_SECONDS:
                other.unlink()
        return table
    return None
