"""Reads one function of a module."""

import re

from smtsem.core.errors import Position, Source, Unsupported
from smtsem.llvm.canonical import canonical_text
from smtsem.llvm.instructions import InstructionParser
from smtsem.llvm.ir import Attributes, Definition, Global
from smtsem.llvm.outline import NAME, outline_of
from smtsem.llvm.tokens import Cursor, tokens_of, unquoted
from smtsem.llvm.types import POINTER_WIDTHS

_NAMED_TYPE = re.compile(rf"^(%{NAME}) = type (.*)", re.MULTILINE)
_NODE = re.compile(r"^(?:attributes )?([#!]\d+) = (?:distinct )?!?\{(.*)\}$", re.MULTILINE)
_LAYOUT = re.compile(r'^target datalayout = "(.*)"', re.MULTILINE)
_LABEL = re.compile(rf"({NAME}):")
_LINKAGE = (
    "private", "internal", "available_externally", "linkonce", "weak", "linkonce_odr", "weak_odr",
    "dso_local", "dso_preemptable", "hidden", "protected", "default",
)  # fmt: skip
_HARMLESS_LAYOUT = re.compile(r"e|[mnSAGPF].*|i64:64|[fv]\d+:\d+|i(8|16):\d+:32|i128:128")


def parse_function(source: Source, name: str | None) -> Definition:
    outline = outline_of(source)
    name = outline.choose(name)
    alone = outline.only(name)
    module = _Module(canonical_text(alone), outline.position(name))
    # LLVM may respell a quoted name, but it keeps the order of definitions.
    index = list(outline_of(alone).spans).index(name)
    header, *body = re.findall(r"^define .*?^}$", module.text, re.M | re.S)[index].split("\n")
    definition = module.header(header, name)
    module.body(definition, "\n".join(body[:-1]), outline.instruction_positions(name))
    return definition


class _Module:
    def __init__(self, text: str, position: Position) -> None:
        self.text = text
        self.position = position
        self.named_types = dict(_NAMED_TYPE.findall(text))
        self._node_texts = dict(_NODE.findall(text))
        self.nodes = _Nodes(self._node_texts)
        self._check_layout()

    def _check_layout(self) -> None:
        for item in "".join(_LAYOUT.findall(self.text)).split("-"):
            if pointer := re.match(r"p(\d*):(\d+)", item):
                width = int(pointer[2])
                agrees = POINTER_WIDTHS.get(int(pointer[1] or 0), width) == width
            else:
                agrees = not item or bool(_HARMLESS_LAYOUT.fullmatch(item))
            if not agrees:
                raise Unsupported(f"{item!r} in the data layout", self.position)

    def _parser(self, text: str, position: Position) -> InstructionParser:
        return InstructionParser(text, position, self.named_types, self.nodes)

    def header(self, line: str, name: str) -> Definition:
        parser = self._parser(line, self.position)
        parser.expect("define")
        leading = {key: it for key, it in parser.attributes().items() if key not in _LINKAGE}
        conventions = [key for key in leading if re.fullmatch(r"amdgpu_\w+|\w*cc|\w+_kernel", key)]
        for convention in conventions:
            del leading[convention]
        result = parser.type()
        parser.take()
        parser.expect("(")
        parameters = parser.listed(parser.operand, ")")
        attributes: Attributes = {}
        metadata = {}
        while (token := parser.take()) != "{":
            if token[0] == "#":
                attributes = Cursor(self._node_texts[token], self.position, {}).attributes()
            elif token[0] == "!":
                metadata[token[1:]] = self.nodes[parser.take()]
            elif token in ("prefix", "prologue", "personality"):
                raise Unsupported(f"a function with a {token}", self.position)
        convention = conventions[0] if conventions else "ccc"
        return Definition(
            name, self.position, convention, result, leading, parameters, attributes, metadata
        )

    def body(self, definition: Definition, text: str, positions: list[Position]) -> None:
        joined = re.sub(
            r"\[\n.*?^  \]", lambda it: " ".join(it[0].split()), text, flags=re.M | re.S
        )
        lines = [line for line in joined.split("\n") if line and "#dbg_" not in line[:9]]
        if len(positions) != sum(line[0] == " " for line in lines):
            positions = []
        places = iter(positions)
        label = str(sum(parameter.name.isdecimal() for parameter in definition.parameters))
        for line in lines:
            if found := _LABEL.match(line):
                label = found[1].strip('"')
                continue
            parser = self._parser(line, next(places, self.position))
            definition.blocks.setdefault(label, []).append(parser.instruction())
            for token in parser.globals:
                definition.globals[unquoted(token)] = self._global(token, parser.position)

    def _global(self, token: str, position: Position) -> Global:
        pattern = rf"^{re.escape(token)} = .*?(?:addrspace\((\d+)\) .*?)?\b(?:global|constant) (.*)"
        found = re.search(pattern, self.text, re.MULTILINE)
        if not found:
            raise Unsupported(f"the address of {token}", position)
        return Global(Cursor(found[2], position, self.named_types).type(), int(found[1] or 0))


class _Nodes(dict[str, tuple[str, ...]]):
    """The tokens of metadata nodes and attribute groups, with inner nodes written out."""

    def __init__(self, texts: dict[str, str]) -> None:
        super().__init__()
        self._texts = texts

    def __missing__(self, name: str) -> tuple[str, ...]:
        self[name] = ()  # A node may contain itself.
        tokens: list[str] = []
        for token in tokens_of(self._texts.get(name, "")):
            tokens += ["{", *self[token], "}"] if token in self._texts else [token]
        self[name] = tuple(tokens[:_NODE_LIMIT])
        return self[name]


_NODE_LIMIT = 10_000
