"""Holds the PTX definitions against the constants that NVIDIA's assembler folds instructions to.

Usage: python -m scripts.check_ptx_folding [FOLDED.jsonl], with ptxas and nvdisasm on the PATH. It
needs no GPU. The file gets the folded results as test vectors.

Each instruction gets constant operands and stores its results. Where the machine code stores a
constant, that is compared with the emulator's result, unless the result is unspecified.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from scripts.record_ptx_vectors import CARRY_CHAINS, LANES, MACHINE, declarations, header, trials
from smtsem.core.floats import FORMATS
from smtsem.ptx.catalogue import instructions
from smtsem.vectors.generation import new_vector

TARGET = "sm_86"
"""The last whose code loads every constant by a plain move."""
LANES_USED = 6
CASES_IN_A_KERNEL = 200
_NOT_FOLDED_OR_TOO_NEW = re.compile(
    r"^(shfl|vote|match|redux|activemask)|bf16|x2|relu\.s32|satfinite|^m(in|ax).*f32 d, a, b, c"
)
_INSTRUCTION = re.compile(r"\s*/\*\w+\*/\s+(@\S+ )?(\S+) (.*?) ?;")
_AS_WORDS = {1: "selp.b32 %w, 1, 0, {};", 16: "cvt.u32.u16 %w, {};", 32: "mov.b32 %w, {};"}


class Case(NamedTuple):
    """One result of one fragment."""

    fragment: str
    code: str
    width: int
    expected: int
    run: dict[str, Any]
    """The emulator's run, as a vector has it, and this result's name and lane there."""
    name: str
    lane: int


def cases() -> Iterator[Case]:
    for fragment in (*instructions(), *CARRY_CHAINS):
        if _NOT_FOLDED_OR_TOO_NEW.search(fragment):
            continue
        for code, inputs, run in trials(fragment, 1):
            for result in code.results:
                name = result.elements[0].name
                ours = run["out"][name]
                lanes = (ours if isinstance(ours, list) else [ours] * LANES)[:LANES_USED]
                for lane, value in enumerate(lanes):
                    moves = [
                        f"mov.{'pred' if each.width == 1 else f'b{each.width}'} {each.name},"
                        f" {int(inputs[each.elements[0]][0, lane])};"
                        for each in code.parameters
                    ]
                    out = _AS_WORDS.get(result.width, "mov.b64 {{%w, %x}}, {};").format(result.name)
                    text = " ".join(["{", *declarations(code), *moves, fragment, out, "}"])
                    if value is not None:
                        yield Case(fragment, text, result.width, int(value, 16), run, name, lane)


def module_for(all_cases: list[Case]) -> str:
    lines = [header("8.8", TARGET), ".extern .shared .align 4 .b8 results[];"]
    for first in range(0, len(all_cases), CASES_IN_A_KERNEL):
        lines.append(f".visible .entry cases{first}() {{ .reg .b32 %w, %x;")
        for number, case in enumerate(all_cases[first : first + CASES_IN_A_KERNEL], first):
            lines += [case.code, f"st.volatile.shared.u32 [results+{8 * number}], %w;"]
            lines += [f"st.volatile.shared.u32 [results+{8 * number + 4}], %x;"] * (
                case.width == 64
            )
        lines.append("ret; }")
    return "\n".join(lines)


def stored_constants(listing: str) -> dict[int, int | None]:
    """By their address in shared memory."""
    registers: dict[str, int | None] = {}
    stored = {}

    def value(operand: str) -> int | None:
        if re.fullmatch(r"-?0x\w+", operand):
            return int(operand, 16) & 0xFFFFFFFF
        return 0 if operand == "RZ" else registers.get(operand)

    for line in listing.splitlines():
        match = _INSTRUCTION.match(line)
        if line.endswith(":") or (match and match[2].startswith("CALL")):
            registers.clear()
        elif match:
            guard, opcode, operands = match[1], match[2], match[3].replace(".reuse", "").split(", ")
            if opcode == "STS":
                address = value(operands[0].strip("[]"))
                if not guard and address is not None:
                    stored[address] = value(operands[1])
            elif not guard and (opcode == "MOV" or opcode.startswith("IMAD.MOV")):
                registers[operands[0]] = value(operands[-1])
            elif written := re.match(r"(?:P\w+, )?R(\d+)", match[3]):
                for offset in range(2 if re.search("64|WIDE|^D|CS2R", opcode) else 1):
                    registers.pop(f"R{int(written[1]) + offset}", None)
    return stored


def agrees(case: Case, folded: int) -> bool:
    format_ = FORMATS.get(f"f{case.width}")
    if folded == case.expected or not ("nan" in case.run["tags"] and format_):
        return folded == case.expected
    return all(bits & ~format_.sign > format_.infinity for bits in (case.expected, folded))


def as_vectors(folded: list[tuple[Case, int]]) -> Iterator[dict[str, Any]]:
    for fragment, results in groupby(folded, lambda each: each[0].fragment):
        out: defaultdict[str, list[str | None]] = defaultdict(lambda: [None] * LANES)
        for case, value in results:
            out[case.name][case.lane] = hex(value)
        yield new_vector(fragment, MACHINE, {"ptx": fragment}) | case.run | {"out": out}


def main() -> None:
    all_cases = list(cases())
    with tempfile.TemporaryDirectory() as folder:
        source, binary = Path(folder, "cases.ptx"), Path(folder, "cases.cubin")
        source.write_text(module_for(all_cases), encoding="utf-8")
        subprocess.run(["ptxas", f"-arch={TARGET}", source, "-o", binary], check=True)
        stored = stored_constants(subprocess.check_output(["nvdisasm", "-c", binary], text=True))
    agreeing: Counter[str] = Counter()
    differing = 0
    folded = []
    for number, case in enumerate(all_cases):
        low, high = stored.get(8 * number), stored.get(8 * number + 4) if case.width == 64 else 0
        if low is None or high is None:
            continue
        folded.append((case, high << 32 | low))
        if agrees(case, high << 32 | low):
            agreeing[case.fragment.partition(".")[0]] += 1
        else:
            differing += 1
            print(f"{case.code} gives {case.expected:#x}, but folds to {high << 32 | low:#x}")
    print(f"folded: {', '.join(sorted(agreeing))}")
    print(f"of {len(all_cases)} results, {agreeing.total()} agree and {differing} differ")
    for path in sys.argv[1:]:
        lines = (json.dumps(vector) + "\n" for vector in as_vectors(folded))
        Path(path).write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
