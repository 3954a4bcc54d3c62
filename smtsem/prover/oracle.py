"""Quick answers while terms are built: whether a loop can go on, or two accesses can meet."""

from collections.abc import Sequence
from functools import cached_property

from smtsem.emulator.arrays import Array
from smtsem.emulator.kernels import kernel
from smtsem.graph import Node, cone
from smtsem.prover.prover import Prover
from smtsem.prover.queries import Question, ask
from smtsem.prover.samples import Sampler
from smtsem.prover.simulation import Inputs
from smtsem.prover.solver import Status

_EFFORT = 1.0
_MOST_NODES = 5000
_MOST_UNANSWERED = 4


class Oracle:
    """Says that a condition is impossible only when the solver has proved so."""

    def __init__(self, prover: Prover) -> None:
        self._prover = prover
        self._sampler = Sampler(prover.terms.wave)
        self._values: dict[Node, Array] = {}
        self._answers: dict[Node, bool] = {}
        self._unanswered = 0

    def __call__(self, condition: Node, about: Sequence[Node] = ()) -> bool:
        if about and self._prover.premises.nodes.isdisjoint(cone(about)):
            return False
        if condition not in self._answers:
            self._answers[condition] = not self._occurs(condition) and self._is_refuted(condition)
        return self._answers[condition]

    @cached_property
    def _allowed(self) -> Inputs:
        return self._sampler.around(self._prover.example or {}, self._prover.premises.simulation)

    def _occurs(self, condition: Node) -> bool:
        """Values are kept, for each trip of a loop asks about a little more than the last."""
        values = self._values
        for node in cone([condition], values):
            if node in values:
                continue
            if node.name != "input":
                values[node] = kernel(node.op)(*[values[arg] for arg in node.args])
            elif node.location in self._allowed:
                values[node] = self._allowed[node.location]
            else:
                values[node] = self._sampler.of(node.location)
        return bool(values[condition].any())

    def _is_refuted(self, condition: Node) -> bool:
        prover, nodes = self._prover, cone([condition])
        if len(nodes) > _MOST_NODES or self._unanswered == _MOST_UNANSWERED:
            return False
        question = Question(prover.terms.not_(condition), prover.premises.about(nodes))
        status = ask(question, prover.terms.wave, prover.solver, _EFFORT).status
        self._unanswered += status is Status.UNKNOWN
        return status is Status.UNSAT
