"""Tries one mutant. It replaces the library of its process, so each trial needs its own."""

import shutil
from collections.abc import Sequence
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pytest

from scripts.mutation.mutants import Mutant
from smtsem.audit.compare import audit_instruction, excerpt
from smtsem.audit.coverage import definition_for
from smtsem.audit.manuals import Manual
from smtsem.audit.operands import MODIFIERS, slots_of
from smtsem.audit.sides import lower_definition
from smtsem.claims.check import decide
from smtsem.core.errors import InputError, SmtsemError, Unsupported
from smtsem.core.mode import Mode
from smtsem.core.obligation import Obligation
from smtsem.core.program import Program
from smtsem.core.settings import Settings
from smtsem.core.targets import Machine, wave_sizes
from smtsem.core.vector import Vector
from smtsem.pseudocode import library
from smtsem.replay.check import check_vector

_REFERENCES = {
    "specs/float/": [
        f"tests/floats/test_{name}.py" for name in ("small_formats", "division", "llvm_folding")
    ],
    "specs/lanes/swizzle": ["tests/specs/test_swizzle_examples.py"],
}
"""By spec file: tests against ml_dtypes, IEEE division, LLVM, and the manual's worked examples."""
_SETTINGS = Settings(timeout=10)
_OTHER_MODE = Mode(0x80_0005)
"""Round up, flush denormals, clamp f16 overflow, and neither IEEE nor DX10 clamp."""


class Evidence(NamedTuple):
    manuals: dict[str, Manual]
    vectors: list[Vector]
    """Those that pass without a mutant."""


User = tuple[str, str]
"""An instruction that runs the changed code, and its target."""


def outcome(mutant: Mutant, users: Sequence[User], evidence: Evidence) -> str:
    """The evidence that caught it; else `malformed`, `equivalent` or `survived`."""
    original, unchanged = library.SPECS, _all_lowered(users)
    with TemporaryDirectory() as folder:
        changed = Path(shutil.copytree(original, Path(folder, "specs")))
        path = Path(folder, mutant.file)
        path.write_text(mutant.applied(path.read_text(encoding="utf-8")), encoding="utf-8")
        _use(changed)
        mutated = _all_lowered(users)
        if unchanged and not mutated:
            return "malformed"
        for name, target in users:
            if _differs(name, evidence.manuals.get(target)):
                _use(original)
                if not _differs(name, evidence.manuals[target]):
                    return "audit"
                _use(changed)
        if any(_fails(vector, users) for vector in evidence.vectors):
            return "vectors"
        if _references_differ(mutant.file):
            return "references"
    pairs = zip(unchanged, mutated, strict=True)
    if unchanged and all(_same(wave, a, b) for (wave, a), (_, b) in pairs):
        return "equivalent"
    return "survived"


def _use(folder: Path) -> None:
    library.SPECS = folder
    library.library.cache_clear()


def _all_lowered(users: Sequence[User]) -> list[tuple[int, Program]]:
    """Empty if one is malformed, or needs a constant operand as s_sendmsg does."""
    try:
        return [each for user in users for each in _lowered(*user)]
    except (InputError, Unsupported):
        return []


def _lowered(name: str, target: str) -> list[tuple[int, Program]]:
    """With all modifiers free, on each kind of machine."""
    definition = definition_for(name, target)
    assert definition
    slots = slots_of(definition, set(MODIFIERS))
    machines = [Machine(target, wave) for wave in wave_sizes(target)]
    machines += [Machine(target, 64, _OTHER_MODE), Machine(target, 64, errata=False)]
    return [(m.wave, lower_definition(definition, slots, m, under_exec=True)) for m in machines]


def _differs(name: str, manual: Manual | None) -> bool:
    if manual is None or name not in manual.pseudocode:
        return False
    finding = audit_instruction(name, excerpt(manual, name), _SETTINGS)
    return finding.verdict == "different" and not finding.ok


def _fails(vector: Vector, users: Sequence[User]) -> bool:
    code = vector.code.replace("v_dual_", "v_")
    return (
        any(name in code for name, _ in users)
        and check_vector(vector, _SETTINGS).verdict == "failed"
    )


def _references_differ(file: str) -> bool:
    tests = next((each for prefix, each in _REFERENCES.items() if file.startswith(prefix)), None)
    if tests is None:
        return False
    with redirect_stdout(StringIO()):
        return pytest.main(["-qx", *tests]) == pytest.ExitCode.TESTS_FAILED


def _same(wave: int, original: Program, mutated: Program) -> bool:
    compared = tuple(sorted(original.written() | mutated.written()))
    try:
        return all(
            decide(Obligation(wave, before, after, compared), _SETTINGS).verdict == "proved"
            for before, after in ((original, mutated), (mutated, original))
        )
    except SmtsemError:
        return False
