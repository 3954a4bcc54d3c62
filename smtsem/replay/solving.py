"""Runs a program through the prover's terms and formulas: the solver computes each step's values.

Memory and the approximate functions have no closed formula. For those the solver computes the
operands, and the emulator the result.
"""

from collections.abc import Mapping

from smtsem.core.errors import InternalError, Undecided
from smtsem.core.locations import Location
from smtsem.core.ops import MEMORY_WIDTH, Op
from smtsem.core.program import Program, Step
from smtsem.core.settings import Settings
from smtsem.emulator.arrays import Array, row
from smtsem.emulator.domain import Emulator
from smtsem.executor import Executor, State
from smtsem.graph import Node
from smtsem.prover.flatten import Flattener
from smtsem.prover.smtlib import print_evaluation
from smtsem.prover.solver import Solver, Status
from smtsem.terms import Terms
from smtsem.tracing.trace import entry_state

_WITHOUT_FORMULA = frozenset(["load", "initial", "store", "in_turn", "same_memory", "fapprox"])


class _Solving:
    """Terms would fold constants with the emulator's code. So a known value is disguised: it is
    combined with an input, and only the solver is told that every input is 0.
    """

    def __init__(self, wave: int, inputs: Mapping[Location, Array], solver: Solver) -> None:
        self.wave = wave
        self._emulator = Emulator(wave, inputs)
        self._terms = Terms(wave)
        self._solver = solver
        self._known: dict[Node, Array] = {}

    def input(self, location: Location) -> Node:
        return self._disguised(self._emulator.input(location), location.width)

    def choose(self, choice: Location, likely: Node) -> Node:
        given = self._emulator.inputs.get(choice)
        return likely if given is None else self._disguised(given, choice.width)

    def truth(self, condition: Node) -> bool | None:
        return self._emulator.truth(self.value(condition))

    def is_symbolic(self, value: Node) -> bool:
        return False

    def apply(self, op: Op, args: tuple[Node, ...]) -> Node:
        if op.name in _WITHOUT_FORMULA or op.width == MEMORY_WIDTH:
            result = self._emulator.apply(op, tuple(map(self.value, args)))
            return self._disguised(result, op.width)
        if args and all(arg.fixed for arg in args):
            args = (self._disguised(args[0].array, args[0].width), *args[1:])
        term = self._terms.apply(op, args)
        # Left in a formula, EXEC's bit would have the solver compute it once for every lane.
        return self._disguised(self.value(term), 1) if op.name == "lanebit" else term

    def settle(self, step: Step, _path: Node, state: State[Node]) -> None:
        for location in step.writes:
            state.write(location, self._disguised(self.value(state.read(location)), location.width))

    def value(self, term: Node) -> Array:
        if term.fixed:
            return term.array
        if term not in self._known:
            flattener = Flattener(self.wave)
            query, variables = print_evaluation(flattener.at(term, flattener.own_lane), self.wave)
            answer = self._solver.check(query)
            if answer.status is Status.UNKNOWN:
                raise Undecided("the solver gave no answer")
            if answer.status is Status.UNSAT:
                raise InternalError("internal error: a formula has no value")
            lanes = variables if any(variables) and term.varying else variables[:1]
            self._known[term] = row([answer.model[variable] for variable in lanes], term.width)
        return self._known[term]

    def _disguised(self, value: Array, width: int) -> Node:
        terms = self._terms
        term = terms.input(Location(f"zero{terms.size}", width))
        if width != MEMORY_WIDTH:
            term = terms.make("xor", term, terms.from_array(value, width))
        self._known[term] = value
        return term


def run_on_solver(
    program: Program, wave: int, inputs: Mapping[Location, Array], settings: Settings, name: str
) -> tuple[State[Array], set[str]]:
    """The final state, and the rules leaned on."""
    domain = _Solving(wave, inputs, Solver(settings, name))
    executor = Executor(entry_state(domain, inputs), observer=domain.settle)
    final = executor.run(program)
    written = {location: domain.value(term) for location, term in final.values.items()}
    return State(Emulator(wave, inputs), written), executor.rules
