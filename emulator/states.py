"""States to and from JSON."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from smtsem.core.errors import InputError, Position, suggestion
from smtsem.core.locations import (
    SCC,
    SPACES,
    Location,
    display_order,
    find_registers,
    locations_named,
    mask_halves,
)
from smtsem.core.ops import MEMORY_WIDTH, ones
from smtsem.core.results import StateJson
from smtsem.core.state_json import chunks_from_json, chunks_to_json, number_from_json
from smtsem.emulator.arrays import Array, integers, row
from smtsem.emulator.memory import Memory, batch


def state_from_json(
    json: object, wave: int, position: Position | None = None, others: Iterable[Location] = ()
) -> dict[Location, Array]:
    """One wave's inputs. An absent EXEC is all ones; the key `mode` is left to the caller.

    `others` may be named besides the registers: unspecified values, or the names of IR or PTX.
    """
    state = {half: row([ones(32)], 32) for half in mask_halves("exec", wave)}
    for location, lanes in registers_from_json(json, wave, position, others):
        values = [value or 0 for value in lanes]
        state[location] = row(values, location.width)
    for location, chunks in spaces_from_json(json, position):
        state[location] = batch([Memory.from_chunks(chunks)])
    return state


def registers_from_json(
    json: object, wave: int, position: Position | None = None, others: Iterable[Location] = ()
) -> Iterator[tuple[Location, list[int | None]]]:
    """Each register with one value for all lanes, or one for each. None is a value not given."""
    named = {location.name: (location,) for location in others}
    named |= {name[1:]: parts for name, parts in named.items() if name[0] == "%"}
    for name, value in _items(json, position):
        if name.strip().lower() in (*SPACES, "mode"):
            continue
        if name not in named and not find_registers(name.strip().lower(), wave):
            own = [each for each in named if each[0] == "%" or "." in each]
            if hint := suggestion(name, own):
                raise InputError(f"this code has nothing named {name!r}{hint}", position)
        parts = named.get(name) or locations_named(name, wave, position)
        width = sum(part.width for part in parts)
        if isinstance(value, list):
            if not parts[0].varying:
                raise InputError(f"{name} has one value for the wave, not a list", position)
            if len(value) > wave:
                raise InputError(f"{name} has {len(value)} values for {wave} lanes", position)
            given = value + [None] * (wave - len(value))
        else:
            given = [value]
        lanes = [None if v is None else number_from_json(v, width, name, position) for v in given]
        for index, part in enumerate(parts):
            shift, mask = index * part.width, ones(part.width)
            yield part, [None if value is None else value >> shift & mask for value in lanes]


def spaces_from_json(
    json: object, position: Position | None = None
) -> Iterator[tuple[Location, dict[int, bytes]]]:
    for name, value in _items(json, position):
        if space := SPACES.get(name.strip().lower()):
            yield space, chunks_from_json(value, name, position)


def _items(json: object, position: Position | None) -> list[tuple[str, Any]]:
    if not isinstance(json, Mapping):
        raise InputError('expected a state, such as {"exec": "0x1", "v0": [1, 2]}', position)
    return [(str(name), value) for name, value in json.items() if value is not None]


def state_to_json(values: Mapping[Location, Array], wave: int) -> StateJson:
    """The first wave of a batch. `exec` and `vcc` are joined where all their halves are given."""
    json: StateJson = {}
    rest = dict(values)
    for name in ("exec", "vcc"):
        halves = mask_halves(name, wave)
        if all(half in rest for half in halves):
            words = [integers(rest.pop(half))[0] for half in halves]
            json[name] = hex(sum(word << 32 * index for index, word in enumerate(words)))
    for location in sorted(rest, key=display_order):
        if location.width == MEMORY_WIDTH:
            json[location.name] = chunks_to_json(rest[location][0, 0].chunks())
        else:
            lanes = integers(rest[location][0])
            shown = [value if location == SCC else hex(value) for value in lanes]
            json[location.name] = shown[0] if len(set(lanes)) == 1 else shown
    return json
