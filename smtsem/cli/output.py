"""The options for output, and the reports and exit status that follow from them."""

import argparse
import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from pathlib import Path

from smtsem.core.errors import InputError
from smtsem.core.files import write_whole
from smtsem.core.proof import Proof
from smtsem.core.results import Result
from smtsem.reports.summary import exit_status
from smtsem.reports.terminal import Terminal
from smtsem.reports.text import printable

_FORMATS = {
    "json": "the results as JSON",
    "junit": "a JUnit XML report",
    "html": "one self-contained page",
}
"""Each has a module `smtsem.reports.NAME_report`, with `render(results, proofs) -> str`."""


def add_output_arguments(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(started=time.monotonic())
    group = parser.add_argument_group("output", "A FILE of `-` is standard output, alone.")
    for name, description in _FORMATS.items():
        group.add_argument(f"--{name}", metavar="FILE", help=f"write {description}")
    group.add_argument(
        "--github",
        action=argparse.BooleanOptionalAction,
        default=os.environ.get("GITHUB_ACTIONS") == "true",
        help="annotate the faulty lines (default: when run by GitHub Actions)",
    )
    group.add_argument(
        "-q", "--quiet", action="store_true", help="show only what did not come out as expected"
    )
    group.add_argument(
        "-v", "--verbose", action="store_true", help="show expected refutations in full too"
    )


class Output:
    """Call `show` with each result as it comes, and `finish` with all of them."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._files = {name: file for name in _FORMATS if (file := getattr(args, name))}
        to_stdout = list(self._files.values()).count("-")
        if to_stdout > 1:
            raise InputError("only one report can go to standard output")
        self._started: float = args.started
        self._github = args.github and not to_stdout
        self._terminal = None if to_stdout else Terminal(sys.stdout, args.quiet, args.verbose)

    def show(self, result: Result) -> None:
        if self._terminal:
            self._terminal.show(result)

    def finish(self, results: Sequence[Result], proofs: Sequence[Proof | None] = ()) -> int:
        """Writes the reports and gives the exit status. `proofs` runs parallel to `results`."""
        status = exit_status(results)
        for name, file in self._files.items():
            render: Callable[..., str] = import_module(f"smtsem.reports.{name}_report").render
            if not _write(file, render(results, proofs or [None] * len(results))):
                status = 2
        if self._github:
            from smtsem.reports.github import annotations

            sys.stdout.write(annotations(results))
        if not results:
            print("smtsem: nothing was selected", file=sys.stderr)
        elif self._terminal:
            self._terminal.summarise(results, time.monotonic() - self._started)
        return status


def report(results: Sequence[Result], args: argparse.Namespace) -> int:
    """Shows results that are already there, and gives the exit status."""
    output = Output(args)
    for result in results:
        output.show(result)
    return output.finish(results)


def add_json_argument(parser: argparse.ArgumentParser) -> None:
    """For a command whose output is not a list of Results."""
    parser.add_argument(
        "--json", nargs="?", const="-", metavar="FILE", help="write JSON; `-` is standard output"
    )


def emit(args: argparse.Namespace, document: object, lines: Iterable[str]) -> None:
    """Prints the text, unless the JSON takes its place, and writes the JSON."""
    if args.json != "-":
        sys.stdout.writelines(f"{printable(line)}\n" for line in lines)
    if args.json:
        write_text(args.json, json.dumps(document, indent=2) + "\n")


def write_text(file: str, text: str) -> None:
    if not _write(file, text):
        raise SystemExit(2)


def _write(file: str, text: str) -> bool:
    if file == "-":
        sys.stdout.write(text)
        return True
    try:
        write_whole(Path(file), text)
    except OSError as error:
        print(f"smtsem: cannot write {file}: {error.strerror}", file=sys.stderr)
        return False
    return True
