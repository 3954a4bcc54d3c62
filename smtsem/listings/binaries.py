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
from smtsem.core.tools import TRIPLE, require_tool, run_tool
from smtsem.listings import descriptor, dumps
from smtsem.listings.module import FILES_KEPT, Line, Module, NeedsAssembler
from smtsem.listings.text import device_part

_ASSEMBLER_SECONDS = 20.0
_LONG_COUNT = re.compile(
    r"^[ \t]*\.(rept?|fill)[ \t]+([1-9]\d{6}|0x[1-9a-f][\da-f]{5})", re.IGNORECASE | re.MULTILINE
)
"""A million or more. A count that is computed meets only the limit on time."""
_LARGEST_OBJECT = 64 << 20
_PROCESSOR_FLAG = "EF_AMDGPU_MACH_AMDGCN_"
_EXECUTABLE = 4
_VOP3, _GFX9_VOP3P = (0b110100, 0b110101), 0b110100111
_ENCODED = re.compile(r"; encoding: \[(.*)\]")
_LONGEST_INSTRUCTION = 5
_WORD = re.compile(r"0[xX][0-9a-fA-F]{1,8}|[0-9a-fA-F]{8}")
_SOURCE_LINE = re.compile(r"; .*<stdin>:(\d+)")
_COMPLAINT = re.compile(r"^(.*?):(\d+):(\d+): (error|note): (.*)$", re.MULTILINE)
# llvm-mc numbers the lines for us only if the text has no line table of its own; and
# llvm-objdump's headings are no assembly.
_LEFT_OUT = re.compile(
    r"^[ \t]*\.(?:file|loc)\b.*|^Disassembly of section .*|^.*:\s+file format elf64-amdgpu.*", re.M
)
_DUMP_HEADING = re.compile(r'^(?:[0-9a-fA-F]+ )?<([^"\n]+)>:', re.MULTILINE)
_READS_A_FILE = re.compile(r"^[^;/\n]*\.(?:include|incbin)\b", re.MULTILINE | re.IGNORECASE)
_TARGET_ID = re.compile(
    r'\.(?:amdgcn_target|amd_amdgpu_isa)\s+"(amdgcn-\w*-\w*)-[^":]*((?::\w+[-+])*)"'
)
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


def _modifier_bits(words: Sequence[int]) -> int:
    """Of a VOP3 instruction: abs, op_sel and clamp, and in its second word omod and neg."""
    if len(words) < 2 or words[0] >> 26 not in _VOP3 or words[0] >> 23 == _GFX9_VOP3P:
        return 0
    return words[0] & 0xFF00 | words[1] >> 27


@contextmanager
def _scratch_file() -> Iterator[Path]:
    with TemporaryDirectory(prefix="smtsem-") as folder:
        yield Path(folder) / "code.o"


def _wave_flags(target: str, wave: int | None) -> list[str]:
    return [f"--mattr=+wavefrontsize{wave}"] if wave and generation(target) >= 10 else []


@contextmanager
def _assembled(
    source: Source, target: str, wave: int | None, why: NeedsAssembler
) -> Iterator["_ObjectReader"]:
    assembler = require_tool("llvm-mc", why.what, why.position)
    if long := _LONG_COUNT.search(source.text):
        position = source.position(source.text.count("\n", 0, long.start()) + 1)
        raise InputError(f"the count of .{long[1]} must be below a million", position)
    stated = _TARGET_ID.search(source.text)
    triple, named = (stated[1], stated[2].split(":")[1:]) if stated else (TRIPLE, [])
    with _scratch_file() as path:
        arguments: list[str | Path] = [
            *(f"--triple={triple}", f"--mcpu={target}", "--filetype=obj", "-o", path),
            *("-g", "--save-temp-labels"),
            *_wave_flags(target_named(target), wave),
            *(f"--mattr={feature[-1]}{feature[:-1]}" for feature in named),
        ]
        done = run_tool(assembler, arguments, source.text + "\n", _ASSEMBLER_SECONDS)
        if done.returncode != 0:
            raise _assembler_error(done.stderr, source)
        yield _ObjectReader(path, source.start, why.what)


def _assembler_error(output: str, source: Source) -> InputError:
    complaints = _COMPLAINT.findall(output)
    first = next((i for i, complaint in enumerate(complaints) if complaint[3] == "error"), None)
    if first is None:
        return InputError(f"llvm-mc failed: {output.strip()[:200]}", source.start)
    # An error inside a macro is followed by notes that lead to its use.
    uses = (c for c in complaints[first:] if c[0] == "<stdin>")
    _, line, column, _, _ = next(uses, ("", 1, 1, "", ""))
    return InputError(complaints[first][4], source.position(int(line), int(column)))


class _ObjectReader:
    def __init__(self, path: Path, start: Position, purpose: str) -> None:
        self.path = path
        self.purpose = purpose
        self.module = Module(start, assembled=True)
        if path.stat().st_size > _LARGEST_OBJECT:
            raise InputError(f"the code object is larger than {_LARGEST_OBJECT >> 20} MiB", start)
        options = ["--elf-output-style=JSON", "--file-header", "--sections", "--symbols"]
        (elf,) = json.loads(self._run("llvm-readobj", *options, "--dyn-symbols"))
        self.sections = [each["Section"] for each in elf["Sections"]]
        self.symbols = [each["Symbol"] for each in elf["Symbols"] or elf["DynamicSymbols"]]
        flags = [flag["Name"] for flag in elf["ElfHeader"]["Flags"]["Flags"]]
        processors = [flag for flag in flags if flag.startswith(_PROCESSOR_FLAG)]
        if not processors:
            raise InputError("this object holds no AMD GPU code", start)
        self.module.target = processors[0].removeprefix(_PROCESSOR_FLAG).lower()
        self.target = target_named(self.module.target, start)

    def read(self, wave: int | None, locate: Locate, *flags: str) -> Module:
        kernels = self._kernels()
        self.module.kernels |= kernels
        stated = (descriptor.describe(fields, self.target).wave for fields in kernels.values())
        self.module.wave = wave = wave or next(stated, None)
        dump = self._run("llvm-objdump", "-drz", *flags, *_wave_flags(self.target, wave))
        code = [s for s in self.sections if s["Flags"]["Value"] & _EXECUTABLE and s["Size"]]
        for section, lines in zip(code, _sections_of(dump, locate), strict=True):
            self._add_section(section, lines)
        if not code:
            self.module.close_section()
        self._mark_hidden_modifiers()
        return self.module

    def _mark_hidden_modifiers(self) -> None:
        """The disassembler drops a modifier that it does not expect, as op_sel on v_add_f16."""
        module = self.module
        vector = (line for line in module.lines if line.mnemonic.startswith("v_"))
        texts = list({line.text: None for line in vector if _modifier_bits(line.words)})
        if not texts:
            return
        options = [f"--triple={TRIPLE}", f"--mcpu={module.target}", "--show-encoding"]
        options += _wave_flags(self.target, module.wave)
        done = run_tool(
            require_tool("llvm-mc", self.purpose, module.start), options, "\n".join(texts)
        )
        refused = {int(each[1]) for each in _COMPLAINT.findall(done.stderr) if each[3] == "error"}
        accepted = [text for number, text in enumerate(texts, 1) if number not in refused]
        encodings = (
            bytes(int(x, 16) for x in each.split(",")) for each in _ENCODED.findall(done.stdout)
        )
        shown = {
            text: _modifier_bits(_words(data))
            for text, data in zip(accepted, encodings, strict=True)
        }
        for index, line in enumerate(module.lines):
            if (bits := _modifier_bits(line.words)) and bits != shown.get(line.text, bits):
                message = f"this {line.mnemonic} has modifier bits that LLVM's disassembler drops"
                module.lines[index] = line._replace(obstacle=message)

    def _run(self, tool: str, *options: str) -> str:
        start = self.module.start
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

    def _add_section(self, section: dict[str, Any], lines: list[Line]) -> None:
        module = self.module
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
