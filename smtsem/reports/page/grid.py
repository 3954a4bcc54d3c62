"""A counterexample's values, as a grid of lanes by register."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from smtsem.core.locations import find_registers
from smtsem.core.results import Counterexample
from smtsem.core.state_json import active_lanes, in_lane
from smtsem.reports.explanation import wrong_value

_LANES_ACROSS = 16
_MOST_REGISTERS = 12


class Cell(NamedTuple):
    text: str
    inactive: bool
    wrong: bool


class Row(NamedTuple):
    title: str
    cells: list[Cell]


class Block(NamedTuple):
    lanes: range
    rows: list[Row]
    wrong: int
    """How many of its lanes are."""


def lane_blocks(example: Counterexample, titles: tuple[str, str]) -> list[Block]:
    """`titles` are those of the two sides."""
    active = set(active_lanes(example.entry, example.wave))
    wrong = {lane for difference in example.differences for lane in difference.lanes}
    on = ["on" if lane in active else "off" for lane in range(example.wave)]
    rows = [("exec on entry", on, ()), *_rows(example, titles)]
    blocks = []
    for first in range(0, example.wave, _LANES_ACROSS):
        lanes = range(first, first + _LANES_ACROSS)
        grid = [
            Row(title, [Cell(_text(value, n), n not in active, n in marked) for n in lanes])
            for title, value, marked in rows
        ]
        blocks.append(Block(lanes, grid, len(wrong.intersection(lanes))))
    return blocks if len(rows) > 1 else []


def _rows(
    example: Counterexample, titles: tuple[str, str]
) -> Iterator[tuple[str, Any, tuple[int, ...]]]:
    """Each title, with its values and the lanes to mark."""
    inputs = [name for name in example.entry if _is_vector(name, example)]
    for name in inputs[:_MOST_REGISTERS]:
        yield f"{name} on entry", example.entry[name], ()
    for difference in [each for each in example.differences if each.lanes][:_MOST_REGISTERS]:
        name, lanes = difference.name, difference.lanes
        if name in example.before or name in example.after:
            entry = example.entry.get(name, "0x0")
            before, after = example.before.get(name, entry), example.after.get(name, entry)
            shown = [
                wrong_value(before, after, lane) if lane in lanes else in_lane(after, lane)
                for lane in range(example.wave)
            ]
            yield f"{name} {titles[0]}", before, ()
            yield f"{name} {titles[1]}", shown, lanes
        else:
            results = [each for each in example.after if _is_vector(each, example)]
            for result in results[:_MOST_REGISTERS]:
                yield f"{result} at the end", example.after[result], ()
            yield "ensure", [str(lane not in lanes).lower() for lane in range(example.wave)], lanes


def _is_vector(name: str, example: Counterexample) -> bool:
    registers = find_registers(name, example.wave)
    return registers[0].varying if registers else isinstance(example.entry.get(name), list)


def _text(value: Any, lane: int) -> str:
    return str(in_lane(value, lane)).removeprefix("0x")
