"""Reads a side that is written in IR."""

from dataclasses import replace

from smtsem.core.mode import Mode
from smtsem.core.proof import Side
from smtsem.core.targets import TARGETS, wave_sizes
from smtsem.llvm.attributes import float_mode
from smtsem.llvm.intrinsics import spec_name
from smtsem.llvm.lifting import lift
from smtsem.llvm.outline import outline_of
from smtsem.llvm.parser import parse_function
from smtsem.llvm.triples import (
    COMPILED_WITH_FLAT_SCRATCH,
    FLAT_SCRATCH,
    module_triple,
    processor_of,
    wave_of,
)
from smtsem.portable.function import Function
from smtsem.portable.reading import Reading
from smtsem.pseudocode.library import library

_TARGETS_BY_PREFERENCE = TARGETS[TARGETS.index("gfx900") :]
_FIRST_ROW_SHARE = 0x150


class IrSide:
    """A parsed function, and what its module says of where it runs."""

    def __init__(self, side: Side) -> None:
        self.definition = definition = parse_function(side.source, side.function)
        triple = module_triple(outline_of(side.source).code) or ""
        processor = definition.setting("target-cpu") if triple[:3] in ("", "amd") else None
        self.target: str | None = processor or processor_of(triple, definition.position)
        features = definition.setting("target-features") or ""
        self.wave: int | None = wave_of(features)
        was_asked = side.source.text.endswith(COMPILED_WITH_FLAT_SCRATCH)
        self._flat_scratch = was_asked or FLAT_SCRATCH in features
        self.mode: Mode = float_mode(definition)

    def possible_targets(self, wave: int | None) -> list[str]:
        """Those that have all its intrinsics, the default first."""
        calls = [each for each in self.definition.instructions() if each.opcode == "call"]
        names = set(filter(None, (spec_name(each.detail) for each in calls)))
        controls = [
            each.operands[-4].bits
            for each in calls
            if each.calls("amdgcn.update.dpp", "amdgcn.mov.dpp")
        ]
        shares_rows = any(control >= _FIRST_ROW_SHARE for control in controls)
        return [
            target
            for target in _TARGETS_BY_PREFERENCE
            if wave in (None, *wave_sizes(target))
            and all(library().find("function", name, target) for name in names)
            and not (shares_rows and target.startswith("gfx9"))
        ]

    def read(self, reading: Reading) -> Function:
        return replace(lift(self.definition, reading), flat_scratch=self._flat_scratch)
