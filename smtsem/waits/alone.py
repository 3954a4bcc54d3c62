"""Checks a listing with no proof around it, so its instructions need no definitions."""

from contextlib import suppress
from functools import lru_cache

from smtsem.assembly import lines
from smtsem.assembly.binding import bind
from smtsem.assembly.statements import parse_statements
from smtsem.core.errors import SmtsemError, Unsupported
from smtsem.core.targets import Machine
from smtsem.listings import Listing
from smtsem.waits.check import Report, check_code
from smtsem.waits.counters import Counters
from smtsem.waits.effects import Effect, effect_of
from smtsem.waits.flow import Code, Node, node_for


def check_listing(listing: Listing, machine: Machine) -> Report:
    """A function may leave nothing in flight when it returns; a fragment may."""
    code = Code(_nodes(lines.Listing(listing.source), machine))
    counters = Counters(code, machine.generation)
    report = check_code(code, counters, machine)
    if listing.returns or listing.is_function:
        report.findings.extend(counters.left_pending(0, ""))
    return report


def _nodes(listing: lines.Listing, machine: Machine) -> list[Node]:
    nodes = []
    for index, (text, position) in enumerate(listing.lines):
        try:
            effect = _effect(text, machine)
        except SmtsemError as error:
            offset = error.position.column - 1 if error.position else 0
            error.position = position._replace(column=position.column + offset)
            raise
        is_direct = "branch" in effect.traits and "unmodelled" not in effect.traits
        target = listing.find_label(text.split()[-1], index) if is_direct else None
        nodes.append(node_for(effect, position, text, target))
    return nodes


@lru_cache(maxsize=1 << 16)
def _effect(text: str, machine: Machine) -> Effect:
    statements = parse_statements(text)
    with suppress(Unsupported):
        bind(statements, machine)  # only to refuse what is not legal
    return effect_of(statements, machine)
