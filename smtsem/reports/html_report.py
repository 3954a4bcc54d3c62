"""`--html`: one page that needs no other file."""

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2
from markupsafe import Markup

from smtsem.core.proof import Proof
from smtsem.core.results import Result
from smtsem.reports.explanation import explain, side_titles
from smtsem.reports.page.grid import Block, lane_blocks
from smtsem.reports.page.sides import SideView, side_views
from smtsem.reports.summary import Outcome, outcome, tally, verdict_phrase
from smtsem.reports.text import printable

_PAGE = Path(__file__).with_name("page")
_MOST_IN_FULL = 200
"""Further results get their explanation in text alone, or the page would not load."""


class _Entry(NamedTuple):
    result: Result
    verdict: str
    outcome: Outcome
    has_section: bool
    explanation: str
    sides: list[SideView]
    blocks: list[Block]


def render(results: Sequence[Result], proofs: Sequence[Proof | None]) -> str:
    """What needs attention comes first."""
    pairs = sorted(zip(results, proofs, strict=True), key=lambda pair: _urgency(pair[0]))
    entries = [_entry(*pair, in_full=place < _MOST_IN_FULL) for place, pair in enumerate(pairs)]
    template, style, script = (
        (_PAGE / name).read_text(encoding="utf-8")
        for name in ("report.html", "style.css", "stepper.js")
    )
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {}  # a state keeps its order
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = environment.from_string(template).render(
        tally=tally(results) or "no proof was selected",
        entries=entries,
        style=Markup(style),
        script=Markup(script),
        script_digest=f"sha256-{digest}",
    )
    return printable(page.lstrip())


def _urgency(result: Result) -> tuple[int, bool]:
    order = ("opposite", "error", "undecided", "ok")
    return order.index(outcome(result)), result.verdict != "refuted"


def _entry(result: Result, proof: Proof | None, in_full: bool) -> _Entry:
    has_section = result.verdict == "refuted" or not result.ok
    example, lines, sides = result.counterexample, explain(result), []
    if proof and has_section and in_full:
        try:
            sides = side_views(proof, result)
        except Exception as error:  # one picture must not cost a whole run its report
            lines.append(f"The code cannot be shown: {type(error).__name__}: {error}")
    return _Entry(
        result,
        verdict_phrase(result),
        outcome(result),
        has_section,
        "\n".join(lines),
        sides,
        lane_blocks(example, side_titles(result)) if example and in_full else [],
    )
