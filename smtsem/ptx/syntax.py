"""Parses PTX into statements whose names are not yet resolved."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import lark

from smtsem.core.errors import InputError, Position, Source, Unsupported
from smtsem.core.grammars import load_parser, syntax_error
from smtsem.pseudocode.syntax import Syntax

NESTING_LIMIT = 100
_LONGEST_INTEGER = 80
_FLUSHING_TARGET = re.compile(r"\b(sm_1\d|map_f64_to_f32)\b")
_Tree: TypeAlias = lark.Tree[Any]


class Attribute(NamedTuple):
    """A directive such as `.align 4` or `.maxntid 256, 1, 1`, without its dot."""

    name: str
    numbers: tuple[int, ...]


@dataclass(frozen=True)
class Declaration:
    space: str
    attributes: tuple[Attribute, ...]
    name: str
    count: int | None
    """The 5 of `%r<5>`."""
    dimensions: tuple[int, ...]
    """One that is left open is 0."""
    position: Position

    def alignment(self, of_pointee: bool = False) -> int | None:
        """An `.align` after `.ptr` describes the memory that the parameter points to."""
        after_ptr = False
        for name, numbers in self.attributes:
            after_ptr |= name == "ptr"
            if name == "align" and after_ptr == of_pointee:
                if len(numbers) != 1 or numbers[0].bit_count() != 1:
                    raise InputError("an alignment is a power of two", self.position)
                return numbers[0]
        return None


@dataclass(frozen=True)
class Label:
    name: str
    position: Position
    targets: tuple[str, ...] | None = None
    """Of a label that names a list of `.branchtargets`."""


@dataclass(frozen=True)
class Statement:
    mnemonic: str
    operands: tuple[Syntax, ...]
    guard: Syntax | None
    position: Position
    text: str


Block: TypeAlias = "list[Declaration | Label | Statement | Block]"


@dataclass(frozen=True)
class Procedure:
    """An `.entry` or a `.func` with a body."""

    name: str
    is_kernel: bool
    results: tuple[Declaration, ...]
    parameters: tuple[Declaration, ...]
    tunings: tuple[Attribute, ...]
    body: Block
    position: Position


@dataclass(frozen=True)
class Module:
    procedures: dict[str, Procedure]
    outside: Block
    """What stands outside them: variables, and the statements of a fragment."""


@cache
def _parser() -> lark.Lark:
    return load_parser(Path(__file__).with_name("grammar.lark"), ["module"])


@lru_cache(maxsize=4)  # a file of many kernels is asked for once for each
def parse(source: Source) -> Module:
    try:
        tree = _parser().parse(source.text)
    except lark.UnexpectedInput as error:
        problem = syntax_error(error, source)
        if isinstance(error, lark.UnexpectedToken) and "SEMICOLON" in error.expected:
            problem.message += "; is a ';' or a ',' missing before it?"
        raise problem from None
    return _Converter(source).module(tree)


def integer(text: str, position: Position) -> int:
    """The value of an integer literal, which is written as in C."""
    digits = text.removesuffix("U")
    is_octal = digits[0] == "0" and digits.isdigit()
    if is_octal and set(digits) & {"8", "9"}:
        raise InputError(f"{text} starts with 0, but is not an octal number", position)
    if len(digits) > _LONGEST_INTEGER or (value := int(digits, 8 if is_octal else 0)) >> 64:
        raise InputError("an integer has more than 64 bits", position)
    return value


class _Converter:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.lines = source.text.split("\n")

    def position(self, token: lark.Token) -> Position:
        return self.source.position(token.line or 1, token.column or 1)

    def integer(self, token: lark.Token) -> int:
        return integer(token, self.position(token))

    def module(self, tree: _Tree) -> Module:
        module = Module({}, [])
        for child in tree.children:
            if isinstance(child, lark.Token):
                self.check_target(child)
            elif child.data != "function":
                module.outside.extend(self.block([child], 0))
            elif child.children[-1].data == "block":
                procedure = self.procedure(child)
                if module.procedures.setdefault(procedure.name, procedure) is not procedure:
                    raise InputError(f"{procedure.name} is defined twice", procedure.position)
        return module

    def check_target(self, token: lark.Token) -> None:
        if token.type == "ADDRESS_SIZE" and token.split()[1] != "64":
            raise Unsupported("addresses that do not have 64 bits", self.position(token))
        if old := _FLUSHING_TARGET.search(token):
            raise Unsupported(f"the float rules of {old[0]}", self.position(token))

    def procedure(self, tree: Any) -> Procedure:
        kind, results, name, parameters, tunings, body = tree.children
        return Procedure(
            str(name),
            kind == ".entry",
            self.parameters(results),
            self.parameters(parameters),
            self.attributes(tunings),
            self.block(body.children, 0),
            self.position(name),
        )

    def parameters(self, tree: Any) -> tuple[Declaration, ...]:
        return tuple(self.declarations(each)[0] for each in tree.children) if tree else ()

    def attributes(self, tree: Any) -> tuple[Attribute, ...]:
        return tuple(
            Attribute(name[1:], tuple(map(self.integer, numbers)))
            for name, *numbers in (attribute.children for attribute in tree.children)
        )

    def declarations(self, tree: Any) -> list[Declaration]:
        space, attributes, *declarators = tree.children
        return [
            Declaration(
                space[1:],
                self.attributes(attributes),
                str(name),
                count and self.integer(count),
                tuple(self.integer(*size.children) if size.children else 0 for size in dimensions),
                self.position(name),
            )
            for name, count, *dimensions in (each.children for each in declarators)
        ]

    def block(self, trees: list[Any], depth: int) -> Block:
        self.check_depth(depth)
        block: Block = []
        for tree in trees:
            if tree.data == "block":
                block.append(self.block(tree.children, depth + 1))
            elif tree.data == "declaration":
                block += self.declarations(tree)
            elif tree.data == "instruction":
                block.append(self.statement(*tree.children))
            else:
                name, *table = tree.children
                targets = tuple(re.findall(r"[\w$%]+", table[0])[1:]) if table else None
                block.append(Label(str(name), self.position(name), targets))
        return block

    def statement(self, guard: Any, mnemonic: lark.Token, *operands: Any) -> Statement:
        line = self.lines[(mnemonic.line or 1) - 1]
        return Statement(
            str(mnemonic),
            tuple(self.expression(operand, 0) for operand in operands),
            guard and self.expression(guard, 0),
            self.position(mnemonic),
            " ".join(line.partition("//")[0].split()),
        )

    def expression(self, tree: _Tree, depth: int) -> Syntax:
        self.check_depth(depth)
        token = next(child for child in tree.children if isinstance(child, lark.Token))
        parts = [self.expression(child, depth + 1) for child in tree.children if child is not token]
        return Syntax(str(tree.data), str(token), tuple(parts), self.position(token))

    def check_depth(self, depth: int) -> None:
        if depth > NESTING_LIMIT:
            raise InputError(f"nested more than {NESTING_LIMIT} deep", self.source.start)
