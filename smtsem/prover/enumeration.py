"""Proves a goal with few input bits by trying all of them, which SAT cannot match on products."""

from collections.abc import Container

import numpy as np

from smtsem.core.ops import ones
from smtsem.emulator.arrays import Array, convert
from smtsem.graph import Node, Where, cone
from smtsem.prover.opaque import UNINTERPRETED, is_hard
from smtsem.simulation import Simulation

_MOST_BITS = 28
_CHUNK_BITS = 14
_VALUES_PER_SECOND = 100_000_000
_LONGEST = 10.0
_SLOW = 40
"""How much more a float, or an integer that numpy has no type for, costs than any other value."""
_FOREIGN = UNINTERPRETED.union(
    ["input", "table", "gather", "ballot", "lanebit", "load", "same_memory", "in_turn"]
)
"""What one lane cannot compute alone, and so is taken to be free."""


def holds_for_every_input(goal: Node, cut: Container[Node], effort: float) -> bool:
    """False also if that takes more than about `effort` seconds, or SAT would do as well."""
    leaves = Where(lambda node: node.value is None and (node.name in _FOREIGN or node in cut))
    nodes = cone([goal], leaves)
    inner = [node for node in nodes if node not in leaves]
    if not any(is_hard(node) or node.name in ("mul", "mulhi") for node in inner):
        return False
    read = {node: 0 for node in nodes if node in leaves}
    for node in inner:
        for arg in read.keys() & node.args:
            read[arg] |= (
                ones(node.width) << node.op.params[0] if node.name == "extract" else ones(arg.width)
            )
    bits = sum(mask.bit_count() for mask in read.values())
    cost = sum(_SLOW if node.width > 64 or node.name[0] == "f" else 1 for node in inner)
    if bits > _MOST_BITS or cost << bits > min(effort, _LONGEST) * _VALUES_PER_SECOND:
        return False
    if not all(0 < leaf.width <= 64 for leaf in read):
        return False
    for first in range(0, 1 << bits, 1 << _CHUNK_BITS):
        counters = np.arange(first, min(first + (1 << _CHUNK_BITS), 1 << bits), dtype=np.uint64)
        if not Simulation([goal], _dealt(counters[:, None], read)).run({})[0].all():
            return False
    return True


def _dealt(counters: Array, read: dict[Node, int]) -> dict[Node, Array]:
    """The counters' bits, handed out to those bits of the leaves that are read."""
    values = {}
    for leaf, mask in read.items():
        value = np.zeros_like(counters)
        while mask:
            low = (mask & -mask).bit_length() - 1
            run = (mask >> low ^ (mask >> low) + 1).bit_length() - 1
            value |= (counters & ones(run)) << low
            counters, mask = counters >> run, mask ^ ones(run) << low
        values[leaf] = convert(value, leaf.width)
    return values
