"""Searches one length after another, and proves the best code before anyone sees it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from smtsem.claims.check import check
from smtsem.core.errors import InternalError, Position, Source, Undecided
from smtsem.core.locations import Location, display_order
from smtsem.core.proof import Proof, Side
from smtsem.core.results import Result
from smtsem.core.settings import Settings
from smtsem.core.targets import Machine
from smtsem.graph import Node
from smtsem.synth.code import Costs, assembled, source_of, with_waits
from smtsem.synth.search import Search, Sketch

START = Position("<synth>")
LONGEST = 6
_SCOUTING_EFFORT = 8.0


@dataclass(frozen=True)
class Request:
    machine: Machine
    costs: Costs = Costs()  # noqa: RUF009
    length: int = 3
    """The most steps to search through."""
    settings: Settings = Settings()  # noqa: RUF009

    def claim(self, before: Side) -> Proof:
        """With no code yet as its `after`."""
        machine, after = self.machine, Side("asm", source_of([]))
        return Proof(
            "synth", START, after, before,
            target=machine.target, wave=machine.wave, mode=machine.mode, errata=machine.errata,
        )  # fmt: skip


@dataclass(frozen=True)
class Premise:
    """What code may need of EXEC."""

    words: str
    assume: tuple[str, ...] = ()


ANY_EXEC = Premise("any")
ALL_LANES = Premise("all lanes must be active", ("exec == -1",))


@dataclass(frozen=True)
class Answer:
    lines: list[str]
    """With their waits."""
    cost: int
    premise: Premise
    proof: Proof
    result: Result
    scratch: list[str]
    """The registers that it writes besides its result."""


@dataclass
class Outcome:
    space: list[str]
    """The steps that the search drew on."""
    answer: Answer | None = None
    searched: int = 0
    """No sequence of up to so many steps is right and costs less than the answer."""
    is_least: bool = False
    """No longer sequence can cost less either."""
    obstacle: str = ""
    """Why the search stopped short."""
    operands: dict[str, str] = field(default_factory=dict)

    @property
    def verdict(self) -> str:
        return "found" if self.answer else "unknown" if self.obstacle else "none"


def proved(
    lines: Sequence[str], to: Location, claim: Proof, premises: Sequence[Premise], request: Request
) -> Answer | None:
    """The code with its waits, under the first premise that it can be proved under."""
    whole = with_waits(lines, request.machine)
    written = assembled(lines, request.machine).written() - {to}
    scratch = [each.name for each in sorted(written, key=display_order) if not each.is_bookkeeping]
    cost = request.costs.of(lines, request.machine)
    for premise in premises:
        assume = (*claim.assume, *(Source(text, START) for text in premise.assume))
        proof = replace(claim, after=Side("asm", source_of(whole)), assume=assume)
        result = check(proof, request.settings)
        if result.verdict == "proved":
            return Answer(whole, cost, premise, proof, result, scratch)
    if result.verdict == "unknown":
        raise Undecided(f"a candidate could not be proved: {result.reason}")
    if result.kind != "value":
        raise InternalError(f"synthesized code is at fault: {result.reason}")
    return None


def improve(
    outcome: Outcome,
    request: Request,
    search: Search,
    lengths: range,
    sketcher: Callable[[Sketch, int], Node],
    prove: Callable[[Sequence[str]], Answer | None],
    scouting: bool = False,
) -> None:
    """Lower the outcome's cost as far as these lengths allow. `sketcher` says what is right.

    When `scouting`, it sketches only part of the space, so finding nothing proves nothing.
    """
    effort = _SCOUTING_EFFORT if scouting else float("inf")
    cheapest_step = min(request.costs.valu, request.costs.lds)

    def is_least() -> bool:
        least_if_longer = (outcome.searched + 1) * cheapest_step
        return outcome.answer is not None and outcome.answer.cost <= least_if_longer

    for length in lengths:
        if is_least() or outcome.obstacle:
            break
        sketch, best = Sketch(search.terms), None
        bound = outcome.answer.cost if outcome.answer else None
        try:
            for lines in search.cheapest(sketch, sketcher(sketch, length), bound, effort):
                best = lines
            outcome.searched = outcome.searched if scouting else length
        except Undecided as error:
            outcome.obstacle = "" if scouting else error.message
        if best:
            outcome.answer = prove(best)
            if outcome.answer is None:
                raise InternalError(f"the search was wrong about {'; '.join(best)}")
    outcome.is_least = is_least()
