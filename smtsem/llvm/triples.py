"""Which processor and wave size a triple, a module or a list of features names."""

import re

from smtsem.core.errors import Position, Unsupported

_VERSIONED = re.compile(r"amdgpu(?:(\d+)(?:\.([0-9a-f]{2}))?)?(?=-|$)")
_TRIPLE_LINE = re.compile(r'^([ \t]*target\s+triple\s*=\s*")([^"]*)"', re.MULTILINE)
_FIRST_OF_FAMILY = {"8": "gfx803", "9": "gfx900", "10": "gfx1010", "11": "gfx1100", "12": "gfx1200"}
FLAT_SCRATCH = "+enable-flat-scratch"
COMPILED_WITH_FLAT_SCRATCH = f"\n; compiled with -mattr={FLAT_SCRATCH}\n"
"""Ends a module whose compiler was given that feature, which changes the calling convention."""


def processor_of(triple: str, position: Position | None = None) -> str | None:
    """`amdgpu9.0a-amd-amdhsa` names gfx90a. A family stands for its first member."""
    match = _VERSIONED.match(triple)
    if not match or not match[1]:
        return None
    if match[2]:
        return f"gfx{match[1]}{match[2]}"
    if match[1] not in _FIRST_OF_FAMILY:
        raise Unsupported(f"the triple {triple}", position)
    return _FIRST_OF_FAMILY[match[1]]


def classic(triple: str) -> str:
    """The spelling that LLVM 22 knows."""
    return _VERSIONED.sub("amdgcn", triple, count=1)


def module_triple(text: str) -> str | None:
    match = _TRIPLE_LINE.search(text)
    return match[2] if match else None


def with_classic_triple(text: str) -> str:
    return _TRIPLE_LINE.sub(lambda line: f'{line[1]}{classic(line[2])}"', text)


def wave_of(features: str) -> int | None:
    """The size that a list such as `+wavefrontsize64,-xnack` turns on last."""
    sizes = re.findall(r"\+wavefrontsize(32|64)\b", features)
    return int(sizes[-1]) if sizes else None
