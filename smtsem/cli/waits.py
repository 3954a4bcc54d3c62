"""`smtsem waits`: the wait check alone, on every function of each file."""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from time import perf_counter

from smtsem.cli.options import split_list
from smtsem.cli.output import add_output_arguments, report
from smtsem.core.errors import InputError, Position, SmtsemError
from smtsem.core.results import Result, stopped
from smtsem.core.targets import machine_for
from smtsem.listings import Listing, read_functions
from smtsem.proof_files.sides import side_from_file
from smtsem.waits.alone import check_listing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", type=Path, metavar="FILE", help="assembly, disassembly or a code object"
    )
    parser.add_argument("--target", help="a processor; default: the one that the file names")
    parser.add_argument("--wave", type=int, choices=(32, 64), help="default: the kernel's")
    parser.add_argument("--function", help="check only this one")
    parser.add_argument(
        "--labels", type=_two_labels, metavar="FROM,TO", help="check only this range"
    )
    add_output_arguments(parser)


def _two_labels(text: str) -> tuple[str, str]:
    first, last, *more = [*split_list(text), "", ""]
    if not last or any(more):
        raise argparse.ArgumentTypeError(f"expected FROM,TO, not {text!r}")
    return first, last


def run(args: argparse.Namespace) -> int:
    return report([result for path in args.files for result in _check_file(path, args)], args)


def _check_file(path: Path, args: argparse.Namespace) -> Iterator[Result]:
    try:
        listings = _listings(path, args)
    except SmtsemError as error:
        yield stopped(path.name, str(path), error, "proved")
        return
    for listing in listings:
        name = listing.name or path.name
        try:
            yield from _check_function(listing, Result(name, str(path), "proved"), args)
        except SmtsemError as error:
            yield stopped(name, str(path), error, "proved")


def _listings(path: Path, args: argparse.Namespace) -> list[Listing]:
    side = side_from_file(path)
    if side.language not in ("asm", "object"):
        raise InputError("this is neither assembly nor a code object", side.source.start)
    side = replace(side, function=args.function, labels=args.labels)
    listings = read_functions(side, args.target, args.wave)
    if not listings:
        raise InputError("there are no instructions to check", side.source.start)
    if not (listings[0].target or args.target):
        raise InputError("the file names no target: give one with --target", side.source.start)
    return listings


def _check_function(listing: Listing, clean: Result, args: argparse.Namespace) -> list[Result]:
    """One result for each finding, so that each can be shown at its line."""
    started = perf_counter()
    wave = listing.descriptor.wave if listing.descriptor else args.wave or listing.wave
    machine = machine_for(listing.target or args.target, wave, position=Position(clean.file))
    findings, unmodelled = check_listing(listing, machine)
    results = [
        replace(clean, verdict="refuted", kind="wait", reason=each.message, position=each.position)
        for each in findings
    ]
    results += [stopped(clean.name, clean.file, error, clean.expect) for error in unmodelled[:1]]
    first, *others = results or [clean]
    return [replace(first, seconds=perf_counter() - started), *others]
