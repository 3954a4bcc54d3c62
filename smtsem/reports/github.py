"""Workflow commands that make GitHub Actions mark the faulty lines."""

import os
from collections.abc import Sequence

from smtsem.core.results import Result
from smtsem.reports.explanation import explain
from smtsem.reports.summary import outcome, verdict_phrase
from smtsem.reports.text import printable

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def annotations(results: Sequence[Result]) -> str:
    return "".join(_annotation(result) for result in results if not result.ok)


def _annotation(result: Result) -> str:
    properties: dict[str, object] = {"file": _in_repository(result.file)}
    if place := result.position:
        properties = {"file": _in_repository(place.file), "line": place.line, "col": place.column}
    properties["title"] = f"{result.name}: {verdict_phrase(result)}"
    listed = ",".join(
        f"{k}={printable(str(v)).translate(_IN_PROPERTY)}" for k, v in properties.items()
    )
    level = "warning" if outcome(result) == "undecided" else "error"
    message = "\n".join(explain(result)).translate(_IN_MESSAGE)
    return f"::{level} {listed}::{message}\n"


def _in_repository(file: str) -> str:
    """GitHub wants paths from the root of the checkout, whatever the step's folder is."""
    root = os.environ.get("GITHUB_WORKSPACE")
    return os.path.relpath(file, root) if root and file else file
