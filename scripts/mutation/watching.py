"""Hooks into lowering, to swap the body of one block and to see which statements are used."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from inspect import signature
from unittest.mock import patch

from scripts.mutation.mutants import Block, Mutant
from smtsem.core.errors import InputError
from smtsem.pseudocode.library import Definition
from smtsem.pseudocode.lowering import Lowering
from smtsem.pseudocode.syntax import Syntax, parse


@dataclass
class Seen:
    statements: set[tuple[str, int]] = field(default_factory=set)
    """The file and line of each that was lowered."""
    is_malformed: bool = False
    """Whether lowering found a mistake in a spec file."""


@cache
def _mutated(definition: Definition, mutant: Mutant) -> Syntax:
    template = replace(definition.template, text=mutant.applied(definition.template.text))
    return parse(replace(definition, template=template).source)


@contextmanager
def in_place(mutant: Mutant) -> Iterator[None]:
    """What was lowered before stays cached, so a process that proves needs to be a fresh one."""
    original = vars(Definition)["body"]

    def body(definition: Definition) -> Syntax:
        if Block.of(definition) == mutant.block:
            return _mutated(definition, mutant)
        unchanged: Syntax = original.__get__(definition)
        return unchanged

    with patch.object(Definition, "body", property(body)):
        yield


@contextmanager
def watched() -> Iterator[Seen]:
    original, seen = Lowering.run, Seen()

    def run(lowering: Lowering, block: Syntax) -> bool:
        seen.statements.update(statement.position[:2] for statement in block.parts)
        try:
            return original(lowering, block)
        except InputError as error:
            seen.is_malformed |= bool(error.position and error.position.file.startswith("specs/"))
            raise

    with patch.object(Lowering, "run", run):
        yield seen


def forget_lowered() -> None:
    """Empties smtsem's caches, but for those without a key, such as its parsers."""
    for clear in _cache_clearers(len(sys.modules)):
        clear()


@cache
def _cache_clearers(_module_count: int) -> list[Callable[[], None]]:
    modules = [module for name, module in sys.modules.items() if name.startswith("smtsem.")]
    cached = {each for m in modules for each in vars(m).values() if hasattr(each, "cache_clear")}
    return [each.cache_clear for each in cached if signature(each).parameters]
