"""Says in plain text why a result came out as it did."""

from collections.abc import Iterator, Mapping
from typing import Any

from smtsem.core.results import Counterexample, Difference, Result, StateJson
from smtsem.core.state_json import active_lanes, bytes_by_address, chunks_from_json, in_lane
from smtsem.reports.summary import verdict_phrase
from smtsem.reports.text import columns, number_ranges, one_line, printable

_MOST_DIFFERENCES = 4
_MOST_ROWS = 6
_MOST_INPUTS = 12
_MOST_DIGITS = 64


def describe(result: Result) -> str:
    """The verdict and why, as the terminal shows them."""
    return "\n".join([f"{one_line(result.name)}: {verdict_phrase(result)}", *explain(result)])


def side_titles(result: Result) -> tuple[str, str]:
    return ("expected", "found") if result.verdict == "failed" else ("before", "after")


def explain(result: Result) -> list[str]:
    lines = headline(result).splitlines()
    if result.counterexample:
        lines += _counterexample(result.counterexample, side_titles(result))
    if result.rules:
        lines.append(f"rules: {', '.join(result.rules)}")
    return printable("\n".join(lines)).splitlines()


def headline(result: Result) -> str:
    """The reason, after the position at fault."""
    reason = result.reason
    if result.verdict == "proved" and not result.ok:
        reason = reason or "this was expected to be refuted"
    if result.position is None or str(result.position) in reason:
        return reason
    return f"{result.position}: {reason}"


def _counterexample(example: Counterexample, titles: tuple[str, str]) -> Iterator[str]:
    yield from _state("on entry (all else is 0):", example.entry, example.wave)
    yield from _state("unspecified values in after:", example.choices, example.wave)
    for difference in example.differences[:_MOST_DIFFERENCES]:
        yield from _difference(difference, example, titles)
    if rest := example.differences[_MOST_DIFFERENCES:]:
        yield f"also wrong: {', '.join(difference.name for difference in rest)}"


def _state(title: str, state: StateJson, wave: int) -> Iterator[str]:
    if not state:
        return
    yield title
    rows = [(name, "=", describe_value(name, value, wave)) for name, value in state.items()]
    yield from _indented(columns(rows[:_MOST_INPUTS], gap=1))
    if len(rows) > _MOST_INPUTS:
        yield f"  and {len(rows) - _MOST_INPUTS} more, which --json lists"


def describe_value(name: str, value: Any, wave: int) -> str:
    """A value of a state, in short."""
    if isinstance(value, Mapping):
        runs = [
            f"{_clipped(digits)} at {address}"
            for address, digits in value.items()
            if digits.strip("0")
        ]
        return _first_few(runs) or "0"
    if isinstance(value, list):
        lanes: dict[Any, list[int]] = {}
        for lane, item in enumerate(value):
            if item not in ("0x0", 0):
                lanes.setdefault(item, []).append(lane)
        return _first_few([f"{item} in {lanes_phrase(its)}" for item, its in lanes.items()]) or "0"
    if name == "exec":
        active = active_lanes({name: value}, wave)
        return f"{value} ({'all lanes' if len(active) == wave else lanes_phrase(active)} active)"
    return str(value)


def lanes_phrase(lanes: list[int] | tuple[int, ...]) -> str:
    if not lanes:
        return "no lane"
    return f"{'lane' if len(lanes) == 1 else 'lanes'} {number_ranges(lanes)}"


def _first_few(parts: list[str]) -> str:
    more = [f"and {len(parts) - _MOST_ROWS} more"] if len(parts) > _MOST_ROWS else []
    return "; ".join(parts[:_MOST_ROWS] + more)


def _clipped(digits: str) -> str:
    return digits if len(digits) <= _MOST_DIGITS else f"{digits[:_MOST_DIGITS]}..."


def _difference(
    difference: Difference, example: Counterexample, titles: tuple[str, str]
) -> Iterator[str]:
    name = difference.name
    is_state = name in example.before or name in example.after
    where = f" in {lanes_phrase(difference.lanes)}" if difference.lanes else ""
    yield f"{name} {'differs' if is_state else 'is false'}{where}:"
    if is_state:
        rows = _rows(difference, example, titles)
        yield from _indented(columns(rows[: _MOST_ROWS + 1]))
        if len(rows) > _MOST_ROWS + 1:
            yield f"  and {len(rows) - _MOST_ROWS - 1} more"
    else:
        if difference.inactive:
            yield f"  inactive on entry: {lanes_phrase(difference.inactive)}"
        yield from _indented(_state("at the end:", example.after, example.wave))
    if difference.position:
        yield f"  written at {difference.position}: {difference.code.strip()}".removesuffix(": ")
    elif is_state:
        yield f"  {'after' if titles[1] == 'after' else 'the code'} does not write it"


def _rows(
    difference: Difference, example: Counterexample, titles: tuple[str, str]
) -> list[tuple[str, ...]]:
    """A table of the wrong values, with its heading."""
    name = difference.name
    entry = example.entry.get(name, "0x0")
    values = (entry, example.before.get(name, entry), example.after.get(name, entry))
    heading = ("entry", *titles)
    if any(isinstance(value, Mapping) for value in values):
        wrong = _differing_bytes(name, example)
        rows = [(hex(at), *(f"{byte:#04x}" for byte in bytes_)) for at, bytes_ in wrong.items()]
        return [("address", *heading), *rows]
    if not difference.lanes:
        return [heading, _cells(values, 0)]
    rows = [
        (
            f"{lane} (inactive)" if lane in difference.inactive else str(lane),
            *_cells(values, lane),
        )
        for lane in difference.lanes
    ]
    return [("lane", *heading), *rows]


def _cells(values: tuple[Any, Any, Any], lane: int) -> tuple[str, ...]:
    entry, before, after = values
    return str(in_lane(entry, lane)), str(in_lane(before, lane)), wrong_value(before, after, lane)


def wrong_value(before: Any, after: Any, lane: int) -> str:
    """Where the same bits are wrong, it is because they are poison."""
    found = in_lane(after, lane)
    return "poison" if found == in_lane(before, lane) else str(found)


def _differing_bytes(space: str, example: Counterexample) -> dict[int, tuple[int, int, int]]:
    """By address, the byte on entry, after `before` and after `after`."""
    entry, before, after = (
        bytes_by_address(chunks_from_json(state.get(space, {}), space))
        for state in (example.entry, example.before, example.after)
    )
    wrong = {}
    for address in sorted(before.keys() | after.keys()):
        old = entry.get(address, 0)
        if before.get(address, old) != after.get(address, old):
            wrong[address] = (old, before.get(address, old), after.get(address, old))
    return wrong


def _indented(lines: Iterator[str] | list[str]) -> list[str]:
    return [f"  {line}" for line in lines]
