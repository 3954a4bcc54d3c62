"""Lane maps and register values as text."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from smtsem.core.results import StateJson
from smtsem.reports.explanation import describe_value
from smtsem.reports.text import columns, number_ranges

if TYPE_CHECKING:
    from smtsem.tracing.lane_map import RegisterMap
    from smtsem.tracing.origins import Origin

_LINE_WIDTH = 100


def grid(cells: Sequence[str]) -> list[str]:
    """One cell for each lane, in rows of a power of two that start with their first lane."""
    width, across = max(map(len, cells)), 16
    while across > 1 and across * (width + 1) > _LINE_WIDTH - 12:
        across //= 2
    rows = [(lane, cells[lane : lane + across]) for lane in range(0, len(cells), across)]
    return [f"  lane {lane:2}: {' '.join(cell.rjust(width) for cell in row)}" for lane, row in rows]


def state_lines(state: StateJson, wave: int) -> Iterator[str]:
    """A state in full."""
    plain = {name: v for name, v in state.items() if not isinstance(v, list | dict)}
    yield from columns(
        [(name, "=", describe_value(name, v, wave)) for name, v in plain.items()], gap=1
    )
    for name, value in state.items():
        if isinstance(value, list):
            yield f"{name} ="
            yield from grid(value)
        elif isinstance(value, dict):
            yield f"{name} ="
            yield from _dump(value)


def _dump(chunks: dict[str, str]) -> Iterator[str]:
    for address, digits in chunks.items():
        data = bytes.fromhex(digits)
        for offset in range(0, len(data), 32):
            yield f"  {int(address, 16) + offset:#x}: {data[offset : offset + 32].hex(' ', -4)}"


def origin_text(origins: Sequence["Origin"], unnamed: str | None = None) -> str:
    """As in `v0[0-3]+s2`. Lanes of the register `unnamed` stand bare."""
    lanes: dict[str, list[int]] = {}
    for location, lane in origins:
        lanes.setdefault(location.name, []).extend([] if lane is None else [lane])
    parts = []
    for name, its in lanes.items():
        listed = number_ranges(its).replace(" ", "")
        parts.append(name if not its else listed if name == unnamed else f"{name}[{listed}]")
    return "+".join(parts)


def lane_map_lines(map_: "RegisterMap") -> Iterator[str]:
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


def _formula(map_: "RegisterMap", moved: list[int]) -> str | None:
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
