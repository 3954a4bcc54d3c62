"""Shows that a long run is alive: in one changing line on a terminal, else now and then."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO

from smtsem.core.results import Result
from smtsem.reports.text import one_line

_QUIET_START = 1.0
_SECONDS_BETWEEN_LOG_LINES = 10.0


class Progress:
    def __init__(self, stream: TextIO, total: int) -> None:
        self._stream = stream
        self._total = total
        self._is_terminal = stream.isatty()
        self._started = time.monotonic()
        self._due = _QUIET_START if self._is_terminal else _SECONDS_BETWEEN_LOG_LINES
        self._on_screen = False

    def update(self, done: int, running: Sequence[str]) -> None:
        elapsed = time.monotonic() - self._started
        if elapsed < self._due:
            return
        line = f"[{done}/{self._total} done, {elapsed:.0f} s] {one_line(', '.join(running))}"
        if self._is_terminal:
            width = os.get_terminal_size(self._stream.fileno()).columns or 80
            self._stream.write(f"\r\033[K{line[: width - 1]}")
            self._on_screen = True
        else:
            self._stream.write(f"{line[:200]}\n")
            self._due = elapsed + _SECONDS_BETWEEN_LOG_LINES
        self._stream.flush()

    def cleared_for(self, results: Iterable[Result]) -> Iterator[Result]:
        """Takes the line off the screen before each result, and at the end."""
        for result in results:
            self._clear()
            yield result
        self._clear()

    def _clear(self) -> None:
        if self._on_screen:
            self._stream.write("\r\033[K")
            self._stream.flush()
            self._on_screen = False
