"""Accesses that IR promises never to overlap, which lets a compiler reorder them.

Each promise sorts accesses into classes. A conflict is a byte that two classes touch, at least one
by writing. To find one, each access leaves its class's tag in a copy of the address space.
"""

from collections.abc import Iterator
from typing import NamedTuple

from smtsem import memory
from smtsem.binding.reading import Excuse
from smtsem.core.locations import SPACES, Location
from smtsem.core.ops import MEMORY_WIDTH, Op, index_width
from smtsem.graph import Node
from smtsem.llvm.ir import Definition, Instruction
from smtsem.llvm.pointers import UNKNOWN, Base, Pointers, accessed_type, address_of
from smtsem.llvm.scope import Scope
from smtsem.llvm.types import CONSTANT_SPACE, SPACE_NAMES
from smtsem.pseudocode.values import Value

_RACE = "race"
_ALL_LANES = 0xFF
_CHAR = '!"omnipotent char"'


class _Marks(NamedTuple):
    promise: str
    space: str

    def of(self, kind: str) -> Location:
        return Location(f".{kind} {self.promise} {self.space}", MEMORY_WIDTH)


class Conflicts:
    def __init__(
        self, definition: Definition, pointers: Pointers, accesses: list[Instruction]
    ) -> None:
        self._pointers = pointers
        self._accesses = accesses
        self._parameters = [each.name for each in definition.parameters]
        self._restricted = {
            Base("parameter", each.name)
            for each in definition.parameters
            if "noalias" in each.attributes
        }
        self._classes: dict[_Marks, dict[Instruction, str]] = {}
        for access in accesses:
            for promise, name in self._classes_of(access):
                marks = _Marks(promise, SPACE_NAMES[address_of(access).type.space])
                self._classes.setdefault(marks, {})[access] = name
        self._classes = {
            marks: members
            for marks, members in self._classes.items()
            if len(set(members.values())) > 1 and any(each.opcode != "load" for each in members)
        }

    def _classes_of(self, access: Instruction) -> Iterator[tuple[str, str]]:
        bases = self._pointers.bases(address_of(access))
        possible = (
            bases | self._pointers.escaped if UNKNOWN in bases else bases
        ) & self._restricted
        if not possible or (len(bases) == 1 and bases == possible):
            yield "noalias", "".join(f"%{base.name}" for base in possible)
        if name := _type_below_char(access):
            yield "tbaa", name
        is_constant = address_of(access).type.space == CONSTANT_SPACE
        if access.opcode != "load":
            yield "constant", "written"
        elif is_constant or "invariant.load" in access.metadata:
            yield "constant", "constant"
        if not {"atomic", "volatile"} & set(access.flags):
            yield _RACE, str(id(access))

    def excuses(self) -> set[Excuse]:
        """Those that could bear on this function."""
        return {"races" if marks.promise == _RACE else "aliasing" for marks in self._classes}

    def promises(self) -> set[str]:
        """What a replacement may not add."""
        found = {
            f"noalias on parameter {self._parameters.index(base.name) + 1}"
            for base in self._restricted
        }
        for access in self._accesses:
            found |= {
                f"!{kind} {' '.join(word for word in tokens if word[0] == '!')}".strip()
                for kind, tokens in access.metadata.items()
                if kind in ("tbaa", "invariant.load", "amdgpu.noclobber")
            }
        return found

    def _watched(self, excuses: frozenset[Excuse]) -> list[_Marks]:
        return [
            m for m in self._classes if ("races" if m.promise == _RACE else "aliasing") in excuses
        ]

    def start(self, scope: Scope, excuses: frozenset[Excuse]) -> None:
        for marks in self._watched(excuses):
            for kind in ("blank", "written", "read"):
                scope.recorder.write(marks.of(kind), scope.recorder.read(SPACES[marks.space]))

    def synchronise(self, scope: Scope, excuses: frozenset[Excuse]) -> None:
        """No access races with one on the other side of a fence or a barrier."""
        for marks in self._watched(excuses):
            for kind in ("written", "read") if marks.promise == _RACE else ():
                scope.recorder.write(marks.of(kind), scope.recorder.read(marks.of("blank")))

    def check(
        self, scope: Scope, access: Instruction, address: Node, excuses: frozenset[Excuse]
    ) -> None:
        recorder, size = scope.recorder, accessed_type(access).stored_bytes
        writes = access.opcode != "load"
        for marks in self._watched(excuses):
            if access not in self._classes[marks]:
                continue
            tag = self._tag(scope, marks, access, address)
            blank, *seen = [
                memory.load_from(
                    recorder, recorder.read(marks.of(kind)), marks.space, address, 8 * size
                )
                for kind in ("blank", "written", "read")[: 2 + writes]
            ]
            for each in seen:
                for byte in scope.split(recorder.make("xor", each, blank), [8] * size):
                    harmless = recorder.or_(recorder.is_zero(byte), recorder.eq(byte, tag))
                    scope.undefined_where(recorder.not_(harmless))
            own = marks.of("written" if writes else "read")
            operands = (
                recorder.read(own),
                memory.full_address(recorder, marks.space, address),
                recorder.make("xor", blank, recorder.concat(*[tag] * size)),
                recorder.const(-1, memory.dwords_in(8 * size)),
                recorder.const(0, index_width(recorder.wave)),
                scope.active,
            )
            recorder.write(
                own, recorder.apply(Op("store", MEMORY_WIDTH, (marks.space, 8 * size)), operands)
            )

    def _tag(self, scope: Scope, marks: _Marks, access: Instruction, address: Node) -> Node:
        recorder, members = scope.recorder, self._classes[marks]
        if marks.promise != _RACE:
            # Classes that share a tag only excuse less.
            return recorder.const(sorted(set(members.values())).index(members[access]) % 255 + 1, 8)
        own = recorder.resize(recorder.make("add", recorder.lane, recorder.const(1, 32)), 8)
        # Lanes that all use one address act as one.
        return recorder.select(
            scope.node("ir_varies", Value(address)), own, recorder.const(_ALL_LANES, 8)
        )


def _type_below_char(access: Instruction) -> str | None:
    """The last name on the way from the access's type up to `char`, which may alias all."""
    tokens, depth, members = access.metadata.get("tbaa", ()), 0, []
    for i, token in enumerate(tokens):
        if token == "{" and not depth:
            members.append(i)
        depth += (token == "{") - (token == "}")
    names = [each for each in tokens[members[1] :] if each[:2] == '!"'] if len(members) > 1 else []
    return names[names.index(_CHAR) - 1] if _CHAR in names[1:] else None
