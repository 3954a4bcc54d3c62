"""The commands `prove`, `equiv` and `run`, for Python. They are imported from `smtsem` itself."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypedDict, Unpack

from smtsem.core.errors import InputError, Position
from smtsem.core.results import Result, StateJson
from smtsem.core.settings import LONGEST_TIMEOUT, Settings
from smtsem.proof_files.document import Value
from smtsem.proof_files.finding import find_files
from smtsem.proof_files.reader import proof_or_error
from smtsem.proof_files.sides import side_from_table
from smtsem.runner.pool import DEFAULT_MEMORY, borrowed_pool
from smtsem.runner.selection import select
from smtsem.runner.session import Session

Code: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]
"""Assembly as a string, a file as a path, or the table of a side, such as `{"ptx": "..."}`."""

_PYTHON = Position("<python>")


class Options(TypedDict, total=False):
    """The flags of the same names."""

    timeout: float
    solver: Literal["z3", "bitwuzla"]
    cross_check: bool
    emit_smt2: str | os.PathLike[str] | None
    cache: bool | str | os.PathLike[str]
    jobs: int | None
    memory: int
    scheduler: str | None


class Keys(Options, total=False):
    """The keys of a proof, as in a proof file."""

    name: str
    target: str
    wave: int
    mode: int | str | Mapping[str, Any]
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


def prove(*paths: str | os.PathLike[str], k: str = "", **options: Unpack[Options]) -> list[Result]:
    """The results of proof files, .ll files and folders. `k` selects proofs by name.

    Raises InputError if no proof is selected, so that `all(r.ok for r in ...)` is never vacuous.
    """
    with _session(**options) as session:
        items = select(session.read(find_files(map(Path, paths))), k)
        if not items:
            raise InputError("no proof was selected")
        return session.prove(items)


def equiv(before: Code, after: Code, **keys: Unpack[Keys]) -> Result:
    """Whether `after` may replace `before`."""
    return _decide("equiv", {"before": _side(before), "after": _side(after), **keys})


def ensure(program: Code, *conditions: str, **keys: Unpack[Keys]) -> Result:
    """Whether each condition is true, in every lane, after `program`."""
    return _decide("ensure", {"program": _side(program), "ensure": conditions, **keys})


def run(
    code: Code,
    state: StateJson | None = None,
    *,
    target: str | None = None,
    wave: int | None = None,
    errata: bool = True,
) -> StateJson:
    """The state after `code`, on the emulator. Raises SmtsemError if it cannot be run."""
    from smtsem.tracing.inputs import inputs_for, read_alone
    from smtsem.tracing.trace import run_wave

    side = side_from_table(Value(_side(code), _PYTHON, ("code",)), Path())
    read = read_alone(side, state or {}, target, wave, errata)
    return run_wave(read.after, read.wave, inputs_for(read, state or {})).state


def _side(code: Code) -> dict[str, Any]:
    if isinstance(code, str):
        return {"asm": code}
    table = dict(code) if isinstance(code, Mapping) else {"file": code}
    return {key: os.fspath(value) if key == "file" else value for key, value in table.items()}


def _decide(name: str, given: dict[str, Any]) -> Result:
    options = {key: given.pop(key) for key in Options.__annotations__ if key in given}
    table = {key: value for key, value in given.items() if value is not None}
    with _session(**options) as session:
        return session.prove([proof_or_error(Value(table, _PYTHON), name, Path())])[0]


@contextmanager
def _session(
    timeout: float = Settings.timeout,
    solver: Literal["z3", "bitwuzla"] = "z3",
    cross_check: bool = False,
    emit_smt2: str | os.PathLike[str] | None = None,
    cache: bool | str | os.PathLike[str] = True,
    jobs: int | None = None,
    memory: int = DEFAULT_MEMORY,
    scheduler: str | None = None,
) -> Iterator[Session]:
    if solver not in ("z3", "bitwuzla"):
        raise ValueError(f"solver must be 'z3' or 'bitwuzla', not {solver!r}")
    if not (timeout > 0 and memory > 0 and (jobs is None or jobs > 0)):
        raise ValueError("timeout, memory and jobs must be positive")
    timeout = min(timeout, LONGEST_TIMEOUT)
    settings = Settings(timeout, solver, cross_check, Path(emit_smt2) if emit_smt2 else None)
    folder = cache if isinstance(cache, bool) else Path(cache)
    with borrowed_pool(jobs, memory) as pool:
        session = Session(settings, pool, folder, scheduler)
        try:
            yield session
        finally:
            session.disconnect()
