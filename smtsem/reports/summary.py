"""What a whole run comes to."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from smtsem.core.results import Result

Outcome = Literal["ok", "opposite", "undecided", "error"]


def outcome(result: Result) -> Outcome:
    if result.ok:
        return "ok"
    if result.verdict == "error":
        return "error"
    return "undecided" if result.verdict in ("unknown", "unsupported") else "opposite"


def exit_status(results: Sequence[Result]) -> int:
    outcomes = set(map(outcome, results))
    if not results or "error" in outcomes:
        return 2
    return 1 if "opposite" in outcomes else 3 if "undecided" in outcomes else 0


def verdict_phrase(result: Result) -> str:
    if result.verdict == "refuted" and result.ok:
        return "refuted as expected"
    if result.verdict == "proved" and not result.ok:
        return "proved but expected refuted"
    return result.verdict


def tally(results: Sequence[Result]) -> str:
    counts = Counter(map(verdict_phrase, sorted(results, key=lambda result: not result.ok)))
    text = ", ".join(f"{count} {phrase}" for phrase, count in counts.items())
    cached = sum(result.cached for result in results)
    return f"{text} ({cached} from the cache)" if cached else text
