"""Refuses a function whose meaning would differ under its module's data layout."""

import re

from smtsem.core.errors import Position, Unsupported
from smtsem.llvm.triples import module_triple
from smtsem.llvm.types import POINTER_WIDTHS, Type

LAYOUT_LINE = re.compile(r'^[ \t]*target\s+datalayout\s*=\s*"(.*)"', re.MULTILINE)
_ALIKE = ("amdg", "x86_64", "aarch64-", "arm64-", "nvptx64", "riscv64-", "spirv64", "spir64")
"""Triples whose default layout is little-endian, with 64-bit pointers and natural alignment."""
_POINTERS = r"\bptr\b"
_BYTES = r"\b(ptr|bitcast)\b"
_FIELDS = r"\b(getelementptr|load|store|alloca)\b[a-z ]* [%{<[]"


def implied_layout(module: str) -> str:
    """A line to put before a module that has no layout. It sets the default alignments."""
    is_alike = (module_triple(module) or "amdgcn").startswith(_ALIKE)
    needs_one = is_alike and not LAYOUT_LINE.search(module)
    return 'target datalayout = "e-p3:32:32-p5:32:32-i64:64"' if needs_one else ""


def check_layout(layout: str, triple: str, function: str, position: Position) -> None:
    """`function` is its text. With no layout, LLVM takes the triple's."""
    if not layout and triple and not triple.startswith(_ALIKE) and re.search(_BYTES, function):
        raise Unsupported(f"the data layout of the triple {triple}", position)
    unstated = [] if "i64:" in layout else ["i64:32"]
    for item in [*layout.split("-"), *unstated] if layout else ():
        if (touches := _what_differs(item)) and re.search(touches, function):
            raise Unsupported(f"{item!r} in the data layout", position)


def _what_differs(item: str) -> str:
    """A pattern for the code on which this item bears, if it is not AMDGPU's."""
    if item == "E":
        return _BYTES
    if pointer := re.match(r"p(\d*):(\d+):\d+(?::\d+:(\d+))?", item):
        width = POINTER_WIDTHS.get(int(pointer[1] or 0))
        return (
            ""
            if width is None or {int(pointer[2]), int(pointer[3] or width)} == {width}
            else _POINTERS
        )
    if aligned := re.match(r"([ifv])(\d+):(\d+)", item):
        scalar = Type("int", int(aligned[2]))
        natural = Type("vector", 1, (scalar,)) if aligned[1] == "v" else scalar
        is_foreign = aligned[1] == "f" and scalar.size > 64
        if int(aligned[3]) != 8 * natural.alignment and not is_foreign:
            return _FIELDS if scalar.size <= 64 or aligned[1] == "v" else rf"\bi{scalar.size}\b"
    return _FIELDS if re.match(r"a\d*:(?!0|8\b)", item) else ""
