"""`run` and `lanes`: one wave on the emulator."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Unpack

from smtsem.api.arguments import Code, Limits, session_for, side_of
from smtsem.core.errors import Position
from smtsem.core.locations import Location
from smtsem.core.proof import Side
from smtsem.core.results import StateJson

if TYPE_CHECKING:
    from smtsem.core.obligation import Obligation
    from smtsem.emulator.arrays import Array

TRACE_LIMIT = 100_000


def run(
    code: Code,
    state: StateJson | None = None,
    *,
    target: str | None = None,
    wave: int | None = None,
    errata: bool = True,
    **limits: Unpack[Limits],
) -> StateJson:
    """The state after `code`."""
    emulation = Emulation(side_of(code), state or {}, target, wave, errata)
    with session_for(cache=False, **limits) as session:
        final: StateJson = session.call(emulation.run)["state"]
        return final


def lanes(
    code: Code,
    state: StateJson | None = None,
    *,
    target: str | None = None,
    wave: int | None = None,
    errata: bool = True,
    **limits: Unpack[Limits],
) -> dict[str, Any]:
    """For each register that `code` writes, where the value in each of its lanes came from."""
    emulation = Emulation(side_of(code), state or {}, target, wave, errata)
    with session_for(cache=False, **limits) as session:
        document, _ = session.call(emulation.lanes)
    registers: dict[str, Any] = document["registers"]
    return registers


@dataclass(frozen=True)
class Emulation:
    side: Side
    state: StateJson
    target: str | None
    wave: int | None
    errata: bool
    position: Position | None = None
    """Where the state was written."""
    overrides: Mapping[str, object] = field(default_factory=dict)
    """Laid over the state. The value "lane" stands for each lane's number."""

    def run(self, with_trace: bool = False) -> dict[str, Any]:
        """What `run --json` writes."""
        from smtsem.tracing.trace import run_wave

        read, inputs = self._start()
        done = run_wave(read.after, read.wave, inputs, most_traced=TRACE_LIMIT * with_trace)
        document = {
            "wave": read.wave,
            "state": done.state,
            "steps": done.steps,
            "rules": done.rules,
            "undefined": done.undefined,
        }
        trace = [
            {"position": step.position._asdict(), "code": step.text, "writes": step.writes}
            for step in done.trace
        ]
        return document | {"trace": trace} if with_trace else document

    def lanes(self) -> tuple[dict[str, Any], list[str]]:
        """What `lanes --json` writes, and the same as text."""
        from smtsem.reports.lane_maps import maps_as_json, maps_as_lines
        from smtsem.tracing.lane_map import lane_maps
        from smtsem.tracing.trace import run_wave

        read, inputs = self._start()
        run_wave(read.after, read.wave, inputs)  # finds an endless loop far sooner
        maps = lane_maps(read.after, read.wave, inputs)
        document = {"wave": read.wave, "registers": maps_as_json(maps, inputs)}
        return document, list(maps_as_lines(maps, inputs))

    def _start(self) -> tuple["Obligation", dict[Location, "Array"]]:
        from smtsem.tracing.inputs import inputs_for, read_alone

        read = read_alone(self.side, self.state, self.target, self.wave, self.errata)
        # First without the overrides, so that a fault in the state names the state's file.
        inputs = inputs_for(read, self.state, position=self.position)
        if not self.overrides:
            return read, inputs
        numbers = list(range(read.wave))
        laid = {name: numbers if its == "lane" else its for name, its in self.overrides.items()}
        return read, inputs_for(read, self.state | laid)
