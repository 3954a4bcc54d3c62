"""Replaces FileCheck's variables by names of IR."""

import re
from collections.abc import Sequence

from smtsem.core.errors import Position, Unsupported
from smtsem.llvm.attributes import NEUTRAL_METADATA
from smtsem.llvm.outline import NAME
from smtsem.llvm.tokens import Cursor, unquoted
from smtsem.llvm.types import Type

_VARIABLE = re.compile(r"([%#@!]?)\[\[(\w+)(?::((?:[^][]|\[[^]]*\])*))?\]\]")
_ANY_START = re.compile(r"^define\s*\{\{.*?\}\}\s*(?=@)")
_END_OF_LINE = re.compile(r"\{\{\$\}\}|\s*;.*")
_LITERAL_LABEL = re.compile(rf"({NAME}):$")
_RENAMED = re.compile(r"%check\.(\w+)\.\d+")
_NODE = r"(?:\[\[\w+(?::(?:[^][]|\[[^]]*\])*)?\]\]|!\d+|!?\{\{.*?\}\})"
_NEUTRAL = re.compile(rf",? !(?:{'|'.join(map(re.escape, NEUTRAL_METADATA))}) {_NODE}|^#dbg_.*")
_EMPTY_NODE = re.compile(rf"(!(?:noundef|nonnull|invariant\.load)) {_NODE}")
_ENTRY = "%check.entry"
_TYPE_FOLLOWS = re.compile(
    r"\b(alloca|load|store|volatile|getelementptr|inbounds|nusw|nuw|\w+value|call|phi|ret|x) $"
    r"|\b(byref|byval|sret)\($"
)
_FIRST_FREE_NUMBER = 1_000_000


def variable_for(name: str) -> str:
    """What update_test_checks calls the value of that name."""
    return f"TMP{name}" if name.isdecimal() else re.sub(r"[.-]", "_", name).upper()


class Captures:
    """A variable that no instruction or label defines stands for an argument."""

    def __init__(self, parameters: str, module_level: Sequence[str], types: Sequence[str]) -> None:
        self._types = {variable_for(unquoted(name)): name for name in types}
        self._parameters = parameters
        self._module_level = module_level
        self._current: dict[str, str] = {}
        self._count = 0
        self._numbered: dict[str, str] = {}
        self.definitions: list[str] = []
        """Of the attribute groups and the metadata that were met."""

    def header(self, checked: str | None, original: str, position: Position) -> str:
        """The checked header where there is one, and the original's parts where it has patterns."""
        original = " ".join(original.split())
        if checked is None:
            return original
        if _ANY_START.match(checked):
            checked = original[: original.index("@")] + _ANY_START.sub("", checked)
        groups = [m for m in _VARIABLE.finditer(checked) if m[1] == "#"]
        for group in (each for each in groups if not self._module_line(each[2])):
            kept = original[original.rindex(")", 0, len(original.partition(" !")[0])) + 1 :]
            checked = checked.replace(group[0], re.sub(r"\w*unnamed_addr|!.*", "", kept))
        header = self._renamed(_NEUTRAL.sub("", checked).removesuffix("{"), position)
        self._parameters = header[header.index("(", header.index("@")) + 1 :]
        return header

    def body(self, lines: Sequence[tuple[str, Position]]) -> list[str]:
        arguments = set(self._current.values())
        texts = [self._renamed(self._labelled(text), position) for text, position in lines]
        defined = arguments | {
            found[1] or f"%{found[2]}"
            for text in texts
            if (found := re.match(r"(%check\.\S+) =|(check\.\S+):", text))
        }
        # A label that is written out may come before the line that captures it.
        labels = {it[1]: it[0] for text in texts if (it := _RENAMED.fullmatch(f"%{text[:-1]}"))}
        meanings: dict[str, str] = {}
        for text, (_, position) in zip(texts, lines, strict=True):
            for free in _RENAMED.finditer(text):
                if free[0] in defined or free[0] in meanings:
                    continue
                before, after = text[: free.start()], text[free.end() :]
                if after.lstrip().startswith("]") or before.endswith("label "):
                    meanings[free[0]] = labels.get(free[1], _ENTRY)
                else:
                    meanings[free[0]] = self._argument(free[1], before, position)
        if _ENTRY in meanings.values():
            if texts[0].endswith(":"):
                raise Unsupported("a phi names a block that no CHECK line defines", lines[0][1])
            texts[0] = f"{_ENTRY[1:]}: {texts[0]}"
        return [_RENAMED.sub(lambda free: meanings.get(free[0], free[0]), text) for text in texts]

    def _labelled(self, text: str) -> str:
        """A label, however it is written, as a variable with a colon after it."""
        text = _EMPTY_NODE.sub(r"\1 !{}", _NEUTRAL.sub("", _END_OF_LINE.sub("", text)))
        if literal := _LITERAL_LABEL.match(text):
            return f"[[{variable_for(unquoted('%' + literal[1]))}]]:"
        return re.sub(r"^(\[\[\w+:[^]]*):\]\]$", r"\1]]:", text)

    def _renamed(self, text: str, position: Position) -> str:
        def rename(match: re.Match[str]) -> str:
            sigil, variable, pattern = match[1], match[2], match[3] or ""
            preceding, following = text[: match.start()], text[match.end() :]
            is_node = pattern.startswith("!") or re.search(
                r"!(\{.*|[\w.]+ )$", preceding.replace("!{}", "")
            )
            if variable in self._types and _TYPE_FOLLOWS.search(preceding):
                return self._types[variable]
            if sigil == "#" or is_node or variable in self._numbered:
                return self._module_item(variable, sigil or "!", position)
            if sigil not in ("", "%") or pattern.startswith("@"):
                raise Unsupported(f"the pattern {match[0]}; try --opt", position)
            is_label = not preceding and following == ":"
            if pattern or variable not in self._current:
                self._count += 1
                self._current[variable] = f"%check.{variable}.{self._count}"
            return self._current[variable][is_label:]

        if re.search(r"!\d", text):
            raise Unsupported("metadata that a CHECK line gives by its number; try --opt", position)
        renamed = _VARIABLE.sub(rename, text)
        if "{{" in renamed:
            raise Unsupported("a regular expression in a CHECK line; try --opt", position)
        return renamed

    def _module_line(self, variable: str) -> str | None:
        start = re.compile(rf"(?:attributes #)?\[\[{variable}(?::.*?)?\]\] =")
        return next((line for line in self._module_level if start.match(line)), None)

    def _module_item(self, variable: str, sigil: str, position: Position) -> str:
        """An attribute group or a metadata node. A call's group only repeats its callee's."""
        if variable not in self._numbered:
            line = self._module_line(variable)
            if line is None and sigil == "#":
                return ""
            if line is None:
                raise Unsupported(
                    f"no CHECK line gives the metadata {variable}; try --opt", position
                )
            self._numbered[variable] = f"{sigil}{_FIRST_FREE_NUMBER + len(self._numbered)}"
            self.definitions.append(self._renamed(line, position))
        return self._numbered[variable]

    def _argument(self, variable: str, preceding: str, position: Position) -> str:
        """The argument of that name, or else the only one of the type that precedes it."""
        arguments = _typed_names(self._parameters, position)
        named = [name for name, _ in arguments if variable_for(unquoted(name)) == variable]
        [*_, (_, wanted)] = _typed_names(f"{preceding}%wanted", position)
        candidates = named or [name for name, type_ in arguments if type_ == wanted]
        if len(candidates) != 1:
            raise Unsupported(f"[[{variable}]] may stand for several values; try --opt", position)
        return candidates[0]


def _typed_names(text: str, position: Position) -> list[tuple[str, Type | None]]:
    """Each `%name` with the last type before it."""
    cursor, found, type_ = Cursor(text, position, {}), [], None
    while cursor.next:
        if cursor.at_type() and cursor.next != "[":
            start = cursor.index
            try:
                type_ = cursor.type()
            except Unsupported:  # The bracket opened a constant.
                cursor.index = start + 1
        elif (token := cursor.take())[0] == "%":
            found.append((token, type_))
    return found
