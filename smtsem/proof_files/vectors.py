"""Reads test vectors, one from each line of a file."""

import json
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from smtsem.core.errors import InputError, Position, SmtsemError, Source, suggestion
from smtsem.core.files import read_source
from smtsem.core.results import Result, stopped
from smtsem.core.vector import Engine, Vector
from smtsem.proof_files import fields
from smtsem.proof_files.document import Value, quoted

_ONE_ON_EACH_LINE = "expected one vector, as a JSON object, on each line"
_REQUIRED = ("target", "out")
_KEYS = (*_REQUIRED, "asm", "ptx", "name", "wave", "in", "tags", "errata", "choices")
_suggestion = lru_cache(suggestion)
"""Every line of a file tends to have the same keys."""


def parse_json(source: Source) -> Any:
    try:
        return json.loads(source.text)
    except json.JSONDecodeError as error:
        position = source.position(error.lineno, error.colno)
        rest = quoted(source.text[error.pos :].partition("\n")[0])
        raise InputError(
            f"not valid JSON: {error.msg.removesuffix(' at')}{rest}", position
        ) from None
    except (ValueError, RecursionError):
        message = "this JSON is nested too deeply, or has a number that is too long"
        raise InputError(message, source.start) from None


def read_vectors(path: Path, engine: Engine = "emulator") -> list[Vector | Result]:
    """A bad line, or a bad file, becomes its Result."""
    try:
        source = read_source(path)
        if source.text.lstrip().partition("\n")[0].strip() in ("", "[", "{"):
            raise InputError(_ONE_ON_EACH_LINE, source.start)
    except InputError as error:
        return [stopped(str(path), str(path), error, Vector.expect)]
    return [
        _vector_or_error(Source(line, source.position(number)), f"{path.stem}-{number}", engine)
        for number, line in enumerate(source.text.split("\n"), 1)
        if line.strip()
    ]


def _vector_or_error(line: Source, name: str, engine: Engine) -> Vector | Result:
    try:
        given = parse_json(line)
        if isinstance(given, dict) and isinstance(given.get("name"), str):
            name = given["name"]
        return replace(_vector(given, name, line.start), engine=engine)
    except SmtsemError as error:
        return stopped(name, line.start.file, error, Vector.expect)


def _vector(given: object, name: str, position: Position) -> Vector:
    if not isinstance(given, dict):
        raise InputError(_ONE_ON_EACH_LINE, position)
    # Other tools may add keys of their own; only one that resembles an absent key is a mistake.
    absent = tuple(key for key in _KEYS if key not in given)
    for key in given:
        if key not in _KEYS and (hint := _suggestion(key.lower(), absent)):
            raise InputError(f"unknown key {key!r}{hint}", position)
    for key in _REQUIRED:
        if key in absent:
            raise InputError(f"a vector needs the key {key!r}", position)
    if ("asm" in given) == ("ptx" in given):
        raise InputError("a vector needs either the key 'asm' or the key 'ptx'", position)
    language: Literal["asm", "ptx"] = "asm" if "asm" in given else "ptx"
    defaults = {"in": {}, "tags": [], "errata": True, "choices": {}}
    vector = Value(defaults | given, position)
    for key in ("in", "out", "choices"):
        if not isinstance(vector.data[key], dict):
            raise fields.wrong(vector[key], "a state")
    return Vector(
        name=name,
        position=position,
        target=fields.target(vector["target"]),
        code=fields.text(vector[language]),
        language=language,
        entry=vector["in"].data,
        out=vector["out"].data,
        wave=fields.one_of(vector["wave"], 32, 64) if "wave" in given else None,
        tags=tuple(fields.text(tag).strip().lower() for tag in fields.items(vector["tags"])),
        errata=fields.boolean(vector["errata"]),
        choices=vector["choices"].data,
    )
