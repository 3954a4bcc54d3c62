"""Looks for failing inputs by running the terms. Running never proves."""

from collections.abc import Iterable

import numpy as np

from smtsem.core.locations import Location
from smtsem.core.ops import IDEMPOTENT
from smtsem.emulator.arrays import Array, dtype
from smtsem.emulator.memory import Memory
from smtsem.emulator.memory import batch as memories
from smtsem.graph import Node, cone
from smtsem.prover.premises import Premises
from smtsem.prover.queries import Question, Reply, ask
from smtsem.prover.samples import WAVES, Sampler, constants_in
from smtsem.prover.solver import Solver, Status
from smtsem.prover.sweep import QUICK, Signatures
from smtsem.simulation import Inputs, Simulation, holds, wave_of
from smtsem.terms import Terms

NEAR_INPUTS = 12
"""The size of a condition that the solver settles at once."""
_MOST_RARE_EVENTS = 16
_MOST_LEADS = 4
_MOST_ROUNDS = 24
_NODES_FOR_ROUNDS = 8000


def _drops_lanes(node: Node) -> bool:
    """Whether the node combines lanes in a way that forgets most of them."""
    return node.name in IDEMPOTENT and node.width > 1 and any(x.name == "gather" for x in node.args)


class Trials:
    """`example` is a wave in which the premises hold, if one is known."""

    def __init__(
        self,
        terms: Terms,
        solver: Solver,
        premises: Premises,
        goals: list[Node],
        example: Inputs | None,
    ) -> None:
        self.terms, self.solver, self.premises, self.goals = terms, solver, premises, goals
        self.simulation = Simulation([*goals, *premises.all])
        self.sampler = Sampler(terms.wave, constants_in(self.simulation.nodes))
        self.batch = self.sampler.inputs(self.simulation.locations)
        if example is not None:
            self.batch |= self.sampler.around(example, premises.simulation)
        self.seen = Signatures(terms)
        self.certain: list[Node] = []
        """Conditions that the solver, asked to flip them, proved true in every lane."""

    def at_random(self) -> Inputs | None:
        found = self._simulate(self.batch, self.seen)
        return found if found is not None else self._first_of(self.solver.leads[-_MOST_LEADS:])

    def _first_of(self, batches: Iterable[Inputs]) -> Inputs | None:
        return next((each for each in map(self._simulate, batches) if each is not None), None)

    def near(self, reply: Reply) -> Inputs | None:
        """Try a model, which may stand on approximations."""
        return self._simulate(self._overlaid(self.batch, reply))

    def observe(self, goals: list[Node]) -> None:
        """Take the signatures of goals that have been rebuilt."""
        self.seen = Signatures(self.terms)
        Simulation(goals).run(self.batch, self.seen.see)

    def _simulate(self, batch: Inputs, seen: Signatures | None = None) -> Inputs | None:
        """A wave of the batch that is allowed and fails."""
        values = self.simulation.run(batch, seen.see if seen else None)
        count = len(self.goals)
        failing = holds(values[count:]) & ~holds(values[:count])
        if not failing.any():
            return None
        found = wave_of(batch, int(failing.argmax()))
        if any(not location.width for location in found):
            self.solver.leads.append(found)
        return found

    def spotlight(self, goals: list[Node]) -> Inputs | None:
        """Set each lane apart in turn. A lane that a maximum drops rarely shows in random data."""
        nodes = cone(goals)
        if not any(_drops_lanes(node) for node in nodes):
            return None
        alone = np.eye(self.terms.wave, dtype=bool)
        apart = np.concatenate([alone, ~alone])
        batch = wave_of(self.batch, 1)
        for location, values in batch.items():
            if values.shape[1] > 1:
                batch[location] = np.where(apart, values[:, :1], values[:, 1:2])
        return self._simulate(batch)

    def provoke(self, goals: list[Node], most_nodes: int | None, effort: float) -> Inputs | None:
        """Have the solver flip comparisons that never fired, and see what follows from that."""
        return self._flip(self._rare_events(goals, most_nodes), effort)

    def collide(self, goals: list[Node]) -> Inputs | None:
        nodes = cone(goals)
        if not any(node.name == "store" for node in nodes):
            return None
        from smtsem.prover.collisions import telling_overlaps

        # Few waves pass a kernel's bounds check with all its pointers aligned.
        spaces = [each for each in self.simulation.locations if not each.width]
        rounds = range(min(_MOST_ROUNDS, _NODES_FOR_ROUNDS // len(self.simulation.nodes)))
        found = self._first_of(self.batch | self.sampler.inputs(spaces) for _ in rounds)
        if found is not None:
            return found
        return self._flip(telling_overlaps(self.terms, nodes), QUICK.effort)

    def _flip(self, events: Iterable[Node], effort: float) -> Inputs | None:
        batch, replies = self.batch, []
        for event in events:
            question = Question(event, self.premises.about(cone([event])), exact_arithmetic=True)
            reply = ask(question, self.terms.wave, self.solver, effort)
            if reply.status is Status.UNSAT:
                self.certain.append(event)
            elif reply.status is Status.SAT:
                replies.append(reply)
                if (found := self._simulate(self._overlaid(batch, reply))) is not None:
                    return found
        if len(replies) < 2:
            return None
        for reply in replies:
            batch = self._overlaid(batch, reply)
        return self._simulate(batch)

    def _rare_events(self, goals: list[Node], most_nodes: int | None) -> list[Node]:
        """Conditions that were true throughout the batch; first those that only one side has."""
        nodes, sizes, events = cone(goals), dict[Node, int](), {}
        users = {arg for node in nodes for arg in node.args} - self.premises.nodes
        for node in nodes:
            sizes[node] = min(1 + sum(map(sizes.__getitem__, node.args)), 1 << 20)
            if node.name in ("eq", "ult", "slt") and sizes[node] <= (most_nodes or sizes[node]):
                always = self.seen.of.get(node)
                if node in users and isinstance(always, Node) and always.value is not None:
                    events[node] = node if always.value else self.terms.not_(node)
        order = list(events)
        if len(order) > 1 and goals[0].name == "eq":
            first, second = (set(cone([side])) for side in goals[0].args)
            order.sort(key=lambda node: (node in first) == (node in second))
        return [events[node] for node in order[:_MOST_RARE_EVENTS]]

    def _overlaid(self, batch: Inputs, reply: Reply) -> Inputs:
        """The batch with a model's values: in its own lanes, and in odd waves in all others too."""
        overlaid = dict(batch)
        for leaf, lanes in reply.lanes.items():
            if leaf.name != "input":
                continue
            shape = (WAVES, self.terms.wave if leaf.varying else 1)
            values: Array = np.zeros(shape, dtype(leaf.width))
            values[:] = batch.get(leaf.location, False)
            values[1::2] = next(iter(lanes.values()))
            for lane, value in lanes.items():
                values[:, lane] = value
            overlaid[leaf.location] = values
        chunks: dict[Location, dict[int, bytes]] = {}
        for call, (address, *_), value in reply.calls:
            if call.name == "initial" and (space := call.op.params[0]).name == "input":
                data = value.to_bytes(call.width // 8, "little")
                chunks.setdefault(space.location, {})[address] = data
        return overlaid | {
            each: memories([Memory.from_chunks(its)]) for each, its in chunks.items()
        }
