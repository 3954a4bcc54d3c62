"""Writes smtsem/audit/mnemonics.txt from the opcode tables of AMD's manuals.

Usage: python -m scripts.manual_mnemonics FOLDER, a clone of github.com/kuhar/amdgpu-isa-manuals.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from smtsem.audit.coverage import MNEMONICS, group_of

MANUALS = {
    "gfx900": "vega",
    "gfx906": "vega7",
    "gfx908": "cdna1",
    "gfx90a": "cdna2",
    "gfx942": "cdna3",
    "gfx950": "cdna4",
    "gfx1030": "rdna2",
    "gfx1100": "rdna3",
    "gfx1150": "rdna3.5",
    "gfx1200": "rdna4",
}
_SECTION = re.compile(r"(?:Table \d+|^#.*\d\.\d+)\.? (SOP\w|SMEM|VOP\w+|VINTE?RP|DS)\b")
_MNEMONIC = re.compile(r"\|\s*\d+\s*\|\s*([SV]_[A-Z0-9_]+)\s*(?=\|)")


def mnemonics(manual: str) -> Iterator[tuple[str, str]]:
    """Each mnemonic that a table gives an opcode, with its group."""
    encoding = ""
    for line in manual.replace("\\", "").splitlines():
        if section := _SECTION.search(line):
            encoding = section[1].lower()
        elif group := group_of(encoding):
            names = [name.lower() for name in _MNEMONIC.findall(line)]
            yield from ((group, name) for name in names if name[0] == encoding[0])


def main(folder: Path) -> None:
    targets: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for target, name in MANUALS.items():
        manual = (folder / name / "README.md").read_text(encoding="utf-8")
        for key in set(mnemonics(manual)):
            targets[key].append(target)
    lines = ["# Written by scripts/manual_mnemonics.py."]
    for key, having in sorted(targets.items()):
        listed = "gfx9.." if len(having) == len(MANUALS) else " ".join(having)
        lines.append("\t".join([*key, listed]))
    MNEMONICS.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
