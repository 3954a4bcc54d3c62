"""Splits flattened code into blocks, follows its registers through them, and makes its steps."""

from collections import Counter
from dataclasses import dataclass, field

from smtsem.core.errors import InputError, Position, SmtsemError, Unsupported
from smtsem.core.locations import Location
from smtsem.core.program import Operand, Program, Step
from smtsem.core.targets import Machine
from smtsem.portable import flow
from smtsem.portable.function import Access
from smtsem.portable.reading import Reading
from smtsem.ptx.access import Holder, Shape, access
from smtsem.ptx.flatten import Code
from smtsem.ptx.forms import Form
from smtsem.ptx.lowering import GUARD, LOADED_AT, LOADING, Setting, lower, lower_special, stand_in
from smtsem.ptx.operands import Instruction, Place, Register, Storage, Target


@dataclass
class _Checked:
    instruction: Instruction
    operands: list[tuple[Shape, list[Holder]]] = field(default_factory=list)
    reads: list[Register] = field(default_factory=list)
    writes: list[Register] = field(default_factory=list)


@dataclass
class _Block:
    code: list[_Checked] = field(default_factory=list)
    edges: list[flow.Edge] = field(default_factory=list)
    needs: set[Register] = field(default_factory=set)
    """The registers whose values on entry may be read, here or later."""
    sets: set[Register] = field(default_factory=set)


class Body:
    def __init__(self, code: Code, results: set[Register], position: Position) -> None:
        """Those of `results` that the code writes are read at its end."""
        self.position = position
        self.extents: dict[str, int] = {}
        """By the name of a space, where its variables end."""
        self.blocks = _blocks(code)
        successors = [[e.target for e in b.edges if e.target is not None] for b in self.blocks]
        self.flow = flow.Flow(successors, position)
        self.writes = Counter(r for b in self.blocks for each in b.code for r in each.writes)
        self._trace(results & self.writes.keys())
        self.needs = self.blocks[0].needs
        self._shared = {r for block in self.blocks for r in block.needs} | results

    def _trace(self, results: set[Register]) -> None:
        for block in self.blocks:
            for each in block.code:
                block.needs.update(set(each.reads) - block.sets)
                if not each.instruction.guard:
                    block.sets.update(each.writes)
        changed = True
        while changed:
            changed = False
            for index in reversed(self.flow.order):
                block, size = self.blocks[index], len(self.blocks[index].needs)
                for edge in block.edges:
                    later = results if edge.target is None else self.blocks[edge.target].needs
                    block.needs |= later - block.sets
                changed |= len(block.needs) > size

    def _instructions(self) -> list[Instruction]:
        return [each.instruction for block in self.blocks for each in block.code]

    def first(self, opcode: str) -> Instruction | None:
        return next((each for each in self._instructions() if each.opcode == opcode), None)

    def cached_loads(self) -> frozenset[str]:
        """`ld.global.nc` can only be stale if the code also writes memory."""
        found = {"ldu"} if self.first("ldu") else set()
        instructions = self._instructions()
        stores = [each for each in instructions if each.opcode in ("st", "atom", "red")]
        if any(not _spaces(each) & {"param", "shared", "local"} for each in stores):
            found |= {"ld.global.nc" for each in instructions if "nc" in each.form.qualifiers}
        return frozenset(found)

    def program(self, reading: Reading) -> Program:
        machine, meetings = reading.machine, self._meetings()
        blocks = []
        for index, block in enumerate(self.blocks):
            steps: list[Step] = []
            in_loop = index in self.flow.rank and bool(self.flow.enclosing(index))
            for each in block.code:
                instruction = each.instruction
                setting = Setting(
                    not instruction.guard_negated if instruction.guard else None,
                    bool(instruction.guard) or any(self._is_kept(r, in_loop) for r in each.writes),
                    instruction.mnemonic if instruction.form in meetings else "",
                    reading.may_signal,
                    reading.aligns,
                    sum(self.extents.get(word, 0) for word in _spaces(instruction)),
                )
                steps += _steps(each, setting, machine, f"{index}.{len(steps)}")
            position = block.code[-1].instruction.position if block.code else self.position
            only_ends = block.edges == [flow.Edge(None)]
            blocks.append(flow.Block(position, steps, () if only_ends else block.edges))
        return flow.linearise(blocks, machine.wave)

    def _is_kept(self, register: Register, in_loop: bool) -> bool:
        """Whether lanes that are elsewhere may need what the register holds."""
        is_rewritten = in_loop or self.writes[register] > 1 or register in self.needs
        return register.is_public or (register in self._shared and is_rewritten)

    def _meetings(self) -> set[Form]:
        """The forms that may run more than once, with different lanes."""
        places: dict[Form, set[object]] = {}
        for index in self.flow.order:
            for each in self.blocks[index].code:
                instruction = each.instruction
                if "sync" in instruction.form.qualifiers:
                    found = places.setdefault(instruction.form, set())
                    found.add(id(each) if instruction.guard else index)
                    found.update(("trip", header) for header in self.flow.enclosing(index))
        return {form for form, found in places.items() if len(found) > 1}


def _blocks(code: Code) -> list[_Block]:
    blocks = [_Block()]
    used = {item.target for item in code if isinstance(item, Instruction)}
    starts: dict[Target | None, int] = {}
    for item in code:
        if isinstance(item, Instruction):
            blocks[-1].code.append(_checked(item))
            if item.jumps:
                blocks.append(_Block())
        elif item in used:
            if blocks[-1].code:
                blocks.append(_Block())
            starts[item] = len(blocks) - 1
    for index, block in enumerate(blocks):
        last = block.code[-1].instruction if block.code else None
        if last and last.jumps:
            condition = last.guard.location if last.guard else None
            block.edges.append(flow.Edge(starts.get(last.target), condition, last.guard_negated))
        if not block.edges or block.edges[0].condition:
            block.edges.append(flow.Edge(index + 1 if index + 1 < len(blocks) else None))
    return blocks[:1] if blocks[0].edges == [flow.Edge(None)] else blocks


def _checked(instruction: Instruction) -> _Checked:
    checked = _Checked(instruction, reads=[instruction.guard] if instruction.guard else [])
    try:
        if instruction.guard and instruction.guard.width != 1:
            raise InputError(f"{instruction.guard.name} is not a predicate")
        for port, operand in zip(instruction.form.ports, instruction.operands, strict=True):
            _check_space(instruction, operand)
            shape, holders = access(port, operand)
            checked.operands.append((shape, holders))
            for piece, holder in zip(shape.pieces, holders, strict=True):
                if isinstance(holder, Register):
                    (checked.writes if port.is_written else checked.reads).append(holder)
                    if port.is_written and "field" in port.traits and piece.size < piece.width:
                        checked.reads.append(holder)
    except SmtsemError as error:
        error.position = instruction.position
        raise
    return checked


def _spaces(instruction: Instruction) -> set[str]:
    """Its qualifiers, among them its space, with `shared::cta` as `shared`."""
    return {word.partition("::")[0] for word in instruction.form.qualifiers}


def _check_space(instruction: Instruction, operand: object) -> None:
    base = operand.base if isinstance(operand, Place) and operand.in_brackets else None
    if isinstance(base, Storage) and base.space not in _spaces(instruction):
        raise Unsupported(f"an access to a .{base.space} variable without that space")


def _steps(checked: _Checked, setting: Setting, machine: Machine, name: str) -> list[Step]:
    """One for each special register that is read, and then the instruction's own.

    That of an `ld.global.nc` has its Access as its detail, in locations called after `name`.
    """
    instruction = checked.instruction
    shapes = tuple(shape for shape, _ in checked.operands)
    try:
        routine = lower(instruction.form, shapes, setting, machine)
    except SmtsemError as error:
        error.position = instruction.position
        raise
    bound: dict[Location, Operand] = (
        {GUARD: instruction.guard.location} if instruction.guard else {}
    )
    steps = []
    for number, (shape, holders) in enumerate(checked.operands):
        for index, (piece, holder) in enumerate(zip(shape.pieces, holders, strict=True)):
            if isinstance(holder, Register):
                operand: Operand = holder.location
            elif isinstance(holder, Form):
                steps.append(lower_special(holder, machine).step(instruction.position))
                [operand] = steps[-1].writes
            else:
                operand = holder or Location(f".sink{piece.width}", piece.width, varying=True)
            bound[stand_in(number, index, piece)] = operand
    noted = None
    if "nc" in instruction.form.qualifiers:
        address, lanes = (
            each._replace(name=f".{each.name} {name}") for each in (LOADED_AT, LOADING)
        )
        bound |= {LOADED_AT: address, LOADING: lanes}
        loaded = instruction.form.ports[0]
        noted = Access("memory", address, lanes, loaded.type.width * loaded.length // 8)
    return [*steps, routine.step(instruction.position, instruction.text, bound, detail=noted)]
