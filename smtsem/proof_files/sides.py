"""The `before`, `after` and `program` tables of a proof."""

from dataclasses import replace
from pathlib import Path

from smtsem.core.errors import InputError, Position, Source
from smtsem.core.files import read_bytes, read_source
from smtsem.core.proof import Language, Side
from smtsem.proof_files import fields
from smtsem.proof_files.document import Value

INLINE: dict[str, Language] = {
    "asm": "asm", "pseudocode": "pseudocode", "llvm": "llvm", "ptx": "ptx", "words": "words",
}  # fmt: skip
SUFFIXES: dict[str, Language] = {
    ".s": "asm", ".asm": "asm", ".dis": "asm", ".objdump": "asm",
    ".isa": "pseudocode", ".ll": "llvm", ".ptx": "ptx",
    ".co": "object", ".hsaco": "object", ".o": "object",
}  # fmt: skip
CODE_KEYS = (*INLINE, "file")
SIDE_KEYS = (*CODE_KEYS, "target", "function", "labels")


def side_from_file(path: Path, named_at: Position | None = None) -> Side:
    language = SUFFIXES.get(path.suffix.lower())
    if language is None:
        message = f"the name {path.name!r} gives no language; it must end in {', '.join(SUFFIXES)}"
        raise InputError(message, named_at or Position(str(path)))
    if language == "object":
        return Side(language, Source("", Position(str(path))), binary=read_bytes(path, named_at))
    source = read_source(path, named_at)
    if language == "asm" and ".include" in source.text.lower():
        from smtsem.listings.includes import with_includes

        source = with_includes(source)
    return Side(language, source)


def side_from_table(value: Value, folder: Path) -> Side:
    name = fields.key_name(value)
    if isinstance(value.data, str):
        raise InputError(f"say what {name} is: {name}.asm = ... or {name}.file", value.key_position)
    table = fields.table(value, SIDE_KEYS)
    given = [key for key in table if key in CODE_KEYS]
    if not given:
        raise InputError(f"{name} needs one of {', '.join(CODE_KEYS)}", value.key_position)
    if len(given) > 1:
        message = f"{name} has both {given[0]} and {given[1]}"
        raise InputError(message, table[given[1]].key_position)
    side = _code(given[0], table[given[0]], folder)
    return replace(
        side,
        target=fields.target(table["target"]) if "target" in table else None,
        function=fields.text(table["function"]) if "function" in table else None,
        labels=_labels(table["labels"]) if "labels" in table else None,
    )


def _code(key: str, value: Value, folder: Path) -> Side:
    if key == "file":
        named_at = None if isinstance(value.places, Position) else value.position
        return side_from_file(folder / fields.text(value), named_at)
    if key == "words" and isinstance(value.data, list | tuple):
        return Side("words", _listed_words(value))
    return Side(INLINE[key], fields.source(value))


def _listed_words(value: Value) -> Source:
    """One word on each line."""
    words = fields.items(value)
    lines = [
        word.data if isinstance(word.data, str) else f"{fields.integer(word, 0, 0xFFFFFFFF):#010x}"
        for word in words
    ]
    return Source("\n".join(lines), value.position, tuple(word.position for word in words))


def _labels(value: Value) -> tuple[str, str]:
    labels = [fields.text(item) for item in fields.items(value)]
    if len(labels) != 2:
        raise fields.wrong(value, "a list of two labels")
    return labels[0], labels[1]
