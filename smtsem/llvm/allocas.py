"""Allocas, held as registers of the lane: they are no part of the memory that is compared."""

from math import gcd

from smtsem.core.errors import Unsupported
from smtsem.core.locations import Location
from smtsem.graph import Node
from smtsem.llvm.ir import Instruction
from smtsem.llvm.operations import chosen
from smtsem.llvm.pointers import accessed_type
from smtsem.llvm.scope import Element, Elements, Scope

START = 1 << 20
"""The address that every alloca seems to have."""
CELL_LIMIT = 1024
_WIDEST_CELL = 4


class Alloca:
    """A row of cells, so small that each element of each access covers whole ones."""

    def __init__(self, instruction: Instruction, accesses: list[Instruction]) -> None:
        if any(count.kind != "bits" for count in instruction.operands):
            raise Unsupported("an alloca whose size is not constant")
        count = instruction.operands[0].bits if instruction.operands else 1
        self.size = instruction.subject.stride * count
        self.alignment = instruction.alignment
        self.dead = Location(f".%{instruction.name} is dead", 1, varying=True)
        """It is outside its lifetime."""
        self.cell = gcd(_WIDEST_CELL, self.size)
        for access in accesses:
            for offset, piece in accessed_type(access).pieces():
                element = piece.element.size // 8 if piece.element.size % 8 == 0 else 1
                self.cell = gcd(self.cell, access.alignment, offset, element)
        if self.size > CELL_LIMIT * self.cell:
            raise Unsupported(f"an alloca of more than {CELL_LIMIT} words or bytes")
        self._cells = [
            (
                Location(f".%{instruction.name} cell {i}", 8 * self.cell, varying=True),
                Location(f".%{instruction.name} cell {i} poison", 1, varying=True),
            )
            for i in range(self.size // self.cell)
        ]

    def clear(self, scope: Scope) -> None:
        recorder = scope.recorder
        for i, (bits, _) in enumerate(self._cells):
            junk = recorder.unspecified("ir-undef", recorder.const(0, bits.width), recorder.false)
            self._write(scope, i, scope.active, Element(junk, recorder.false))

    def set_dead(self, scope: Scope, is_dead: bool) -> None:
        recorder = scope.recorder
        recorder.write_all([self.dead], recorder.const(is_dead, 1), scope.active)

    def load(self, scope: Scope, address: Node, size: int) -> Elements:
        count = size // self.cell
        found = [Element(scope.recorder.const(0, 8 * self.cell), scope.recorder.true)] * count
        for order, (first, hit) in enumerate(self._places(scope, address, size)):
            here = [self._read(scope, first + i) for i in range(count)]
            found = (
                [chosen(scope, hit, *pair) for pair in zip(here, found, strict=True)]
                if order
                else here
            )
        return found

    def store(self, scope: Scope, address: Node, cells: Elements, masked: bool) -> None:
        """Without `masked`, every lane that runs the function runs this store."""
        for first, hit in self._places(scope, address, len(cells) * self.cell):
            enabled = scope.recorder.and_(scope.active, hit) if masked else hit
            for i, cell in enumerate(cells):
                self._write(scope, first + i, enabled, cell)

    def _places(self, scope: Scope, address: Node, size: int) -> list[tuple[int, Node]]:
        """Each cell at which an access may start, with the condition that it does."""
        recorder = scope.recorder
        offset = recorder.make("sub", address, recorder.const(START, address.width))
        scope.undefined_where(outside(scope, offset, size, self.size))
        starts = range(0, self.size - size + 1, self.cell)
        if offset.value is not None:
            return [(offset.value // self.cell, recorder.true)] if offset.value in starts else []
        return [
            (start // self.cell, recorder.eq(offset, recorder.const(start, offset.width)))
            for start in starts
        ]

    def _read(self, scope: Scope, index: int) -> Element:
        bits, poison = self._cells[index]
        return Element(scope.recorder.read(bits), scope.recorder.read(poison))

    def _write(self, scope: Scope, index: int, enabled: Node, cell: Element) -> None:
        bits, poison = self._cells[index]
        merged = chosen(scope, enabled, cell, self._read(scope, index))
        scope.recorder.write(bits, merged.bits)
        scope.recorder.write(poison, merged.poison)


def outside(scope: Scope, offset: Node, size: int, object_size: int) -> Node:
    recorder = scope.recorder
    if size > object_size:
        return recorder.true
    return recorder.compare("ult", recorder.const(object_size - size, offset.width), offset)
