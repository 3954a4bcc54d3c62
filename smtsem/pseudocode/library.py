"""The definitions in `specs/`: indexed by a scan of their headers, and parsed on first use."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from pathlib import Path
from typing import NamedTuple

import smtsem.specs
from smtsem.core.errors import InputError, Position, Source
from smtsem.core.targets import target_set
from smtsem.pseudocode.stored import Packing, Table, stored_table
from smtsem.pseudocode.syntax import Syntax, parse

SPECS = Path(smtsem.specs.__file__).parent
_BLOCK = re.compile(
    r"^(?P<each>(?:each .*\n(?: .*\n)*)*)(?P<kind>instruction|function|rule|ptx) "
    r"(?P<header>(?:.*,\n)*.*)\n(?P<body>(?:(?: .*)?\n)*)end$",
    re.MULTILINE,
)
_STRAY = re.compile(r"^(?!\s*//|\s*$).+", re.MULTILINE)
_EACH = re.compile(r"each (.*?) in (.*(?:\n .*)*)")


class Parameter(NamedTuple):
    name: str
    type: str = ""
    traits: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Definition:
    """One block of a spec file, with one choice for the names of its `each` lines."""

    kind: str
    template: Source
    """The body, before `each` names are replaced."""
    header_template: str
    choices: tuple[tuple[str, str], ...] = ()

    def _filled(self, text: str) -> str:
        for name, value in self.choices:
            text = text.replace(name, value)
        return text

    @cached_property
    def header(self) -> str:
        return self._filled(self.header_template)

    @cached_property
    def source(self) -> Source:
        return Source(self._filled(self.template.text), self.template.start)

    @property
    def names(self) -> list[tuple[str, str]]:
        """Each name, with the targets on which it stands for this definition."""
        names = []
        listed = self._filled(self.header_template.partition("(")[0])
        for item in listed.partition(" as ")[0].split(","):
            name, _, targets = item.strip().partition(" on ")
            names.append((name, targets or ".."))
        return names

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        listed = self.header.partition("(")[2].partition(")")[0]
        items = [item.replace(":", " ").split() for item in listed.split(",")]
        return tuple(Parameter(w[0], "".join(w[1:2]), tuple(w[2:])) for w in items if w)

    @cached_property
    def traits(self) -> tuple[str, ...]:
        """The words after `as`. An instruction's first is its encoding; a rule's is its kind."""
        return tuple(self.header.partition(" as ")[2].replace(",", " ").split())

    @cached_property
    def body(self) -> Syntax:
        return parse(self.source)

    def __str__(self) -> str:
        return f"{self.kind} {self.header}\n{self.source.text}end"


def read_definitions(text: str, file: str) -> Iterator[Definition]:
    line, scanned = 1, 0
    for block in _BLOCK.finditer(text):
        _check_gap(text[scanned : block.start()], Position(file, line))
        line += text.count("\n", scanned, block.start("body"))
        body = Source(block["body"], Position(file, line))
        line, scanned = line + block["body"].count("\n"), block.end()
        axes = [_axis(*each) for each in _EACH.findall(block["each"])]
        for rows in product(*axes):
            yield Definition(block["kind"], body, block["header"], sum(rows, ()))
    _check_gap(text[scanned:], Position(file, line))


def _axis(names: str, rows: str) -> list[tuple[tuple[str, str], ...]]:
    """The choices of `each T in u32 i32` or of `each NAME, OP in (lt, <) (gt, >)`."""
    holes = [f"${{{name.strip()}}}" for name in names.split(",")]
    items = re.findall(r"\(((?:[^()]|\([^()]*\))*)\)", rows) if len(holes) > 1 else rows.split()
    return [tuple(zip(holes, map(str.strip, item.split(",")), strict=True)) for item in items]


def _check_gap(text: str, start: Position) -> None:
    """Only comments may stand between blocks, so a malformed block is never passed over."""
    if stray := _STRAY.search(text):
        position = start._replace(line=start.line + text.count("\n", 0, stray.start()))
        raise InputError("expected a block with an indented body, closed by `end`", position)


_Versions = list[tuple[str, Definition]]
"""The definitions of one name, each with its targets."""
_PACKING = Packing(Definition, Parameter, Position, Source, Syntax)


class Library:
    def __init__(self, folder: Path) -> None:
        self._texts = {
            f"specs/{path.relative_to(folder).as_posix()}": path.read_text(encoding="utf-8")
            for path in sorted(folder.rglob("*.isa"))
        }
        self._stored: Table | None = None
        self._used: dict[tuple[str, str], _Versions] = {}

    @cached_property
    def _index(self) -> dict[tuple[str, str], _Versions]:
        index: dict[tuple[str, str], _Versions] = {}
        for file, text in self._texts.items():
            for definition in read_definitions(text, file):
                for name, targets in definition.names:
                    index.setdefault((definition.kind, name), []).append((targets, definition))
        return index

    def load_parsed(self) -> None:
        """For a process that is about to prove. The first time ever, this takes a second."""
        self._stored = stored_table([*self._texts, *self._texts.values()], self._parsed)

    def _parsed(self) -> Table:
        for (kind, _), versions in self._index.items():
            for _, definition in versions if kind != "rule" else ():
                with suppress(InputError):  # reported if the definition is used
                    _ = definition.parameters, definition.traits, definition.body
        return {key: _PACKING.packed(versions) for key, versions in self._index.items()}

    def _versions(self, kind: str, name: str) -> _Versions:
        key = kind, name
        if key not in self._used:
            if key not in (self._stored or self._index):
                return []
            stored = self._stored
            self._used[key] = _PACKING.unpacked(stored[key]) if stored else self._index[key]
        return self._used[key]

    def find(self, kind: str, name: str, target: str) -> Definition | None:
        """The instruction, function or rule of that name on a target."""
        found = [d for on, d in self._versions(kind, name) if target in target_set(on)]
        if len(found) > 1:
            raise InputError(f"{name} is defined twice for {target}", found[1].template.start)
        return found[0] if found else None

    def names(self, kind: str) -> list[str]:
        return [name for its_kind, name in self._stored or self._index if its_kind == kind]

    def versions(self, kind: str, name: str) -> list[Definition]:
        """Its definitions on all targets."""
        return [definition for _, definition in self._versions(kind, name)]


@cache
def library() -> Library:
    return Library(SPECS)
