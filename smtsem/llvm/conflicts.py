"""Finds the accesses that IR promises never to overlap, which lets a compiler reorder them."""

from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import NamedTuple

from smtsem.core.locations import Location
from smtsem.graph import Node
from smtsem.llvm.attributes import ALIAS_METADATA
from smtsem.llvm.ir import Definition, Instruction
from smtsem.llvm.pointers import UNKNOWN, Base, Pointers, accessed_type, address_of
from smtsem.llvm.scope import Scope
from smtsem.llvm.types import CONSTANT_SPACE, SPACE_NAMES
from smtsem.portable.flow import Flow
from smtsem.portable.function import Access, Apart

WIDEST_ACCESS = 16
"""The most bytes that one vector instruction moves for a lane."""
_MOST_ACCESSES = 256
_CHAR = '!"omnipotent char"'


class _Noted(NamedTuple):
    instruction: Instruction
    access: Access
    block: int
    epoch: int
    """The number of fences and barriers before it."""
    classes: dict[str, str]
    """For each kind of promise; accesses of different classes never overlap."""


class Conflicts:
    def __init__(self, definition: Definition, pointers: Pointers) -> None:
        self._pointers = pointers
        self._parameters = [each.name for each in definition.parameters]
        self._restricted = {
            Base("parameter", each.name)
            for each in definition.parameters
            if "noalias" in each.attributes
        }
        self._noted: list[_Noted] = []
        self._epoch = 0

    def synchronise(self) -> None:
        self._epoch += 1

    def note(self, scope: Scope, instruction: Instruction, address: Node, block: int) -> None:
        """Keeps where the access goes. They come in the order in which the wave runs them."""
        name, recorder = f".access {len(self._noted)}", scope.recorder
        access = Access(
            SPACE_NAMES[address_of(instruction).type.space],
            Location(f"{name} address", address.width, varying=True),
            Location(f"{name} enabled", 1, varying=True),
            accessed_type(instruction).stored_bytes,
        )
        recorder.write(access.address, address)
        recorder.write(access.enabled, scope.active)
        self._noted.append(
            _Noted(instruction, access, block, self._epoch, dict(self._classes(instruction)))
        )

    def _classes(self, access: Instruction) -> Iterator[tuple[str, str]]:
        bases = self._pointers.bases(address_of(access))
        reachable = bases | self._pointers.escaped if UNKNOWN in bases else bases
        restricted = reachable & self._restricted
        if not restricted or (len(bases) == 1 and bases == restricted):
            yield "noalias", "".join(f"%{base.name}" for base in restricted)
        if name := _type_below_char(access):
            yield "tbaa", name
        is_constant = address_of(access).type.space == CONSTANT_SPACE
        if access.opcode != "load":
            yield "constant", "no"
        elif is_constant or "invariant.load" in access.metadata:
            yield "constant", "yes"

    def pairs(self, flow: Flow) -> Iterator[Apart]:
        for first, second in combinations_with_replacement(self._noted[:_MOST_ACCESSES], 2):
            a, b, space = first.instruction, second.instruction, first.access.space
            if space != second.access.space or a.opcode == b.opcode == "load":
                continue
            moves = a.opcode != "load"
            if _promised_apart(first, second):
                yield Apart(first.access, second.access, "promised", moves)
            elif space == "private" or first.epoch != second.epoch or not _is_plain(a, b):
                continue
            elif first is second:
                size = first.access.size
                if size > piece_of(a) or size == 3:
                    moves = size > WIDEST_ACCESS or a.alignment < min(size, 4) or size % 4 == 3
                    yield Apart(first.access, second.access, "unordered", moves)
            elif not flow.leads_to(first.block, second.block):
                yield Apart(first.access, second.access, "unordered", True)
            elif self._are_fields(first, second):
                yield Apart(first.access, second.access, "unordered", moves)
            elif b.opcode == "load" and self._place(first) == self._place(second):
                yield Apart(first.access, second.access, "forwarded", False)
            else:
                yield Apart(first.access, second.access, "race", False)

    def store_read_back(self) -> Instruction | None:
        """The store in its block whose value the load that was just noted must find."""
        load = self._noted[-1]
        for earlier in reversed(self._noted[-_MOST_ACCESSES:]):
            store = earlier.instruction
            if (earlier.block, earlier.epoch) != (load.block, load.epoch):
                break
            if store.opcode == "load" or earlier.access.space != load.access.space:
                continue
            if not (_promised_apart(earlier, load) or self._are_fields(earlier, load)):
                fits = store.opcode == "store" and accessed_type(store) == load.instruction.type
                is_same = fits and self._place(earlier) == self._place(load)
                return store if is_same and _is_plain(store, load.instruction) else None
        return None

    def _place(self, noted: _Noted) -> tuple[str, int]:
        return self._pointers.anchor(address_of(noted.instruction))

    def _are_fields(self, first: _Noted, second: _Noted) -> bool:
        """Whether they are separate places at constant distances from one pointer."""
        (root, start), (other_root, other_start) = self._place(first), self._place(second)
        return (
            root == other_root and not -first.access.size < start - other_start < second.access.size
        )

    def promises(self) -> set[str]:
        """What a replacement may not add."""
        found = {f"noalias on {self._described(base)}" for base in self._restricted}
        for each in self._noted:
            metadata, bases = (
                each.instruction.metadata,
                self._pointers.bases(address_of(each.instruction)),
            )
            for kind in metadata.keys() & ALIAS_METADATA:
                names = "".join(f" {word}" for word in metadata[kind] if word[0] == "!")
                found |= {
                    f"!{kind}{names} on an access through {self._described(b)}" for b in bases
                }
        return found

    def _described(self, base: Base) -> str:
        if base.kind == "parameter":
            return f"parameter {self._parameters.index(base.name) + 1}"
        return f"@{base.name}" if base.kind == "global" else "another pointer"


def piece_of(store: Instruction) -> int:
    """The bytes that the machine is sure to write together."""
    return min(4, store.alignment) if _is_plain(store) else accessed_type(store).stored_bytes


def _promised_apart(first: _Noted, second: _Noted) -> bool:
    return any(second.classes.get(kind, name) != name for kind, name in first.classes.items())


def _is_plain(*accesses: Instruction) -> bool:
    return not any({"atomic", "volatile"} & set(each.flags) for each in accesses)


def _type_below_char(access: Instruction) -> str | None:
    """The last name on the way from the access's type up to `char`, which may alias all."""
    tokens, depth, members = access.metadata.get("tbaa", ()), 0, []
    for i, token in enumerate(tokens):
        if token == "{" and not depth:
            members.append(i)
        depth += (token == "{") - (token == "}")
    names = [each for each in tokens[members[1] :] if each[:2] == '!"'] if len(members) > 1 else []
    return names[names.index(_CHAR) - 1] if _CHAR in names[1:] else None
