"""Small faults in the text of spec files: another operand, operator, width or constant."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from smtsem.pseudocode.library import SPECS, Definition, read_definitions

_OPERATORS = {
    "+": "-", "-": "+", "*": "+", "/": "*", "&": "|", "|": "&", "^": "|", "<<": ">>", ">>": "<<",
    "<": "<=", "<=": "<", ">": ">=", ">=": ">", "==": "!=", "!=": "==", "&&": "||", "||": "&&",
    "+=": "-=", "|=": "&=", "&=": "|=",
}  # fmt: skip
_OTHER_WIDTH = {"8": "16", "16": "8", "24": "16", "32": "16", "64": "32"}
_NOT_CODE = re.compile(r'//.*|"[^"]*"|\$\{\w+\}|lean_on\(.*')


class Mutant(NamedTuple):
    file: str
    """As in positions, from `specs/`."""
    block: int
    """The first line of the body that it changes."""
    line: int
    column: int
    kind: str
    old: str
    new: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column + 1}: {self.old!r} to {self.new!r}"

    def applied(self, text: str) -> str:
        lines = text.split("\n")
        line = lines[self.line - 1]
        lines[self.line - 1] = line[: self.column] + self.new + line[self.column + len(self.old) :]
        return "\n".join(lines)


def mutants_of(file: str) -> Iterator[Mutant]:
    """A template counts once, however many instructions it makes."""
    text = (SPECS / file.removeprefix("specs/")).read_text(encoding="utf-8")
    blocks = {each.template.start.line: each for each in read_definitions(text, file)}
    for start, block in blocks.items():
        lines = [] if block.kind == "rule" else block.template.text.split("\n")
        for number, line in enumerate(lines, start):
            code = _NOT_CODE.sub(lambda match: "_" * len(match[0]), line)
            for kind, match, new in _changes(code, block):
                yield Mutant(file, start, number, match.start(), kind, match[0], new)


def _changes(code: str, block: Definition) -> Iterator[tuple[str, re.Match[str], str]]:
    inputs = [each.name for each in block.parameters if each.name[0] != "D"]
    for match in re.finditer(r"(?<![.\w])\w+\b(?! =[^=]|\()", code):
        if match[0] in inputs and len(inputs) > 1:
            yield "operand", match, inputs[inputs.index(match[0]) - 1]
    for match in re.finditer(r"(?<= )[-+*/&|^<>=!]{1,2}(?= )", code):
        if match[0] in _OPERATORS:
            yield "operator", match, _OPERATORS[match[0]]
    for match in re.finditer(r"\b(min|max)(?=\()|[~!](?=[\w(])", code):
        yield "operator", match, {"min": "max", "max": "min"}.get(match[0], "")
    for match in re.finditer(r"(?<=\.[uib])\d+\b|\b\d+(?='[UIB]\()", code):
        if match[0] in _OTHER_WIDTH:
            yield "width", match, _OTHER_WIDTH[match[0]]
    for match in re.finditer(r"(?<![\w.'])(0x[0-9a-f]+|\d+)(?![\w.'])", code):
        is_width = code[match.end() :].startswith(" :") or code[: match.start()].endswith("+: ")
        yield "width" if is_width else "constant", match, str(abs(int(match[0], 0) - 1))
