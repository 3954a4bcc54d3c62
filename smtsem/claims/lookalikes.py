"""Guesses an unspecified value of `before` from the term of `after` that stands in its place.

Such a value is mostly an arm of a select. Where the other arm is taken, the select's value is
known, and a term of `after` that agrees with it there probably shows what to choose elsewhere.
"""

from collections.abc import Sequence

import numpy as np

from smtsem.core.locations import Location
from smtsem.emulator.arrays import Array
from smtsem.graph import Node, cone
from smtsem.prover.samples import WAVES, Sampler, constants_in
from smtsem.prover.simulation import Simulation
from smtsem.terms import Terms

_MOST_NODES = 5000
_MOST_CHOICES = 32
_AGREEMENT = 0.75
"""Less than all, because the bits of a poison value need not agree."""


def lookalikes(
    terms: Terms,
    mine: Sequence[Node],
    theirs: Sequence[Node],
    choices: Sequence[Node],
    active: Node,
) -> dict[Location, Node]:
    """`mine` are the results of `before`, with the inputs `choices` open."""
    own, others = cone(mine), cone(theirs)
    selects = _selects_of(own, set(choices))
    if not selects or len(selects) > _MOST_CHOICES or len(own) + len(others) > _MOST_NODES:
        return {}
    sampler = Sampler(terms.wave, constants_in(own))
    batch = sampler.inputs(Simulation([*mine, *theirs, active]).locations)
    widths = {select.width for select in selects.values()}
    candidates = [node for node in others if node.args and node.width in widths]
    candidates += [
        terms.extract(node, low, width)
        for node in others
        for width in widths
        for low in (0, 16)
        if node.args and low + width <= node.width <= 32 and width < node.width
    ]
    candidates += [
        *dict.fromkeys(node for node in others if not node.args and node.width in widths)
    ]
    *values, on = (_full(each, terms.wave) for each in Simulation([*candidates, active]).run(batch))
    found: dict[Location, Node] = {}
    for choice, select in selects.items():
        simulation = Simulation([select])

        def outcome(value: Array) -> Array:
            return _full(simulation.run(batch | {choice.location: value})[0], terms.wave)  # noqa: B023

        noise = (sampler.bits(choice.width, WAVES, terms.wave) for _ in range(2))
        first, second = (outcome(each.astype(batch[choice.location].dtype)) for each in noise)
        settled = (first == second) & on
        scores = {
            index: ((values[index] == first) & settled).sum()
            for index, node in enumerate(candidates)
            if node.width == choice.width
        }
        best = max(scores.values(), default=0)
        if best and best >= _AGREEMENT * settled.sum():
            ties = [index for index, score in scores.items() if score == best]
            index = max(ties, key=lambda i: ((outcome(values[i]) == values[i]) & on).sum())
            found[choice.location], batch[choice.location] = candidates[index], values[index]
    return found


def _full(values: Array, wave: int) -> Array:
    return np.broadcast_to(values, (WAVES, wave))


def _selects_of(nodes: list[Node], choices: set[Node]) -> dict[Node, Node]:
    """For each choice, the first select that has it, or one lane of it, as an arm."""
    found: dict[Node, Node] = {}
    for node in nodes:
        for arm in node.args[1:] if node.name == "select" else ():
            source = arm.args[0] if arm.name == "gather" else arm
            if source in choices:
                found.setdefault(source, node)
    return found
