"""Finds and runs LLVM's programs, never through a shell."""

import os
import shutil
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from smtsem.core.errors import Position, Undecided, Unsupported

FOLDER_VARIABLE = "SMTSEM_LLVM"
TRIPLE = "amdgcn-amd-amdhsa"
_SUFFIXES = ("-22", "")
_SECONDS = 60.0


def find_tool(name: str) -> str | None:
    """The path of a program such as `llvm-mc`: in $SMTSEM_LLVM if that is set, else on the PATH."""
    folder = os.environ.get(FOLDER_VARIABLE) or None
    paths = (shutil.which(name + suffix, path=folder) for suffix in _SUFFIXES)
    return next(filter(None, paths), None)


def require_tool(name: str, purpose: str, position: Position | None = None) -> str:
    """`purpose` is the subject of the message if the program is missing: "a code object"."""
    path = find_tool(name)
    if path is None:
        raise Unsupported(
            f"{purpose} needs {name}, which was not found: install LLVM 22 (Debian's llvm-22), "
            f"or set {FOLDER_VARIABLE} to the folder that holds it",
            position,
        )
    return path


def run_tool(
    path: str,
    arguments: Sequence[str | Path],
    text: str = "",
    timeout: float = _SECONDS,
    limits: Mapping[int, int] | None = None,
) -> subprocess.CompletedProcess[str]:
    """Runs a program with `text` as its input. The caller judges the exit status.

    `limits` has those of the module `resource` that it is to run under.
    """
    try:
        return subprocess.run(
            [path, *arguments],
            input=text,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
            check=False,
            env=os.environ | {"LLVM_DISABLE_SYMBOLIZATION": "1"},  # a stack trace takes seconds
            preexec_fn=_limiter(limits) if limits else None,
        )
    except subprocess.TimeoutExpired:
        raise Undecided(f"{Path(path).name} did not finish in {timeout:g} s") from None


def _limiter(limits: Mapping[int, int]) -> Callable[[], None]:
    import resource

    def apply() -> None:
        for kind, most in limits.items():
            with suppress(ValueError):  # the user's own limit is lower
                resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))

    return apply
