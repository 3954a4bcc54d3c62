"""Runs llvm-mc on a user's text, within limits that a runaway macro meets quickly."""

import re
import resource
import signal
from collections.abc import Sequence
from pathlib import Path

from smtsem.core.errors import InputError, Source
from smtsem.core.files import SIZE_LIMIT
from smtsem.core.targets import generation, target_named
from smtsem.core.tools import TRIPLE, run_tool

_MOST_REPEATS = 1_000_000
_DEEPEST = 20
"""How deep llvm-mc lets macros nest."""
# The allowance for any text, and what each MiB of it adds.
_CPU_SECONDS, _CPU_SECONDS_PER_MIB = 3, 4
_MEMORY, _MEMORY_PER_MIB = 512 << 20, 64 << 20

_REPETITION = re.compile(
    r"^([ \t]*\.(rept?|irpc?|endr))(?![\w.$:])((?:[^;/\n]|/(?![/*]))*)",
    re.IGNORECASE | re.MULTILINE,
)
_OUTPUT_READ = 1 << 20
_BAD_COUNT = "Count is negative"
_COMPLAINT = re.compile(r"^(.*?):(\d+):(\d+): (error|note): (.*)$", re.MULTILINE)
_ENCODED = re.compile(r"; encoding: \[(.*)\]")
_HALF_REGISTER = re.compile(r"[\w\])]\.[lh]\b")
_TARGET_ID = re.compile(
    r'\.(?:amdgcn_target|amd_amdgpu_isa)\s+"(amdgcn-\w*-\w*)-[^":]*((?::\w+[-+])*)"'
)


def feature_flags(processor: str, wave: int | None, true16: bool) -> list[str]:
    """With `true16`, LLVM's tools know `v0.l` and `v0.h`. On gfx11 they do anyway."""
    its_generation = generation(target_named(processor))
    features = [f"+wavefrontsize{wave}"] if wave and its_generation >= 10 else []
    features += ["+real-true16"] if true16 and its_generation >= 12 else []
    return [f"--mattr={feature}" for feature in features]


def _flags_for(text: str, processor: str, wave: int | None) -> list[str]:
    stated = _TARGET_ID.search(text)
    triple, named = (stated[1], stated[2].split(":")[1:]) if stated else (TRIPLE, [])
    return [
        f"--triple={triple}",
        f"--mcpu={processor}",
        *feature_flags(processor, wave, _HALF_REGISTER.search(text) is not None),
        *(f"--mattr={feature[-1]}{feature[:-1]}" for feature in named),
    ]


def assemble(llvm_mc: str, source: Source, processor: str, wave: int | None, output: Path) -> None:
    """Writes a code object that has all labels, and a table of the source's lines."""
    mebibytes = len(source.text) >> 20
    limits = {
        resource.RLIMIT_CPU: _CPU_SECONDS + _CPU_SECONDS_PER_MIB * mebibytes,
        resource.RLIMIT_DATA: _MEMORY + _MEMORY_PER_MIB * mebibytes,
        resource.RLIMIT_FSIZE: SIZE_LIMIT,
        resource.RLIMIT_CORE: 0,
    }
    flags = [*_flags_for(source.text, processor, wave), "--filetype=obj", "--save-temp-labels"]
    text = _with_bounded_counts(source.text) + "\n"
    done = run_tool(llvm_mc, [*flags, "-g", "-o", output], text, limits=limits)
    if done.returncode == 0:
        return
    if complaint := _first_complaint(done.stderr[:_OUTPUT_READ], source):
        raise complaint
    if -done.returncode in (signal.SIGXCPU, signal.SIGXFSZ) or "out of memory" in done.stderr:
        message = "this expands to more than llvm-mc may spend time, memory or space on"
        raise InputError(message, source.start)
    raise InputError(f"llvm-mc failed: {done.stderr.strip()[:200]}", source.start)


def _with_bounded_counts(text: str) -> str:
    """Only llvm-mc can compute a count. To it a true comparison is -1, a count that it refuses."""
    open_counts: list[str] = []

    def bounded(match: re.Match[str]) -> str:
        directive, name, count = match[1], match[2].lower(), f"({match[3].strip()})"
        if name == "endr":
            del open_counts[-1:]
        elif name.startswith("irp"):
            open_counts.append("1")
        else:
            open_counts.append(count)
            total = " * ".join(open_counts[-_DEEPEST:])
            return f"{directive} {count} | ({total} >= {_MOST_REPEATS})"
        return match[0]

    return _REPETITION.sub(bounded, text)


def _first_complaint(output: str, source: Source) -> InputError | None:
    complaints = _COMPLAINT.findall(output)
    first = next((i for i, complaint in enumerate(complaints) if complaint[3] == "error"), None)
    if first is None:
        return None
    # An error inside a macro is followed by notes that lead to its use.
    uses = (c for c in complaints[first:] if c[0] == "<stdin>")
    _, line, column, _, _ = next(uses, ("", 1, 1, "", ""))
    message = complaints[first][4]
    if message == _BAD_COUNT:
        message = "a count of .rept, times those around it, must be from 0 to below a million"
    return InputError(message, source.position(int(line), int(column)))


def encodings(
    llvm_mc: str, instructions: Sequence[str], processor: str, wave: int | None
) -> dict[str, bytes]:
    """Of those of the instructions that llvm-mc accepts."""
    # After some errors the parser skips the next line, so each is followed by an empty one.
    text = "\n\n".join(instructions)
    done = run_tool(llvm_mc, [*_flags_for(text, processor, wave), "--show-encoding"], text)
    refused = {int(each[1]) // 2 for each in _COMPLAINT.findall(done.stderr) if each[3] == "error"}
    accepted = [each for index, each in enumerate(instructions) if index not in refused]
    return {
        instruction: bytes(int(byte, 16) for byte in listed.split(","))
        for instruction, listed in zip(accepted, _ENCODED.findall(done.stdout), strict=True)
    }
