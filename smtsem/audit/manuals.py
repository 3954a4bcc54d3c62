"""Where AMD's pseudocode comes from: a file pasted from a manual, or the tinygrad package."""

import re
from collections.abc import Iterator
from importlib import import_module
from typing import NamedTuple

from smtsem.core.errors import InputError, Position, Source

PACKAGED = {"gfx950": "cdna", "gfx1100": "rdna3", "gfx1200": "rdna4"}
"""The targets whose manuals tinygrad holds, and its name for each."""
_AUDITED_ENCODINGS = re.compile(r"SOP[12CK]Op|VOP\w+Op")
_BRANCH_OR_PERMUTE = re.compile(r"s_branch|s_cbranch_(scc|vcc|exec)\w+|ds_b?permute\w+")
_FORM = re.compile(r"_e(32|64)$")

_HEADING = re.compile(r"(?:<span.*</span>)?\W*([a-z]+_\w+)(?:\s+\d+)?[\s*:]*", re.IGNORECASE)
_MNEMONIC = re.compile(r"(s|v|ds|flat|global|scratch|t?buffer|image)_\w+")
_END_OF_CODE = re.compile(r"\W*(Notes|Functional examples)\W*|#+ .*", re.IGNORECASE)
_SENTENCE = re.compile(r"[A-Z][a-z]*,? [a-z0-9][\w-]*,? [A-Za-z0-9]|[\d.]+ ?ULP ")


class Manual(NamedTuple):
    target: str
    pseudocode: dict[str, Source]
    """By mnemonic, in lower case."""


def packaged_manual(target: str) -> Manual:
    """The ALU instructions, the branches and the LDS permutes."""
    if target not in PACKAGED:
        raise InputError(f"tinygrad has the pseudocode of {', '.join(PACKAGED)}, not of {target}")
    try:
        module = import_module(f"tinygrad.runtime.autogen.amd.{PACKAGED[target]}.str_pcode")
    except ImportError:
        raise InputError("name a file of pseudocode, or install smtsem[audit]") from None
    pseudocode: dict[str, Source] = {}
    for opcode, text in module.PCODE.items():
        name = _FORM.sub("", opcode.name.lower())
        if _AUDITED_ENCODINGS.fullmatch(type(opcode).__name__) or _BRANCH_OR_PERMUTE.match(name):
            pseudocode.setdefault(name, Source(text, Position(f"<{PACKAGED[target]} {name}>")))
    return Manual(target, pseudocode)


def pasted_manual(source: Source, target: str) -> Manual:
    """Each instruction is a line with its name, perhaps a description, and its pseudocode."""
    pseudocode: dict[str, Source] = {}
    for name, line, body in _sections(source.text.split("\n")):
        code = "\n".join(_marked_code(body) if "`" in "".join(body) else _plain_code(body))
        if not code.strip():
            continue
        earlier = pseudocode.setdefault(name, Source(code, source.position(line + 1)))
        # A manual lists an instruction again under VOP3, in the same words.
        if _words(earlier.text) != _words(code):
            message = f"{name} already has other pseudocode, from line {earlier.start.line - 1}"
            raise InputError(message, source.position(line))
    if not pseudocode:
        message = "expected a line with a mnemonic, such as V_ADD_U32, and then its pseudocode"
        raise InputError(message, source.start)
    return Manual(target, pseudocode)


def _words(code: str) -> str:
    return re.sub(r"//.*|[\s;]", "", code)


def _sections(lines: list[str]) -> Iterator[tuple[str, int, list[str]]]:
    """Each mnemonic, the number of its line, and the lines up to its notes."""
    starts = [(index, name) for index, line in enumerate(lines) if (name := _heading(line))]
    ends = [index for index, _ in starts[1:]] + [len(lines)]
    for (start, name), end in zip(starts, ends, strict=False):
        body = lines[start + 1 : end]
        notes = next((i for i, line in enumerate(body) if _END_OF_CODE.fullmatch(line)), None)
        yield name, start + 1, body[:notes]


def _heading(line: str) -> str | None:
    match = _HEADING.fullmatch(line.replace("\\", "").strip())
    name = _FORM.sub("", match[1].lower()) if match else ""
    return name if _MNEMONIC.fullmatch(name) and not line.lstrip().startswith("|") else None


def _plain_code(lines: list[str]) -> list[str]:
    """Blanks the description, which starts as a sentence and ends with a full stop."""
    code, in_sentence = [], False
    for line in lines:
        in_sentence = bool(line.strip()) and (in_sentence or bool(_SENTENCE.match(line.strip())))
        code.append("" if in_sentence else line)
        in_sentence = in_sentence and not line.rstrip().endswith(".")
    return code


def _marked_code(lines: list[str]) -> list[str]:
    """Blanks all but Markdown's fenced blocks and lines in backticks."""
    code, fenced = [], False
    for line in lines:
        if line.lstrip().startswith("```"):
            fenced = not fenced
            code.append("")
        elif fenced:
            code.append(line)
        else:
            is_code = re.fullmatch(r"\s*`[^`]+`\s*", line)
            code.append(line.replace("`", " ") if is_code else "")
    return code
