"""The cheapest code for a lane pattern."""

from collections.abc import Sequence
from dataclasses import replace

from smtsem.core.errors import Source
from smtsem.graph import Node
from smtsem.prover.solver import Solver
from smtsem.synth import moves, recipes
from smtsem.synth.patterns import shuffle_side, source_lane
from smtsem.synth.search import Search, Sketch, terms_with_all_lanes_on
from smtsem.synth.synthesis import (
    ALL_LANES,
    ANY_EXEC,
    START,
    Answer,
    Outcome,
    Premise,
    Request,
    improve,
    proved,
)

_PLAIN = moves.Style()


def synthesize_shuffle(
    pattern: Sequence[int], request: Request, style: moves.Style = _PLAIN
) -> Outcome:
    """Lane `i` of v1, or in place of v0, gets what lane `pattern[i]` of v0 held."""
    machine, costs = request.machine, request.costs
    in_place = style.in_place
    result = moves.SOURCE if in_place else moves.RESULT
    scratch = (*recipes.SCRATCH, *[moves.RESULT.name] * in_place)
    claim = request.claim(shuffle_side(pattern, result, START))
    claim = replace(claim, scratch=tuple(Source(name, START) for name in scratch))
    reads_active_lanes = f"!exec[lane] || exec[{source_lane(pattern, 'lane')}]"
    active_sources = Premise("the lanes that are read must be active", (reads_active_lanes,))
    premises = [ANY_EXEC, active_sources, ALL_LANES]
    available = moves.moves_on(machine, costs)
    if style.partial_exec:
        premises.remove(ALL_LANES)
        available = [move for move in available if not move.writes_inactive_lanes]
    terms, solver = terms_with_all_lanes_on(machine.wave), Solver(request.settings, "synth")
    search = Search(terms, solver)

    def sketcher(sketch: Sketch, length: int) -> Node:
        origins = moves.sketch_moves(sketch, available, costs, length, style)
        return terms.eq(origins, moves.pattern_term(sketch, pattern))

    def prove(lines: Sequence[str]) -> Answer | None:
        return proved(lines, result, claim, premises, request)

    outcome = Outcome([move.description for move in available])
    outcome.operands = {"source": moves.SOURCE.name, "result": result.name}
    if in_place and list(pattern) == sorted(set(pattern)):
        return replace(outcome, answer=prove([]), is_least=True)
    improve(outcome, request, search, range(1, min(request.length, 2) + 1), sketcher, prove)
    if outcome.answer is None or outcome.answer.cost > costs.lds:
        solver = Solver(request.settings, "address")
        for lines in recipes.recipes(pattern, machine, costs, solver, result.name):
            if outcome.answer and outcome.answer.cost <= costs.of(lines, machine):
                break
            outcome.answer = prove(lines) or outcome.answer
    improve(outcome, request, search, range(3, request.length + 1), sketcher, prove)
    return outcome
