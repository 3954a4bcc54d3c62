"""`smtsem run`: executes code on the emulator."""

import argparse
from collections.abc import Iterator

from smtsem.cli.starting import add_starting_arguments, emit, start
from smtsem.reports.lane_grid import state_lines
from smtsem.tracing.trace import Run, run_wave

TRACE_LIMIT = 100_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_starting_arguments(parser)
    parser.add_argument("--trace", action="store_true", help="show what each step writes")


def run(args: argparse.Namespace) -> int:
    read, inputs = start(args)
    done = run_wave(read.after, read.wave, inputs, most_traced=TRACE_LIMIT * args.trace)
    document = {"wave": read.wave, "state": done.state, "steps": done.steps, "rules": done.rules}
    if args.trace:
        document["trace"] = [
            {"position": step.position._asdict(), "code": step.text, "writes": step.writes}
            for step in done.trace
        ]
    return emit(args, document, _lines(done, read.wave))


def _lines(done: Run, wave: int) -> Iterator[str]:
    for step in done.trace:
        yield f"{step.position.file}:{step.position.line}: {step.text}"
        yield from (f"    {line}" for line in state_lines(step.writes, wave))
    if done.trace:
        cut = f"; the trace stops at {TRACE_LIMIT:,}" if done.steps > TRACE_LIMIT else ""
        yield f"\nat the end (steps: {done.steps}{cut}):"
    yield from state_lines(done.state, wave)
    if done.rules:
        yield f"rules: {', '.join(done.rules)}"
    if done.undefined:
        yield "the wave met undefined behaviour"
