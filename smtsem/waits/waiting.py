"""The counters of each generation, and the instructions that wait on them."""

from collections.abc import Mapping, Sequence
from functools import cache

from smtsem import holes
from smtsem.assembly.expressions import Call, Value, integer
from smtsem.assembly.macros import WAITCNT_FIELDS, Bits, largest_counts
from smtsem.assembly.registers import Register
from smtsem.core.ops import ones

_GFX12_WIDTHS = {"loadcnt": 6, "samplecnt": 6, "bvhcnt": 3, "dscnt": 6, "kmcnt": 5, "expcnt": 3}
_DEPCTR: dict[str, Bits] = {
    "sa_sdst": ((0, 1),), "va_vcc": ((1, 1),), "va_sdst": ((9, 3),), "va_vdst": ((12, 4),),
}  # fmt: skip
_WHOLE: Bits = ((0, 16),)
_OTHER_LAYOUTS: dict[str, dict[str, Bits]] = {
    "s_waitcnt_depctr": _DEPCTR,
    "s_wait_alu": _DEPCTR,
    "s_wait_loadcnt_dscnt": {"loadcnt": ((8, 8),), "dscnt": ((0, 8),)},
    "s_wait_storecnt_dscnt": {"dscnt": ((0, 8),)},
    **{f"s_wait_{name}": {name: _WHOLE} for name in _GFX12_WIDTHS},
    **{f"s_waitcnt_{name}": {name: _WHOLE} for name in WAITCNT_FIELDS[10]},
}
WAIT_MNEMONICS = frozenset([*_OTHER_LAYOUTS, "s_waitcnt", "s_wait_idle"])
LONGEST_NOP = 16


@cache
def capacities(generation: int) -> dict[str, int]:
    """The most that each counter can hold. Those that count only stores guard no register."""
    if generation >= 12:
        return {name: ones(width) for name, width in _GFX12_WIDTHS.items()}
    return largest_counts(generation)


def waited_for(mnemonic: str, values: Sequence[Value], generation: int) -> dict[str, int]:
    """The value that each counter has at most once a wait instruction is past."""
    if mnemonic == "s_wait_idle" or (mnemonic == "s_waitcnt" and generation >= 12):
        return dict.fromkeys([*capacities(generation), *_DEPCTR], 0)
    if any(isinstance(value, Register) and value.name != "null" for value in values):
        return {}  # the register's content is added to the count
    layout = _OTHER_LAYOUTS.get(mnemonic) or WAITCNT_FIELDS[generation]
    counts = {}
    for value in values:
        if isinstance(value, Call) and value.args:
            name = value.name.removeprefix("depctr_").removesuffix("_sat")
            counts[name] = number(value.args[0])
        elif not isinstance(value, Register):
            counts |= {name: _field(number(value), bits) for name, bits in layout.items()}
    return {name: count for name, count in counts.items() if count >= 0}


def number(value: Value) -> int:
    return holes.known(integer(value))


def _field(immediate: int, bits: Bits) -> int:
    value = 0
    for lowest, width in reversed(bits):
        value = value << width | immediate >> lowest & ones(width)
    return value


def counter_wait(counts: Mapping[str, int], generation: int) -> tuple[str, ...]:
    if generation >= 12:
        return tuple(f"s_wait_{name} {count}" for name, count in sorted(counts.items()))
    names = [name for name in WAITCNT_FIELDS[generation] if name in counts]
    return ("s_waitcnt " + " ".join(f"{name}({counts[name]})" for name in names),)


def alu_wait(fields: Sequence[str], generation: int) -> tuple[str, ...]:
    mnemonic = "s_wait_alu" if generation >= 12 else "s_waitcnt_depctr"
    return (" ".join([mnemonic, *(f"depctr_{field}(0)" for field in fields)]),)


def nops(states: int) -> tuple[str, ...]:
    return tuple(f"s_nop {min(left, LONGEST_NOP) - 1}" for left in range(states, 0, -LONGEST_NOP))
