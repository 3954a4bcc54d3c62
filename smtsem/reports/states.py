"""A state as text, in full."""

from collections.abc import Iterator, Sequence

from smtsem.core.results import StateJson
from smtsem.reports.explanation import describe_value
from smtsem.reports.text import columns

_LINE_WIDTH = 100


def grid(cells: Sequence[str]) -> list[str]:
    """One cell for each lane, in rows of a power of two that start with their first lane."""
    width, across = max(map(len, cells)), 16
    while across > 1 and across * (width + 1) > _LINE_WIDTH - 12:
        across //= 2
    rows = [(lane, cells[lane : lane + across]) for lane in range(0, len(cells), across)]
    return [f"  lane {lane:2}: {' '.join(cell.rjust(width) for cell in row)}" for lane, row in rows]


def state_lines(state: StateJson, wave: int) -> Iterator[str]:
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
