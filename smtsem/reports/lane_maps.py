"""Lane maps as JSON and as text."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from smtsem.core.locations import Location, display_order
from smtsem.reports.states import grid
from smtsem.reports.text import number_ranges
from smtsem.tracing.lane_map import RegisterMap
from smtsem.tracing.origins import Origin


def maps_as_json(maps: list[RegisterMap], given: Collection[Location]) -> dict[str, Any]:
    """`given` are the inputs that the user has set."""
    return {
        map_.location.name: {
            "from": [[[location.name, lane] for location, lane in its] for its in map_.origins],
            "depends_on": _not_given(map_, given),
        }
        for map_ in maps
    }


def maps_as_lines(maps: list[RegisterMap], given: Collection[Location]) -> Iterator[str]:
    for map_ in maps:
        yield from _map_lines(map_)
        if names := _not_given(map_, given):
            yield f"  This map may change with {', '.join(names)}, taken as 0 here; see --set."
    if not maps:
        yield "the code writes no vector register, and reads no lane"
    elif any(map_.keeps(lane) for map_ in maps for lane in range(len(map_.origins))):
        yield "A dot is a lane that draws only on its own old value."


def _not_given(map_: RegisterMap, given: Collection[Location]) -> list[str]:
    return [each.name for each in sorted(map_.deciders, key=display_order) if each not in given]


def origin_text(origins: Sequence[Origin], unnamed: str | None = None) -> str:
    """As in `v0[0-3]+s2`. Lanes of the register `unnamed` stand bare."""
    lanes: dict[str, list[int]] = {}
    for location, lane in origins:
        lanes.setdefault(location.name, []).extend([] if lane is None else [lane])
    parts = []
    for name, its in lanes.items():
        listed = number_ranges(its).replace(" ", "")
        parts.append(name if not its else listed if name == unnamed else f"{name}[{listed}]")
    return "+".join(parts)


def _map_lines(map_: RegisterMap) -> Iterator[str]:
    name = map_.location.name
    if not map_.location.varying:
        yield f"{name} comes from {origin_text(map_.origins[0])}"
        return
    moved = [lane for lane in range(len(map_.origins)) if not map_.keeps(lane)]
    registers = {origin.location for lane in moved for origin in map_.origins[lane]}
    vectors = [register.name for register in registers if register.varying]
    only = vectors[0] if len(vectors) == 1 else None
    if not moved:
        yield f"{name} comes from its own lanes"
    elif not registers:
        yield f"{name} is set to constants:"
    elif only and (formula := _formula(map_, moved)):
        yield f"{name} comes from {only}[{formula}]:"
    else:
        yield f"{name} comes from {f'these lanes of {only}' if only else 'these lanes'}:"
    if moved:
        yield from grid(
            [
                "." if map_.keeps(lane) else origin_text(origins, only) or f"={value:#x}"
                for lane, (origins, value) in enumerate(zip(map_.origins, map_.values, strict=True))
            ]
        )


def _formula(map_: RegisterMap, moved: list[int]) -> str | None:
    """A short name for the map, where all the lanes that read a lane follow one rule."""
    wave, pairs = len(map_.origins), []
    for lane in moved:
        read = [origin.lane for origin in map_.origins[lane] if origin.lane is not None]
        if len(read) > 1:
            return None
        pairs += [(lane, source) for source in read]
    first, source = pairs[0]
    distance = source - first
    rules: dict[str, Any] = {
        "lane": lambda lane: lane,
        str(source): lambda lane: source,
        f"lane {'+' if distance > 0 else '-'} {abs(distance)}": lambda lane: lane + distance,
        f"lane ^ {first ^ source}": lambda lane: lane ^ first ^ source,
        f"(lane + {distance % wave}) % {wave}": lambda lane: (lane + distance) % wave,
    }
    return next((text for text, rule in rules.items() if all(rule(a) == b for a, b in pairs)), None)
