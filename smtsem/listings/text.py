"""Reads assembly files and llvm-objdump's output, as far as that needs no assembler."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache

from smtsem.assembly.lines import numbered_lines
from smtsem.core.errors import InputError, Position, Source, Unsupported, suggestion
from smtsem.listings import descriptor, dumps
from smtsem.listings.module import FILES_KEPT, SYMBOL, Line, Module, NeedsAssembler

_NAME = rf'(?:{SYMBOL}|"[^"\n]*")'
_BEFORE_COMMENT = re.compile(r'(?:[^;/"]+|"[^"]*"|/(?!/)|")*')
_LABEL = re.compile(rf"({_NAME}|\d+)\s*:(?!:)\s*")
_ASSIGNMENT = re.compile(rf"(?:\.(?:set|equ|equiv)\s+({_NAME})\s*,|({_NAME})\s*=(?!=))", re.I)
_SIZE = re.compile(rf"({_NAME})\s*,\s*({_NAME})\s*-\s*\1")
_WORD = re.compile(rf"(?<![\w.$]){SYMBOL}")
_RELOCATED = re.compile(rf"(?<![\w.$])({_NAME})@\w+(?:@\w+)?(?:\s*[-+]\s*\d+)?")
_DECIMAL_OR_HEX = re.compile(r"0|[1-9]\d{0,18}|0[xX][0-9a-fA-F]{1,16}")
# To the assembler these are comments, which may well start with such a word after a space.
_PREPROCESSOR = re.compile(r"#(?:define|if|ifn?def)\b|#\s*(?:endif\b|include\s*[<\"])")

_HOST_PART = re.compile(
    r"# __CLANG_OFFLOAD_BUNDLE____START__ host-.*?(?:(?=# __CLANG_OFFLOAD_BUNDLE____END__)|\Z)",
    re.DOTALL,
)

_DUMP_LABEL = re.compile(r"(?:[0-9a-fA-F]+ )?<(.+)>:")
_DUMP_TITLE = re.compile(r".*:\s+file format elf64-amdgpu")

_SKIPPED_BLOCKS = {
    ".amdgpu_metadata": ".end_amdgpu_metadata",
    ".amdgpu_pal_metadata": ".end_amdgpu_pal_metadata",
}
_EXECUTABLE_SECTION = re.compile(r'"?\.text\b|[^,]*,\s*"\w*x')
_SECTIONS = frozenset([".text", ".data", ".rodata", ".bss"])
_DATA = frozenset([
    ".byte", ".short", ".hword", ".word", ".int", ".long", ".quad", ".octa", ".2byte", ".4byte",
    ".8byte", ".fill", ".zero", ".space", ".skip", ".ascii", ".asciz", ".string", ".float",
    ".single", ".double", ".uleb128", ".sleb128", ".p2alignl", ".p2alignw", ".balignl", ".balignw",
])  # fmt: skip
# Plain alignment pads with s_nop, which could only add wait states.
_ALIGNMENTS = frozenset([".p2align", ".align", ".balign"])
_WITHOUT_EFFECT = frozenset([
    ".protected", ".hidden", ".internal", ".weak", ".local", ".comm", ".lcomm", ".file", ".loc",
    ".ident", ".addrsig", ".addrsig_sym", ".amdhsa_code_object_version", ".amdgpu_lds", ".globl",
    ".global",
])  # fmt: skip


@dataclass
class _Section:
    is_executable: bool = False
    lines: list[Line] = field(default_factory=list)
    labels: dict[str, int] = field(default_factory=dict)


def declared_target(text: str) -> str | None:
    match = re.search(
        r'^[ \t]*\.(?:amdgcn_target|amd_amdgpu_isa)\s+"[\w-]{1,80}-(gfx[\w-]+)[:+"]', text, re.M
    )
    return match[1] if match else None


def device_part(text: str) -> str:
    """Blanks the host's code, which `hipcc -S` puts in the same file."""
    return _HOST_PART.sub(lambda part: "\n" * part[0].count("\n"), text)


@lru_cache(maxsize=FILES_KEPT)
def read_text(source: Source) -> Module:
    """Raises NeedsAssembler at the first thing that it cannot read itself."""
    return _Reader(source).read()


class _Reader:
    def __init__(self, source: Source) -> None:
        self.module = Module(source.start, target=declared_target(source.text))
        self.statements = _statements(source)
        self.sections = {".text": _Section(is_executable=True)}
        self.section = self.sections[".text"]
        self.defined: set[str] = set()
        self.assigned: set[str] = set()
        self.end_labels: dict[str, str] = {}

    def read(self) -> Module:
        for text, position, whole_line in self.statements:
            self._statement(text, position, whole_line)
        module = self.module
        for section in self.sections.values():
            if section.is_executable or any(line.kind == "instruction" for line in section.lines):
                module.labels |= {n: len(module.lines) + i for n, i in section.labels.items()}
                module.lines += section.lines
                module.close_section()
            elif declared := module.functions & section.labels.keys():
                raise NeedsAssembler(f"{min(declared)}, which is written as data,", module.start)
        module.ends = {
            name: module.labels[end]
            for name, end in self.end_labels.items()
            if end in module.labels
        }
        self._refuse_assigned_symbols()
        return module

    def _statement(self, text: str, position: Position, whole_line: str) -> None:
        if ":" in text:
            if self._dump_line(text, position):
                return
            while match := _LABEL.match(text):
                if match[1].isdigit():
                    raise NeedsAssembler("a numbered label", position)
                self._label(match[1].strip('"'), position)
                text = text[match.end() :]
                position = position._replace(column=position.column + match.end())
        if not text:
            return
        if match := _ASSIGNMENT.match(text):
            if "." in match.groups():
                raise NeedsAssembler("a move of the location counter", position)
            self.assigned.add((match[1] or match[2]).strip('"'))
        elif text == "...":
            self.section.lines.append(Line("data", ".long 0", position))
        elif text[0] == ".":
            self._directive(text, position, whole_line)
        elif text[0] == "#":
            if _PREPROCESSOR.match(text):
                raise InputError("run the C preprocessor on this file first", position)
        else:
            line = dumps.instruction_line(text, position, whole_line)
            if "@" in text and (match := _RELOCATED.search(text)):
                line = dumps.relocated(line._replace(text=_RELOCATED.sub("0", text)), match[1])
            self.section.lines.append(line)

    def _dump_line(self, text: str, position: Position) -> bool:
        if match := _DUMP_LABEL.fullmatch(text):
            self._label(match[1], position)
        elif match := dumps.SECTION.fullmatch(text):
            self.section = self.sections[str(position)] = _Section()
        elif match := dumps.RELOCATION.fullmatch(text):
            lines = self.section.lines
            lines[-1:] = [dumps.relocated(line, match[1]) for line in lines[-1:]]
        else:
            return _DUMP_TITLE.fullmatch(text) is not None
        return True

    def _label(self, name: str, position: Position) -> None:
        if name in self.defined:
            raise InputError(f"the label {name!r} is defined twice", position)
        self.defined.add(name)
        self.section.labels[name] = len(self.section.lines)

    def _directive(self, text: str, position: Position, whole_line: str) -> None:
        name, rest = _split(text)
        first = rest.split(",")[0].strip().strip('"')
        if name in _SECTIONS and not rest:
            self.section = self.sections.setdefault(name, _Section())
        elif name == ".section":
            self.section = self.sections.setdefault(
                first, _Section(_EXECUTABLE_SECTION.match(rest) is not None)
            )
        elif name in _DATA or (name in _ALIGNMENTS and "," in rest):
            self.section.lines.append(
                dumps.instruction_line(text, position, whole_line)._replace(kind="data")
            )
        elif name == ".type":
            if rest.endswith("function"):
                self.module.functions.add(first)
        elif name == ".size":
            self._size(rest, position)
        elif name == ".amdhsa_kernel":
            self._kernel(first, position)
        elif name in _SKIPPED_BLOCKS:
            self._block(_SKIPPED_BLOCKS[name], position)
        elif name == ".amd_kernel_code_t":
            raise Unsupported("the kernel header of code object version 2 is not read", position)
        elif name in (".amdgcn_target", ".amd_amdgpu_isa") and self.module.target:
            pass
        elif not (name in _WITHOUT_EFFECT or name in _ALIGNMENTS or name.startswith(".cfi_")):
            raise NeedsAssembler(f"the directive {name}", position)

    def _size(self, arguments: str, position: Position) -> None:
        if match := _SIZE.fullmatch(arguments):
            end = match[2].strip('"')
            if end == ".":
                end = f".Lend {position.line}"
                self._label(end, position)
            self.end_labels[match[1].strip('"')] = end

    def _kernel(self, name: str, position: Position) -> None:
        self.module.functions.add(name)
        fields: dict[str, int] = {}
        self.module.kernels[name] = fields
        for text, place in self._block(".end_amdhsa_kernel", position):
            directive, value = _split(text)
            key = directive.removeprefix(".amdhsa_")
            if key not in descriptor.FIELDS:
                if not directive.startswith(".amdhsa_"):
                    raise NeedsAssembler(f"{directive} in a kernel descriptor", place)
                if key not in descriptor.WITHOUT_EFFECT:
                    hint = suggestion(key, [*descriptor.FIELDS, *descriptor.WITHOUT_EFFECT])
                    raise InputError(f"a kernel descriptor has no field {key!r}{hint}", place)
            elif key in fields:
                raise InputError(f"{directive} is given twice", place)
            elif not _DECIMAL_OR_HEX.fullmatch(value):
                self.module.kernels[name] = NeedsAssembler(f"the value of {directive}", place)
            elif int(value, 0) >> descriptor.FIELDS[key].width:
                raise InputError(f"{value} is too large for {directive}", place)
            else:
                fields[key] = int(value, 0)

    def _block(self, closer: str, position: Position) -> list[tuple[str, Position]]:
        body: list[tuple[str, Position]] = []
        for text, place, _ in self.statements:
            if text.lower() == closer:
                return body
            body.append((text, place))
        raise InputError(f"{closer} is missing", position)

    def _refuse_assigned_symbols(self) -> None:
        if not self.assigned:
            return
        for line in self.module.lines:
            if line.kind == "instruction" and not self.assigned.isdisjoint(
                words := _WORD.findall(line.text)
            ):
                used = next(word for word in words if word in self.assigned)
                raise NeedsAssembler(f"the symbol {used}", line.position)


def _split(text: str) -> tuple[str, str]:
    name, *rest = text.split(None, 1)
    return name.lower(), "".join(rest)


def _statements(source: Source) -> Iterator[tuple[str, Position, str]]:
    """Each line that is not blank: without its comment, where that starts, and with it."""
    for number, line in numbered_lines(replace(source, text=device_part(source.text))):
        code = line[: _BEFORE_COMMENT.match(line).end()].rstrip()  # type: ignore[union-attr]
        if statement := code.lstrip():
            yield statement, source.position(number, len(code) - len(statement) + 1), line
