"""Puts the text of included files in place, so that a side holds all of its code."""

import re
from collections.abc import Iterator
from pathlib import Path

from smtsem.core.errors import InputError, Position, Source
from smtsem.core.files import SIZE_LIMIT, read_source

DEEPEST = 16
_INCLUDE = re.compile(r'[ \t]*\.include[ \t]+"([^"]+)"[ \t]*(?:(?:;|//).*)?', re.IGNORECASE)


def with_includes(source: Source) -> Source:
    """A name is relative to the file that includes it. Every line keeps its own file and number."""
    if ".include" not in source.text.lower():
        return source
    lines, starts, size = [], [], 0
    for line, start in _lines(source, ()):
        lines.append(line)
        starts.append(start)
        size += len(line) + 1
        if size > SIZE_LIMIT // 8:
            raise InputError(f"with its includes, this is over {SIZE_LIMIT >> 23} MiB", start)
    return Source("\n".join(lines), source.start, tuple(starts))


def _lines(source: Source, open_files: tuple[Path, ...]) -> Iterator[tuple[str, Position]]:
    for number, line in enumerate(source.text.split("\n"), 1):
        position = source.position(number)
        match = _INCLUDE.fullmatch(line)
        if match is None:
            yield line, position
            continue
        path = Path(source.start.file).parent / match[1]
        if path in open_files or len(open_files) == DEEPEST:
            raise InputError(f"{match[1]} includes itself, or nests over {DEEPEST} deep", position)
        yield from _lines(read_source(path, position), (*open_files, path))
