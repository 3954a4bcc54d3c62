"""Expands `each`. A wide range stays symbolic for as long as the front ends can bear it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from math import prod
from typing import TypeAlias, TypeVar

from smtsem import holes
from smtsem.core.errors import InputError, Position, SmtsemError, Source, suggestion
from smtsem.core.locations import Location
from smtsem.core.proof import COMBINATION_LIMIT, Proof, Side
from smtsem.holes import Hole, Integer, NeedsValue, calculate
from smtsem.pseudocode.syntax import Syntax, parse

T = TypeVar("T")
Item: TypeAlias = int | str
Box: TypeAlias = Mapping[str, Sequence[Item]]

_NARROW = 8
_PLACEHOLDER = re.compile(r"\$\{([^}\n]*)(\}?)")
_GLUED_BEFORE, _GLUED_AFTER = re.compile(r"[\w.'}]"), re.compile(r"[\w.'$]")
_TAKE_HOLES = ("asm", "pseudocode", "ptx")


@dataclass(frozen=True)
class Instance:
    """A proof with each name given one item, or a range of them."""

    proof: Proof
    holes: Sequence[Hole] = ()
    items: Box = field(default_factory=dict)
    inputs: Mapping[str, Location] = field(default_factory=dict)
    """For a name with a range, the input that says how far into it the item is."""


def instances(proof: Proof, build: Callable[[Instance], T]) -> Iterator[T | SmtsemError]:
    """What `build` makes of each part of the combinations, or why it could not."""
    pending: list[Iterator[Box]] = [iter([proof.each])]
    while pending:
        box = next(pending[-1], None)
        if box is None:
            pending.pop()
        elif listed := [name for name, items in box.items() if _is_listed(items)]:
            pending.append(_one_by_one(box, listed, proof.position))
        else:
            try:
                yield build(_Filler(box).instance(proof) if box else Instance(proof))
            except _NeedsText as need:
                pending.append(_one_by_one(box, sorted(need.names), proof.position))
            except NeedsValue as need:
                pending.append(_halves(box, max(need.names, key=lambda name: _count(box[name]))))
            except SmtsemError as error:
                error.message += describe(box)
                yield error


def describe(box: Box) -> str:
    """The tail of a message that says which combinations are meant."""
    spans = [
        f"{name} = {items[0]}" + (f"..{items[-1]}" if items[1:] else "")
        for name, items in box.items()
    ]
    return f" (for {', '.join(spans)})" if spans else ""


def _count(items: Sequence[Item]) -> int:
    return items[-1] - items[0] + 1 if isinstance(items, range) else len(items)


def _is_listed(items: Sequence[Item]) -> bool:
    return _count(items) > 1 and (not isinstance(items, range) or _count(items) <= _NARROW)


def _one_by_one(box: Box, names: list[str], position: Position) -> Iterator[Box]:
    if prod(_count(box[name]) for name in names) > COMBINATION_LIMIT:
        message = f"more than {COMBINATION_LIMIT} combinations of {', '.join(names)} to enumerate"
        raise InputError(message, position)
    return ({**box, names[0]: [item]} for item in box[names[0]])


def _halves(box: Box, name: str) -> Iterator[Box]:
    middle = _count(box[name]) // 2
    return ({**box, name: half} for half in (box[name][:middle], box[name][middle:]))


class _NeedsText(NeedsValue):
    """A hole stands where only text will do, as in a mnemonic or a register's name."""


@lru_cache(maxsize=1024)
def _parsed(text: str, position: Position) -> Syntax:
    # In pseudocode `//` would start a comment, and silently drop the divisor.
    return parse(Source(text.replace("//", "/ "), position), "expression")


class _Filler:
    def __init__(self, box: Box) -> None:
        self.box = box
        self.holes: list[Hole] = []
        self.inputs: dict[str, Location] = {}
        self.values: dict[str, Item | Hole] = {}
        for name, items in box.items():
            if isinstance(items, range) and _count(items) > 1:
                self.inputs[name], self.values[name] = holes.variable(name, items[0], items[-1])
            else:
                self.values[name] = items[0]

    def instance(self, proof: Proof) -> Instance:
        def name(text: str) -> str:
            return self.filled(Source(text, proof.position)).text

        def side(old: Side) -> Side:
            source = self.filled(old.source, old.language in _TAKE_HOLES)
            target, function = old.target and name(old.target), old.function and name(old.function)
            labels = old.labels and (name(old.labels[0]), name(old.labels[1]))
            return replace(old, source=source, target=target, function=function, labels=labels)

        filled = replace(
            proof,
            before=proof.before and side(proof.before),
            after=side(proof.after),
            target=proof.target and name(proof.target),
            assume=tuple(self.filled(each, True) for each in proof.assume),
            ensure=tuple(self.filled(each, True) for each in proof.ensure),
            scratch=tuple(map(self.filled, proof.scratch)),
            outputs=proof.outputs and tuple(map(self.filled, proof.outputs)),
            bind={key: name(register) for key, register in proof.bind.items()},
            each={},
        )
        return Instance(filled, self.holes, self.box, self.inputs)

    def filled(self, source: Source, takes_holes: bool = False) -> Source:
        text = source.text

        def fill(match: re.Match[str]) -> str:
            start, end = match.span()
            line, column = text.count("\n", 0, start) + 1, start - text.rfind("\n", 0, start)
            position = source.position(line, column + 2)
            if not match[2]:
                raise InputError("${ is not closed", position)
            value = self.evaluate(_parsed(match[1], position))
            if not isinstance(value, Hole):
                return str(value)
            glued = (start and _GLUED_BEFORE.match(text, start - 1)) or _GLUED_AFTER.match(
                text, end
            )
            if glued or not takes_holes:
                raise _NeedsText(value)
            self.holes.append(value)
            return f"${len(self.holes) - 1}".ljust(end - start)

        return replace(source, text=_PLACEHOLDER.sub(fill, text)) if "${" in text else source

    def evaluate(self, syntax: Syntax) -> Item | Hole:
        try:
            return self._evaluate(syntax)
        except InputError as error:
            error.position = error.position or syntax.position
            raise

    def integer(self, syntax: Syntax) -> Integer:
        value = self.evaluate(syntax)
        try:
            return int(value, 0) if isinstance(value, str) else value
        except ValueError:
            raise InputError(f"{value!r} is not an integer", syntax.position) from None

    def _evaluate(self, syntax: Syntax) -> Item | Hole:
        kind, text, parts = syntax.kind, syntax.text, syntax.parts
        if kind == "name":
            if text not in self.values:
                raise InputError(f"each has no name {text!r}{suggestion(text, self.values)}")
            return self.values[text]
        if kind == "number" and re.fullmatch(r"\d+|0[xX][\da-fA-F]+|0[bB][01]+", text):
            return int(text) if text.isdigit() else int(text, 0)
        if kind == "unary":
            symbol, left = {"!": ("==", 0), "~": ("-", -1)}.get(text, (text, 0))
            return calculate(symbol, left, self.integer(parts[0]))
        if kind == "binary":
            a, b = map(self.integer, parts)
            if text in ("&&", "||"):
                return calculate(text[0], calculate("!=", a, 0), calculate("!=", b, 0))
            return calculate(text.replace("<>", "!="), a, b)
        if kind == "conditional":
            test = calculate("!=", self.integer(parts[0]), 0)
            if isinstance(test, int):
                return self.evaluate(parts[1 if test else 2])
            yes, no = self.evaluate(parts[1]), self.evaluate(parts[2])
            if isinstance(yes, str) or isinstance(no, str):
                raise NeedsValue(test)
            return holes.either(test, yes, no)
        if kind == "call" and parts[0].text in ("min", "max") and len(parts) == 3:
            a, b = map(self.integer, parts[1:])
            first = calculate("<" if parts[0].text == "min" else ">", a, b)
            return holes.either(first, a, b) if isinstance(first, Hole) else a if first else b
        if kind in ("index", "slice"):
            whole, high, low = (self.integer(part) for part in (*parts[:2], parts[-1]))
            mask = calculate("-", calculate("<<", 2, calculate("-", high, low)), 1)
            return calculate("&", calculate(">>", whole, low), mask)
        raise InputError("only integers, names, operators, min and max may stand in ${...}")
