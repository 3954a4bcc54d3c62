"""Evaluates nodes on batches of concrete waves."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from smtsem.core.locations import Location
from smtsem.emulator.arrays import Array
from smtsem.emulator.domain import Emulator
from smtsem.emulator.kernels import kernel
from smtsem.graph import Node, cone

Inputs: TypeAlias = dict[Location, Array]
"""A batch of entry states. What is absent is zero."""


class Simulation:
    """The cone of some roots, ready to be run many times."""

    def __init__(self, roots: Sequence[Node], leaves: Mapping[Node, Array] | None = None) -> None:
        self.roots = roots
        self.leaves = leaves or {}
        """Nodes whose values are given, not computed."""
        self.nodes = cone(roots, self.leaves)
        self.locations = [node.location for node in self.nodes if node.name == "input"]
        last_user = {arg: node for node in self.nodes for arg in node.args}
        for root in roots:
            last_user.pop(root, None)
        self._last_user = last_user

    def run(
        self, inputs: Mapping[Location, Array], see: Callable[[Node, Array], None] | None = None
    ) -> list[Array]:
        """The values of the roots. `see` is shown each node's."""
        entry, values = Emulator(0, inputs), dict(self.leaves)
        value_of, last_user = values.__getitem__, self._last_user.get
        for node in self.nodes:
            if node in values:
                continue
            if node.name == "input":
                value = entry.input(node.location)
            else:
                value = kernel(node.op)(*map(value_of, node.args))
                # Holding every node's batch would take gigabytes for a long program.
                for arg in node.args:
                    if last_user(arg) is node:
                        values.pop(arg, None)
            values[node] = value
            if see:
                see(node, value)
        return [values[root] for root in self.roots]


def holds(conditions: Sequence[Array]) -> Array:
    """For each wave, whether every condition is true in every lane."""
    result: Array = np.ones(1, bool)
    for condition in conditions:
        result = result & condition.all(axis=1)
    return result


def wave_of(inputs: Mapping[Location, Array], index: int) -> Inputs:
    return {each: batch[index % len(batch)][None] for each, batch in inputs.items()}
