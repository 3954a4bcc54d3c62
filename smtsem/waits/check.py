"""Runs every part of the wait check that a target needs."""

from collections.abc import Sequence
from typing import NamedTuple

from smtsem.assembly.instruction import Instruction
from smtsem.assembly.statements import parse_statements
from smtsem.core.errors import Unsupported
from smtsem.core.program import Program, Step
from smtsem.core.targets import Machine
from smtsem.executor.blocks import always_jumps
from smtsem.holes import Hole
from smtsem.waits.counters import Counters
from smtsem.waits.effects import NOTHING, effect_of, effect_of_text
from smtsem.waits.findings import Finding
from smtsem.waits.flow import Code, Node, node_for

_NEED_EXACT_REGISTERS = frozenset(
    ["dpp", "transcendental", "dot", "wide_store", "part_result", "permlane", "lane_access"]
)


class Report(NamedTuple):
    findings: list[Finding]
    unmodelled: list[Unsupported]


def check_waits(
    after: Program,
    before: Program | None,
    machine: Machine,
    before_machine: Machine | None = None,
    holes: Sequence[Hole] = (),
) -> list[Finding]:
    """The waits that `after` lacks. Steps that are not assembly are passed over.

    With nothing found, a hazard that is not modelled raises Unsupported. A hole in a wait raises
    NeedsValue.
    """
    code = _code_of(after, machine, holes)
    counters = Counters(code, machine.generation)
    allowed, excuse = 0, ""
    if before is not None and counters.pending_at_exit():
        other = before_machine or machine
        allowed = Counters(_code_of(before, other, holes), other.generation).pending_at_exit()
        excuse = ", but not in `before`"
    findings, unmodelled = check_code(code, counters, machine)
    findings += counters.left_pending(allowed, excuse)
    if "indexed" in code.traits and not code.traits.isdisjoint(_NEED_EXACT_REGISTERS):
        indexed = next(node for node in code.nodes if "indexed" in node.effect.traits)
        message = "the wait check does not model hazards through an indexed register"
        unmodelled.append(Unsupported(message, indexed.position))
    if unmodelled and not findings:
        raise unmodelled[0]
    return findings


def check_code(code: Code, counters: Counters, machine: Machine) -> Report:
    """All but what is left pending at the exit."""
    findings = list(counters.found.values())
    # Each target needs only one of these, and start-up counts.
    if machine.generation <= 9:
        from smtsem.waits.wait_states import check_wait_states
        from smtsem.waits.zero_flag import check_zero_flag

        findings += check_wait_states(code, machine.target) + check_zero_flag(code)
    if machine.generation >= 11:
        from smtsem.waits.forwarding import check_forwarding
        from smtsem.waits.scalar_hazards import check_scalar_hazards

        findings += check_forwarding(code, machine)
        if machine.generation >= 12 or machine.wave == 64:
            findings += check_scalar_hazards(code, machine.generation, machine.wave)
    unmodelled = list(counters.unmodelled.values())
    if "unmodelled" in code.traits:
        unmodelled += [
            Unsupported(f"the hazards of `{node.text}` are not modelled", node.position)
            for block in code.blocks
            for node in code.nodes[block.start : block.stop]
            if "unmodelled" in node.effect.traits
        ]
    return Report(sorted(findings, key=lambda each: each.position), unmodelled)


def _code_of(program: Program, machine: Machine, holes: Sequence[Hole]) -> Code:
    def node(step: Step) -> Node:
        if not isinstance(step.detail, Instruction):
            falls_through = step.target is None or not always_jumps(step)
            return Node(NOTHING, step.position, step.text, step.target, falls_through)
        if "$" in step.text:
            effect = effect_of(parse_statements(step.text, holes), machine)
        else:
            effect = effect_of_text(step.text, machine)
        return node_for(effect, step.position, step.text, step.target)

    return Code([node(step) for step in program.steps])
