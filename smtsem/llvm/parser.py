"""Reads one function of a module."""

import re

from smtsem.core.errors import Position, Source, Unsupported
from smtsem.llvm.canonical import canonical_text
from smtsem.llvm.inlining import with_calls_inlined, with_constants_inlined
from smtsem.llvm.instructions import InstructionParser, take_convention
from smtsem.llvm.ir import Attributes, Definition, Global, Instruction
from smtsem.llvm.layouts import LAYOUT_LINE, check_layout
from smtsem.llvm.outline import NAME, NAMED_TYPE, Outline, outline_of
from smtsem.llvm.tokens import Cursor, tokens_of, unquoted
from smtsem.llvm.triples import module_triple

_NODE = re.compile(r"^(?:attributes )?([#!]\d+) = (?:distinct )?!?\{(.*)\}$", re.MULTILINE)
_LABEL = re.compile(rf"({NAME}):")
_LINKAGE = (
    "private", "internal", "available_externally", "linkonce", "weak", "linkonce_odr", "weak_odr",
    "dso_local", "dso_preemptable", "hidden", "protected", "default", "dllexport", "dllimport",
    "unnamed_addr", "local_unnamed_addr",
)  # fmt: skip
_REPLACEABLE = re.compile(r"\b(weak|linkonce|common|externally_initialized) ")
"""What is written here need not be what the linker chooses."""
_NODE_LIMIT = 10_000
CALL_DEPTH_LIMIT = 32


def parse_function(source: Source, name: str | None) -> Definition:
    """With the functions and the constants that it uses inlined."""
    outline = outline_of(source)
    name = outline.choose(name)
    module = _Module(outline_of(outline.only(name)), outline.position(name))
    return with_constants_inlined(module.function(name))


class _Module:
    def __init__(self, outline: Outline, position: Position) -> None:
        self.outline = outline
        self.text = text = canonical_text(outline.source)
        self.position = position
        self.named_types = dict(NAMED_TYPE.findall(text))
        self._node_texts = dict(_NODE.findall(text))
        self.nodes = _Nodes(self._node_texts)
        # LLVM may respell a quoted name, but it keeps the order of definitions.
        bodies = re.findall(r"^define .*?^}$", text, re.MULTILINE | re.DOTALL)
        self._bodies = dict(zip(outline.spans, bodies, strict=False))
        self._parsed: dict[str, Definition] = {}

    def function(self, name: str, callers: tuple[str, ...] = ()) -> Definition:
        if name in self._parsed:
            return self._parsed[name]
        layout, triple = "".join(LAYOUT_LINE.findall(self.text)), module_triple(self.text) or ""
        check_layout(layout, triple, self._bodies[name], self.position)
        header, *body = self._bodies[name].split("\n")
        definition = self._header(header, name)
        self._body(definition, "\n".join(body[:-1]), self.outline.instruction_positions(name))
        callees = {}
        for call in (each for each in definition.instructions() if each.calls_function):
            if call.detail not in self._bodies:
                call.callee_attributes = self._declared(call)
            elif call.detail in (*callers, name) or len(callers) == CALL_DEPTH_LIMIT:
                message = f"a call to @{call.detail} that is recursive or {CALL_DEPTH_LIMIT} deep"
                raise Unsupported(message, call.position)
            elif _REPLACEABLE.search(self._bodies[call.detail].partition("@")[0]):
                raise Unsupported(f"a call to @{call.detail}, which is weak", call.position)
            else:
                callees[call.detail] = self.function(call.detail, (*callers, name))
        self._parsed[name] = with_calls_inlined(definition, callees) if callees else definition
        return self._parsed[name]

    def _declared(self, call: Instruction) -> tuple[str, ...]:
        pattern = rf'^declare [^@\n]*@"?{re.escape(call.detail)}"?\(.*'
        found = re.search(pattern, self.text, re.MULTILINE)
        if not found:
            raise Unsupported(f"a call to @{call.detail}, which is no function", call.position)
        parser, tokens = self._parser(found[0], call.position), list[str]()
        parser.expect("declare")
        while parser.next:
            if parser.at_type():
                parser.type()
            elif parser.next[0] == "#":
                tokens += self.nodes[parser.take()]
            elif (token := parser.take())[0].isalpha() and token not in _LINKAGE:
                tokens.append(token)
        return tuple(tokens)

    def _parser(self, text: str, position: Position) -> InstructionParser:
        return InstructionParser(text, position, self.named_types, self.nodes)

    def _header(self, line: str, name: str) -> Definition:
        position = self.outline.position(name)
        parser = self._parser(line, position)
        parser.expect("define")
        leading = {key: it for key, it in parser.attributes().items() if key not in _LINKAGE}
        convention = take_convention(leading)
        result = parser.type()
        parser.take()
        parser.expect("(")
        parameters = parser.listed(parser.operand, ")")
        for parameter in parameters:
            if tokens := parameter.attributes.get("byref"):
                parameter.referenced = self._parser(" ".join(tokens), position).type()
        attributes: Attributes = {}
        metadata = {}
        while (token := parser.take()) != "{":
            if token[0] == "#":
                attributes = Cursor(self._node_texts[token], self.position, {}).attributes()
            elif token[0] == "!":
                metadata[token[1:]] = self.nodes[parser.take()]
            elif token in ("prefix", "prologue", "personality"):
                raise Unsupported(f"a function with a {token}", self.position)
        return Definition(
            name, position, convention, result, leading, parameters, attributes, metadata
        )

    def _body(self, definition: Definition, text: str, positions: list[Position]) -> None:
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
        pattern = rf"^{re.escape(token)} = ([\w ()]*?)\b(global|constant) (.*)"
        found = re.search(pattern, self.text, re.MULTILINE)
        if not found or re.search("extern_weak|thread_local", found[1]):
            raise Unsupported(f"the address of {token}", position)
        keywords, is_constant, parser = (
            found[1],
            found[2] == "constant",
            self._parser(found[3], position),
        )
        type_, initial, is_declaration = parser.type(), None, "external " in keywords
        if is_constant and not is_declaration and not _REPLACEABLE.search(keywords):
            initial = parser.value(type_)
        if parser.globals:
            raise Unsupported(f"{token}, which holds an address", position)
        space = re.search(r"addrspace\((\d+)\)", keywords)
        alignment = re.search(r", align (\d+)[^\"]*$", found[3])
        return Global(
            type_,
            parser.pointer(int(space[1]) if space else 0).space,
            int(alignment[1]) if alignment else type_.alignment,
            is_declaration,
            is_constant or bool(re.search("private|internal", keywords)),
            initial,
        )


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
