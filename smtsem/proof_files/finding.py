"""Finds the proofs in files and folders."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from smtsem.core.errors import InputError, Position, SmtsemError
from smtsem.core.files import read_source
from smtsem.core.proof import Proof
from smtsem.core.results import Result, stopped
from smtsem.proof_files.reader import proofs_in_toml

# Loose on purpose: a proof file with a mistyped header must be reported, not passed over.
_MEANT_AS_PROOFS = re.compile(
    rb"""^[^\w\n\#]*?(?: \[[ \t"']*proofs?\b | proof[ \t]*=[ \t]*\[
         | (?:before|after|program)\.(?:asm|pseudocode|llvm|ptx|words|file)\b )""",
    re.MULTILINE | re.IGNORECASE | re.VERBOSE,
)
_SNIFFED_BYTES = 1 << 20


class ProofFile(NamedTuple):
    path: Path
    named: bool
    """Whether the user named it, as opposed to its folder."""

    @property
    def is_llvm(self) -> bool:
        return self.path.suffix.lower() == ".ll"


def find_files(paths: Iterable[Path]) -> list[ProofFile]:
    """In a stable order, and each file once."""
    found: dict[str, ProofFile] = {}
    for path in paths:
        for file in _files_under(path) if os.path.isdir(path) else [ProofFile(path, True)]:
            whole = os.path.abspath(file.path)
            if file.named or whole not in found:
                found[whole] = file
    return list(found.values())


def _files_under(top: Path) -> Iterator[ProofFile]:
    closed: list[OSError] = []
    for folder, subfolders, names in os.walk(top, onerror=closed.append):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        for name in sorted(names):
            file = ProofFile(Path(folder, name), named=False)
            if not name.startswith(".") and (file.is_llvm or is_proof_file(file.path)):
                yield file
    # They may hold proofs, so each is left to fail when it is read.
    yield from (ProofFile(Path(error.filename), named=True) for error in closed)


def is_proof_file(path: Path) -> bool:
    """Tells proof files from other TOML, such as pyproject.toml."""
    if path.suffix.lower() != ".toml":
        return False
    try:
        with path.open("rb") as file:
            start = file.read(_SNIFFED_BYTES)
    except OSError:
        return True  # so that the failure is reported
    return _MEANT_AS_PROOFS.search(start.replace(b"\0", b"").replace(b"\r", b"\n")) is not None


def read_file(file: ProofFile, opt: str | None = None) -> list[Proof | Result]:
    """Bad input gives a Result in place of a proof. `opt` is LLVM's tool, for lit tests."""
    try:
        return _llvm_proofs(file, opt) if file.is_llvm else _toml_proofs(file.path)
    except SmtsemError as error:
        return [unreadable(file, error)]


def unreadable(file: ProofFile, error: SmtsemError) -> Result:
    """It is named after the file, which is how a selection by name knows to keep it."""
    return stopped(str(file.path), str(file.path), error)


def _toml_proofs(path: Path) -> list[Proof | Result]:
    source = read_source(path)
    if path.suffix.lower() != ".toml" and not _MEANT_AS_PROOFS.search(source.text.encode()):
        message = "not a proof file or a .ll file; to compare two listings, use `smtsem equiv`"
        raise InputError(message, source.start)
    return proofs_in_toml(source, path.parent)


def _llvm_proofs(file: ProofFile, opt: str | None) -> list[Proof | Result]:
    from smtsem.llvm import proofs_in

    proofs = proofs_in(file.path, opt)
    if file.named and not proofs:
        message = (
            "this is neither an @src/@tgt pair nor a lit test; to compile it, use `smtsem validate`"
        )
        raise InputError(message, Position(str(file.path)))
    return proofs
