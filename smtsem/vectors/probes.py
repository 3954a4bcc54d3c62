"""Puts a probe before each step, which notes the branches of its definition that a lane reaches.

Definitions are lowered to selects, so a branch is reached where its condition holds and the
selects around it let its value through. Both outcomes of a comparison, a minimum or a maximum
count as branches too.
"""

from functools import lru_cache
from typing import NamedTuple

from smtsem.core.locations import OFFSET_WIDTHS, TAKEN, Location
from smtsem.core.program import Program, Routine, Step
from smtsem.graph import Node, cone
from smtsem.recorder import Recorder

UNTIDY = Location(".probe.untidy", 1, varying=True)
"""Set by an access that is unaligned, or beyond the first 64 KiB."""
_TIDY_ADDRESS_BITS = 16
_WIDEST_ALIGNMENT = 16
_COMPARISON_OF = {"umin": "ult", "umax": "ult", "smin": "slt", "smax": "slt"}


class Probed(NamedTuple):
    program: Program
    branches: dict[Location, Step]
    """Each flag, which ends up set in the lanes that reached a branch, and its step."""


def with_probes(program: Program, wave: int) -> Probed:
    steps: list[Step] = []
    branches: dict[Location, Step] = {}
    for index, step in enumerate(program.steps):
        probe = _probe(step.routine, wave)
        flags = {
            port: port._replace(name=f"{port.name}.{index}")
            for port in probe.outputs
            if port != UNTIDY
        }
        operands = dict(zip(step.routine.inputs, step.reads, strict=True))
        steps.append(probe.step(step.position, operands={**operands, **flags}))
        steps.append(step if step.target is None else step._replace(target=2 * step.target))
        branches |= dict.fromkeys(flags.values(), step)
    return Probed(Program(tuple(steps)), branches)


@lru_cache(maxsize=1 << 12)
def _probe(routine: Routine, wave: int) -> Routine:
    recorder = Recorder(wave)
    nodes = [recorder.input(port) for port in routine.inputs]
    for op, operands in routine.code:
        args = tuple(nodes[operand] for operand in operands)
        nodes.append(args[-1] if op.name in ("when", "unspecified") else recorder.apply(op, args))
    results = dict(zip(routine.outputs, (nodes[slot] for slot in routine.results), strict=True))
    matters = _where_each_matters(recorder, list(results.values()))
    choices = [(results[TAKEN], recorder.true)] if TAKEN in results else []
    untidy = recorder.input(UNTIDY)
    for node, where in matters.items():
        if (condition := _condition_of(recorder, node)) is not None:
            choices.append((condition, where))
        if node.name in ("load", "store"):
            untidy = recorder.or_(untidy, _is_untidy(recorder, node, where))
    goals = {
        recorder.and_(where, outcome): None
        for condition, where in choices
        if condition.value is None
        for outcome in (condition, recorder.not_(condition))
    }
    for number, goal in enumerate(goals):
        flag = Location(f".probe.{number}", 1, varying=True)
        recorder.write(flag, recorder.or_(recorder.input(flag), goal))
    recorder.write(UNTIDY, untidy)
    return recorder.finish()


def _where_each_matters(recorder: Recorder, results: list[Node]) -> dict[Node, Node]:
    matters = dict.fromkeys(results, recorder.true)
    for node in reversed(cone(results)):
        here = matters[node]
        wheres = [here] * len(node.args)
        if node.name == "select":
            condition = node.args[0]
            wheres[1:] = [
                recorder.and_(here, each) for each in (condition, recorder.not_(condition))
            ]
        elif node.name == "and" and node.width == 1:
            wheres[1] = recorder.and_(here, node.args[0])
        elif node.name == "gather":
            wheres[0] = recorder.true  # it is another lane's value that is used
        for arg, where in zip(node.args, wheres, strict=True):
            earlier = matters.get(arg, where)
            matters[arg] = where if earlier is where else recorder.or_(earlier, where)
    return matters


def _condition_of(recorder: Recorder, node: Node) -> Node | None:
    if node.name in _COMPARISON_OF:
        return recorder.compare(_COMPARISON_OF[node.name], *node.args)
    if node.name == "select":
        return node.args[0]
    return node if node.name in ("eq", "ult", "slt", "fisnan") else None


def _is_untidy(recorder: Recorder, access: Node, where: Node) -> Node:
    address, is_store = access.args[1], access.name == "store"
    size = (access.args[2] if is_store else access).width // 8
    alignment = min(1 << (size - 1).bit_length(), _WIDEST_ALIGNMENT)
    offset = recorder.resize(address, min(OFFSET_WIDTHS[access.op.params[0]], address.width))
    stray = recorder.const(-1 << _TIDY_ADDRESS_BITS | alignment - 1, offset.width)
    is_stray = recorder.not_(recorder.is_zero(recorder.make("and", offset, stray)))
    return recorder.and_(access.args[-1] if is_store else where, is_stray)
