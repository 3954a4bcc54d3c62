"""The numbers and bytes in the JSON form of a state, read without the emulator."""

import re
from collections.abc import Mapping
from typing import Any

from smtsem.core.errors import InputError, Position
from smtsem.core.ops import ones
from smtsem.core.results import StateJson

_NUMBER = re.compile(r"[-+]?(?:(0x[0-9a-f_]{1,256}|0b[01_]{1,1024})|[0-9]{1,300})", re.IGNORECASE)


def parse_integer(text: str) -> int | None:
    """Decimal, or hex or binary with its prefix."""
    match = _NUMBER.fullmatch(text.strip())
    try:
        return int(match[0], 0 if match[1] else 10) if match else None
    except ValueError:
        return None


def number_from_json(json: object, width: int, name: str, position: Position | None = None) -> int:
    """A negative number stands for its two's complement."""
    number = parse_integer(json) if isinstance(json, str) else json
    if not isinstance(number, int):
        raise InputError(
            f'{name}: expected an integer or a hex string such as "0x1f", not {json!r:.40}',
            position,
        )
    if not -(1 << width - 1) <= number <= ones(width):
        raise InputError(f"{name}: {number:#x} does not fit in {width} bits", position)
    return number & ones(width)


def chunks_from_json(json: object, name: str, position: Position | None = None) -> dict[int, bytes]:
    """The runs of bytes of an address space, by address. A null run is left out."""
    if not isinstance(json, Mapping):
        raise InputError(f'{name}: expected bytes by address, as in {{"0x10": "00ff"}}', position)
    chunks = {}
    for address, digits in json.items():
        if digits is None:
            continue
        try:
            data = bytes.fromhex(digits.removeprefix("0x"))
        except (AttributeError, TypeError, ValueError):
            message = f"{name} at {address}: expected pairs of hex digits, lowest address first"
            raise InputError(message, position) from None
        chunks[number_from_json(address, 64, f"an address in {name}", position)] = data
    return chunks


def chunks_to_json(chunks: Mapping[int, bytes]) -> dict[str, str]:
    return {hex(address): data.hex() for address, data in sorted(chunks.items())}


def bytes_by_address(chunks: Mapping[int, bytes]) -> dict[int, int]:
    return {start + i: byte for start, data in chunks.items() for i, byte in enumerate(data)}


def in_lane(value: Any, lane: int) -> Any:
    """One lane of a register in a state."""
    if isinstance(value, list):
        return value[lane] if lane < len(value) else "0x0"
    return value


def active_lanes(state: StateJson, wave: int) -> list[int]:
    mask = number_from_json(state.get("exec", -1), 64, "exec")
    return [lane for lane in range(wave) if mask >> lane & 1]
