"""`--junit`: one test suite for each file, and one test case for each result."""

from collections.abc import Sequence
from xml.etree import ElementTree

from smtsem.core.proof import Proof
from smtsem.core.results import Result
from smtsem.reports.explanation import explain, headline
from smtsem.reports.summary import outcome
from smtsem.reports.text import printable

# What is undecided is an error and not a skip, because CI shows a skip as a success.
_ELEMENTS = {"ok": None, "opposite": "failure", "undecided": "error", "error": "error"}


def render(results: Sequence[Result], proofs: Sequence[Proof | None] = ()) -> str:
    by_file: dict[str, list[Result]] = {}
    for result in results:
        by_file.setdefault(result.file, []).append(result)
    root = ElementTree.Element("testsuites", _totals("smtsem", results))
    for file, its_results in by_file.items():
        suite = ElementTree.SubElement(root, "testsuite", _totals(file, its_results))
        suite.extend([_case(result) for result in its_results])
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _totals(name: str, results: Sequence[Result]) -> dict[str, str]:
    elements = [_ELEMENTS[outcome(result)] for result in results]
    return {
        "name": printable(name),
        "tests": str(len(results)),
        "failures": str(elements.count("failure")),
        "errors": str(elements.count("error")),
        "skipped": "0",
        "time": f"{sum(result.seconds for result in results):.3f}",
    }


def _case(result: Result) -> ElementTree.Element:
    file = printable(result.file)
    case = ElementTree.Element(
        "testcase",
        name=printable(result.name),
        classname=file,
        file=file,
        time=f"{result.seconds:.3f}",
    )
    text = "\n".join(explain(result))
    if element := _ELEMENTS[outcome(result)]:
        message = printable(headline(result))
        ElementTree.SubElement(case, element, type=result.verdict, message=message).text = text
    elif text:
        ElementTree.SubElement(case, "system-out").text = text
    return case
