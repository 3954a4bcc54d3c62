"""Runs a program through the prover's terms and formulas, with the solver settling every step.

The emulator proposes what a step writes, and the solver must show that the step's formula can
have no other value. Memory and the approximate functions have no closed formula: for those the
solver settles the operands, and the emulator's result goes on.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from smtsem.core.errors import InternalError, Position, Undecided
from smtsem.core.locations import Location
from smtsem.core.ops import MEMORY_WIDTH, Op
from smtsem.core.program import Program, Step
from smtsem.core.settings import Settings
from smtsem.emulator.arrays import Array
from smtsem.emulator.domain import Emulator
from smtsem.executor import Executor, State
from smtsem.graph import Node, cone
from smtsem.prover.queries import Question, ask
from smtsem.prover.solver import Solver, Status
from smtsem.terms import Terms

_WITHOUT_FORMULA = frozenset(["load", "initial", "store", "in_turn", "same_memory", "fapprox"])


class _Pair(NamedTuple):
    value: Array
    term: Node | None
    """None for an address space."""


class _Settling:
    def __init__(self, wave: int, inputs: Mapping[Location, Array], solver: Solver) -> None:
        self.wave = wave
        self._emulator = Emulator(wave, inputs)
        self._terms = Terms(wave)
        self._solver = solver
        self._claims: list[Node] = []

    def input(self, location: Location) -> _Pair:
        return self._disguised(self._emulator.input(location), location.width)

    def choose(self, choice: Location, likely: _Pair) -> _Pair:
        self._claim([likely])
        return self._disguised(self._emulator.choose(choice, likely.value), choice.width)

    def truth(self, condition: _Pair) -> bool | None:
        return self._emulator.truth(condition.value)

    def is_symbolic(self, value: _Pair) -> bool:
        return False

    def apply(self, op: Op, args: tuple[_Pair, ...]) -> _Pair:
        value = self._emulator.apply(op, tuple(arg.value for arg in args))
        if op.name in _WITHOUT_FORMULA or op.width == MEMORY_WIDTH:
            self._claim(args)
            return self._disguised(value, op.width)
        if op.name == "when":  # its value outside the condition is open, and the emulator has one
            return args[1]._replace(value=value)
        terms = [arg.term for arg in args if arg.term]
        if terms and all(term.fixed for term in terms):
            terms[0] = self._variable_for(terms[0])
        return _Pair(value, self._terms.apply(op, tuple(terms)))

    def settle(self, step: Step, _path: _Pair, state: State[_Pair]) -> None:
        written = {location: state.read(location) for location in step.writes}
        self._claim(written.values())
        self._prove_claims(step.text, step.position)
        for location, pair in written.items():
            state.write(location, self._disguised(pair.value, location.width))

    def _claim(self, pairs: Iterable[_Pair]) -> None:
        terms = self._terms
        for value, term in pairs:
            if term:
                self._claims.append(terms.plain_equality(term, terms.from_array(value, term.width)))

    def _prove_claims(self, code: str, position: Position) -> None:
        terms, claims, self._claims = self._terms, self._claims, []
        goal = terms.and_(terms.true, *claims)
        zeros = [node for node in cone([goal]) if node.name == "input"]
        premises = [terms.eq(zero, terms.const(0, zero.width)) for zero in zeros]
        question = Question(goal, premises, exact_lanes=True, exact_arithmetic=True)
        status = ask(question, self.wave, self._solver).status
        if status is Status.SAT:
            message = f"internal error: the formula of `{code}` and the emulator disagree"
            raise InternalError(message, position)
        if status is not Status.UNSAT:
            raise Undecided(f"the solver gave no answer for `{code}`", position)

    def _disguised(self, value: Array, width: int) -> _Pair:
        if width == MEMORY_WIDTH:
            return _Pair(value, None)
        return _Pair(value, self._variable_for(self._terms.from_array(value, width)))

    def _variable_for(self, fixed: Node) -> Node:
        """Terms would fold a constant with the emulator's code. Only the solver learns the zero."""
        zero = self._terms.input(Location(f"zero{self._terms.size}", fixed.width))
        return self._terms.make("xor", zero, fixed)


def run_on_solver(
    program: Program, wave: int, inputs: Mapping[Location, Array], settings: Settings, name: str
) -> tuple[State[Array], set[str]]:
    """The final state, and the rules leaned on."""
    domain = _Settling(wave, inputs, Solver(settings, name))
    executor = Executor(State(domain), observer=domain.settle)
    written = {location: pair.value for location, pair in executor.run(program).values.items()}
    return State(Emulator(wave, inputs), written), executor.rules
