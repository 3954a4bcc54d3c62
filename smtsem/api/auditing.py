"""`audit`: proves the definitions in `specs/` against AMD's pseudocode."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Unpack

from smtsem.api.arguments import FileName, SolverOptions, listed, session_for
from smtsem.audit.compare import Finding
from smtsem.audit.manuals import PACKAGED, Manual, packaged_manual, pasted_manual
from smtsem.audit.run import audit, selected
from smtsem.core.errors import InputError
from smtsem.core.files import read_source
from smtsem.core.targets import target_named
from smtsem.runner.session import Session


def audit_definitions(
    *files: FileName, targets: Sequence[str] = (), k: str = "", **options: Unpack[SolverOptions]
) -> list[Finding]:
    """One finding for each instruction in `files` of pasted pseudocode, or in tinygrad's copy."""
    with session_for(cache=False, **options) as session:
        return list(findings_for(list(map(Path, files)), listed(targets), k, session))


def findings_for(
    files: Sequence[Path], targets: Sequence[str], text: str, session: Session
) -> Iterator[Finding]:
    chosen = list(selected(_manuals(files, targets), text))
    if not chosen:
        raise InputError("no instruction was selected")
    return audit(chosen, session.settings, session.pool)


def _manuals(files: Sequence[Path], names: Sequence[str]) -> list[Manual]:
    if files and not names:
        raise InputError("say whose manual this is, as in --target gfx950")
    targets = [target_named(name) for name in names or PACKAGED]
    if not files:
        return [packaged_manual(target) for target in targets]
    return [pasted_manual(read_source(path), target) for path in files for target in targets]
