"""`waits`: the wait check alone, on every function of some code."""

from dataclasses import replace
from pathlib import Path
from time import perf_counter

from smtsem.api.arguments import Code, side_of, side_table
from smtsem.core.errors import InputError, Position, SmtsemError
from smtsem.core.proof import Side
from smtsem.core.results import Result, stopped
from smtsem.core.targets import machine_for
from smtsem.listings import Listing, read_functions
from smtsem.sides import MACHINE_CODE
from smtsem.waits.alone import check_listing


def check_waits(code: Code, *, target: str | None = None, wave: int | None = None) -> list[Result]:
    """One result for each finding, so that each has its line, and one for each clean function."""
    file = side_table(code).get("file", "<code>")
    try:
        side = side_of(code)
        target = side.target or target
        listings = _listings(side, target, wave)
    except SmtsemError as error:
        return [stopped(Path(file).name, file, error)]
    results = []
    for listing in listings:
        clean = Result(listing.name or Path(file).name, file, "proved")
        try:
            results += _check_function(listing, clean, listing.target or target or "", wave)
        except SmtsemError as error:
            results.append(stopped(clean.name, file, error))
    return results


def _listings(side: Side, target: str | None, wave: int | None) -> list[Listing]:
    if side.language not in MACHINE_CODE:
        raise InputError("this is neither assembly nor a code object", side.source.start)
    listings = read_functions(side, target, wave)
    if not listings:
        raise InputError("there are no instructions to check", side.source.start)
    if not (listings[0].target or target):
        raise InputError("the file names no target: give one with --target", side.source.start)
    return listings


def _check_function(listing: Listing, clean: Result, target: str, wave: int | None) -> list[Result]:
    started = perf_counter()
    wave = listing.descriptor.wave if listing.descriptor else wave or listing.wave
    machine = machine_for(target, wave, position=Position(clean.file))
    findings, unmodelled = check_listing(listing, machine)
    results = [
        replace(clean, verdict="refuted", kind="wait", reason=each.message, position=each.position)
        for each in findings
    ]
    results += [stopped(clean.name, clean.file, error) for error in unmodelled[:1]]
    first, *others = results or [clean]
    return [replace(first, seconds=perf_counter() - started), *others]
