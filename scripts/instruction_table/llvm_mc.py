"""Asks llvm-mc about many lines in one run."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from smtsem.core.targets import generation, wave_sizes
from smtsem.core.tools import TRIPLE, require_tool, run_tool

_ERROR = re.compile(r"^<stdin>:(\d+):\d+: error: (.*)", re.MULTILINE)
_ENCODED = re.compile(r"^\s*(\S.*?)\s*; encoding: \[(.*)\]", re.MULTILINE)
_SECONDS = 1200


class Answer(NamedTuple):
    text: str = ""
    """The instruction as LLVM prints it; empty if it was refused."""
    encoding: bytes = b""
    error: str = ""

    def __bool__(self) -> bool:
        return bool(self.text)


class Assembler(NamedTuple):
    target: str
    wave: int = 64
    true16: bool = False
    """Whether 16-bit operands are written `v0.l`, from gfx11."""

    def _run(self, text: str, *options: str) -> tuple[int, list[Answer], str]:
        features = f"+wavefrontsize{self.wave},{'+' if self.true16 else '-'}real-true16"
        arguments = [f"-triple={TRIPLE}", f"-mcpu={self.target}", f"-mattr={features}"]
        path = require_tool("llvm-mc", "the instruction table")
        done = run_tool(path, [*arguments, "-show-encoding", *options], text, _SECONDS)
        answers = [Answer(line, _octets(listed)) for line, listed in _ENCODED.findall(done.stdout)]
        return done.returncode, answers, done.stderr

    def assemble(self, lines: Sequence[str]) -> list[Answer]:
        # After some errors the parser skips the next line, so each is followed by an empty one.
        status, accepted, messages = self._run("".join(f"{line}\n\n" for line in lines))
        errors = {(int(number) - 1) // 2: why for number, why in _ERROR.findall(messages)[::-1]}
        if status in (0, 1) and len(accepted) + len(errors) == len(lines):
            pending = iter(accepted)
            numbers = range(len(lines))
            return [Answer(error=errors[i]) if i in errors else next(pending) for i in numbers]
        if len(lines) == 1:
            return [Answer(error="llvm-mc crashed")]
        middle = len(lines) // 2
        return self.assemble(lines[:middle]) + self.assemble(lines[middle:])

    def disassemble(self, codes: Sequence[bytes]) -> list[Answer]:
        """The valid instructions among the codes, and among what pads them."""
        text = "".join(f"[{' '.join(map(hex, code))}]\n" for code in codes)
        status, answers, _ = self._run(text, "-disassemble")
        if status in (0, 1) or len(codes) == 1:
            return answers
        middle = len(codes) // 2
        return self.disassemble(codes[:middle]) + self.disassemble(codes[middle:])


def _octets(listed: str) -> bytes:
    """A byte that awaits a label is printed as a letter."""
    return bytes(int(item, 16) if item.startswith("0x") else 0 for item in listed.split(","))


def assemblers(target: str) -> list[Assembler]:
    """One for each wave size and way of writing 16-bit operands that the target has."""
    styles = (False, True) if generation(target) >= 11 else (False,)
    return [Assembler(target, wave, true16) for true16 in styles for wave in wave_sizes(target)]
