"""`prove`, `equiv` and `ensure`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Unpack

from smtsem.api.arguments import PYTHON, Code, FileName, ModeValue, Options, session_for, side_table
from smtsem.core.results import Result
from smtsem.proof_files.document import Value
from smtsem.proof_files.finding import find_files
from smtsem.proof_files.reader import proof_or_error
from smtsem.runner.selection import select_some


class Keys(Options, total=False):
    """The keys of a proof, as in a proof file."""

    name: str
    target: str
    wave: int
    mode: ModeValue
    assume: Sequence[str]
    scratch: Sequence[str]
    outputs: Sequence[str]
    lanes: Literal["all", "active"]
    each: Mapping[str, Sequence[int | str]]
    bind: Mapping[str, str]
    errata: bool
    waits: bool
    reassociate: bool
    unroll: int
    expect: Literal["proved", "refuted"]


def prove(
    *paths: FileName,
    k: str = "",
    unroll: int | None = None,
    opt: str | None = None,
    **options: Unpack[Options],
) -> list[Result]:
    """The results of proof files, .ll files and folders. `k` selects proofs by name."""
    with session_for(**options) as session:
        items = session.read(find_files(map(Path, paths)), opt)
        return session.prove(select_some(items, k, unroll))


def equiv(before: Code, after: Code, **keys: Unpack[Keys]) -> Result:
    """Whether `after` may replace `before`."""
    return _decide("equiv", {"before": side_table(before), "after": side_table(after), **keys})


def ensure(program: Code, *conditions: str, **keys: Unpack[Keys]) -> Result:
    """Whether each condition is true, in every lane, after `program`."""
    return _decide("ensure", {"program": side_table(program), "ensure": conditions, **keys})


def _decide(name: str, given: dict[str, Any]) -> Result:
    options = {key: given.pop(key) for key in Options.__annotations__ if key in given}
    table = {key: value for key, value in given.items() if value is not None}
    with session_for(**options) as session:
        return session.prove([proof_or_error(Value(table, PYTHON), name, Path())])[0]
