"""For each vector register that some code changes, the lanes that its values came from."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from smtsem.core.locations import Location, display_order
from smtsem.core.program import Program
from smtsem.emulator.arrays import Array, integers
from smtsem.executor import Executor
from smtsem.tracing.origins import Follower, Origin
from smtsem.tracing.trace import entry_state, shown


class RegisterMap(NamedTuple):
    location: Location
    origins: list[list[Origin]]
    """For each lane, or once for a scalar register. A constant has none."""
    values: list[int]
    deciders: set[Location]
    """The inputs with whose values the map may change."""

    def keeps(self, lane: int) -> bool:
        return self.origins[lane] == [(self.location, lane)]


def lane_maps(
    program: Program,
    wave: int,
    inputs: Mapping[Location, Array],
    side: str = "after",
    locations: Iterable[Location] | None = None,
) -> list[RegisterMap]:
    """By default, of the vector registers written and of the scalar ones that read a lane."""
    follower = Follower(wave, inputs)
    final = Executor(entry_state(follower, inputs), side).run(program)
    maps = []
    for location in sorted(
        shown(final.values) if locations is None else locations, key=display_order
    ):
        if location.width < 8:
            continue
        followed = final.read(location)
        lanes = wave if location.varying else 1
        origins = [follower.origins(followed, lane) for lane in range(lanes)]
        reads_a_lane = any(origin.lane is not None for origin in origins[0])
        if locations is not None or location.varying or reads_a_lane:
            values = integers(np.broadcast_to(followed.value[0], wave))[:lanes]
            maps.append(RegisterMap(location, origins, values, follower.deciders(followed)))
    return maps
