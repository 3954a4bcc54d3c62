"""A digest of all that can change a verdict, besides the proof itself."""

import hashlib
import os
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from smtsem.core.tools import find_tool

_OWN_PACKAGES = ("smtsem", "smtsem.emulator", "smtsem.specs")
_LIBRARIES = ("z3", "bitwuzla", "numpy", "lark", "llvmlite")
_TOOLS = ("llvm-mc", "llvm-objdump", "llvm-readobj")


@cache
def own_digest() -> str:
    """Of smtsem's code and definitions: a version number would miss an edited definition."""
    digest = hashlib.blake2b(digest_size=16)
    for package in _OWN_PACKAGES:
        origin = _origin(package)
        assert origin
        for name, path in _files(str(origin.parent), package):
            with open(path, "rb", buffering=0) as file:
                content = file.readall()
            digest.update(f"{name} {len(content)}\n".encode() + content)
    return digest.hexdigest()


@cache
def fingerprint() -> str:
    parts = [own_digest(), sys.implementation.cache_tag, *map(library_version, _LIBRARIES)]
    parts += map(tool_version, _TOOLS)
    return hashlib.blake2b(repr(parts).encode(), digest_size=16).hexdigest()


def _origin(module: str) -> Path | None:
    spec = find_spec(module)
    return Path(spec.origin) if spec and spec.origin else None


def _files(folder: str, name: str) -> Iterator[tuple[str, str]]:
    """Each file with a name that is the same in a checkout and in a wheel."""
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        inner = f"{name}.{entry.name}"
        if entry.name.startswith((".", "__pycache__")) or inner in _OWN_PACKAGES:
            continue
        if entry.is_dir():
            yield from _files(entry.path, inner)
        else:
            yield inner, entry.path


def tool_version(name: str) -> object:
    """From its file, for running it would take longer than most proofs."""
    path = find_tool(name)
    if path is None:
        return None
    status = os.stat(path)
    return os.path.realpath(path), status.st_size, status.st_mtime_ns


def library_version(module: str) -> object:
    """From the name of its record of installation; importlib.metadata is slow to import."""
    origin = _origin(module)
    if origin is None:
        return None
    site = origin.parent.parent if origin.stem == "__init__" else origin.parent
    record = re.compile(rf"^{module}(?:_solver)?-.*-info$", re.MULTILINE)
    return sorted(record.findall(_listing(site))) or origin.stat().st_mtime_ns


@cache
def _listing(folder: Path) -> str:
    return "\n".join(os.listdir(folder))
