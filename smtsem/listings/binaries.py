"""Code objects, raw words and macros, read through LLVM's assembler and disassembler."""

import json
import re
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from smtsem.core.errors import InputError, Position, Source, Unsupported
from smtsem.core.targets import generation, target_named
from smtsem.core.tools import require_tool, run_tool
from smtsem.listings import assembler, descriptor, dumps
from smtsem.listings.lost_bits import modifier_bits
from smtsem.listings.module import FILES_KEPT, Line, Module, NeedsAssembler
from smtsem.listings.text import device_part

_MOST_WORDS = 1_000_000
"""Of the code that a text may expand to."""
_PROCESSOR_FLAG = "EF_AMDGPU_MACH_AMDGCN_"
_EXECUTABLE = 4
_LONGEST_INSTRUCTION = 5
_WORD = re.compile(r"0[xX][0-9a-fA-F]{1,8}|[0-9a-fA-F]{8}")
_SOURCE_LINE = re.compile(r"; .*<stdin>:(\d+)")
# llvm-mc numbers the lines for us only if the text has no line table of its own; and
# llvm-objdump's headings are no assembly.
_LEFT_OUT = re.compile(
    r"^[ \t]*\.(?:file|loc)\b.*|^Disassembly of section .*|^.*:\s+file format elf64-amdgpu.*", re.M
)
_DUMP_HEADING = re.compile(r'^(?:[0-9a-fA-F]+ )?<([^"\n]+)>:', re.MULTILINE)
_READS_A_FILE = re.compile(r"^[^;/\n]*\.(?:include|incbin)\b", re.MULTILINE | re.IGNORECASE)
_WAVE_DIRECTIVE = re.compile(r"^[ \t]*\.amdhsa_wavefront_size32[ \t]+([01])\b", re.MULTILINE)

Locate = Callable[[int, int, int], Position]
"""From a line of the disassembly, an address and a line of the assembler's input."""


@lru_cache(maxsize=FILES_KEPT)
def read_object(binary: bytes, start: Position, wave: int | None) -> Module:
    """Lines are counted as in the output of `llvm-objdump -drz`."""
    if binary.startswith((b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB")):
        raise InputError("this is a bundle: unpack it with clang-offload-bundler", start)
    if not binary.startswith(b"\x7fELF"):
        raise InputError("this is not a code object: it has no ELF header", start)
    with _scratch_file() as path:
        path.write_bytes(binary)
        reader = _ObjectReader(path, start, "a code object")
        return reader.read(wave, lambda line, _, __: Position(start.file, line))


def read_words(source: Source, target: str, wave: int | None) -> Module:
    words, places = [], []
    for number, line in enumerate(source.text.split("\n"), 1):
        for match in re.finditer(r"[^\s,]+", re.split(r";|//|#", line)[0]):
            places.append(source.position(number, match.start() + 1))
            if not _WORD.fullmatch(match[0]):
                message = f"{match[0]!r} is not a 32-bit word such as 0x7e000301 or 7E000301"
                raise InputError(message, places[-1])
            words.append(f".long {int(match[0], 16)}\n")
    why = NeedsAssembler("a side of raw words", source.start)
    # The disassembler may crash where an instruction runs past the end.
    padded = Source("".join(words) + "s_nop 0\n" * _LONGEST_INSTRUCTION, source.start)
    places += [source.start] * _LONGEST_INSTRUCTION
    with _assembled(padded, target, wave, why) as reader:
        module = reader.read(wave, lambda _, address, __: places[address // 4])
    end = 4 * len(words)
    module.lines = [line for line in module.lines if not line.span or line.span.start < end]
    for decoded in module.lines:
        if decoded.span and decoded.span.stop > end:
            raise InputError("the words end in the middle of this instruction", decoded.position)
    return module


@lru_cache(maxsize=FILES_KEPT)
def read_assembled(
    source: Source, target: str, wave: int | None, cause: str, place: Position
) -> Module:
    """What comes of a macro stands at the line that invokes it."""
    if outside := _READS_A_FILE.search(source.text):
        position = source.position(source.text.count("\n", 0, outside.start()) + 1)
        message = "only a file can use .include, on a line of its own; and none can use .incbin"
        raise Unsupported(message, position)
    text = _DUMP_HEADING.sub(r'"\1":', _LEFT_OUT.sub("", device_part(source.text)))
    if wave is None and (stated := _WAVE_DIRECTIVE.search(text)):
        wave = 32 if stated[1] == "1" else 64
    with _assembled(
        replace(source, text=text), target, wave, NeedsAssembler(cause, place)
    ) as reader:
        return reader.read(wave, lambda _, __, line: source.position(line), "-l")


def assembled_words(source: Source, target: str, wave: int) -> list[int]:
    """The machine code of a plain listing."""
    with _assembled(source, target, wave, NeedsAssembler("machine code", source.start)) as reader:
        text = next(each for each in reader.sections if each["Name"]["Name"] == ".text")
        data = reader.path.read_bytes()[text["Offset"] :][: text["Size"]]
    return _words(data)


def _words(data: bytes) -> list[int]:
    return [word for (word,) in struct.iter_unpack("<I", data)]


@contextmanager
def _scratch_file() -> Iterator[Path]:
    with TemporaryDirectory(prefix="smtsem-") as folder:
        yield Path(folder) / "code.o"


@contextmanager
def _assembled(
    source: Source, target: str, wave: int | None, why: NeedsAssembler
) -> Iterator["_ObjectReader"]:
    llvm_mc = require_tool("llvm-mc", why.what, why.position)
    with _scratch_file() as path:
        assembler.assemble(llvm_mc, source, target, wave, path)
        reader = _ObjectReader(path, source.start, why.what)
        if sum(section["Size"] for section in reader.code) >= 4 * _MOST_WORDS:
            raise InputError("this expands to a million words of code or more", source.start)
        yield reader


class _ObjectReader:
    def __init__(self, path: Path, start: Position, purpose: str) -> None:
        self.path = path
        self.purpose = purpose
        self.start = start
        options = ["--elf-output-style=JSON", "--file-header", "--sections", "--symbols"]
        (elf,) = json.loads(self._run("llvm-readobj", *options, "--dyn-symbols"))
        self.sections = [each["Section"] for each in elf["Sections"]]
        self.symbols = [each["Symbol"] for each in elf["Symbols"] or elf["DynamicSymbols"]]
        self.code = [s for s in self.sections if s["Flags"]["Value"] & _EXECUTABLE and s["Size"]]
        flags = [flag["Name"] for flag in elf["ElfHeader"]["Flags"]["Flags"]]
        processors = [flag for flag in flags if flag.startswith(_PROCESSOR_FLAG)]
        if not processors:
            raise InputError("this object holds no AMD GPU code", start)
        self.processor = processors[0].removeprefix(_PROCESSOR_FLAG).lower()
        self.target = target_named(self.processor, start)

    def read(self, wave: int | None, locate: Locate, *flags: str) -> Module:
        kernels = self._kernels()
        stated = (descriptor.describe(fields, self.target).wave for fields in kernels.values())
        wave = wave or next(stated, None)
        sections = self._disassembled(wave, False, locate, flags)
        # For gfx12, LLVM reads the upper halves of VGPRs only if it is asked to.
        if generation(self.target) >= 12 and _count_unread(sections):
            with_halves = self._disassembled(wave, True, locate, flags)
            sections = min(sections, with_halves, key=_count_unread)
        module = Module(self.start, target=self.processor, assembled=True, wave=wave)
        module.kernels |= kernels
        for section, lines in zip(self.code, sections, strict=True):
            self._add_section(module, section, lines)
        if not self.code:
            module.close_section()
        return module

    def _disassembled(
        self, wave: int | None, true16: bool, locate: Locate, flags: Sequence[str]
    ) -> list[list[Line]]:
        features = assembler.feature_flags(self.processor, wave, true16)
        sections = _sections_of(self._run("llvm-objdump", "-drz", *flags, *features), locate)
        vector = (line for lines in sections for line in lines if line.mnemonic.startswith("v_"))
        texts = list({line.text: None for line in vector if modifier_bits(line.words)})
        if not texts:
            return sections
        llvm_mc = require_tool("llvm-mc", self.purpose, self.start)
        encodings = assembler.encodings(llvm_mc, texts, self.processor, wave)
        return [[_checked(line, encodings.get(line.text)) for line in lines] for lines in sections]

    def _run(self, tool: str, *options: str) -> str:
        start = self.start
        done = run_tool(require_tool(tool, self.purpose, start), [*options, self.path])
        if done.returncode != 0 or "warning: '" + str(self.path) in done.stderr:
            reason = done.stderr.strip().split("\n")[0].rpartition("': ")[2]
            reason = "it crashed" if done.returncode < 0 else reason
            raise InputError(f"{tool} cannot read this code object: {reason}", start)
        return done.stdout

    def _kernels(self) -> dict[str, dict[str, int]]:
        binary, kernels = self.path.read_bytes(), {}
        for symbol in self.symbols:
            name, index = symbol["Name"]["Name"], symbol["Section"]["Value"]
            if name.endswith(".kd") and 0 < index < len(self.sections):
                section = self.sections[index]
                offset = section["Offset"] + symbol["Value"] - section["Address"]
                data = binary[offset : offset + descriptor.SIZE]
                kernels[name.removesuffix(".kd")] = descriptor.unpack(data)
        return kernels

    def _add_section(self, module: Module, section: dict[str, Any], lines: list[Line]) -> None:
        first = len(module.lines)
        indices = {line.span.start: first + i for i, line in enumerate(lines) if line.span}
        indices[section["Address"] + section["Size"]] = first + len(lines)
        module.lines += lines
        module.close_section()
        for symbol in self.symbols:
            name, address, kind = symbol["Name"]["Name"], symbol["Value"], symbol["Type"]["Name"]
            if symbol["Section"]["Value"] != section["Index"] or address not in indices:
                continue
            if kind in ("Function", "None") and name:
                module.labels[name] = indices[address]
            if kind == "Function" or name in module.kernels:
                module.functions.add(name)
                if symbol["Size"] and address + symbol["Size"] in indices:
                    module.ends[name] = indices[address + symbol["Size"]]


def _checked(line: Line, encoding: bytes | None) -> Line:
    """`encoding` is what the line's text assembles to."""
    if encoding is None or modifier_bits(_words(encoding)) == modifier_bits(line.words):
        return line
    message = f"this {line.mnemonic} has modifier bits that LLVM's disassembler drops"
    return line._replace(obstacle=message)


def _count_unread(sections: list[list[Line]]) -> int:
    lines = (line for lines in sections for line in lines)
    return sum(line.kind == "data" or bool(line.obstacle) for line in lines)


def _sections_of(dump: str, locate: Locate) -> list[list[Line]]:
    sections: list[list[Line]] = []
    source_line = 1
    for number, row in enumerate(dump.split("\n"), 1):
        if dumps.SECTION.fullmatch(row):
            sections.append([])
        elif match := _SOURCE_LINE.fullmatch(row):
            source_line = int(match[1])
        elif match := dumps.RELOCATION.fullmatch(row.strip()):
            sections[-1][-1] = dumps.relocated(sections[-1][-1], match[1])
        elif row.startswith("\t") and (match := dumps.ENCODING.search(row)):
            position = locate(number, int(match[1], 16), source_line)
            sections[-1].append(dumps.instruction_line(row[: match.start()].strip(), position, row))
    return sections
