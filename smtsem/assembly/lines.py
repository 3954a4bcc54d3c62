"""Splits a listing into labels and the text of its instructions."""

import re
from typing import NamedTuple

from smtsem.core.errors import InputError, Position, Source, suggestion

LINE_LIMIT = 4096
_BLOCK_COMMENT = re.compile(r"(?:;|//).*|(/\*(?s:.*?)(\*/|\Z))")
_COMMENT = re.compile(r";|//|^\s*#")
_LABEL = re.compile(r'\s*(?:(?:[\da-fA-F]+\s+)?<(.+)>|([\w.$]+)|"([^"]+)")\s*:(?!:)')
_OBJDUMP_TITLE = re.compile(r".*:\s+file format \S+\s*|Disassembly of section \S+:\s*")
_LOCAL_REFERENCE = re.compile(r"(\d+)([bf])")


class Line(NamedTuple):
    text: str
    position: Position


class Listing:
    def __init__(self, source: Source) -> None:
        self.lines: list[Line] = []
        self._labels: dict[str, list[int]] = {}
        text = source.text.removeprefix("\ufeff")
        if "/*" in text:
            text = _BLOCK_COMMENT.sub(lambda comment: _blanked(comment, source), text)
        for number, line in enumerate(text.split("\n"), 1):
            if comment := _COMMENT.search(line):
                line = line[: comment.start()]
            if len(line) > LINE_LIMIT:
                message = f"a line has more than {LINE_LIMIT} characters"
                raise InputError(message, source.position(number))
            start = self._read_labels(line, source, number) if ":" in line else 0
            if code := line[start:].strip():
                self.lines.append(Line(code, source.position(number, line.index(code, start) + 1)))

    def _read_labels(self, line: str, source: Source, number: int) -> int:
        """Note the labels that start a line, and give the offset of the rest."""
        if _OBJDUMP_TITLE.fullmatch(line):
            return len(line)
        start = 0
        while label := _LABEL.match(line, start):
            name = label[1] or label[2] or label[3]
            if name in self._labels and not name.isdigit():
                raise InputError(f"the label {name!r} is defined twice", source.position(number))
            self._labels.setdefault(name, []).append(len(self.lines))
            start = label.end()
        return start

    def find_label(self, name: str, index: int) -> int:
        """The line that `name` stands before, as seen from line `index`."""
        places = self._labels.get(name, [])
        if local := _LOCAL_REFERENCE.fullmatch(name):
            places = self._labels.get(local[1], [])
            behind = [place for place in places if place <= index]
            places = behind[-1:] if local[2] == "b" else places[len(behind) :]
        if not places:
            message = f"there is no label {name!r}{suggestion(name, self._labels)}"
            raise InputError(message, self.lines[index].position)
        return places[0]


def _blanked(comment: re.Match[str], source: Source) -> str:
    """Spaces in place of a comment, so that what follows keeps its line and column."""
    if comment[1] and not comment[2]:
        line = comment.string.count("\n", 0, comment.start()) + 1
        raise InputError("this comment is never closed", source.position(line))
    return re.sub(r".", " ", comment[0]) if comment[1] else ""
