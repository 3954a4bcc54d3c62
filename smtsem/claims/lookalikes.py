"""Guesses an unspecified value of `before` from the term of `after` that stands in its place.

Such a value is mostly an arm of a select. Where the other arm is taken, the select's value is
known, and a term of `after` that agrees with it there probably shows what to choose elsewhere.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from smtsem.core.locations import Location
from smtsem.emulator.arrays import Array
from smtsem.graph import Node, cone
from smtsem.prover.samples import WAVES, Sampler, constants_in
from smtsem.simulation import Simulation
from smtsem.terms import Terms

_MOST_NODES = 5000
_MOST_CHOICES = 32
_MOST_TIES = 8
_AGREEMENT = 0.75
"""Less than all, because the bits of a poison value need not agree."""


def lookalikes(
    terms: Terms,
    goals: Sequence[Node],
    theirs: Sequence[Node],
    guesses: Mapping[Location, Node],
    active: Node,
) -> dict[Location, Node]:
    """Better guesses for some choices, which are inputs of `goals`, among `after`'s terms."""
    own, others = cone(goals), cone(theirs)
    selects = _selects_of(own, {terms.input(choice) for choice in guesses})
    if not selects or len(selects) > _MOST_CHOICES or len(own) > _MOST_NODES:
        return {}
    search = _Search(terms, goals, guesses, active)
    search.offer(_candidates(terms, others, {select.width for select in selects.values()}))
    found = {choice.location: search.settle(choice, select) for choice, select in selects.items()}
    return {choice: term for choice, term in found.items() if term}


def _selects_of(nodes: list[Node], choices: set[Node]) -> dict[Node, Node]:
    """For each choice, the first select that has it, or one lane of it, as an arm."""
    found: dict[Node, Node] = {}
    for node in nodes:
        for arm in node.args[1:] if node.name == "select" else ():
            source = arm.args[0] if arm.name == "gather" else arm
            if source in choices:
                found.setdefault(source, node)
    return found


def _candidates(terms: Terms, nodes: list[Node], widths: set[int]) -> list[Node]:
    """A narrow value may sit in either half of a register."""
    places = [(low, width) for width in sorted(widths) for low in (0, 16)]
    found = (
        terms.extract(node, low, width)
        for node in nodes
        for low, width in places
        if (low, width) == (0, node.width) or low + width <= node.width <= 32
    )
    return list(dict.fromkeys(found))


class _Search:
    def __init__(
        self, terms: Terms, goals: Sequence[Node], guesses: Mapping[Location, Node], active: Node
    ) -> None:
        self._shape = (WAVES, terms.wave)
        self._goals = Simulation(goals)
        self._sampler = Sampler(terms.wave, constants_in(self._goals.nodes))
        self._batch = self._sampler.inputs(
            Simulation([*goals, *guesses.values(), active]).locations
        )
        self._active, *values = self._values(Simulation([active, *guesses.values()]))
        self._batch |= dict(zip(guesses, values, strict=True))
        self._offered: dict[Node, Array] = {}

    def _values(self, simulation: Simulation, *given: tuple[Location, Array]) -> list[Array]:
        values = simulation.run(self._batch | dict(given))
        return [np.broadcast_to(each, self._shape) for each in values]

    def offer(self, candidates: list[Node]) -> None:
        self._offered = dict(zip(candidates, self._values(Simulation(candidates)), strict=True))

    def settle(self, choice: Node, select: Node) -> Node | None:
        """The best candidate, which later choices then build on."""
        location, simulation = choice.location, Simulation([select])
        noise = [self._sampler.bits(choice.width, *self._shape) for _ in range(2)]
        kind = self._batch[location].dtype
        [first], [second] = (self._values(simulation, (location, n.astype(kind))) for n in noise)
        settled = (first == second) & self._active
        scores = {
            node: int(((values == first) & settled).sum())
            for node, values in self._offered.items()
            if node.width == choice.width
        }
        best = max(scores.values(), default=0)
        if not best or best < _AGREEMENT * settled.sum():
            return None
        ties: dict[object, Node] = {}
        for node in (node for node, score in scores.items() if score == best):
            ties.setdefault(tuple(self._offered[node][self._active].tolist()), node)

        def merit(node: Node) -> tuple[int, int]:
            """How often the goals then hold, and how often the select can give this value."""
            given = location, self._offered[node]
            held = sum(int(each.sum()) for each in self._values(self._goals, given))
            [outcome] = self._values(simulation, given)
            return held, int(((outcome == given[1]) & self._active).sum())

        chosen = max(list(ties.values())[-_MOST_TIES:], key=merit)
        self._batch[location] = self._offered[chosen]
        return chosen
