"""`smtsem run`: executes code on the emulator."""

import argparse
from collections.abc import Iterator
from typing import Any

from smtsem.api.emulation import TRACE_LIMIT
from smtsem.cli.options import open_session
from smtsem.cli.output import emit
from smtsem.cli.starting import add_starting_arguments, emulation_from
from smtsem.reports.states import state_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_starting_arguments(parser)
    parser.add_argument("--trace", action="store_true", help="show what each step writes")


def run(args: argparse.Namespace) -> int:
    with open_session(args) as session:
        document = session.call(emulation_from(args).run, args.trace)
    emit(args, document, _lines(document))
    return 0


def _lines(done: dict[str, Any]) -> Iterator[str]:
    wave, steps, trace = done["wave"], done["steps"], done.get("trace", ())
    for step in trace:
        yield f"{step['position']['file']}:{step['position']['line']}: {step['code']}"
        yield from (f"    {line}" for line in state_lines(step["writes"], wave))
    if trace:
        cut = f"; the trace stops at {TRACE_LIMIT:,}" if steps > TRACE_LIMIT else ""
        yield f"\nat the end (steps: {steps}{cut}):"
    yield from state_lines(done["state"], wave)
    if done["rules"]:
        yield f"rules: {', '.join(done['rules'])}"
    if done["undefined"]:
        yield "the wave met undefined behaviour"
