"""Audits many instructions, each in a worker that can be stopped."""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from smtsem.audit.compare import Finding, audit_instruction, excerpt
from smtsem.audit.coverage import is_matrix_or_graphics
from smtsem.audit.manuals import Manual
from smtsem.core.settings import Settings
from smtsem.runner.pool import Pool
from smtsem.runner.worker import Call, Failure

_QUERIES = 4
"""An instruction is decided at most this often: with and without errata, on two machines."""


def selected(manuals: Iterable[Manual], text: str | None = None) -> Iterator[tuple[str, Manual]]:
    """The instructions whose names contain `text`, which may have wildcards."""
    for manual in manuals:
        for name in manual.pseudocode:
            if fnmatchcase(name, f"*{(text or '').lower()}*") and not is_matrix_or_graphics(name):
                yield name, excerpt(manual, name)


def audit(chosen: list[tuple[str, Manual]], settings: Settings, pool: Pool) -> list[Finding]:
    timeout = _QUERIES * settings.timeout
    values = pool.map([Call(audit_instruction, (*each, settings), timeout) for each in chosen])
    return [
        Finding(name, manual.target, "unknown", value.reason, seconds=value.seconds)
        if isinstance(value, Failure)
        else value
        for (name, manual), value in zip(chosen, values, strict=True)
    ]
