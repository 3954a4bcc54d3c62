"""Counterexample-guided search: the solver fills in a sketch so that it fits some examples."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial, reduce

import numpy as np

from smtsem.core.errors import Undecided
from smtsem.core.locations import EXEC_HI, EXEC_LO, Location
from smtsem.core.program import Program
from smtsem.executor import Executor, State
from smtsem.graph import Node, cone
from smtsem.prover.prover import Prover
from smtsem.prover.queries import Question, ask
from smtsem.prover.samples import Sampler
from smtsem.prover.solver import Solver, Status
from smtsem.simulation import Inputs, Simulation
from smtsem.synth.code import INLINE
from smtsem.terms import Terms

COST_WIDTH = 16
_TIDYING_EFFORT = 0.1
_FIRST_TURN = 0.5
Model = Callable[[Node], int]
"""Gives the value of a term that depends on unknowns alone."""


def terms_with_all_lanes_on(wave: int) -> Terms:
    terms = Terms(wave)
    terms.bindings = dict.fromkeys([EXEC_LO, EXEC_HI], terms.const(-1, 32))
    # Code must be right whatever its unspecified values are, so any one choice is a fair test.
    terms.chooser = lambda choice, likely: terms.const(0, choice.width)
    return terms


def run_on(
    terms: Terms, program: Program, values: Mapping[Location, Node], result: Location
) -> Node:
    return Executor(State(terms, dict(values))).run(program).read(result)


@dataclass
class Sketch:
    """All the sequences of one length at once, as terms over unknowns."""

    terms: Terms
    unknowns: dict[Node, int] = field(default_factory=dict)
    """With the step that each belongs to."""
    limits: list[Node] = field(default_factory=list)
    """What the unknowns must satisfy."""
    costs: list[Node] = field(default_factory=list)
    cases: list[Node] = field(default_factory=list)
    """Conditions of which one must hold. The solver is far quicker on each than on all at once."""
    wishes: list[tuple[int, Node]] = field(default_factory=list)
    """What makes a step plainer to read, where the cost leaves a choice. The first counts most."""
    writers: list[Callable[[Model], list[str]]] = field(default_factory=list)
    """Each gives the lines of one step."""

    def unknown(self, count: int) -> Node:
        """A number below `count`."""
        terms, width = self.terms, max(1, (count - 1).bit_length())
        node = terms.input(Location(f"?{len(self.unknowns)}", width))
        self.unknowns[node] = len(self.writers)
        self.limits.append(terms.relation("<=", node, terms.const(count - 1, width)))
        return node

    def equals(self, unknown: Node, number: int) -> Node:
        return self.terms.eq(unknown, self.terms.const(number, unknown.width))

    def chosen(self, unknown: Node, options: Sequence[Node]) -> Node:
        padding = [options[-1]] * ((1 << unknown.width) - len(options))
        return self.terms.pick(unknown, [*options, *padding])

    def is_inline(self, word: Node) -> Node:
        terms = self.terms
        above_lowest = terms.make("sub", word, terms.const(INLINE.start, 32))
        return terms.compare("ult", above_lowest, terms.const(len(INLINE), 32))

    def charge(self, condition: Node, cost: int) -> None:
        amounts = (self.terms.const(amount, COST_WIDTH) for amount in (cost, 0))
        self.costs.append(self.terms.select(condition, *amounts))

    def cost(self) -> Node:
        return reduce(partial(self.terms.make, "add"), self.costs)

    def is_below(self, value: Node, bound: int) -> Node:
        return self.terms.compare("ult", value, self.terms.const(bound, value.width))

    def wish(self, *conditions: Node) -> None:
        self.wishes += [(len(self.writers), condition) for condition in conditions]

    def wish_for_first(self, unknown: Node) -> None:
        bits = reversed(range(unknown.width))
        self.wish(*[self.terms.not_(self.terms.extract(unknown, bit, 1)) for bit in bits])


class Search:
    """Keeps the examples that have mattered, for they serve every length."""

    def __init__(self, terms: Terms, solver: Solver, assumptions: Sequence[Node] = ()) -> None:
        self.terms = terms
        self.solver = solver
        self.assumptions = assumptions
        self.prover = Prover(terms, solver, assumptions)
        self.examples: list[tuple[Inputs, int]] = []
        """Each is a wave, and one lane of it."""
        self._sampler = Sampler(terms.wave)

    def cheapest(
        self, sketch: Sketch, is_right: Node, bound: int | None, effort: float = float("inf")
    ) -> Iterator[list[str]]:
        """Ever cheaper code below `bound` that makes `is_right` true for all inputs.

        The last is tidied. Reaching the end proves that the sketch holds nothing cheaper, for
        nothing cheaper fits even the examples.
        """
        demands = [*sketch.limits, *(self._on(is_right, sketch, *each) for each in self.examples)]
        best, cost = None, sketch.cost()
        # An easy case with an answer must not wait behind a hard one without, so they take turns.
        turn = min(effort, _FIRST_TURN) if sketch.cases else effort
        pending = deque((case, turn) for case in sketch.cases or [self.terms.true])
        while pending:
            case, turn = pending.popleft()
            cheaper = [] if bound is None else [sketch.is_below(cost, bound)]
            try:
                values = self._fill(sketch, is_right, demands, [case, *cheaper], turn)
            except Undecided:
                self.solver.time_left()
                if turn >= effort:
                    raise
                pending.append((case, min(effort, 4 * turn)))
                continue
            if values is not None:
                best, bound = values, self._model(values)(cost)
                pending.appendleft((case, turn))
                yield self._lines(sketch, best)
        if best is not None and bound is not None:
            demands.append(sketch.is_below(cost, bound + 1))
            yield self._lines(sketch, self._tidied(sketch, is_right, demands, best))

    def _tidied(
        self, sketch: Sketch, is_right: Node, demands: list[Node], values: dict[Node, Node]
    ) -> dict[Node, Node]:
        """Grants each wish that can be. In a sketch with cases, the other steps must stay."""
        for step, wish in sketch.wishes:
            if not self._model(values)(wish):
                others = [each for each, its in sketch.unknowns.items() if its != step]
                asked = [wish, *(self.terms.eq(n, values[n]) for n in others if sketch.cases)]
                with suppress(Undecided):
                    values = self._fill(sketch, is_right, demands, asked, _TIDYING_EFFORT) or values
            demands += [wish] * self._model(values)(wish)
        return values

    def _fill(
        self, sketch: Sketch, is_right: Node, demands: list[Node], more: list[Node], effort: float
    ) -> dict[Node, Node] | None:
        """Values for the unknowns. Each new example is added to `demands`."""
        terms = self.terms
        while True:
            impossible = terms.not_(terms.and_(*demands, *more))
            question = Question(impossible, exact_lanes=True, exact_arithmetic=True)
            reply = ask(question, terms.wave, self.solver, effort)
            if reply.status is Status.UNSAT:
                return None
            if reply.status is Status.UNKNOWN:
                raise Undecided("the solver gave up")
            values = {
                unknown: terms.const(reply.lanes.get(unknown, {0: 0})[0], unknown.width)
                for unknown in sketch.unknowns
            }
            example = self._counterexample(terms.substitute([is_right], values)[0])
            if example is None:
                return values
            self.examples.append(example)
            demands.append(self._on(is_right, sketch, *example))

    def _model(self, values: dict[Node, Node]) -> Model:
        return lambda node: self.terms.substitute([node], values)[0].value or 0

    def _lines(self, sketch: Sketch, values: dict[Node, Node]) -> list[str]:
        return [line for writer in sketch.writers for line in writer(self._model(values))]

    def _on(self, is_right: Node, sketch: Sketch, wave: Inputs, lane: int) -> Node:
        terms = self.terms
        inputs = {node for node in cone([is_right]) if node.name == "input"} - {*sketch.unknowns}
        values = {}
        for node in sorted(inputs, key=lambda each: each.index):
            lanes = np.broadcast_to(wave.get(node.location, 0), (1, terms.wave))
            values[node] = terms.const(int(lanes[0, lane]), node.width)
        return terms.gather(terms.substitute([is_right], values)[0], terms.const(lane, 32))

    def _counterexample(self, is_right: Node) -> tuple[Inputs, int] | None:
        """Random inputs come first: each rules out far more than a corner does."""
        simulation, lanes = Simulation([is_right, *self.assumptions]), self.terms.wave
        wave: Inputs | None = {
            each: self._sampler.bits(each.width, 1, lanes if each.varying else 1)
            for each in simulation.locations
        }
        right, *allowed = simulation.run(wave or {})
        if right.all() or not all(each.all() for each in allowed):
            wave = self.prover.falsify([is_right])
            if wave is None:
                return None
            right = simulation.run(wave)[0]
        wrong = np.flatnonzero(~right[0])
        return wave or {}, int(wrong[int(self._sampler.bits(16, 1, 1)[0, 0]) % len(wrong)])
