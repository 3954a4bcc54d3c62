"""Quick answers while terms are built: whether a loop can go on, or two accesses can meet."""

from collections.abc import Sequence
from functools import cached_property

from smtsem.emulator.arrays import Array
from smtsem.emulator.kernels import kernel
from smtsem.graph import Node, cone
from smtsem.prover.prover import Prover
from smtsem.prover.queries import Question, Reply, ask
from smtsem.prover.samples import Sampler
from smtsem.prover.solver import Status
from smtsem.simulation import Inputs
from smtsem.terms.masks import flags_cleared_by

_EFFORT = 1.0
_FEW_PREMISES = 4
_MOST_IN_ALL_LANES = 40
_MOST_NODES = 5000
_MOST_UNANSWERED = 4


def _is_just_emptiness(condition: Node, wave: int) -> bool:
    """Whether it says only that one mask is empty, so that where it fails some lane is on."""
    tests = condition.args if condition.name == "and" else (condition,)
    widths = [test.args[0].width for test in tests if test.name == "eq" and test.args[1].value == 0]
    return len(widths) == len(tests) and sum(widths) == wave


class Oracle:
    """Says that a condition is impossible only when the solver has proved so."""

    def __init__(self, prover: Prover) -> None:
        self._prover = prover
        self._sampler = Sampler(prover.terms.wave)
        self._values: dict[Node, Array] = {}
        self._answers: dict[Node, bool] = {}
        self._unanswered = 0

    def __call__(self, condition: Node, about: Sequence[Sequence[Node]] = ()) -> bool:
        if not all(any(map(self._is_constrained, group)) for group in about):
            return False
        if condition not in self._answers:
            subjects = about[0] if about else ()
            self._answers[condition] = not self._occurs(condition) and self._is_refuted(
                self._consequence(condition), subjects
            )
        return self._answers[condition]

    def _is_constrained(self, node: Node) -> bool:
        """What is known of a load's address says nothing of its value."""
        assumed, pending, seen = self._prover.premises.nodes, [node], {node}
        while pending:
            node = pending.pop()
            if node in assumed:
                return True
            if node.name != "load":
                pending += set(node.args) - seen
                seen.update(node.args)
        return False

    def _consequence(self, condition: Node) -> Node:
        """That a mask is not empty is asked of one lane, which the solver finds far easier."""
        terms = self._prover.terms
        tests = condition.args if condition.name == "and" else (condition,)
        latest = max(tests, key=lambda each: each.index)
        if condition.varying or latest.name != "not":
            return condition
        if any(flags_cleared_by(terms, test) for test in tests):
            return condition  # another mask is empty, which takes all lanes to say
        if not _is_just_emptiness(latest.args[0], terms.wave):
            return condition
        flags = flags_cleared_by(terms, latest.args[0])
        return next((flag for flag in flags if flag.name != "lanebit"), condition)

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

    def _is_refuted(self, condition: Node, subjects: Sequence[Node]) -> bool:
        """The premises that name all the subjects are tried first, for there may be hundreds."""
        prover, nodes = self._prover, cone([condition])
        if len(nodes) > _MOST_NODES:
            return False
        related = prover.premises.about(nodes)
        closest = prover.premises.naming(subjects) if len(related) > _FEW_PREMISES else []
        for premises in [closest, related] if 0 < len(closest) < len(related) else [related]:
            question = Question(prover.terms.not_(condition), premises)
            reply = self._ask(question)
            is_small = not condition.varying and len(nodes) <= _MOST_IN_ALL_LANES
            if reply.status is Status.SAT and reply.freed_lanes and is_small:
                reply = self._ask(question._replace(exact_lanes=True))
            if reply.status is Status.UNSAT:
                return True
        return False

    def _ask(self, question: Question) -> Reply:
        if self._unanswered >= _MOST_UNANSWERED:
            return Reply(Status.UNKNOWN)
        reply = ask(question, self._prover.terms.wave, self._prover.solver, _EFFORT)
        self._unanswered += reply.status is Status.UNKNOWN
        return reply
