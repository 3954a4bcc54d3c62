"""TOML values that know where they stand in their file.

`tomllib` gives the values but no positions, so a scan of the tokens supplies those.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from smtsem.core.errors import InputError, Position, Source

NESTING_LIMIT = 32
LENGTH_LIMIT = 16 << 20
"""Lower than for other files, because no timeout guards the reading of TOML."""
VALUES_LIMIT = 1_200_000

KeyPath: TypeAlias = tuple[str | int, ...]

_TOKEN = re.compile(
    r"""
    \#[^\n]*+
    | (?P<string> '{3} (?: [^']++ | '(?!'') )*+ '{0,5}
                | "{3} (?: [^"\\]++ | \\. | "(?!"") )*+ "{0,5}
                | '[^'\n]*+'? | "(?: [^"\\\n]++ | \\. )*+"? )
    | (?P<mark> [][{}=,.\n] )
    | (?P<word> [^][{}=,.\s\#'"]++ )
    """,
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"(?P<newline>\n|\\n|\\u000[aA]|\\U0000000[aA])|\\.", re.DOTALL)
_CONTINUATION = re.compile(r"(?:\\[ \t]*\n\s*)*")
_TOML_PLACE = re.compile(r" \(at (?:line (\d+), column (\d+)|end of document)\)$")


@dataclass(frozen=True)
class Value:
    """A value of a TOML document, or of the same shape from flags or from Python."""

    data: Any
    places: "Places | Position"
    path: KeyPath = ()

    @property
    def key_position(self) -> Position:
        return self.places if isinstance(self.places, Position) else self.places.of_key(self.path)

    @property
    def position(self) -> Position:
        return self.places if isinstance(self.places, Position) else self.places.of_value(self.path)

    def __getitem__(self, key: str | int) -> "Value":
        return Value(self.data[key], self.places, (*self.path, key))

    def source(self) -> Source:
        """This string, with the true place of each of its lines."""
        if isinstance(self.places, Position):
            label = ".".join(str(key) for key in self.path if isinstance(key, str))
            return Source(self.data, Position(f"<{label}>"))
        return self.places.source(self.path, self.data)


def parse_document(source: Source) -> Value:
    if len(source.text) > LENGTH_LIMIT:
        message = f"a proof file may not be larger than the limit of {LENGTH_LIMIT >> 20} MiB"
        raise InputError(message, source.start)
    places = Places(source)  # first, because it enforces the limits
    import tomllib  # A claim from flags or from Python needs none.

    try:
        return Value(tomllib.loads(source.text), places)
    except ValueError as error:
        message, position = str(error), source.start
        if place := _TOML_PLACE.search(message):
            message = message[: place.start()]
            line = int(place[1] or source.text.rstrip().count("\n") + 1)
            column = int(place[2] or 1)
            position = source.position(line, column)
            message += quoted(source.text.split("\n")[line - 1][column - 1 :])
        raise InputError(f"not valid TOML: {message}", position) from None


def quoted(rest_of_line: str) -> str:
    """The tail of a syntax error. Escapes show what only looks like a space or a quote."""
    return f" at {rest_of_line[:20]!a}" if rest_of_line else ""


class Places:
    """Where each key and value starts. On text that is not TOML they mean nothing."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", source.text))]
        self._keys: dict[KeyPath, int] = {}
        self._values: dict[KeyPath, tuple[int, int]] = {}
        self._table_counts: dict[KeyPath, int] = {}
        self._tokens: Iterator[re.Match[str]] = (
            token for token in _TOKEN.finditer(source.text) if token.lastgroup
        )
        self._scan()

    def of_key(self, path: KeyPath) -> Position:
        if path in self._keys:
            return self._at(self._keys[path])
        return self._at(self._values.get(path, (0, 0))[0])

    def of_value(self, path: KeyPath) -> Position:
        return self._at(self._values[path][0]) if path in self._values else self.of_key(path)

    def source(self, path: KeyPath, text: str) -> Source:
        raw = self._source.text
        quote, end = self._values[path]
        start = quote + 1
        if raw.startswith(("'''", '"""'), quote):
            start = quote + 3 + raw.startswith("\n", quote + 3)
        if raw[quote] == "'" or raw.find("\\", start, end) < 0:
            return Source(text, self._at(start))
        breaks = (m.end() for m in _ESCAPE.finditer(raw, start, end) if m["newline"])
        starts = tuple(self._at(_after_continuation(raw, at)) for at in (start, *breaks))
        return Source(text, starts[0], starts)

    def _at(self, offset: int) -> Position:
        line = bisect_right(self._line_starts, offset)
        return self._source.position(line, offset - self._line_starts[line - 1] + 1)

    def _scan(self) -> None:
        table: KeyPath = ()
        for token in self._tokens:
            if token[0] == "[":
                table = self._header(token)
            elif token.lastgroup != "mark":
                self._pair(table, token)

    def _header(self, bracket: re.Match[str]) -> KeyPath:
        is_array = self._source.text.startswith("[[", bracket.start())
        path = self._key((), bracket)
        if is_array:
            index = self._table_counts[path] = self._table_counts.get(path, -1) + 1
            path = (*path, index)
            self._keys[path] = bracket.start()
        return path

    def _key(self, path: KeyPath, first: re.Match[str]) -> KeyPath:
        """Reads a dotted key, and the `=` or `]` after it."""
        token: re.Match[str] | None = first
        while token and token[0] not in ("=", "]", "\n"):
            if token.lastgroup != "mark":
                if path in self._table_counts:
                    path = (*path, self._table_counts[path])
                path = self._deeper(path, _key_name(token), token)
                self._keys.setdefault(path, token.start())
            token = next(self._tokens, None)
        return path

    def _pair(self, table: KeyPath, first: re.Match[str]) -> None:
        path = self._key(table, first)
        if token := next(self._tokens, None):
            self._value(path, token)

    def _value(self, path: KeyPath, first: re.Match[str]) -> None:
        self._values[path] = first.span()
        if len(self._values) > VALUES_LIMIT:
            message = f"a proof file may not hold more than {VALUES_LIMIT:,} values"
            raise InputError(message, self._at(first.start()))
        if first[0] not in ("[", "{"):
            return
        index, expected = 0, True
        for token in self._tokens:
            if token[0] in ("]", "}"):
                return
            if token[0] == ",":
                index, expected = index + 1, True
            elif expected and token[0] not in ("\n", ".", "="):
                expected = False
                if first[0] == "[":
                    self._value(self._deeper(path, index, token), token)
                elif token.lastgroup != "mark":
                    self._pair(path, token)

    def _deeper(self, path: KeyPath, key: str | int, token: re.Match[str]) -> KeyPath:
        if len(path) >= NESTING_LIMIT:
            raise InputError(f"nested more than {NESTING_LIMIT} deep", self._at(token.start()))
        return (*path, key)


def _key_name(token: re.Match[str]) -> str:
    if token.lastgroup == "word":
        return token[0]
    import tomllib

    try:
        return next(iter(tomllib.loads(f"{token[0]} = 0")))
    except tomllib.TOMLDecodeError:
        return token[0]


def _after_continuation(raw: str, offset: int) -> int:
    skipped = _CONTINUATION.match(raw, offset)
    return skipped.end() if skipped else offset
