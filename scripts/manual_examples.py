"""Prints the worked examples of AMD's manuals, such as `S_ABS_I32(-1) => 1`, as test vectors.

Usage: python -m scripts.manual_examples FOLDER, a clone of github.com/kuhar/amdgpu-isa-manuals.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from scripts.manual_mnemonics import MANUALS
from smtsem.assembly.instruction import Instruction
from smtsem.assembly.reader import read_assembly
from smtsem.audit.examples import example
from smtsem.core.errors import Source
from smtsem.core.targets import machine_for
from smtsem.vectors.generation import VectorJson, new_vector

_NUMBER = r"0x[0-9a-f]+"
_EXAMPLE = re.compile(rf"\b([sv]_\w+)\(({_NUMBER}(?:, *{_NUMBER})*)\) *=> *({_NUMBER})")


def vectors(manual: str, target: str) -> Iterator[VectorJson]:
    machine = machine_for(target)
    found = _EXAMPLE.findall(manual.replace("\\", "").lower())
    for name, given, result in dict.fromkeys(found):
        if not (line := example(name, target)):
            continue
        instruction = read_assembly(Source(line), machine).steps[0].detail
        assert isinstance(instruction, Instruction)
        sources = zip(instruction.sources, given.split(","), strict=False)
        entry = {operand.registers[0].name: value.strip() for operand, value in sources}
        out = {instruction.destinations[0].registers[0].name: result}
        vector = new_vector(f"{target}/{name}({given})", machine, {"asm": line})
        yield vector | {"in": entry, "out": out}


def main(folder: Path) -> None:
    for target, name in MANUALS.items():
        for vector in vectors((folder / name / "README.md").read_text(encoding="utf-8"), target):
            print(json.dumps(vector))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
