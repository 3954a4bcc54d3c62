"""`synth`: the cheapest code for a lane shuffle, or for a function of each lane's registers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Unpack

from smtsem.api.arguments import (
    Code,
    ModeValue,
    SolverOptions,
    listed,
    mode_of,
    session_for,
    side_of,
)
from smtsem.core.errors import InputError, Position, Source, suggestion
from smtsem.core.proof import Side
from smtsem.core.settings import LONGEST_TIMEOUT, Settings
from smtsem.core.targets import Machine, machine_for
from smtsem.runner.session import Session

_HIGHEST_COST = 100


def synthesize(
    *,
    target: str,
    lanes: str | Sequence[int] | None = None,
    bytes: str | None = None,
    bits: str | None = None,
    before: Code | None = None,
    wave: int | None = None,
    mode: ModeValue = None,
    errata: bool = True,
    in_place: bool = False,
    partial_exec: bool = False,
    output: str | None = None,
    assume: Sequence[str] = (),
    bind: Mapping[str, str] | None = None,
    length: int | None = None,
    cost: Mapping[str, int] | None = None,
    **options: Unpack[SolverOptions],
) -> dict[str, Any]:
    """What `synth --json` writes, for one of `lanes`, `bytes`, `bits` and `before`."""
    synthesis = Synthesis(
        machine_for(target, wave, mode_of(mode), errata),
        lanes=lanes if lanes is None or isinstance(lanes, str) else ",".join(map(str, lanes)),
        bytes=bytes,
        bits=bits,
        before=None if before is None else side_of(before),
        in_place=in_place,
        partial_exec=partial_exec,
        output=output,
        assume=listed(assume),
        bind=bind or {},
        length=length,
        cost=cost or {},
    )
    with session_for(cache=False, **options) as session:
        return synthesis.answer(session)[0]


@dataclass(frozen=True, kw_only=True)
class Synthesis:
    machine: Machine = field(kw_only=False)
    lanes: str | None
    bytes: str | None
    bits: str | None
    before: Side | None
    in_place: bool
    partial_exec: bool
    output: str | None
    assume: Sequence[str]
    bind: Mapping[str, str]
    length: int | None
    cost: Mapping[str, Any]

    def answer(self, session: Session) -> tuple[dict[str, Any], str]:
        """As JSON and as text."""
        goals = (self.lanes, self.bytes, self.bits, self.before)
        if sum(goal is not None for goal in goals) != 1:
            raise InputError("give one of --lanes, --bytes, --bits, --ptx and --before")
        if self.lanes is None and (self.in_place or self.partial_exec):
            raise InputError("--in-place and --partial-exec are for a lane pattern")
        if self.lanes is not None and (self.assume or self.bind or self.output):
            raise InputError("a lane pattern takes no --assume, --bind or --output")
        # The search keeps the timeout itself, and then proves the best code so far.
        return session.call(self._search, session.settings, timeout=LONGEST_TIMEOUT)

    def _search(self, settings: Settings) -> tuple[dict[str, Any], str]:
        from smtsem.synth import patterns, report
        from smtsem.synth.code import Costs
        from smtsem.synth.functions import synthesize_function
        from smtsem.synth.moves import Style
        from smtsem.synth.shuffles import synthesize_shuffle
        from smtsem.synth.synthesis import LONGEST, Request

        machine, length = self.machine, Request.length if self.length is None else self.length
        if not 1 <= length <= LONGEST:
            raise InputError(f"--length is from 1 to {LONGEST}")
        _check_costs(self.cost, Costs._fields)
        request = Request(machine, Costs(**self.cost), length, settings)
        if self.lanes is not None:
            pattern = patterns.lane_pattern(_source(self.lanes, "lanes"), machine)
            outcome = synthesize_shuffle(pattern, request, Style(self.in_place, self.partial_exec))
        else:
            if self.bytes is not None:
                before = patterns.bytes_side(_source(self.bytes, "bytes"), machine.wave)
            elif self.bits is not None:
                before = patterns.expression_side(_source(self.bits, "bits"), machine)
            else:
                assert self.before
                before = self.before
            assume = [_source(text, "assume") for text in self.assume]
            outcome = synthesize_function(before, request, self.output, assume, self.bind)
        return report.as_json(outcome, request), report.as_text(outcome, request)


def _source(text: str, flag: str) -> Source:
    return Source(text, Position(f"<{flag}>"))


def _check_costs(costs: Mapping[str, object], kinds: Sequence[str]) -> None:
    for kind, cost in costs.items():
        if kind not in kinds:
            raise InputError(f"the kinds of cost are {', '.join(kinds)}{suggestion(kind, kinds)}")
        least = 0 if kind == "salu" else 1
        if type(cost) is not int or not least <= cost <= _HIGHEST_COST:
            raise InputError(f"a cost is from 1 to {_HIGHEST_COST}; salu may be 0")
