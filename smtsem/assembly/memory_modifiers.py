"""The offsets and cache policies of the memory encodings, as LLVM's assembler accepts them."""

from collections.abc import Iterable, Mapping
from functools import cache

from smtsem.assembly.modifiers import in_range, modifier_name, word_among
from smtsem.assembly.statements import Field, at_column
from smtsem.core.errors import SmtsemError, suggestion
from smtsem.core.targets import Machine, target_set
from smtsem.holes import Integer
from smtsem.pseudocode.library import Definition

# The targets that have each flag. It can also be written `noglc` and so on, which leaves it clear.
_VECTOR_FLAGS = {
    **dict.fromkeys(["glc", "slc"], "..gfx90a gfx10..gfx11"),
    **dict.fromkeys(["sc0", "sc1", "nt"], "gfx942..gfx950"),
    "dlc": "gfx10..gfx11",
    "scc": "gfx90a",
}
_SCALAR_FLAGS = {"glc": "..gfx11", "dlc": "gfx10..gfx11"}
_SCOPES = ("SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS")
_ACCESS_HINTS = {"RT": 0, "NT": 1, "HT": 2, "BYPASS": 3, "NT_RT": 4, "RT_NT": 5, "NT_HT": 6}
_HINTS = {
    "LOAD": _ACCESS_HINTS | {"LU": 3},
    "STORE": _ACCESS_HINTS | {"WB": 3, "RT_WB": 3, "NT_WB": 7},
    "ATOMIC": {
        "RT": 0, "RETURN": 1, "RT_RETURN": 1, "NT": 2, "NT_RETURN": 3, "CASCADE_RT": 4,
        "CASCADE_NT": 6,
    },
}  # fmt: skip
# By generation from gfx8 to gfx12: the bits of the offset, negative if it is signed.
_OFFSET_BITS = {
    "smem": (20, -21, -21, -21, -24),
    "flat": (0, 12, 11, 12, -24),
    "global": (0, -13, -12, -13, -24),
    "scratch": (0, -13, -12, -13, -24),
    "buffer": (12, 12, 12, 12, 23),
}


def returns_value(modifiers: Mapping[str, Integer]) -> bool:
    """Whether an atomic with these modifiers gives back what it found."""
    hint = modifiers.get("th", 0)
    return "glc" in modifiers or "sc0" in modifiers or (isinstance(hint, int) and hint % 2 == 1)


def offset_of(field: Field, definition: Definition, machine: Machine) -> Integer:
    bits = _OFFSET_BITS[definition.traits[0]][machine.generation - 8]
    low, high = (0, (1 << bits) - 1) if bits >= 0 else (-(1 << ~bits), (1 << ~bits) - 1)
    if any(each.name == "SBASE" and each.type == "b128" for each in definition.parameters):
        low = 0  # an offset into a buffer
    try:
        return in_range("the offset", field.value, low, high)
    except SmtsemError as error:
        error.position = at_column(field.column)
        raise


def read_memory_modifiers(
    fields: Iterable[Field], definition: Definition, machine: Machine
) -> dict[str, Integer]:
    flags, settings = _known(definition.traits[0], bool(definition.parameters), machine.target)
    modifiers: dict[str, Integer] = {}
    seen: set[str] = set()
    for field in fields:
        name = modifier_name(field)
        plain = name[2:] if name.startswith("no") and name[2:] in flags else name
        if not name:
            raise field.error("expected a modifier, not another operand")
        if plain not in flags and name not in settings:
            hint = suggestion(name, [*flags, *settings])
            raise field.error(f"this instruction takes no {name!r} on {machine.target}{hint}")
        if plain in seen:
            raise field.error(f"{name} repeats or contradicts an earlier modifier")
        if (plain in flags) == bool(field.name):
            raise field.error(f"{name} takes no value" if field.name else f"{name} needs a value")
        seen.add(plain)
        if plain == name:
            modifiers[name] = _setting(field, definition, machine) if field.name else 1
    return modifiers


@cache
def _known(encoding: str, has_address: bool, target: str) -> tuple[list[str], list[str]]:
    """The modifiers that take no value, and those that take one."""
    policies = _SCALAR_FLAGS if encoding == "smem" else _VECTOR_FLAGS
    flags = [name for name, targets in policies.items() if target in target_set(targets)]
    settings = ["th", "scope"] if target in target_set("gfx12") else []
    if has_address:
        return flags + ["idxen", "offen"] * (encoding == "buffer"), [*settings, "offset"]
    # Of the cache operations, only the later vector ones take a policy.
    has_policy = encoding != "smem" and target in target_set("gfx942..gfx950 gfx12")
    return (flags, settings) if has_policy else ([], [])


def _setting(field: Field, definition: Definition, machine: Machine) -> Integer:
    if field.name == "offset":
        return offset_of(field, definition, machine)
    if field.name == "scope":
        choices = {word: code for code, word in enumerate(_SCOPES)}
    else:
        stores = any(each.name == "DATA" for each in definition.parameters)
        kind = "ATOMIC" if "atomic" in definition.traits else "STORE" if stores else "LOAD"
        choices = {f"TH_{kind}_{word}": code for word, code in _HINTS[kind].items()}
        choices["TH_DEFAULT"] = 0
    try:
        return choices[word_among(field.name, field.value, choices)]
    except SmtsemError as error:
        error.position = at_column(field.column)
        raise
