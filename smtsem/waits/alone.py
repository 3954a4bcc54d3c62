"""Checks a listing with no proof around it, so its instructions need no definitions."""

from smtsem.assembly.reader import parse_assembly
from smtsem.core.targets import Machine
from smtsem.listings import Listing
from smtsem.waits.check import Report, check_code
from smtsem.waits.counters import Counters
from smtsem.waits.effects import effect_of_text
from smtsem.waits.flow import Code, node_for


def check_listing(listing: Listing, machine: Machine) -> Report:
    """A function may leave nothing in flight when it returns; a fragment may."""
    parsed = parse_assembly(listing.source, machine)
    code = Code(
        [node_for(effect_of_text(x.text, machine), x.position, x.text, x.target) for x in parsed]
    )
    counters = Counters(code, machine.generation)
    report = check_code(code, counters, machine)
    if listing.returns or listing.is_function:
        report.findings.extend(counters.left_pending(0, ""))
    return report
