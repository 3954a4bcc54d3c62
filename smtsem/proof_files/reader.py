"""A proof file's tables, checked and turned into proofs."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from smtsem.core.errors import InputError, SmtsemError, Source, suggestion
from smtsem.core.mode import Mode
from smtsem.core.proof import Proof
from smtsem.core.results import Result, stopped
from smtsem.proof_files import fields
from smtsem.proof_files.document import Value, parse_document
from smtsem.proof_files.sides import side_from_table

UNROLL_LIMIT = 100_000

_OPTIONS: dict[str, Callable[[Value], Any]] = {
    "target": fields.target,
    "wave": lambda value: fields.one_of(value, 32, 64),
    "mode": lambda value: Mode.from_json(value.data, value.position),
    "ensure": fields.sources,
    "assume": fields.sources,
    "scratch": fields.sources,
    "outputs": fields.sources,
    "lanes": lambda value: fields.one_of(value, "all", "active"),
    "each": fields.each,
    "bind": lambda value: {name: fields.text(to) for name, to in fields.table(value).items()},
    "errata": fields.boolean,
    "waits": fields.boolean,
    "reassociate": fields.boolean,
    "unroll": lambda value: fields.integer(value, 1, UNROLL_LIMIT),
    "expect": lambda value: fields.one_of(value, "proved", "refuted"),
}
"""How to read each key that is a field of Proof."""
PROOF_KEYS = ("name", "before", "after", "program", *_OPTIONS)

_EXCLUDES = [
    ("program", "before"),
    ("program", "after"),
    ("scratch", "outputs"),
    ("ensure", "before"),
]
_NEEDS = [("before", "after"), ("after", "before"), ("program", "ensure")]


def proofs_in_toml(source: Source, folder: Path) -> list[Proof | Result]:
    """A bad proof becomes its Result. InputError means that the file as a whole is bad."""
    document = parse_document(source)
    for key, value in fields.table(document).items():
        if key != "proof":
            hint = suggestion(key.lower(), ["proof"]) or "; each proof starts with [[proof]]"
            raise InputError(f"unknown key {key!r}{hint}", value.key_position)
    if not document.data.get("proof"):
        raise InputError("there is no [[proof]] in this file", source.start)
    if not isinstance(document.data["proof"], list):
        raise InputError("write [[proof]], with double brackets", document["proof"].key_position)
    stem = Path(source.start.file).stem
    tables = enumerate(fields.items(document["proof"]), 1)
    return [proof_or_error(table, f"{stem}-{number}", folder) for number, table in tables]


def proof_or_error(value: Value, default_name: str, folder: Path) -> Proof | Result:
    """`folder` is what a side's `file` is relative to."""
    given = value.data if isinstance(value.data, dict) else {}
    name = given["name"] if isinstance(given.get("name"), str) else default_name
    try:
        return _proof(value, name, folder)
    except SmtsemError as error:
        expect = "refuted" if given.get("expect") == "refuted" else "proved"
        return stopped(name, value.position.file, error, expect)


def _proof(value: Value, name: str, folder: Path) -> Proof:
    table = fields.table(value, PROOF_KEYS)
    if "name" in table:
        fields.text(table["name"])
    _check_claim(table, value)
    options = {key: _OPTIONS[key](item) for key, item in table.items() if key in _OPTIONS}
    if "program" in table and not options["ensure"]:
        raise InputError("ensure is empty, so nothing would be proved", table["ensure"].position)
    before = side_from_table(table["before"], folder) if "before" in table else None
    after = side_from_table(table["after" if before else "program"], folder)
    return Proof(name, value.position, after, before, **options)


def _check_claim(table: dict[str, Value], proof: Value) -> None:
    for key, other in _EXCLUDES:
        if key in table and other in table:
            raise InputError(f"{key} and {other} cannot be used together", table[key].key_position)
    for key, other in _NEEDS:
        if key in table and other not in table:
            raise InputError(f"a proof with {key} needs {other}", table[key].key_position)
    if "after" not in table and "program" not in table:
        raise InputError("a proof needs before and after, or program and ensure", proof.position)
