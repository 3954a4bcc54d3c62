"""The types of IR, and where AMDGPU's data layout puts their parts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from smtsem.core.ops import aligned

POINTER_WIDTHS = {0: 64, 1: 64, 3: 32, 4: 64, 5: 32}
"""By address space."""
SPACE_NAMES = {0: "memory", 1: "memory", 3: "lds", 4: "memory", 5: "private"}
"""Flat, global and constant addresses all name global memory."""
CONSTANT_SPACE = 4
LEAF_LIMIT = 4096


@dataclass(frozen=True)
class Type:
    kind: Literal["int", "f", "bf", "ptr", "vector", "array", "struct", "packed"]
    size: int = 0
    """A scalar's bits, or the length of a vector or an array."""
    members: tuple["Type", ...] = ()
    space: int = 0

    def __str__(self) -> str:
        if self.kind == "ptr":
            return f"ptr addrspace({self.space})" if self.space else "ptr"
        if self.is_scalar:
            return f"{'i' if self.kind == 'int' else self.kind}{self.size}"
        members = ", ".join(map(str, self.members))
        return f"<{self.size} x {members}>" if self.size else members and f"{{{members}}}"

    @property
    def is_scalar(self) -> bool:
        return self.kind in ("int", "f", "bf", "ptr")

    @property
    def is_float(self) -> bool:
        return self.kind in ("f", "bf")

    @property
    def element(self) -> "Type":
        """Of a vector; any other type is its own."""
        return self.members[0] if self.kind == "vector" else self

    def shaped(self, element: "Type") -> "Type":
        """`element`, or a vector of them if this is a vector."""
        return Type("vector", self.size, (element,)) if self.kind == "vector" else element

    @property
    def parts(self) -> tuple["Type", ...]:
        return self.members * self.size if self.kind in ("vector", "array") else self.members

    @cached_property
    def leaf_count(self) -> int:
        repeats = self.size if self.kind in ("vector", "array") else 1
        return 1 if self.is_scalar else repeats * sum(each.leaf_count for each in self.members)

    @cached_property
    def leaves(self) -> tuple["Type", ...]:
        """The scalars that a value consists of, in order."""
        if self.is_scalar:
            return (self,)
        return tuple(leaf for part in self.parts for leaf in part.leaves)

    @property
    def stored_bytes(self) -> int:
        if self.is_scalar or self.kind == "vector":
            return -(-self.leaf_count * self.element.size // 8)
        if self.kind == "array":
            return self.size * self.members[0].stride
        end = self.offsets[-1] + self.members[-1].stride if self.members else 0
        return aligned(end, self.alignment)

    @property
    def alignment(self) -> int:
        if self.is_scalar or self.kind == "vector":
            natural = 1 << (self.stored_bytes - 1).bit_length()
            return min(natural, 8) if self.is_scalar else natural
        if self.kind == "packed":
            return 1
        return max((member.alignment for member in self.members), default=1)

    @property
    def stride(self) -> int:
        """The bytes from one value to the next in an array."""
        return aligned(self.stored_bytes, self.alignment)

    @cached_property
    def offsets(self) -> tuple[int, ...]:
        """In bytes, of the parts of a struct or an array."""
        offsets, end = [], 0
        for part in self.parts:
            offsets.append(end if self.kind == "packed" else aligned(end, part.alignment))
            end = offsets[-1] + part.stride
        return tuple(offsets)

    def pieces(self, offset: int = 0) -> list[tuple[int, "Type"]]:
        """The scalars and vectors that a value consists of, each with its offset in bytes."""
        if self.is_scalar or self.kind == "vector":
            return [(offset, self)]
        parts = zip(self.offsets, self.parts, strict=True)
        return [piece for start, part in parts for piece in part.pieces(offset + start)]

    def indexed(self, field: int) -> tuple["Type", int, int]:
        """What an index of getelementptr leads to: a type, a fixed offset, and the index's stride.

        `field` is the index, which only a struct needs to know.
        """
        if self.kind in ("struct", "packed"):
            return self.members[field], self.offsets[field], 0
        return self.members[0], 0, self.members[0].stride

    def member(self, path: tuple[int, ...]) -> tuple[int, "Type"]:
        """The first leaf and the type of what `extractvalue` takes."""
        first, found = 0, self
        for index in path:
            first += sum(part.leaf_count for part in found.parts[:index])
            found = found.parts[index]
        return first, found


VOID = Type("struct")
BOOL = Type("int", 1)
FLOATS = {
    "half": Type("f", 16),
    "bfloat": Type("bf", 16),
    "float": Type("f", 32),
    "double": Type("f", 64),
}
