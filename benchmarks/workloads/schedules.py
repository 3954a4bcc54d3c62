"""Straight-line code against a copy with another schedule and other registers."""

from random import Random
from typing import NamedTuple

from benchmarks.workloads.pairs import Workload, pair

_OPERATIONS = {
    "add_u32": 2, "sub_u32": 2, "xor_b32": 2, "mul_lo_u32": 2, "max_u32": 2, "min_i32": 2,
    "add3_u32": 3, "bfi_b32": 3, "alignbit_b32": 3, "mad_u32_u24": 3, "xad_u32": 3,
}  # fmt: skip
_INPUTS = 8
_WINDOW = 12
_TEMPORARIES = range(32, 128)


class _Value(NamedTuple):
    operation: str
    operands: list[int]
    """Earlier values, by number; the inputs come first."""


def rescheduled(random: Random, wrong: bool, length: int) -> Workload:
    """Each value is added to a total that ends in v20. The wrong twin xors the last one in."""
    values: dict[int, _Value] = {}
    total = 0
    for number in range(_INPUTS, _INPUTS + length, 2):
        operation = random.choice(list(_OPERATIONS))
        pool = [*range(_INPUTS), *range(max(_INPUTS, number - _WINDOW), number)]
        values[number] = _Value(operation, random.sample(pool, _OPERATIONS[operation]))
        values[number + 1], total = _Value("add_u32", [total, number]), number + 1
    before = _allocated(values, list(values), random)
    if wrong:
        values[total] = values[total]._replace(operation="xor_b32")
    after = _allocated(values, _shuffled(values, random), random)
    return pair(before, after, wrong, scratch=[f"v[{_TEMPORARIES[0]}:{_TEMPORARIES[-1]}]"])


def _shuffled(values: dict[int, _Value], random: Random) -> list[int]:
    """Each value moves a little, but stays behind its operands."""
    times = dict.fromkeys(range(_INPUTS), 0.0)
    for number, value in values.items():
        ready = max(times[operand] for operand in value.operands) + 0.001
        times[number] = max(ready, number + random.uniform(-_WINDOW, _WINDOW))
    return sorted(values, key=times.__getitem__)


def _allocated(values: dict[int, _Value], order: list[int], random: Random) -> list[str]:
    last_user = {operand: number for number in order for operand in values[number].operands}
    registers, free, lines = {n: n for n in range(_INPUTS)}, list(_TEMPORARIES), []
    for number in order:
        operation, operands = values[number]
        sources = ", ".join(f"v{registers[operand]}" for operand in operands)
        free += [registers[n] for n in operands if n >= _INPUTS and last_user[n] == number]
        registers[number] = free.pop(random.randrange(len(free)))
        lines.append(f"v_{operation} v{registers[number]}, {sources}")
    return [*lines, f"v_mov_b32 v20, v{registers[max(values)]}"]
