"""Turns a parsed function into a program: one routine for each basic block."""

from dataclasses import replace

from smtsem.core.errors import SmtsemError, Unsupported
from smtsem.llvm import fast_math, signature
from smtsem.llvm.attributes import ON_EFFECTS, SCOPED_METADATA, UNCHECKED_METADATA
from smtsem.llvm.blocks import BlockLifter
from smtsem.llvm.ir import Definition
from smtsem.llvm.permissions import limits_on_memory
from smtsem.llvm.plan import Plan
from smtsem.llvm.undef import check_undef, needs_defined_arguments
from smtsem.portable.flow import Block, linearise
from smtsem.portable.function import HAS_ALLOCA, Function
from smtsem.portable.reading import Reading


def lift(definition: Definition, reading: Reading) -> Function:
    try:
        return _function(Plan(definition, reading))
    except SmtsemError as error:
        error.position = error.position or definition.position
        raise


def _function(plan: Plan) -> Function:
    definition, reading, has_loops = plan.definition, plan.reading, bool(plan.flow.loops)
    rules = set()
    if reading.is_after:
        check_undef(definition, has_loops)
        if reading.poison_comes_in and needs_defined_arguments(definition, has_loops):
            rules.add("ir-defined-arguments")
    lowered, inexact = [Block(definition.position, ())] * len(plan.blocks), ""
    for number in plan.flow.order:
        lifter = BlockLifter(plan, number)
        lowered[number] = lifter.block()
        inexact = inexact or lifter.scope.inexact
    atomics = [each for each in definition.instructions() if "atomic" in each.flags]
    return replace(
        signature.function_of(
            definition, linearise(lowered, reading.machine.wave), _unchecked(plan)
        ),
        rules=frozenset(rules),
        ordering=tuple(" ".join([*each.flags, each.opcode]) for each in atomics),
        effects=tuple(sorted(set(plan.effects.values()), key=lambda each: each.name)),
        inexact=inexact,
        apart=tuple(plan.accesses.conflicts.pairs(plan.flow)),
    )


def _unchecked(plan: Plan) -> set[str]:
    """Some promises of `after` are not made good by the like in `before`, so only it lists them."""
    instructions, is_after = plan.definition.instructions(), plan.reading.is_after
    found = fast_math.of_function(instructions, plan.float_flags, is_after)
    if found and is_after and not plan.reading.poison_comes_in:
        raise Unsupported(f"{min(found)}, unless `before` has it")
    listed = (*UNCHECKED_METADATA, *(SCOPED_METADATA if is_after else ()))
    for each in instructions:
        found |= {f"!{kind}" for kind in each.metadata.keys() & listed}
        if each.opcode == "alloca" and each.name[0] != "@":
            found.add(HAS_ALLOCA)
    if plan.effects:
        found |= {
            f"the attribute {name}" for name in plan.definition.attributes.keys() & ON_EFFECTS
        }
        found |= limits_on_memory(plan.definition)
    if is_after:
        found |= plan.definition.promises
    return found | plan.accesses.unchecked | plan.accesses.conflicts.promises()
