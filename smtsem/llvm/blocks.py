"""Lifts one basic block to a routine and its edges."""

from dataclasses import replace

from smtsem.core.errors import SmtsemError, Unsupported
from smtsem.core.locations import Location, mask_halves
from smtsem.core.ops import Op
from smtsem.graph import Node
from smtsem.llvm import effects, fast_math, intrinsics, signature
from smtsem.llvm.attributes import (
    SCOPED_METADATA,
    as_attributes,
    promised,
)
from smtsem.llvm.elementwise import with_fast_math
from smtsem.llvm.ir import Instruction, Operand
from smtsem.llvm.operations import chosen, compute, or_poison
from smtsem.llvm.plan import Kept, Plan
from smtsem.llvm.pointers import ACCESSES
from smtsem.llvm.scope import Element, Elements, Scope
from smtsem.llvm.whole_wave import MARKERS
from smtsem.portable.flow import Block, Edge
from smtsem.portable.function import KERNARG_POINTER, poison_flag

_FLOAT_OPCODES = ("fadd", "fsub", "fmul", "fdiv", "fneg", "fcmp", "fptrunc", "fpext")


def _locations(name: str, widths: list[int]) -> list[tuple[Location, Location]]:
    return [
        (Location(f".%{name} {i}", width, True), Location(f".%{name} {i} poison", 1, True))
        for i, width in enumerate(widths)
    ]


def _phi_locations(phi: Instruction) -> list[tuple[Location, Location]]:
    return _locations(f"{phi.name} phi", [leaf.size for leaf in phi.type.leaves])


class BlockLifter:
    def __init__(self, plan: Plan, number: int) -> None:
        self.plan = plan
        self.definition = plan.definition
        self.number = number
        null_is_valid = "null_pointer_is_valid" in plan.definition.attributes
        self.scope = Scope(plan.reading, plan.may_stop, null_is_valid)
        self.recorder = self.scope.recorder
        self.lanes = self.scope.active
        self.values: dict[str, Elements] = {}
        self.in_all_lanes: set[str] = set()
        """The values that whole-wave mode has computed."""
        self._temporaries = 0

    def block(self) -> Block:
        *body, last = self.plan.blocks[self.number]
        if self.number == 0:
            self._enter()
        edges: list[Edge] = []
        for instruction in (*body, last):
            try:
                if instruction is last:
                    as_attributes(last.metadata)
                    edges = getattr(self, f"_{last.opcode}")(last)
                else:
                    self._define(instruction.name, self._instruction(instruction))
            except SmtsemError as error:
                error.position = instruction.position
                raise
        return Block(last.position, [self.recorder.finish().step(last.position, last.text)], edges)

    def _enter(self) -> None:
        recorder, scope, definition = self.recorder, self.scope, self.definition
        for effect in self.plan.effects.values():
            for each in effect.elements:
                recorder.write(each, recorder.const(0, each.width))
        if definition.promises:
            scope.pass_over(min(definition.promises))
        variables = signature.parameter_variables(definition)
        offsets = signature.kernarg_layout(definition)
        for parameter, pieces, offset in zip(
            definition.parameters, variables, offsets, strict=True
        ):
            value = [self._argument(each) for piece in pieces for each in piece.elements]
            if parameter.referenced:
                address = recorder.make(
                    "add", recorder.read(KERNARG_POINTER), recorder.const(offset, 64)
                )
                value = [Element(address, recorder.false)]
            if size := parameter.attributes.get("dereferenceable"):
                self.plan.accesses.assume_object(
                    scope, value[0].bits, int(size[0]), parameter.type.space
                )
            self._define(
                parameter.name, promised(scope, value, parameter.type, parameter.attributes)
            )

    def _argument(self, element: Location) -> Element:
        recorder, may_be_poison = self.recorder, self.plan.reading.poison_comes_in
        poison = recorder.read(poison_flag(element)) if may_be_poison else recorder.false
        return Element(recorder.read(element), poison)

    def _define(self, name: str, value: Elements) -> None:
        self.values[name] = value
        readers = self.plan.users.get(name, set()) - {self.number}
        if not name or not readers:
            return
        flow = self.plan.flow
        # A lane that has left a loop keeps what it had on its last trip.
        masked = any(readers - flow.loops[header] for header in flow.enclosing(self.number))
        places = _locations(name, [each.bits.width for each in value])
        kept = [
            (self._keep(bits, each.bits, masked), self._keep(poison, each.poison, masked))
            for (bits, poison), each in zip(places, value, strict=True)
        ]
        self.plan.homes[name] = kept

    def _keep(self, location: Location, node: Node, masked: bool) -> Kept:
        if node.fixed:
            return node.op
        if masked:
            node = self.recorder.select(self.lanes, node, self.recorder.read(location))
        location = location._replace(varying=node.varying)
        self.recorder.write(location, node)
        return location

    def _found(self, kept: Kept) -> Node:
        if isinstance(kept, Op):
            return self.recorder.apply(kept, ())
        return self.scope.in_active_lanes(self.recorder.read(kept))

    def _operand(self, operand: Operand) -> Elements:
        recorder, leaves = self.recorder, operand.type.leaves
        if operand.kind == "local":
            if operand.name in self.values:
                return self.values[operand.name]
            kept = self.plan.homes[operand.name]
            return [Element(self._found(bits), self._found(poison)) for bits, poison in kept]
        if operand.kind == "parts":
            return [element for part in operand.parts for element in self._operand(part)]
        if operand.expression:
            return self._instruction(operand.expression)
        if operand.kind == "global":
            return self.plan.accesses.address_of_global(self.scope, operand.name)
        nodes = [recorder.const(operand.bits, leaf.size) for leaf in leaves]
        if operand.kind == "undef":
            nodes = [recorder.unspecified("ir-undef", node, recorder.true) for node in nodes]
        return [Element(node, recorder.const(operand.kind == "poison", 1)) for node in nodes]

    def _instruction(self, instruction: Instruction) -> Elements:
        if instruction.opcode == "phi":
            read, flags = self._found, instruction.flags
            return [
                with_fast_math(self.scope, Element(read(bits), read(poison)), leaf, flags)
                for (bits, poison), leaf in zip(
                    _phi_locations(instruction), instruction.type.leaves, strict=True
                )
            ]
        operands = [
            promised(self.scope, self._operand(each), each.type, each.attributes)
            for each in instruction.operands
        ]
        if instruction in self.plan.whole_wave:
            value = self._in_whole_wave(instruction, operands)
        elif instruction in self.plan.effects:
            value = self._effect(instruction, operands)
        else:
            value = self._computed(instruction, operands)
        value = self._with_licences(instruction, operands, value)
        attributes = instruction.attributes | as_attributes(instruction.metadata)
        return promised(self.scope, value, instruction.type, attributes)

    def _with_licences(
        self, instruction: Instruction, operands: list[Elements], value: Elements
    ) -> Elements:
        """Notes what a compiler may make use of, though it is not modelled."""
        for name in sorted({"strictfp", "noreturn"} & set(instruction.call_attributes)):
            if not instruction.calls_function or name == "strictfp":
                raise Unsupported(f"the attribute {name}")
        if instruction.metadata.keys() & SCOPED_METADATA:
            self.scope.pass_over("!alias.scope")
        licences = fast_math.licences(instruction, self.plan.float_flags)
        if instruction.opcode in ("fadd", "fsub") and "contract" in instruction.flags:
            for operand, elements in zip(instruction.operands, operands, strict=True):
                if operand.name in self.plan.products and not elements[0].factors:
                    licences.add("`contract` across a cast or a block")
        if licences:
            self.scope.inexact = min(licences)
            if self.plan.reading.loose:
                return [each._replace(poison=self.recorder.true) for each in value]
        return value

    def _effect(self, instruction: Instruction, operands: list[Elements]) -> Elements:
        effects.note(self.scope, instruction, operands)
        if not instruction.calls_function:
            self._computed(instruction, operands)
        elif effects.may_be_known(instruction):
            self.scope.pass_over(f"what a compiler knows of @{instruction.detail}")
        return effects.answer(self.scope, instruction)

    def _computed(self, instruction: Instruction, operands: list[Elements]) -> Elements:
        scope, accesses, opcode = self.scope, self.plan.accesses, instruction.opcode
        if opcode in ACCESSES:
            return accesses.access(scope, instruction, operands, self.number)
        if opcode == "alloca":
            if self.plan.flow.enclosing(self.number):
                raise Unsupported("an alloca in a loop")
            return accesses.allocate(scope, instruction)
        if opcode == "addrspacecast" and accesses.pointers.sole(instruction.operands[0], "alloca"):
            [[pointer]] = operands
            return [
                pointer._replace(bits=self.recorder.resize(pointer.bits, instruction.type.size))
            ]
        if opcode == "fence" or instruction.calls(*effects.BARRIERS):
            accesses.conflicts.synchronise()
            return []
        if instruction.calls("lifetime"):
            accesses.mark_lifetime(scope, instruction)
            return []
        if instruction.calls("amdgcn.kernarg.segment.ptr") and not self.definition.is_kernel:
            raise Unsupported(f"{instruction.detail} outside a kernel")
        if instruction.calls("amdgcn.set.inactive", *MARKERS):
            return operands[0]
        if self.plan.float_flags and (
            opcode in _FLOAT_OPCODES or (opcode == "call" and instruction.type.element.is_float)
        ):
            instruction = replace(instruction, flags=instruction.flags + self.plan.float_flags)
        return (intrinsics.call if opcode == "call" else compute)(scope, instruction, operands)

    def _in_whole_wave(self, instruction: Instruction, operands: list[Elements]) -> Elements:
        scope, recorder = self.scope, self.recorder
        self.in_all_lanes.add(instruction.name)
        if instruction.calls("amdgcn.set.inactive"):
            others = self._widened(instruction.operands[1], operands[1])
            return [
                chosen(scope, self.lanes, *pair) for pair in zip(operands[0], others, strict=True)
            ]
        widened = list(map(self._widened, instruction.operands, operands))
        halves = mask_halves("exec", recorder.wave)
        recorder.write_all(halves, recorder.const(-1, recorder.wave), recorder.true)
        scope.set_active(recorder.true)
        value = self._computed(instruction, widened)
        scope.set_active(self.lanes)
        for half in halves:
            del recorder.written[half]
        return value

    def _widened(self, operand: Operand, value: Elements) -> Elements:
        """The operand in whole-wave mode: with junk in the lanes that did not compute it."""
        if operand.kind != "local" or operand.name in self.in_all_lanes:
            return value
        recorder, widened = self.recorder, []
        for each in value:
            junk = recorder.unspecified("ir-inactive-lane", each.bits, recorder.true)
            widened.append(
                chosen(self.scope, self.lanes, each, Element(junk, recorder.false))
                if each.bits.varying
                else each
            )
        return widened

    def _temporary(self, node: Node) -> Location:
        self._temporaries += 1
        location = Location(f".block {self.number} value {self._temporaries}", node.width, True)
        self.recorder.write(location, node)
        return location

    def _moves(
        self, places: list[tuple[Location, Location]], value: Elements
    ) -> list[tuple[Location, Location]]:
        return [
            (place, self._temporary(node))
            for pair, each in zip(places, value, strict=True)
            for place, node in zip(pair, each[:2], strict=True)
        ]

    def _edge(self, label: str, condition: Node | None = None) -> Edge:
        target, here, moves = self.plan.number[label], self.plan.labels[self.number], []
        for phi in self.plan.blocks[target]:
            if phi.opcode == "phi":
                value = self._operand(phi.operands[phi.labels.index(here)])
                moves += self._moves(_phi_locations(phi), value)
        return Edge(target, self._temporary(condition) if condition else None, moves=tuple(moves))

    def _tested(self, terminator: Instruction) -> Node:
        [value] = self._operand(terminator.operands[0])
        self.scope.undefined_where(value.poison)
        return value.bits

    def _br(self, branch: Instruction) -> list[Edge]:
        if not branch.operands:
            return [self._edge(branch.labels[0])]
        return [self._edge(branch.labels[0], self._tested(branch)), self._edge(branch.labels[1])]

    def _switch(self, switch: Instruction) -> list[Edge]:
        value = self._tested(switch)
        cases = [
            self._edge(label, self.recorder.eq(value, self._operand(case)[0].bits))
            for label, case in zip(switch.labels[1:], switch.operands[1:], strict=True)
        ]
        return [*cases, self._edge(switch.labels[0])]

    def _unreachable(self, terminator: Instruction) -> list[Edge]:
        self.scope.undefined_where(self.recorder.true)
        return []

    def _ret(self, terminator: Instruction) -> list[Edge]:
        definition, recorder = self.definition, self.recorder
        if "noreturn" in definition.attributes:
            return self._unreachable(terminator)
        value = self._operand(terminator.operands[0]) if terminator.operands else []
        for parameter in definition.parameters:
            if "returned" in parameter.attributes:
                for mine, given in zip(value, self._operand(parameter), strict=True):
                    same = recorder.or_(
                        recorder.eq(mine.bits, given.bits), mine.poison, given.poison
                    )
                    self.scope.undefined_where(recorder.not_(same))
        value = promised(self.scope, value, definition.result, definition.result_attributes)
        value = [or_poison(self.scope, each, self.scope.stopped()) for each in value]
        results = [
            each for piece in signature.result_variables(definition) for each in piece.elements
        ]
        places = [(each, poison_flag(each)) for each in results]
        if len(self.plan.blocks) > 1:
            return [Edge(None, moves=tuple(self._moves(places, value)))]
        for (bits, poison), each in zip(places, value, strict=True):
            recorder.write(bits, each.bits)
            recorder.write(poison, each.poison)
        return []
