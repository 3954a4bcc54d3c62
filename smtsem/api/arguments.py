"""What the library's functions take: code, a machine, and the options of a session."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypedDict

from smtsem.core.errors import Position
from smtsem.core.mode import Mode
from smtsem.core.proof import Side
from smtsem.core.settings import LONGEST_TIMEOUT, Settings
from smtsem.proof_files.document import Value
from smtsem.proof_files.sides import side_from_table
from smtsem.runner.pool import DEFAULT_MEMORY, borrowed_pool
from smtsem.runner.session import Session

FileName: TypeAlias = str | os.PathLike[str]
Code: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]
"""Assembly as a string, a file as a path, or the table of a side, such as `{"ptx": "..."}`."""
ModeValue: TypeAlias = int | str | Mapping[str, Any] | None

PYTHON = Position("<python>")


class Limits(TypedDict, total=False):
    """These, and the options below, mean what the flags of the same names do."""

    timeout: float
    memory: int


class SolverOptions(Limits, total=False):
    solver: Literal["z3", "bitwuzla"]
    cross_check: bool
    emit_smt2: FileName | None
    jobs: int | None


class Options(SolverOptions, total=False):
    cache: bool | FileName
    scheduler: str | None


def side_table(code: Code) -> dict[str, Any]:
    if isinstance(code, str):
        return {"asm": code}
    table = dict(code) if isinstance(code, Mapping) else {"file": code}
    return {key: os.fspath(value) if key == "file" else value for key, value in table.items()}


def side_of(code: Code) -> Side:
    return side_from_table(Value(side_table(code), PYTHON, ("code",)), Path())


def listed(words: Iterable[str]) -> list[str]:
    """One string stands for a list of one, as in a proof file."""
    return [words] if isinstance(words, str) else list(words)


def mode_of(value: object) -> Mode | None:
    return None if value is None else Mode.from_json(value)


@contextmanager
def session_for(
    timeout: float = Settings.timeout,
    memory: int = DEFAULT_MEMORY,
    solver: Literal["z3", "bitwuzla"] = "z3",
    cross_check: bool = False,
    emit_smt2: FileName | None = None,
    jobs: int | None = None,
    cache: bool | FileName = True,
    scheduler: str | None = None,
) -> Iterator[Session]:
    """Its workers stay for the next call."""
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
