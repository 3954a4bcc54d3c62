"""What one run on the emulator starts from: a side's program, and a state."""

from typing import Any

from smtsem.claims.obligations import obligation_for
from smtsem.core.errors import Position
from smtsem.core.locations import Location
from smtsem.core.mode import Mode
from smtsem.core.obligation import Obligation
from smtsem.core.proof import Proof, Side
from smtsem.core.results import StateJson
from smtsem.emulator.arrays import Array
from smtsem.emulator.domain import Emulator
from smtsem.emulator.states import state_from_json
from smtsem.executor import Executor, State
from smtsem.tracing.trace import shown


def read_alone(
    side: Side,
    state: StateJson,
    target: str | None = None,
    wave: int | None = None,
    errata: bool = True,
    position: Position | None = None,
) -> Obligation:
    """Reads code as a proof would read its `after`, under the state's mode."""
    mode = None if state.get("mode") is None else Mode.from_json(state["mode"], position)
    where = position or side.source.start
    return obligation_for(
        Proof("", where, side, target=target, wave=wave, mode=mode, errata=errata)
    )


def named_locations(obligation: Obligation) -> set[Location]:
    """All that the code reads or writes, which in IR and PTX is not only registers."""
    found: set[Location] = set()
    for program in (obligation.setup, obligation.before, obligation.after):
        for step in program.steps:
            found.update(step.locations_read(), step.writes)
    return set(shown(found))


def inputs_for(
    obligation: Obligation,
    state: StateJson,
    late: StateJson | None = None,
    position: Position | None = None,
) -> dict[Location, Array]:
    """The state, after the obligation's setup. `late` holds the unspecified values, by name."""
    wave = obligation.wave
    inputs = _LateInputs(late or {}, wave, position)
    inputs.update(state_from_json(state, wave, position, named_locations(obligation)))
    setup = Executor(State(Emulator(wave, inputs)), "entry").run(obligation.setup)
    inputs.update(setup.values)
    return inputs


class _LateInputs(dict[Location, Array]):
    """Reads a value only when the run asks for it, for only then is its width known."""

    def __init__(self, late: StateJson, wave: int, position: Position | None) -> None:
        super().__init__()
        self._late = late
        self._wave = wave
        self._position = position

    def get(self, location: Location, default: Any = None) -> Any:
        if location not in self and self._late.get(location.name) is not None:
            one = {location.name: self._late[location.name]}
            return state_from_json(one, self._wave, self._position, [location])[location]
        return super().get(location, default)
