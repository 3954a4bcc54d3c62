"""Small helpers for reports in plain text."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """With escapes for the characters that would steer a terminal or that XML forbids."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def number_ranges(numbers: Iterable[int]) -> str:
    """As in `0-3, 8`."""
    runs = groupby(enumerate(sorted(numbers)), key=lambda pair: pair[1] - pair[0])
    spans = [[number for _, number in run] for _, run in runs]
    return ", ".join(str(s[0]) if len(s) == 1 else f"{s[0]}-{s[-1]}" for s in spans)


def columns(rows: Sequence[Sequence[str]], gap: int = 2) -> list[str]:
    """Aligned lines. Importing tabulate for this would take longer than most proofs."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [(" " * gap).join(map(str.ljust, row, widths)).rstrip() for row in rows]
