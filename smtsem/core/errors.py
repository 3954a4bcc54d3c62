"""Positions in users' files, and the ways in which a proof stops early."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple


class Position(NamedTuple):
    file: str
    line: int = 1
    column: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


@dataclass(frozen=True)
class Source:
    """Some text, and where its first character stands."""

    text: str
    start: Position = Position("<text>")  # noqa: RUF009
    line_starts: tuple[Position, ...] = ()
    """Where each line starts, if escapes in a string made its lines differ from the file's."""

    def position(self, line: int, column: int = 1) -> Position:
        """The place in the file of a line and column of the text, both counted from 1."""
        if 0 < line <= len(self.line_starts):
            first = self.line_starts[line - 1]
            return first._replace(column=first.column + column - 1)
        indent = self.start.column - 1 if line == 1 else 0
        return Position(self.start.file, self.start.line + line - 1, column + indent)


class SmtsemError(Exception):
    def __init__(self, message: str, position: Position | None = None) -> None:
        super().__init__(message, position)
        self.message = message
        self.position = position

    def __str__(self) -> str:
        return f"{self.position}: {self.message}" if self.position else self.message


class InputError(SmtsemError):
    """Bad input: the verdict `error`."""


class Unsupported(SmtsemError):
    """Valid input that has no semantics yet: the verdict `unsupported`."""


class Undecided(SmtsemError):
    """Out of time or past a bound: the verdict `unknown`."""


class InternalError(SmtsemError):
    """smtsem contradicts itself, so no verdict may be given."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """The tail of a message about a mistyped word; empty if nothing is near."""
    import difflib

    nearest = difflib.get_close_matches(word, list(known), n=1)
    return f"; did you mean {nearest[0]!r}?" if nearest else ""
