"""`smtsem lanes`: the lane map that some cross-lane code performs."""

import argparse
from collections.abc import Collection, Iterator
from typing import Any

from smtsem.cli.starting import add_starting_arguments, emit, start
from smtsem.core.locations import Location, display_order
from smtsem.reports.lane_grid import lane_map_lines
from smtsem.tracing.lane_map import RegisterMap, lane_maps

add_arguments = add_starting_arguments


def run(args: argparse.Namespace) -> int:
    read, inputs = start(args)
    maps = lane_maps(read.after, read.wave, inputs)
    registers = {map_.location.name: _to_json(map_, inputs) for map_ in maps}
    return emit(args, {"wave": read.wave, "registers": registers}, _lines(maps, inputs))


def _not_given(map_: RegisterMap, given: Collection[Location]) -> list[str]:
    return [each.name for each in sorted(map_.deciders, key=display_order) if each not in given]


def _to_json(map_: RegisterMap, given: Collection[Location]) -> dict[str, Any]:
    sources = [[[location.name, lane] for location, lane in its] for its in map_.origins]
    return {"from": sources, "depends_on": _not_given(map_, given)}


def _lines(maps: list[RegisterMap], given: Collection[Location]) -> Iterator[str]:
    for map_ in maps:
        yield from lane_map_lines(map_)
        if names := _not_given(map_, given):
            yield f"  This map may change with {', '.join(names)}, taken as 0 here; see --set."
    if not maps:
        yield "the code writes no vector register, and reads no lane"
    elif any(map_.keeps(lane) for map_ in maps for lane in range(len(map_.origins))):
        yield "A dot is a lane that draws only on its own old value."
