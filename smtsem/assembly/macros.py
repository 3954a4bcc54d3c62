"""The fields of scalar instructions that are written with macros, such as `vmcnt(0)`."""

from smtsem import holes
from smtsem.assembly.expressions import Call, Value
from smtsem.assembly.modifiers import in_range, word_among
from smtsem.assembly.statements import Statement
from smtsem.core.errors import InputError, suggestion
from smtsem.core.ops import ones
from smtsem.core.targets import Machine
from smtsem.holes import Integer

Bits = tuple[tuple[int, int], ...]
"""The lowest bit and the width of each part of a field, low part first."""

WAITCNT_FIELDS: dict[int, dict[str, Bits]] = {
    8: {"vmcnt": ((0, 4),), "expcnt": ((4, 3),), "lgkmcnt": ((8, 4),)},
    9: {"vmcnt": ((0, 4), (14, 2)), "expcnt": ((4, 3),), "lgkmcnt": ((8, 4),)},
    10: {"vmcnt": ((0, 4), (14, 2)), "expcnt": ((4, 3),), "lgkmcnt": ((8, 6),)},
    11: {"vmcnt": ((10, 6),), "expcnt": ((0, 3),), "lgkmcnt": ((4, 6),)},
}
"""By generation. gfx12 keeps the syntax of gfx11."""
_DEPENDENCY_COUNTERS = {
    "hold_cnt": 1, "sa_sdst": 1, "va_vdst": 15, "va_sdst": 7, "va_ssrc": 1, "va_vcc": 1,
    "vm_vsrc": 7,
}  # fmt: skip
_DEPENDENCIES = (
    "NO_DEP", "VALU_DEP_1", "VALU_DEP_2", "VALU_DEP_3", "VALU_DEP_4", "TRANS32_DEP_1",
    "TRANS32_DEP_2", "TRANS32_DEP_3", "FMA_ACCUM_CYCLE_1", "SALU_CYCLE_1", "SALU_CYCLE_2",
    "SALU_CYCLE_3",
)  # fmt: skip
_DELAYS = {
    "instid0": _DEPENDENCIES,
    "instskip": ("SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"),
    "instid1": _DEPENDENCIES,
}
_DEALLOCATE_VGPRS = 3
LISTS = frozenset(["counters", "depctr", "delay"])
"""The kinds of field that are written as several macros."""


def with_macros_joined(statement: Statement) -> Statement:
    """A statement that has only macros gets them as one field."""
    fields = statement.fields
    if not fields or not all(isinstance(f.value, Call) and not f.name for f in fields):
        return statement
    return statement._replace(fields=(fields[0]._replace(value=[f.value for f in fields]),))


def named_fields(calls: list[Value], kind: str, machine: Machine) -> dict[str, Integer]:
    """The value of each name in a list such as `vmcnt(0) lgkmcnt(1)`."""
    largest = _largest(kind, machine)
    fields: dict[str, Integer] = {}
    for call in calls:
        if not isinstance(call, Call):
            raise InputError(f"expected a number, or a field such as {min(largest)}(0)")
        word, args = call
        name = word.removesuffix("_sat") if kind == "counters" else word
        if name not in largest:
            raise InputError(f"unknown field {word!r}{suggestion(word, largest)}")
        if len(args) != 1 or (kind == "depctr" and name in fields):
            raise InputError(f"{name} takes one value")
        value = args[0]
        if kind == "delay":
            value = _position(name, value)
        elif name != word and isinstance(value, int):
            value = min(value, largest[name])
        fields[name] = holes.known(in_range(name, value, 0, largest[name]))
    return fields


def _largest(kind: str, machine: Machine) -> dict[str, int]:
    if kind == "delay":
        return {name: len(words) - 1 for name, words in _DELAYS.items()}
    if kind == "depctr":
        return {f"depctr_{name}": most for name, most in _DEPENDENCY_COUNTERS.items()}
    return largest_counts(min(machine.generation, 11))


def largest_counts(generation: int) -> dict[str, int]:
    fields = WAITCNT_FIELDS[generation]
    return {name: ones(sum(width for _, width in bits)) for name, bits in fields.items()}


def _position(name: str, value: Value) -> int:
    return _DELAYS[name].index(word_among(name, value, _DELAYS[name]))


def macro_value(call: Call, machine: Machine) -> int | None:
    """None for the hardware registers and messages, which are not modelled."""
    words = [arg.upper() if isinstance(arg, str) else arg for arg in call.args]
    if call.name == "sendmsg" and words == ["MSG_DEALLOC_VGPRS"] and machine.generation >= 11:
        return _DEALLOCATE_VGPRS
    return None
