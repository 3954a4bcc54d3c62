"""What one run on the emulator starts from: a side's program, and a state."""

from collections.abc import Mapping
from typing import Any

from smtsem.claims.obligations import obligation_for
from smtsem.core.errors import Position
from smtsem.core.locations import SPACES, Location, find_registers
from smtsem.core.mode import Mode
from smtsem.core.obligation import Obligation
from smtsem.core.proof import Proof, Side
from smtsem.core.results import StateJson
from smtsem.emulator.arrays import Array
from smtsem.emulator.states import state_from_json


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


class NamedInputs(dict[Location, Array]):
    """Inputs, with more that are known only by name until the run asks for them.

    Only then is the width of an unspecified value, or of a name in IR or PTX, known.
    """

    def __init__(
        self, state: StateJson, named: StateJson, wave: int, position: Position | None = None
    ) -> None:
        super().__init__(state_from_json(state, wave, position))
        self._named = named
        self._wave = wave
        self._position = position

    @classmethod
    def of_counterexample(cls, state: Mapping[str, Any], wave: int) -> "NamedInputs":
        registers = {k: v for k, v in state.items() if k in SPACES or find_registers(k, wave)}
        return cls(registers, dict(state), wave)

    def get(self, location: Location, default: Any = None) -> Any:
        if location not in self and location.name in self._named:
            one = {location.name: self._named[location.name]}
            return state_from_json(one, self._wave, self._position, [location]).get(location)
        return super().get(location, default)
