"""Loads, stores and atomics."""

from collections.abc import Sequence
from itertools import pairwise

from smtsem import memory
from smtsem.core.errors import Unsupported
from smtsem.core.locations import SPACES, Location
from smtsem.graph import Node
from smtsem.llvm.allocas import START, Alloca, outside
from smtsem.llvm.attributes import misaligned
from smtsem.llvm.conflicts import WIDEST_ACCESS, Conflicts, piece_of
from smtsem.llvm.copies import DISJOINT
from smtsem.llvm.ir import Definition, Instruction
from smtsem.llvm.operations import or_poison, recast
from smtsem.llvm.permissions import limits_on_memory, permitted
from smtsem.llvm.pointers import ACCESSES, NULL, UNKNOWN, Pointers, accessed_type, address_of
from smtsem.llvm.scope import Element, Elements, Scope
from smtsem.llvm.types import CONSTANT_SPACE, POINTER_WIDTHS, SPACE_NAMES, Type
from smtsem.portable.function import STACK_TOP, poison_bytes
from smtsem.portable.reading import Reading
from smtsem.pseudocode.values import Value

_ATOMICS = {"xchg": "swap", "max": "smax", "min": "smin", "uinc_wrap": "inc", "udec_wrap": "dec"}


class Accesses:
    def __init__(self, definition: Definition, reading: Reading) -> None:
        self.definition = definition
        self.reading = reading
        self.pointers = Pointers(definition)
        self.unchecked: set[str] = set()
        self._accesses = [each for each in definition.instructions() if each.opcode in ACCESSES]
        self._lifetimes = [each for each in definition.instructions() if each.calls("lifetime")]
        self._stored: dict[Instruction, Elements] = {}
        self._allocas: dict[str, Alloca] = {}
        self._copied_from: dict[Alloca | str, Node] = {}
        self.conflicts = Conflicts(definition, self.pointers)

    def _alloca_of(self, access: Instruction) -> str | None:
        return self.pointers.sole(address_of(access), "alloca")

    def reach_memory(self) -> bool:
        return not all(map(self._alloca_of, self._accesses))

    def allocate(self, scope: Scope, instruction: Instruction) -> Elements:
        mine = [each for each in self._accesses if self._alloca_of(each) == instruction.name]
        self._allocas[instruction.name] = alloca = Alloca(instruction, mine)
        alloca.clear(scope)
        if any(each.calls("lifetime.start") for each in self._markers(instruction.name)):
            alloca.set_dead(scope, True)
        return [Element(scope.recorder.const(START, instruction.type.size), scope.recorder.false)]

    def _markers(self, alloca: str | None) -> list[Instruction]:
        return [each for each in self._lifetimes if each.operands[-1].name == alloca]

    def mark_lifetime(self, scope: Scope, marker: Instruction) -> None:
        if alloca := self._allocas.get(marker.operands[-1].name):
            alloca.set_dead(scope, marker.calls("lifetime.end"))
            alloca.clear(scope)

    def address_of_global(self, scope: Scope, name: str) -> Elements:
        """Against IR it is arbitrary. In machine code it is known only of a kernel's one in LDS."""
        recorder, variables = scope.recorder, self.definition.globals
        variable, is_kernel = variables[name], self.definition.is_kernel
        if not self.reading.poison_comes_in:
            if len(variables) == 1 and is_kernel and SPACE_NAMES[variable.space] == "lds":
                return [Element(recorder.const(0, 32), recorder.false)]
            raise Unsupported(f"the address of the variable @{name}")
        if len(variables) > 1 or variable.may_be_known:
            scope.pass_over(f"what a compiler knows of the variable @{name}")
        address = recorder.input(Location(f"@{name}", POINTER_WIDTHS[variable.space]))
        address = recorder.and_(address, recorder.const(-variable.alignment, address.width))
        self.assume_object(scope, address, variable.type.stride, variable.space)
        return [Element(address, recorder.false)]

    def assume_object(self, scope: Scope, address: Node, size: int, space: int) -> None:
        """IR may take it that no object wraps round its space or lies at flat address 0."""
        if self.reading.is_after or not self.reading.poison_comes_in:
            return
        recorder = scope.recorder
        scope.undefined_where(recorder.compare("ult", _plus(scope, address, size), address))
        if space == 0 and scope.null_is_outside:
            scope.undefined_where(recorder.is_zero(address))

    def access(
        self, scope: Scope, instruction: Instruction, operands: Sequence[Elements], block: int
    ) -> Elements:
        recorder, is_store = scope.recorder, instruction.opcode == "store"
        recorder.instruction += 1
        [pointer], type_ = operands[is_store], accessed_type(instruction)
        scope.undefined_where(pointer.poison)
        scope.undefined_where(misaligned(scope, pointer.bits, instruction.alignment))
        alloca = self._allocas.get(self._alloca_of(instruction) or "")
        space = SPACE_NAMES[address_of(instruction).type.space]
        dead = recorder.false
        if alloca:
            dead = self._check_alloca(scope, instruction, alloca)
        else:
            self._check_permission(scope, instruction, pointer.bits, space)
            self.conflicts.note(scope, instruction, pointer.bits, block)
        if instruction.detail == DISJOINT:
            self._check_copy(scope, instruction, alloca or space, pointer.bits)
        if instruction.opcode not in ("load", "store"):
            if alloca or self.reading.poison_comes_in:
                raise Unsupported(f"{instruction.opcode} on an alloca, or between two IR sides")
            return self._atomic(scope, instruction, space, pointer.bits, operands[1:])
        result: Elements = []
        pending = operands[0]
        for offset, piece in type_.pieces():
            address, size = _plus(scope, pointer.bits, offset), piece.stored_bytes
            if not is_store:
                cells = (
                    alloca.load(scope, address, size)
                    if alloca
                    else self._load(scope, space, address, size)
                )
                result += [or_poison(scope, each, dead) for each in _loaded(scope, cells, piece)]
                continue
            value = _whole_bytes(scope, pending[: piece.leaf_count])
            pending = pending[piece.leaf_count :]
            if alloca:
                cells = recast(scope, value, _row(size // alloca.cell, 8 * alloca.cell))
                alloca.store(scope, address, cells, masked=block != 0)
            else:
                together = piece_of(instruction) if self.reading.tears else size
                if self._like_instructions(space):
                    together = min(together, WIDEST_ACCESS)
                self._store_in_parts(scope, space, address, value, together)
        may_forward = self.reading.forwards and not alloca and space != "private"
        if is_store:
            self._stored[instruction] = operands[0]
        elif may_forward and (store := self.conflicts.store_read_back()):
            recorder.lean_on("ir-forwarding", recorder.true)
            return self._stored[store]
        return result

    def _check_copy(
        self, scope: Scope, access: Instruction, place: Alloca | str, address: Node
    ) -> None:
        """The load of a memcpy comes just before its store."""
        if access.opcode == "load":
            self._copied_from = {place: address}
        elif source := self._copied_from.get(place):
            recorder, size = scope.recorder, accessed_type(access).stored_bytes
            distance = recorder.make("sub", address, source)
            meets = memory.overlap(recorder, distance, size, size)
            scope.undefined_where(recorder.and_(meets, recorder.not_(recorder.is_zero(distance))))

    def _check_alloca(self, scope: Scope, access: Instruction, alloca: Alloca) -> Node:
        """Gives whether the access is outside the alloca's lifetime."""
        recorder, name = scope.recorder, self._alloca_of(access) or ""
        dead = recorder.read(alloca.dead) if self._markers(name) else recorder.false
        if access.opcode == "store":
            changes_constant = name[0] == "@" and bool(access.text)  # its filling has no text
            scope.undefined_where(recorder.true if changes_constant else dead)
        is_strict = self.reading.is_after or self.reading.poison_comes_in
        if is_strict and access.alignment > alloca.alignment:
            scope.undefined_where(recorder.true)
        return dead

    def _store_in_parts(
        self, scope: Scope, space: str, address: Node, value: Elements, together: int
    ) -> None:
        if not self.reading.poison_comes_in:
            value = [
                Element(scope.frozen(each, "ir-stored-poison"), scope.recorder.false)
                for each in value
            ]
        bits = scope.packed(value)
        each_byte = recast(scope, value, _row(bits.width // 8, 8))
        starts = [*range(0, len(each_byte), together), len(each_byte)]
        if (
            self.reading.tears and starts[-1] - starts[-2] == 3
        ):  # No instruction stores three bytes.
            starts.insert(-1, starts[-1] - 1)
        for start, end in pairwise(starts):
            marks = [byte.poison for byte in each_byte[start:end]]
            part = scope.recorder.extract(bits, 8 * start, 8 * len(marks))
            scope.recorder.instruction += 1
            self._store(scope, space, _plus(scope, address, start), part, marks)

    def _like_instructions(self, space: str) -> bool:
        """Whether to add the machine's range check, which only matters past what is defined but
        makes the terms equal. gfx8's would also round the address."""
        reading = self.reading
        return space == "lds" and not reading.poison_comes_in and reading.machine.generation > 8

    def _load(self, scope: Scope, space: str, address: Node, size: int) -> Elements:
        recorder = scope.recorder
        if self._like_instructions(space):
            parts = [
                scope.node(
                    "lds_load",
                    Value(_plus(scope, address, start)),
                    8 * min(size - start, WIDEST_ACCESS),
                )
                for start in range(0, size, WIDEST_ACCESS)
            ]
            bits = recorder.concat(*reversed(parts))
        else:
            bits = memory.load(recorder, space, address, 8 * size)
        if not self.reading.poison_comes_in:
            return [Element(scope.in_active_lanes(bits), recorder.false)]
        marks = memory.load_from(
            recorder, recorder.read(poison_bytes(space)), space, address, 8 * size
        )
        return [
            Element(recorder.extract(bits, low, 8), recorder.extract(marks, low, 1))
            for low in range(0, 8 * size, 8)
        ]

    def _store(
        self, scope: Scope, space: str, address: Node, bits: Node, poison: list[Node]
    ) -> None:
        recorder = scope.recorder
        if self._like_instructions(space):
            scope.call("lds_store", Value(address), Value(bits))
            return
        memory.store(recorder, space, address, bits, scope.active)
        if self.reading.poison_comes_in:
            # The same lane must win in both spaces, so the marks take the rank of the data.
            stored, beside = recorder.read(SPACES[space]), poison_bytes(space)
            _, place, _, *how = stored.args
            marks = recorder.concat(*[recorder.resize(each, 8) for each in reversed(poison)])
            operands = (recorder.read(beside), place, marks, *how)
            recorder.write(beside, recorder.apply(stored.op, operands))

    def _atomic(
        self,
        scope: Scope,
        instruction: Instruction,
        space: str,
        address: Node,
        operands: Sequence[Elements],
    ) -> Elements:
        recorder, type_ = scope.recorder, accessed_type(instruction)
        name = f"atomic_{_ATOMICS.get(instruction.detail, instruction.detail or 'cmpswap')}"
        if (
            type_.kind not in ("int", "ptr")
            or "weak" in instruction.flags
            or not scope.definition(name)
        ):
            raise Unsupported(f"this {instruction.opcode} {instruction.detail}".strip())
        values = [scope.frozen(each[0], "ir-stored-poison") for each in operands]

        def update(found: Node, data: Node) -> Node:
            return recorder.resize(scope.node(name, Value(found), Value(data)), found.width)

        data = recorder.concat(*values)
        if self._like_instructions(space):
            found = scope.node("lds_atomic", Value(address), type_.size, name, Value(data))
        else:
            found = memory.atomic(recorder, space, address, data, scope.active, update, type_.size)
        results = [found, recorder.eq(found, values[0])][: len(values)]
        return [Element(each, recorder.false) for each in results]

    def _check_permission(
        self, scope: Scope, access: Instruction, address: Node, space: str
    ) -> None:
        recorder, pointer = scope.recorder, address_of(access)
        size = accessed_type(access).stored_bytes
        kinds = {"load": {"read"}, "store": {"write"}}.get(access.opcode, {"read", "write"})
        bases = self.pointers.bases(pointer)
        allowed = [kinds <= permitted(self.definition, base.kind, base.name) for base in bases]
        if UNKNOWN in bases or len(set(allowed)) > 1:
            self.unchecked |= limits_on_memory(self.definition)
        elif not any(allowed) and pointer.type.space != CONSTANT_SPACE:
            scope.undefined_where(recorder.true)
        if "write" in kinds and pointer.type.space == CONSTANT_SPACE:
            scope.undefined_where(recorder.true)
        self.assume_object(scope, address, size, pointer.type.space)
        if NULL in bases and pointer.type.space == 0 and scope.null_is_outside:
            scope.pass_over("an access through a pointer based on null")
            self.unchecked.add("an access through a pointer that may be based on null")
        if name := self.pointers.sole(pointer, "global"):
            variable, [start] = self.definition.globals[name], self.address_of_global(scope, name)
            # An LDS array of no size gets one at the launch.
            if (
                variable.type.stride
                and not variable.is_declaration
                and start.bits.width == address.width
            ):
                offset = recorder.make("sub", address, start.bits)
                scope.undefined_where(outside(scope, offset, size, variable.type.stride))
        if space == "lds":
            scope.undefined_where(recorder.not_(scope.node("lds_holds", Value(address), 8 * size)))
        if space == "private":
            end = recorder.make("add", recorder.resize(address, 64), recorder.const(size, 64))
            top = recorder.resize(recorder.read(STACK_TOP), 64)
            scope.undefined_where(recorder.compare("ult", top, end))


def _row(count: int, width: int) -> Type:
    return Type("vector", count, (Type("int", width),))


def _plus(scope: Scope, address: Node, offset: int) -> Node:
    recorder = scope.recorder
    return (
        recorder.make("add", address, recorder.const(offset, address.width)) if offset else address
    )


def _whole_bytes(scope: Scope, value: Elements) -> Elements:
    padding = -sum(each.bits.width for each in value) % 8
    if not padding:
        return value
    return [*value, Element(scope.recorder.const(0, padding), scope.any_poison(value))]


def _loaded(scope: Scope, cells: Elements, piece: Type) -> Elements:
    """What was not stored with this type, and so has ones in its padding, is poison."""
    recorder, bits = scope.recorder, scope.packed(cells)
    width = piece.leaf_count * piece.element.size
    value = recast(scope, cells, piece)
    if width == bits.width:
        return value
    dirty = recorder.not_(recorder.is_zero(recorder.extract(bits, width, bits.width - width)))
    return [each._replace(poison=recorder.or_(each.poison, dirty)) for each in value]
