"""Finds the functions in a `.ll` file as the user wrote it, without LLVM's help."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from smtsem.core.errors import InputError, Position, Source, suggestion
from smtsem.llvm.tokens import unquoted

NAME = r'(?:"[^"\n]*"|[-\w.$]+)'
NAMED_TYPE = re.compile(rf"^(%{NAME}) = type (.*)", re.MULTILINE)
_COMMENT_OR_STRING = re.compile(r'"[^"]*"|;[^\n]*|/\*.*?\*/', re.DOTALL)
_HEADER = re.compile(rf"^[ \t]*define\b[^@]*(@{NAME})\s*\(", re.MULTILINE)
_BRACKET = re.compile(r'"[^"]*"|[(){}]')
_LABEL = re.compile(rf"\s*{NAME}:")
_NOT_A_START = re.compile(r"\s*($|[\]}]|i\d+\s|#dbg_)")


@dataclass(frozen=True)
class Span:
    """Offsets of `define`, of the parameters' parentheses and of the body's braces."""

    start: int
    parameters: int
    parameters_end: int
    body: int
    end: int


class Outline:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.code = _COMMENT_OR_STRING.sub(_without_comment, source.text.replace("\r\n", "\n"))
        """The text without comments, on the same lines."""
        self.spans: dict[str, Span] = {}
        for header in _HEADER.finditer(self.code):
            name, closing = unquoted(header[1]), self._closing(header.end() - 1)
            body = self._body(closing)
            if name in self.spans or body < 0:
                problem = "has no body" if body < 0 else "is defined twice"
                raise InputError(f"@{name} {problem}", self._position(header.start(1)))
            end = self._closing(body) + 1
            self.spans[name] = Span(header.start(), header.end() - 1, closing, body, end)

    def _body(self, start: int) -> int:
        """The first brace that opens no metadata, or -1."""
        while (brace := self.code.find("{", start)) > 0 and self.code[brace - 1] == "!":
            start = self._closing(brace)
        return brace

    def _closing(self, opening: int) -> int:
        depth = 0
        for bracket in _BRACKET.finditer(self.code, opening):
            depth += (bracket[0] in ("(", "{")) - (bracket[0] in (")", "}"))
            if not depth:
                return bracket.start()
        raise InputError(f"this {self.code[opening]!r} is never closed", self._position(opening))

    def _position(self, offset: int) -> Position:
        line = self.code.count("\n", 0, offset) + 1
        return self.source.position(line, offset - self.code.rfind("\n", 0, offset))

    def position(self, name: str) -> Position:
        return self._position(self.spans[name].start)

    def text(self, name: str) -> str:
        return self.code[self.spans[name].start : self.spans[name].end]

    def choose(self, name: str | None) -> str:
        """The function that a side means."""
        if name is None and len(self.spans) == 1:
            return next(iter(self.spans))
        if name is None:
            listed = ", ".join(list(self.spans)[:5])
            problem = f"say which `function` is meant: {listed}" if listed else "no function"
            raise InputError(f"{problem} is defined here", self.source.start)
        name = name.removeprefix("@")
        if name not in self.spans:
            message = f"no function is named {name!r}{suggestion(name, self.spans)}"
            raise InputError(message, self.source.start)
        return name

    def instruction_positions(self, name: str) -> list[Position]:
        """Where each line of the body that seems to start an instruction does so."""
        span, found = self.spans[name], []
        first = self.code.count("\n", 0, span.body) + 1
        for number, line in enumerate(self.code[span.body + 1 : span.end].split("\n"), first):
            start = label.end() if (label := _LABEL.match(line)) else 0
            if not _NOT_A_START.match(line, start):
                column = len(line) - len(line[start:].lstrip()) + 1
                found.append(self.source.position(number, column))
        return found

    @cached_property
    def _gaps(self) -> list[str]:
        """The text before each function, and after the last."""
        starts = [*(span.start for span in self.spans.values()), len(self.code)]
        ends = [0, *(span.end for span in self.spans.values())]
        return [self.code[end:start] for end, start in zip(ends, starts, strict=True)]

    def _mentioned(self, text: str) -> set[str]:
        return {unquoted(word) for word in re.findall(f"@{NAME}", text)} & self.spans.keys()

    def only(self, name: str, with_body: bool = True) -> Source:
        """The module without the functions that `name` does not need. No line moves."""
        needed = {name} | self._mentioned("".join(self._gaps))
        pending = list(needed)
        while pending:
            new = self._mentioned(self.text(pending.pop())) - needed
            needed |= new
            pending += new
        if not with_body:
            needed.remove(name)
        pieces = [self._gaps[0]]
        for each, gap in zip(self.spans, self._gaps[1:], strict=True):
            text = self.text(each)
            pieces += [text if each in needed else "\n" * text.count("\n"), gap]
        return Source("".join(pieces), self.source.start)


@lru_cache(maxsize=8)
def outline_of(source: Source) -> Outline:
    return Outline(source)


def _without_comment(match: re.Match[str]) -> str:
    return match[0] if match[0][0] == '"' else "\n" * match[0].count("\n")
