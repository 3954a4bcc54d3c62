"""Splits a listing into labels and the text of its instructions."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from smtsem.core.errors import InputError, Position, Source, suggestion

_LONGEST_INSTRUCTION = 4096
_LONGEST_LINE = 1 << 16
"""Templates give a C++ kernel a name of thousands of characters."""
_STRING_OR_COMMENT = re.compile(
    r'"(?:[^"\\\n]|\\.)*+"?|(?:;|//|^[ \t]*+#).*|(/\*(?s:.*?)(\*/|\Z))', re.MULTILINE
)
_COMMENT = re.compile(r";|//|^\s*+#")
_LABEL = re.compile(r'\s*(?:(?:[\da-fA-F]+\s+)?<(.+)>|([\w.$]+)|"([^"]+)")\s*:(?!:)')
_OBJDUMP_TITLE = re.compile(r".*:\s+file format \S+\s*|Disassembly of section \S+:\s*")
_LOCAL_REFERENCE = re.compile(r"(\d+)([bf])")


class Line(NamedTuple):
    text: str
    position: Position


class Lines:
    def __init__(self, source: Source) -> None:
        self.lines: list[Line] = []
        self._labels: dict[str, list[int]] = {}
        for number, line in numbered_lines(source):
            if comment := _COMMENT.search(line):
                line = line[: comment.start()]
            start = self._read_labels(line, source, number) if ":" in line else 0
            if code := line[start:].strip():
                position = source.position(number, line.index(code, start) + 1)
                if len(code) > _LONGEST_INSTRUCTION:
                    message = f"an instruction has more than {_LONGEST_INSTRUCTION} characters"
                    raise InputError(message, position)
                self.lines.append(Line(code, position))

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
            behind = bisect_right(places, index)
            nearest = behind - 1 if local[2] == "b" else behind
            places = places[nearest : nearest + 1] if nearest >= 0 else []
        if not places:
            message = f"there is no label {name!r}{suggestion(name, self._labels)}"
            raise InputError(message, self.lines[index].position)
        return places[0]


def numbered_lines(source: Source) -> Iterator[tuple[int, str]]:
    """With spaces for `/* */` comments, so that what follows one keeps its line and column."""

    def blanked(match: re.Match[str]) -> str:
        comment, closer = match.groups()
        if comment and not closer:
            line = text.count("\n", 0, match.start()) + 1
            raise InputError("this comment is never closed", source.position(line))
        return re.sub(r".", " ", comment) if comment else match[0]

    # To llvm-mc a carriage return by itself ends a line too, and so a comment.
    text = source.text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if "/*" in text:
        text = _STRING_OR_COMMENT.sub(blanked, text)
    for number, line in enumerate(text.split("\n"), 1):
        if len(line) > _LONGEST_LINE and not line.lstrip().startswith(".asci"):
            message = f"a line has more than {_LONGEST_LINE} characters"
            raise InputError(message, source.position(number))
        yield number, line
