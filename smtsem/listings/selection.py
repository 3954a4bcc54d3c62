"""Finds the functions of a module, and cuts out one function or a range between labels."""

import re
from dataclasses import dataclass
from itertools import islice

from smtsem.core.errors import InputError, Position, Source, Unsupported, suggestion
from smtsem.core.ops import signed
from smtsem.listings.module import (
    BRANCH,
    NO_FALL_THROUGH,
    OWN_LABEL,
    PADDING,
    RETURN,
    RETURN_JUMP,
    RETURN_LABEL,
    SYMBOL,
    Line,
    Module,
    NeedsAssembler,
)

_OFFSET = re.compile(r"-?(?:0|[1-9]\d{0,4}|0[xX][0-9a-fA-F]{1,4})")
_PLAIN_SYMBOL = re.compile(SYMBOL)
_MOST_SHARED = 250_000
"""Lines that count again for another function, whose work would grow with their square."""


@dataclass(frozen=True)
class Cut:
    source: Source
    returns: bool
    runs_off: bool
    """Some path gets to the end without a return or an s_endpgm."""


def _is_filler(line: Line) -> bool:
    """What may stand where no code gets to."""
    return line.kind == "data" or line.mnemonic in PADDING


class Selector:
    """With `exact` off, what only a proof needs is not insisted on: the values of relocations,
    and that a branch offset still fits the addresses in an edited disassembly."""

    def __init__(self, module: Module, exact: bool) -> None:
        self.module = module
        self.lines = module.lines
        self.exact = exact
        self.labels_at: dict[int, list[str]] = {}
        for name, index in module.labels.items():
            self.labels_at.setdefault(index, []).append(name)

    def functions(self) -> dict[str, range]:
        """In the file's order. Code that no symbol leads to has the empty name."""
        found: dict[str, range] = {}
        covered = shared = 0
        declares_any = not self.module.functions.isdisjoint(self.module.labels)
        for index, line in enumerate(self.lines):
            names = self._symbols_at(index)
            declared = [name for name in names if name in self.module.functions]
            fresh = index >= covered and line.kind != "edge"
            may_be_filler = declares_any or bool(found)
            if declared or (fresh and (names or not (may_be_filler and _is_filler(line)))):
                name = next(iter(declared or names), "")
                if name in found:
                    raise InputError("this code belongs to no function", line.position)
                found[name] = self.extent(index, name)
                shared += max(min(covered, found[name].stop) - index, 0)
                covered = max(covered, found[name].stop)
                if shared > _MOST_SHARED:
                    message = f"functions run on into each other for over {_MOST_SHARED} lines"
                    raise InputError(message, line.position)
        return {name: span for name, span in found.items() if not self._is_table(name, span)}

    def enclosing(self, index: int) -> str:
        return next((name for name, span in self.functions().items() if index in span), "")

    def extent(self, start: int, name: str = "") -> range:
        """Up to the declared end, or else to the first symbol that the code cannot get to."""
        declared_end = self.module.ends.get(name, -1)
        furthest, falls_through = start, True
        for index in range(start, len(self.lines)):
            line = self.lines[index]
            cut_off = not falls_through and index > furthest and declared_end < start
            if line.kind == "edge" or index == declared_end:
                break
            if cut_off and self._symbols_at(index):
                break
            target = self._target(index)
            if target is not None:
                furthest = max(furthest, target)
            falls_through = (falls_through or index <= furthest) and (
                line.mnemonic not in NO_FALL_THROUGH
            )
        return range(start, index)

    def label(self, name: str, what: str) -> int:
        labels = self.module.labels
        if name not in labels:
            hint = suggestion(name, labels)
            raise InputError(f"there is no {what} {name!r}{hint}", self.module.start)
        return labels[name]

    def between(self, first: str, last: str) -> range:
        span = range(self.label(first, "label"), self.label(last, "label"))
        if span.stop < span.start or any(self.lines[i].kind == "edge" for i in span):
            raise InputError(f"the label {last!r} does not follow {first!r}", self.module.start)
        return span

    def cut(self, span: range) -> Cut:
        targets = {index: self._target(index) for index in span}
        landings = {target for target in targets.values() if target is not None}
        rows: list[tuple[str, Position]] = []
        reachable, returns = True, False
        for index in span:
            line = self.lines[index]
            rows += self._label_rows(index, landings)
            reachable = reachable or index in landings
            if not reachable and _is_filler(line):
                continue
            returns = returns or RETURN.fullmatch(line.text) is not None
            rows.append((self._plain_text(line, targets[index], span), line.position))
            reachable = reachable and line.mnemonic not in NO_FALL_THROUGH
        if span.stop in landings:
            rows += self._label_rows(span.stop, landings)
        if returns:
            rows.append((f"{RETURN_LABEL}:", rows[-1][1]))
        origins = tuple(position for _, position in rows)
        text = "\n".join(text for text, _ in rows)
        source = Source(text, next(iter(origins), self.module.start), origins)
        return Cut(source, returns, reachable or span.stop in landings)

    def _plain_text(self, line: Line, target: int | None, span: range) -> str:
        if line.kind == "data":
            if self.module.assembled:
                message = f"{line.text.split()[-1]} is no instruction of {self.module.target}"
                raise InputError(message, line.position)
            raise NeedsAssembler("data among the instructions", line.position)
        if line.obstacle and self.exact:
            raise Unsupported(line.obstacle, line.position)
        if RETURN.fullmatch(line.text):
            return RETURN_JUMP
        if target is None:
            return line.text
        if not span.start <= target <= span.stop:
            raise Unsupported("this branch leaves the code that was chosen", line.position)
        return f"{line.mnemonic} {self._name_at(target)}"

    def _label_rows(self, index: int, landings: set[int]) -> list[tuple[str, Position]]:
        names = [name for name in self.labels_at.get(index, ()) if _PLAIN_SYMBOL.fullmatch(name)]
        if index in landings and not names:
            names = [self._name_at(index)]
        return [(f"{name}:", self.lines[index].position) for name in names]

    def _name_at(self, index: int) -> str:
        names = filter(_PLAIN_SYMBOL.fullmatch, self.labels_at.get(index, ()))
        return next(names, f"{OWN_LABEL}{index}")

    def _symbols_at(self, index: int) -> list[str]:
        return [name for name in self.labels_at.get(index, ()) if not name.startswith(".")]

    def _is_table(self, name: str, span: range) -> bool:
        """Data under a label of its own, after the code that reads it."""
        only_data = all(self.lines[index].kind == "data" for index in span)
        follows_code = any(line.kind != "edge" for line in islice(self.lines, span.start))
        return only_data and follows_code and name not in self.module.functions

    def _target(self, index: int) -> int | None:
        """The line that a branch goes to. None leaves the text to the reader of instructions."""
        line = self.lines[index]
        match = BRANCH.fullmatch(line.text) if line.kind == "instruction" else None
        if match is None:
            return None
        operand = match[2].strip('"')
        if operand in self.module.labels:
            return self.module.labels[operand]
        if _PLAIN_SYMBOL.fullmatch(operand) and operand[0] != "$":
            return None
        if not _OFFSET.fullmatch(operand):
            raise NeedsAssembler("a computed branch target", line.position)
        return self._follow(index, signed(int(operand, 0) & 0xFFFF, 16))

    def _follow(self, index: int, words: int) -> int:
        """Walks as far as an offset says, over lines whose addresses must join up."""
        branch = self.lines[index]
        if words in (0, -1):
            return index + 1 + words
        unsized = NeedsAssembler("a branch by a number of words", branch.position)
        if branch.span is None:
            raise unsized
        goal = branch.span.start + 4 + 4 * words
        step = 1 if words > 0 else -1
        edge = branch.span.stop if words > 0 else branch.span.start
        while (goal - edge) * step > 0:
            index += step
            if index < 0 or self.lines[index].kind == "edge":
                raise InputError("this branch leads out of the code", branch.position)
            span = self.lines[index].span
            joins = span is not None and (span.start if words > 0 else span.stop) == edge
            if self.exact and not joins:
                raise unsized
            if span is not None:
                if words > 0 and span.start >= goal:
                    return index
                edge = span.stop if words > 0 else span.start
        if edge != goal and self.exact:
            raise InputError("this branch leads into the middle of an instruction", branch.position)
        if words > 0:
            return index + 1
        return index if self.lines[index].span.stop > goal else index + 1  # type: ignore[union-attr]
