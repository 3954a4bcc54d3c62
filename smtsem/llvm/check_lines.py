"""Rebuilds a function from the CHECK lines that update_test_checks writes."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from smtsem.core.errors import Position, Source, Unsupported
from smtsem.llvm.captures import Captures
from smtsem.llvm.outline import NAME, NAMED_TYPE, Outline
from smtsem.llvm.tokens import unquoted

_DIRECTIVE = re.compile(r"\s*;+\s*([\w-]+?)(?:-(LABEL|NEXT|SAME|EMPTY|NOT|DAG|COUNT-\d+))?:(.*)")
_FUNCTION = re.compile(rf"@{NAME}(?=\s*(?:\(|$))")
_LABEL = re.compile(rf"(?:{NAME}:|\[\[[^]]*\]\]:|\[\[[^]]*:\]\])\s*(?:;.*)?$")
_AT_MODULE_LEVEL = re.compile(r"attributes |@|!|\[\[\w+(?::!.*?)?\]\] = (?:distinct )?!")


class Line(NamedTuple):
    number: int
    kind: str
    text: str


class Checks:
    def __init__(self, outline: Outline, prefixes: Collection[str]) -> None:
        self.outline = outline
        self._functions: dict[tuple[str, str], list[Line]] = {}
        self._module_level: dict[str, list[Line]] = {prefix: [] for prefix in prefixes}
        current: dict[str, list[Line]] = {}
        for number, text in enumerate(outline.source.text.split("\n"), 1):
            found = _DIRECTIVE.match(text)
            if not found or found[1] not in prefixes:
                continue
            prefix, line = found[1], Line(number, found[2] or "", found[3].strip())
            if line.kind == "LABEL":
                current[prefix] = [line]
                if function := _FUNCTION.search(line.text):
                    self._functions[unquoted(function[0]), prefix] = current[prefix]
            elif not line.kind and _AT_MODULE_LEVEL.match(line.text):
                self._module_level[prefix].append(line)
            elif line.kind != "EMPTY" and not line.text.startswith("Function Attrs:"):
                current.setdefault(prefix, []).append(line)

    def prefix_for(self, name: str, prefixes: Sequence[str]) -> str:
        """That of a run's prefixes under which a function is checked."""
        return next((each for each in prefixes if (name, each) in self._functions), prefixes[-1])

    def module(self, name: str, prefix: str) -> Source:
        """The test with the function replaced. Each instruction stands on its CHECK line."""
        if (name, prefix) not in self._functions:
            raise Unsupported(f"@{name} has no {prefix}-LABEL line; --opt does without CHECK lines")
        label, *body = _joined(self._functions[name, prefix])
        if not body:
            raise Unsupported(f"no {prefix} lines give the body of @{name}", self._at(label))
        for line in body:
            if line.kind != "NEXT" and (line.kind or not _LABEL.match(line.text)):
                message = "CHECK lines that may leave out part of the function; try --opt"
                raise Unsupported(message, self._at(line))
        outline, span = self.outline, self.outline.spans[name]
        captures = Captures(
            outline.code[span.parameters + 1 : span.parameters_end],
            [line.text for line in self._module_level[prefix]],
            [name for name, _ in NAMED_TYPE.findall(outline.code)],
        )
        is_whole = label.text.startswith("define") and label.text.endswith("{")
        header = captures.header(
            label.text if is_whole else None, outline.code[span.start : span.body], self._at(label)
        )
        texts = captures.body([(line.text, self._at(line)) for line in body])
        for line, text in zip(body, texts, strict=True):
            for symbol in re.findall(rf"@(?!llvm\.){NAME}", text):
                if not re.search(rf"{re.escape(symbol)}(?![-\w.$])", outline.code):
                    raise Unsupported(
                        f"{symbol}, which only opt declares; try --opt", self._at(line)
                    )
        rest_of_module = outline.only(name, with_body=False)
        lines = rest_of_module.text.split("\n")
        lines[label.number - 1] = header + " {"
        for line, text in zip(body, texts, strict=True):
            lines[line.number - 1] = text
        lines[body[-1].number - 1] += "" if body[-1].text == "}" else " }"
        return replace(rest_of_module, text="\n".join([*lines, *captures.definitions]))

    def _at(self, line: Line) -> Position:
        return self.outline.source.position(line.number)


def _joined(lines: list[Line]) -> list[Line]:
    """With each -SAME line at the end of the one before it."""
    joined: list[Line] = []
    for line in lines:
        if line.kind == "SAME":
            joined[-1] = joined[-1]._replace(text=f"{joined[-1].text} {line.text}")
        else:
            joined.append(line)
    return joined
