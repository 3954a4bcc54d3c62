"""Holds `smtsem synth` against the shuffles that LLVM folds in a lit test of InstCombine.

Usage: python -m scripts.synth_against_llvm FILE.ll

Each lane intrinsic that a CHECK line expects is compiled for the target of its prefix. The pattern
is read off that code on the emulator, and both are priced by synth's table.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tabulate import tabulate

from smtsem.core.errors import Source
from smtsem.core.files import read_source
from smtsem.core.targets import Machine, machine_for
from smtsem.emulator.arrays import integers, row
from smtsem.emulator.domain import Emulator
from smtsem.emulator.states import state_from_json
from smtsem.executor import Executor, State
from smtsem.llvm.compiler import Compiler
from smtsem.synth.code import Costs, assembled
from smtsem.synth.moves import SOURCE
from smtsem.synth.shuffles import synthesize_shuffle
from smtsem.synth.synthesis import Request

_RUN = re.compile(r"^; RUN:.*amdgpu(\d+)\.(\w\w)(.*)--check-prefix(?:es)?=([\w-]+)", re.MULTILINE)
_FOLD = re.compile(
    r"^; ([\w-]+)-NEXT:.*@llvm\.amdgcn\.(update\.dpp|mov\.dpp8|permlanex?\d\d|ds\.swizzle)[\w.]*"
    r"\((.*)\)$",
    re.MULTILINE,
)
_DATA = re.compile(r"^.*(\[\[.*\]\]|poison)$")


class Row(NamedTuple):
    target: str
    wave: int
    call: str
    occurrences: int
    llvm: int
    synth: int


def folds(text: str) -> dict[tuple[Machine, str], int]:
    """How often each call is expected, with its data as an i32."""
    machines = {
        prefix: machine_for(f"gfx{major}{minor}", 64 if "+wavefrontsize64" in flags else None)
        for major, minor, flags, prefix in _RUN.findall(text)
    }
    found: dict[tuple[Machine, str], int] = {}
    for prefix, name, arguments in _FOLD.findall(text):
        typed = [
            _DATA.sub(lambda data: "i32 poison" if data[1] == "poison" else "i32 %x", argument)
            for argument in arguments.split(", ")
        ]
        key = machines[prefix], f"{name}({', '.join(typed)})"
        found[key] = found.get(key, 0) + 1
    return found


def compiled(call: str, machine: Machine) -> list[str]:
    function = f"define i32 @f(i32 %x) {{\n%r = call i32 @llvm.amdgcn.{call}\nret i32 %r\n}}"
    listing = Compiler(machine.target, machine.wave).compile(Source(function))
    return listing.partition("\nf:")[2].partition("s_setpc_b64")[0].splitlines()


def compared(text: str) -> Iterator[Row]:
    for (machine, call), occurrences in folds(text).items():
        lines, wave = compiled(call, machine), machine.wave
        inputs = state_from_json({}, wave) | {SOURCE: row(range(wave), 32)}
        final = Executor(State(Emulator(wave, inputs))).run(assembled(lines, machine))
        answer = synthesize_shuffle(integers(final.read(SOURCE)), Request(machine)).answer
        assert answer
        yield Row(machine.target, wave, call, occurrences, Costs().of(lines, machine), answer.cost)


def main() -> None:
    rows = list(compared(read_source(Path(sys.argv[1])).text))
    print(tabulate(rows, Row._fields))
    cheaper = sum(each.synth < each.llvm for each in rows)
    dearer = sum(each.synth > each.llvm for each in rows)
    total = sum(each.occurrences for each in rows)
    print(f"{total} folds, {len(rows)} distinct: synth costs less in {cheaper}, more in {dearer}")
    sys.exit(bool(dearer or not rows))


if __name__ == "__main__":
    main()
