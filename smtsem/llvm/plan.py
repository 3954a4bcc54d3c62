"""What must be known of a whole function before any of its blocks is lifted."""

from dataclasses import replace
from typing import TypeAlias

from smtsem.core.errors import Unsupported
from smtsem.core.locations import Location
from smtsem.core.ops import Op
from smtsem.llvm import effects
from smtsem.llvm.accesses import Accesses
from smtsem.llvm.attributes import float_flags
from smtsem.llvm.copies import without_copies
from smtsem.llvm.ir import Definition, Instruction
from smtsem.llvm.whole_wave import whole_wave_instructions
from smtsem.portable.flow import Flow
from smtsem.portable.function import Variable
from smtsem.portable.reading import Reading

BLOCK_LIMIT = 2000
_KEEP_A_PRODUCT = ("fneg", "fpext", "freeze", "extractelement", "bitcast")

Kept: TypeAlias = Location | Op
"""How later blocks find a value: in a location, or as a constant or a table."""


def _in_llcs_order(definition: Definition) -> list[tuple[str, list[Instruction]]]:
    """The reachable blocks in reverse postorder, in which llc runs the arms of a branch."""
    blocks, entry = definition.blocks, next(iter(definition.blocks))
    finished, seen, stack = [], {entry}, [(entry, iter(blocks[entry][-1].labels))]
    while stack:
        label, successors = stack[-1]
        following = next((each for each in successors if each not in seen), None)
        if following is None:
            finished.append((stack.pop()[0], blocks[label]))
        else:
            seen.add(following)
            stack.append((following, iter(blocks[following][-1].labels)))
    return finished[::-1]


class Plan:
    def __init__(self, definition: Definition, reading: Reading) -> None:
        if len(definition.blocks) > BLOCK_LIMIT:
            raise Unsupported(f"a function of more than {BLOCK_LIMIT} blocks")
        blocks = {label: without_copies(block) for label, block in _in_llcs_order(definition)}
        self.definition = definition = replace(definition, blocks=blocks)
        self.reading = reading
        self.labels = list(blocks)
        self.number = {label: i for i, label in enumerate(blocks)}
        self.blocks = list(blocks.values())
        successors = [[self.number[each] for each in block[-1].labels] for block in self.blocks]
        self.flow = Flow(successors, definition.position)
        self.accesses = Accesses(definition, reading)
        self.whole_wave = whole_wave_instructions(definition)
        self.float_flags = float_flags(definition)
        self.users = self._users()
        self.products = self._products()
        self.effects = self._effects()
        self.may_stop = any(each.calls_function for each in self.effects)
        self.homes: dict[str, list[tuple[Kept, Kept]]] = {}

    def _users(self) -> dict[str, set[int]]:
        """The blocks that read each value. A phi reads at the end of its predecessor."""
        users: dict[str, set[int]] = {}
        for number, block in enumerate(self.blocks):
            for each in block:
                for i, operand in enumerate(each.operands):
                    reader = (
                        self.number.get(each.labels[i], number) if each.opcode == "phi" else number
                    )
                    inner = operand.expression.with_expressions() if operand.expression else ()
                    for used in (operand, *(part for it in inner for part in it.operands)):
                        users.setdefault(used.name, set()).add(reader)
        for parameter in self.definition.parameters:
            if "returned" in parameter.attributes:
                users[parameter.name] = set(range(len(self.blocks)))
        return users

    def _effects(self) -> dict[Instruction, Variable]:
        """Only other IR can be held to them."""
        instructions, wave = self.definition.instructions(), self.reading.machine.wave
        for call in (each for each in instructions if each.calls_function):
            if not self.reading.poison_comes_in:
                raise Unsupported(f"a call to @{call.detail}, which has no body", call.position)
            if self.accesses.reach_memory():
                message = f"a call to @{call.detail}, which has no body, beside accesses to memory"
                raise Unsupported(message, call.position)
        found = filter(effects.is_effect, instructions) if self.reading.poison_comes_in else ()
        return {each: effects.variable_of(each, wave) for each in found}

    def _products(self) -> set[str]:
        """The values that a sum with `contract` might absorb."""
        found: set[str] = set()
        for each in self.definition.instructions():
            is_product = each.opcode == "fmul" and "contract" in each.flags
            if is_product or (each.opcode in _KEEP_A_PRODUCT and each.operands[0].name in found):
                found.add(each.name)
        return found
