"""Rewrites smtsem/assembly/{mnemonics,forms}.txt from llvm-mc 22.

Run `python -m scripts.instruction_table` in the repository's root. It takes a few minutes.
"""

import re
import sys
from collections import defaultdict
from itertools import groupby
from pathlib import Path

from scripts.instruction_table.batching import run_probes
from scripts.instruction_table.llvm_mc import Assembler, assemblers
from scripts.instruction_table.opcodes import disassembled
from scripts.instruction_table.probes import Line, forms_of, template
from smtsem.assembly.forms import FORMS_FILE, MNEMONICS_FILE, Form, split_suffix
from smtsem.core.targets import TARGETS

_PROBED = ("sop", "vop", "ds")
_MATRIX_OR_GRAPHICS = re.compile(r"v_(mfma|smfmac|wmma|swmmac|interp)_")
# Aliases that no target prints. The rest are found by trying each target's names on the others.
_OTHER_NAMES = Path(__file__).with_name("other_names.txt").read_text(encoding="utf-8")
_ORDER = ["", "sdwa", "dpp16", "dpp8"]


def instructions(target: str) -> tuple[dict[str, list[Form]], dict[str, list[str]]]:
    """The forms of each mnemonic, and the operands that it was printed with."""
    forms: dict[str, list[Form]] = defaultdict(list)
    printed: dict[str, list[str]] = defaultdict(list)
    found: dict[tuple[Line, str], list[Assembler]] = defaultdict(list)
    for assembler in assemblers(target):
        for encoding, answer in disassembled(assembler):
            line = template(answer.text)
            if assembler == assemblers(target)[0]:
                printed[line.name].append(answer.text.partition(" ")[2])
            if encoding.startswith(_PROBED) and not _MATRIX_OR_GRAPHICS.match(line.name):
                found[line, encoding].append(assembler)
            else:
                forms[line.name] = [Form(encoding, len(answer.encoding))]
    for assembler in assemblers(target):
        mine = [key for key, users in found.items() if users[0] == assembler]
        results = run_probes(assembler, (forms_of(*key) for key in mine))
        for (line, encoding), new in zip(mine, results, strict=True):
            waves = {user.wave for user in found[line, encoding]}
            wave = waves.pop() if waves != {a.wave for a in assemblers(target)} else 0
            forms[line.name] += [form._replace(wave=wave) for form in new]
            printed[line.name].insert(0, ", ".join(line.operands))
            if not new:
                print(f"{target}: {line.text()} does not assemble", file=sys.stderr)
    for each in forms.values():
        each.sort(
            key=lambda f: (bool(f.extension), f.encoding[:4] == "vop3", _ORDER.index(f.extension))
        )
    return {name: each for name, each in forms.items() if each}, printed


def aliases(target: str, names: set[str], printed: dict[str, list[str]]) -> dict[str, str]:
    """For each other name that the target takes, the name that it prints instead."""
    assembler = assemblers(target)[0]
    others = sorted(names - printed.keys())
    answers = zip(others, assembler.assemble(others), strict=True)
    taken = [name for name, answer in answers if answer or "operand" in answer.error]
    by_family: dict[str, set[str]] = defaultdict(set)
    for name, texts in printed.items():
        by_family[name.partition("_")[0]].update(texts)
    by_family["exp"] = by_family["export"] = by_family["exp"] | by_family["export"]
    by_family["lds"] = by_family["ds"] = by_family["lds"] | by_family["ds"]
    tries = [(name, text) for name in taken for text in sorted(by_family[name.partition("_")[0]])]
    found: dict[str, str] = {}
    for (name, _), answer in zip(
        tries, assembler.assemble([" ".join(t) for t in tries]), strict=True
    ):
        if answer:
            meaning = split_suffix(answer.text.split()[0])[0]
            if found.setdefault(name, meaning) != meaning:
                print(f"{target}: {name} is {found[name]} and {meaning}", file=sys.stderr)
    if unresolved := set(taken) - found.keys():
        print(f"{target}: no operands found for {sorted(unresolved)}", file=sys.stderr)
    return found


def _entries(meanings: dict[str, str]) -> list[str]:
    """Neighbouring targets on which a name means the same share an entry."""
    entries = []
    for meaning, group in groupby(TARGETS, meanings.get):
        first, *rest = group
        if meaning:
            entries.append(f"{first}..{rest[-1]}{meaning}" if rest else first + meaning)
    return entries


def main() -> None:
    found = {target: instructions(target) for target in TARGETS}
    names = {name for forms, _ in found.values() for name in forms} | set(_OTHER_NAMES.split())
    texts = sorted({str(f) for forms, _ in found.values() for each in forms.values() for f in each})
    numbers = {text: str(number) for number, text in enumerate(texts, 2)}
    meanings: dict[str, dict[str, str]] = defaultdict(dict)
    for target, (forms, printed) in found.items():
        for name, each in forms.items():
            meanings[name][target] = ":" + ",".join(numbers[str(form)] for form in each)
            if each[0].encoding == "vopd":
                meanings[name][target] += ">" + name.replace("_dual", "")
        for name, meaning in aliases(target, names, printed).items():
            if meaning in forms:
                meanings[name][target] = f"={meaning}"
            else:
                print(f"{target}: {name} was not disassembled", file=sys.stderr)
    lines = [" ".join([name, *_entries(meanings[name])]) for name in sorted(meanings)]
    title = "# Made by `python -m scripts.instruction_table` from llvm-mc 22. See forms.py."
    MNEMONICS_FILE.write_text("\n".join([title, *lines, ""]), encoding="utf-8")
    FORMS_FILE.write_text("\n".join([title, *texts, ""]), encoding="utf-8")


if __name__ == "__main__":
    main()
