"""The one door to the solvers: SMT-LIB text in, an answer out."""

import hashlib
import time
from collections.abc import Sequence
from enum import Enum
from functools import cache
from typing import Any, NamedTuple

from smtsem.core.errors import InputError, InternalError, Undecided
from smtsem.core.loading import loading
from smtsem.core.settings import Settings

_Z3_STEPS_PER_SECOND = 8_000_000


class Status(Enum):
    SAT = "sat"
    UNSAT = "unsat"
    UNKNOWN = "unknown"


class Answer(NamedTuple):
    status: Status
    model: Sequence[int] = ()
    """The value of each variable."""


class Query(NamedTuple):
    """Variable `k` is named `x{k}`, and is a Bool if it has one bit."""

    text: str
    widths: tuple[int, ...]

    def script(self) -> str:
        return f"(set-logic QF_BV)\n{self.text}\n"


class Solver:
    """Serves one proof: it keeps that proof's deadline, and answers each text once."""

    def __init__(self, settings: Settings, label: str = "query") -> None:
        self.settings = settings
        self.label = label
        self.deadline = time.monotonic() + settings.timeout
        self.queries = 0
        self.leads: list[Any] = []
        """Waves with memory that failed some goal of this proof, and may fail another."""
        self._answers: dict[str, tuple[Answer, float]] = {}

    def time_left(self) -> float:
        """Raises Undecided if there is none."""
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise Undecided(f"out of time after {self.settings.timeout:g} s")
        return left

    def check(self, query: Query, effort: float = float("inf")) -> Answer:
        """`effort` is roughly in seconds. Z3 counts it in steps, so load changes no answer."""
        known, spent = self._answers.get(query.text, (None, 0.0))
        if known and (known.status is not Status.UNKNOWN or spent >= effort):
            return known
        self.queries += 1
        self._emit(query)
        solvers = [_ask_z3, _ask_bitwuzla][:: 1 if self.settings.solver == "z3" else -1]
        answer = solvers[0](query, effort, self.time_left())
        if self.settings.cross_check:
            second = solvers[1](query, effort, self.time_left())
            if {answer.status, second.status} == {Status.SAT, Status.UNSAT}:
                raise InternalError("Z3 and Bitwuzla disagree; --emit-smt2 writes the query")
            answer = second if second.status is Status.UNKNOWN else answer
        if answer.status is Status.UNKNOWN:
            self.time_left()
        self._answers[query.text] = (answer, effort)
        return answer

    def _emit(self, query: Query) -> None:
        if folder := self.settings.emit_smt2:
            stem = "".join(c if c.isalnum() or c in "-_" else "_" for c in self.label[:80])
            digest = hashlib.sha256(query.text.encode()).hexdigest()[:8]
            path = folder / f"{stem}-{self.queries:04}-{digest}.smt2"
            try:
                folder.mkdir(parents=True, exist_ok=True)
                path.write_text(query.script() + "(check-sat)\n", encoding="utf-8")
            except OSError as error:
                raise InputError(f"cannot write {path}: {error.strerror}") from None


@cache
@loading()
def z3_tactic() -> Any:
    """Made once, for a context costs more than most queries."""
    import z3

    return z3.Then("simplify", "propagate-values", "solve-eqs", "simplify", "bit-blast", "sat")


def _ask_z3(query: Query, effort: float, seconds: float) -> Answer:
    solver = z3_tactic().solver()
    solver.set(timeout=min(int(seconds * 1000) + 1, 2**31))
    if effort < seconds:
        solver.set(rlimit=min(int(effort * _Z3_STEPS_PER_SECOND), 2**31))
    solver.from_string(query.text)
    status = Status(str(solver.check()))
    if status is not Status.SAT:
        return Answer(status)
    import z3

    model, values = solver.model(), [0] * len(query.widths)
    for variable in model.decls():
        name = variable.name()
        if name[0] == "x" and name[1:].isdigit():
            value = model[variable]
            values[int(name[1:])] = int(z3.is_true(value)) if z3.is_bool(value) else value.as_long()
    return Answer(status, values)


def _ask_bitwuzla(query: Query, effort: float, seconds: float) -> Answer:
    try:
        import bitwuzla
    except ImportError:
        raise InputError("Bitwuzla is not installed; install smtsem's extra `bitwuzla`") from None

    options = bitwuzla.Options()
    options.set(bitwuzla.Option.PRODUCE_MODELS, True)
    options.set(bitwuzla.Option.TIME_LIMIT_PER, int(min(4 * effort, seconds) * 1000) + 1)
    parser = bitwuzla.Parser(bitwuzla.TermManager(), options)
    parser.parse(query.script(), True, False)
    solver = parser.bitwuzla()
    status = Status(str(solver.check_sat()))
    if status is not Status.SAT:
        return Answer(status)
    values = [solver.get_value(parser.parse_term(f"x{k}")) for k in range(len(query.widths))]
    return Answer(status, [int(value.value(10)) for value in values])
