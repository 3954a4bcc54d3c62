"""A picture of a lane map: the lanes read in rows at the top, wired to the lanes written below."""

from collections.abc import Collection
from typing import NamedTuple

from smtsem.core.locations import display_order
from smtsem.reports.lane_maps import origin_text
from smtsem.tracing.lane_map import RegisterMap

_LETTER, _SPAN, _TOP, _ROW, _DROP = 7, 576, 16, 20, 80
_BOX = 6
_LANES_PER_TICK = 8
_MOST_ROWS = 6
_MOST_CAPTIONED = 3
_MOST_WIRES_OF_A_LANE = 4


class Wire(NamedTuple):
    x1: float
    y1: float
    x2: float
    y2: float
    style: str


class Box(NamedTuple):
    x: float
    y: float
    style: str
    title: str
    size: int = _BOX


class Label(NamedTuple):
    x: float
    y: float
    text: str
    style: str = ""


class Drawing:
    def __init__(self, map_: RegisterMap, active: Collection[int], wrong: Collection[int]) -> None:
        self._map, self._active, self._wrong = map_, active, wrong
        self._lanes = range(len(map_.origins))
        read = {origin.location for origins in map_.origins for origin in origins}
        rows = sorted((location for location in read if location.varying), key=display_order)
        self._rows = {row: _TOP + _ROW * place for place, row in enumerate(rows[:_MOST_ROWS])}
        self._bottom = _TOP + _ROW * len(self._rows) + (_DROP if rows else 0)
        longest = max(len(each.name) for each in (map_.location, *self._rows))
        self._left = _LETTER * (max(longest, 5) + len(" out "))
        self.width, self.height = self._left + _SPAN, self._bottom + _ROW + _BOX
        self.wires = [wire for lane in self._lanes for wire in self._wires(lane)]
        self.wires.sort(key=lambda wire: wire.style == "wrong")
        self.boxes: list[Box] = []
        self.labels: list[Label] = []
        for location, y in self._rows.items():
            self._add_row(f"{location.name} in", y, [f"{location.name}[{n}]" for n in self._lanes])
        self._add_row(f"{map_.location.name} out", self._bottom, list(map(self._told, self._lanes)))
        for lane in self._lanes[::_LANES_PER_TICK]:
            self.labels.append(Label(self._x(lane), self._bottom + _ROW, str(lane), "tick"))
        told = [self._told(lane) for lane in sorted(wrong)[:_MOST_CAPTIONED]]
        self.caption = "; ".join(told + ["..."] * (len(wrong) > _MOST_CAPTIONED))

    def _x(self, lane: int) -> float:
        return self._left + (lane + 0.5) * _SPAN / len(self._lanes)

    def _wires(self, lane: int) -> list[Wire]:
        style = "wrong" if lane in self._wrong else "kept" if self._map.keeps(lane) else ""
        wires = [
            Wire(self._x(source), self._rows[location] + _BOX, self._x(lane), self._bottom, style)
            for location, source in self._map.origins[lane]
            if location in self._rows and source is not None
        ]
        # A reduction would fill the picture with lines.
        shown = len(wires) <= _MOST_WIRES_OF_A_LANE or lane == min(self._wrong, default=0)
        return wires if shown else []

    def _add_row(self, name: str, y: int, titles: list[str]) -> None:
        self.labels.append(Label(0, y + _BOX + 1, name))
        for lane, title in enumerate(titles):
            marks = {
                "wrong": y == self._bottom and lane in self._wrong,
                "inactive": lane not in self._active,
            }
            style = " ".join(mark for mark, applies in marks.items() if applies)
            self.boxes.append(Box(self._x(lane) - _BOX / 2, y, style, title))

    def _told(self, lane: int) -> str:
        source = origin_text(self._map.origins[lane]) or f"the constant {self._map.values[lane]:#x}"
        return f"{self._map.location.name}[{lane}] ← {source}"
