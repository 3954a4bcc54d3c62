"""Keeps a front end's own assumptions from ruling out every full wave.

Where lane `i` stores to `p[i]` and `p[i + 1]`, "lanes do not overlap" holds only while most lanes
are off. A proof under it would say nothing of the other lanes.
"""

from dataclasses import replace

from smtsem.claims.refinement import Refinement
from smtsem.core.locations import ACTIVE
from smtsem.core.obligation import Obligation
from smtsem.graph import Node
from smtsem.prover.prover import Prover


def with_room_for_all_lanes(refinement: Refinement) -> Obligation | None:
    """The obligation without the rules' assumptions that the code itself breaks, if it has any."""
    runs, obligation = refinement.runs, refinement.runs.obligation
    pairs = list(zip(obligation.assumptions, runs.assumptions, strict=True))
    own = [holds for step, holds in pairs if step.text in obligation.rules]

    def can_hold(*conditions: Node) -> bool:
        return Prover(refinement.terms, refinement.solver, conditions).example is not None

    if not own or can_hold(*runs.assumptions, full := runs.entry.read(ACTIVE)):
        return None
    given = [holds for step, holds in pairs if step.text not in obligation.rules]
    if can_hold(*given, full):
        given.append(full)
    elif can_hold(*runs.assumptions):
        return None
    broken = {holds for holds in own if not can_hold(*given, holds)} or set(own)
    kept = [
        step for step, holds in pairs if step.text not in obligation.rules or holds not in broken
    ]
    return replace(obligation, assumptions=tuple(kept))
