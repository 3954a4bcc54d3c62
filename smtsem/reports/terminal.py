"""The report in the terminal."""

import os
from collections.abc import Sequence
from typing import TextIO

from smtsem.core.results import Result
from smtsem.reports.explanation import explain
from smtsem.reports.summary import Outcome, outcome, tally
from smtsem.reports.text import one_line

_COLOURS: dict[Outcome, str] = {"ok": "32", "opposite": "1;31", "undecided": "33", "error": "1;31"}


class Terminal:
    def __init__(self, stream: TextIO, quiet: bool = False, verbose: bool = False) -> None:
        self._stream = stream
        self._quiet = quiet
        self._verbose = verbose
        self._coloured = stream.isatty() and not os.environ.get("NO_COLOR")

    def show(self, result: Result) -> None:
        if result.ok and self._quiet:
            return
        notes = ["cached" if result.cached else f"{result.seconds:.3f} s"]
        if result.expect == "refuted":
            notes.insert(0, "as expected" if result.ok else "expected refuted")
        in_full = self._verbose or not result.ok
        if result.rules and not in_full:
            notes.append(f"rules: {', '.join(result.rules)}")
        verdict = self._painted(f"{result.verdict:11}", outcome(result))
        lines = [f"{verdict} {one_line(result.name)}  ({'; '.join(notes)})"]
        if in_full:
            lines += [f"    {line}" for line in explain(result)]
        print("\n".join(lines), file=self._stream, flush=True)

    def summarise(self, results: Sequence[Result], elapsed: float) -> None:
        worst: Outcome = "ok" if all(result.ok for result in results) else "opposite"
        print(f"\n{self._painted(tally(results), worst)} in {elapsed:.2f} s", file=self._stream)

    def _painted(self, text: str, kind: Outcome) -> str:
        return f"\033[{_COLOURS[kind]}m{text}\033[0m" if self._coloured else text
