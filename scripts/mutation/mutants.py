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
_DESTINATION = re.compile(r"D\d?")
_NOT_CODE = re.compile(r'//.*|"[^"]*"|\$\{\w+\}|lean_on\(.*')


class Block(NamedTuple):
    """Where the body of an instruction or a function starts."""

    file: str
    line: int

    @classmethod
    def of(cls, definition: Definition) -> "Block":
        return cls(definition.template.start.file, definition.template.start.line)


class Mutant(NamedTuple):
    block: Block
    statement: int
    """The line of a statement that is lowered whenever the changed line is."""
    line: int
    column: int
    old: str
    new: str

    def __str__(self) -> str:
        return f"{self.block.file}:{self.line}:{self.column + 1}: {self.old!r} to {self.new!r}"

    def applied(self, body: str) -> str:
        lines, index = body.split("\n"), self.line - self.block.line
        line = lines[index]
        lines[index] = line[: self.column] + self.new + line[self.column + len(self.old) :]
        return "\n".join(lines)


def all_mutants() -> Iterator[Mutant]:
    """A file named manuals.isa defines nothing: it is the audit's own reading of the manuals."""
    for path in sorted(SPECS.rglob("*.isa")):
        if path.name != "manuals.isa":
            yield from _mutants_of(f"specs/{path.relative_to(SPECS).as_posix()}")


def _mutants_of(file: str) -> Iterator[Mutant]:
    """A template counts once, however many instructions it makes."""
    text = (SPECS / file.removeprefix("specs/")).read_text(encoding="utf-8")
    blocks = {each.template.start.line: each for each in read_definitions(text, file)}
    for start, block in blocks.items():
        if block.kind == "rule":
            continue
        arms = (part for part in block.body.walk() if part.kind == "block")
        statements = {statement.position.line for arm in arms for statement in arm.parts}
        for number, line in enumerate(block.template.text.split("\n"), start):
            code = _NOT_CODE.sub(lambda match: "_" * len(match[0]), line)
            for match, new in _changes(code, block):
                statement = number if number in statements else min(statements)
                yield Mutant(Block(file, start), statement, number, match.start(), match[0], new)


def _changes(code: str, block: Definition) -> Iterator[tuple[re.Match[str], str]]:
    """In turn: operands, operators, widths and constants."""
    inputs = [each.name for each in block.parameters if not _DESTINATION.fullmatch(each.name)]
    for match in re.finditer(r"(?<![.\w])\w+\b(?! =[^=]|\()", code):
        if match[0] in inputs and len(inputs) > 1:
            yield match, inputs[inputs.index(match[0]) - 1]
    for match in re.finditer(r"(?<= )[-+*/&|^<>=!]{1,2}(?= )", code):
        if match[0] in _OPERATORS:
            yield match, _OPERATORS[match[0]]
    for match in re.finditer(r"\b(min|max)(?=\()|[~!](?=[\w(])", code):
        yield match, {"min": "max", "max": "min"}.get(match[0], "")
    for match in re.finditer(r"(?<=\.[uib])\d+\b|\b\d+(?='[UIB]\()", code):
        if match[0] in _OTHER_WIDTH:
            yield match, _OTHER_WIDTH[match[0]]
    for match in re.finditer(r"(?<![\w.'])(0x[0-9a-f]+|\d+)(?![\w.'])", code):
        yield match, str(abs(int(match[0], 0) - 1))
