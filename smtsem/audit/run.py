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


def audit(chosen: list[tuple[str, Manual]], settings: Settings, pool: Pool) -> Iterator[Finding]:
    """In order, each as soon as it is known."""
    timeout = _QUERIES * settings.timeout
    updates = pool.run([Call(audit_instruction, (*each, settings), timeout) for each in chosen])
    finished: dict[int, Finding | Failure] = {}
    for index, (name, manual) in enumerate(chosen):
        while index not in finished:
            finished |= next(updates).finished
        value = finished.pop(index)
        if isinstance(value, Failure):
            value = Finding(name, manual.target, "unknown", value.reason, seconds=value.seconds)
        yield value
