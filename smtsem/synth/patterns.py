"""Reads what a user asks for: a lane pattern, a byte permutation or an expression."""

import re
from collections.abc import Sequence

from smtsem.core.errors import InputError, Position, Source, suggestion
from smtsem.core.locations import Location, register
from smtsem.core.ops import index_width
from smtsem.core.proof import Side
from smtsem.core.state_json import parse_integer
from smtsem.core.targets import Machine
from smtsem.emulator.arrays import integers
from smtsem.pseudocode.lowering import Lowering
from smtsem.pseudocode.syntax import parse
from smtsem.pseudocode.values import Value

_TABLE = re.compile(r"\[?\s*(\w+(?:\s*,\s*\w+|\s+\w+)+)\s*,?\s*\]?")
_BYTES = {
    **{str(n): f"VGPR[i][{n // 4}][{8 * (n % 4)} +: 8]" for n in range(8)},
    **{f"s{n}": f"signext(VGPR[i][{n // 4}][{8 * (n % 4) + 7}], 8)" for n in range(8)},
    "zero": "8'0",
    "ones": "8'0xff",
}


def lane_pattern(source: Source, machine: Machine) -> list[int]:
    """The lane that each lane reads, from an expression of `lane` or from a table.

    A table shorter than the wave repeats in each group of its length.
    """
    wave = machine.wave
    if table := _TABLE.fullmatch(source.text.strip()):
        items = [parse_integer(item) for item in table[1].replace(",", " ").split()]
        size = len(items)
        if wave % size:
            raise InputError(f"a table of {size} lanes does not divide {wave} lanes", source.start)
        lanes = [item for item in items if item is not None and 0 <= item < size]
        if len(lanes) < size:
            raise InputError(f"a table of {size} holds numbers from 0 to {size - 1}", source.start)
        return [lane - lane % size + lanes[lane % size] for lane in range(wave)]
    lowering = Lowering(machine)
    lowering.constants["lane"] = Value(lowering.recorder.lane)
    node = lowering.integer(parse(source, "expression")).node
    if not node.fixed:
        raise InputError("a lane pattern may depend on `lane` alone", source.start)
    values = [value % wave for value in integers(node.array)]
    return values * (wave // len(values))


def _in_active_lanes(result: Location, value: str, wave: int, start: Position) -> Side:
    text = f"""for i in 0 : {wave - 1} do
      if EXEC[i] then VGPR[i][{result.name[1:]}] = {value} endif
    endfor"""
    return Side("pseudocode", Source(text, start))


def source_lane(pattern: Sequence[int], lane: str) -> str:
    """An expression for the pattern's entry: a bit of one mask for each bit of the lane number."""
    bits = reversed(range(index_width(len(pattern))))
    masks = [sum((source >> bit & 1) << i for i, source in enumerate(pattern)) for bit in bits]
    return "{ " + ", ".join(f"{mask:#x}ULL[{lane}]" for mask in masks) + " }"


def shuffle_side(pattern: Sequence[int], result: Location, start: Position) -> Side:
    """Each active lane gets what its source lane held in v0, whether that is active or not."""
    wave = len(pattern)
    side = _in_active_lanes(result, "moved[i]", wave, start)
    reading = f"""declare moved : 32'U[{wave}]
    for i in 0 : {wave - 1} do moved[i] = VGPR[{source_lane(pattern, "i")}][0] endfor
    """
    return Side("pseudocode", Source(reading + side.source.text, start))


def bytes_side(source: Source, wave: int) -> Side:
    """Into v2, from a list of four bytes, the lowest first. 0 to 3 are v0's, and 4 to 7 v1's."""
    names = source.text.strip("[] ").lower().replace(",", " ").split()
    for name in names:
        if name not in _BYTES:
            message = f"{name!r} is not 0 to 7, s0 to s7, zero or ones{suggestion(name, _BYTES)}"
            raise InputError(message, source.start)
    if len(names) != 4:
        raise InputError(f"a register has 4 bytes, not {len(names)}", source.start)
    value = "{ " + ", ".join(_BYTES[name] for name in reversed(names)) + " }"
    return _in_active_lanes(register("v", 2), value, wave, source.start)


def expression_side(source: Source, machine: Machine) -> Side:
    """Into the register above those that an expression such as `v0 & ~v1` reads."""
    numbers = [int(number) for number in re.findall(r"\bv(\d{1,2})\b", source.text)]
    lowering = Lowering(machine)
    for number in numbers:
        lowering.constants[f"v{number}"] = Value(lowering.recorder.input(register("v", number)))
    lowering.integer(parse(source, "expression"))  # so that errors point into the user's text
    value = re.sub(r"\bv(\d{1,2})\b", r"VGPR[i][\1]", source.text)
    result = register("v", max(numbers, default=-1) + 1)
    return _in_active_lanes(result, f"32'U({value}\n)", machine.wave, source.start)
