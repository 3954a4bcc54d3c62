"""A parsed function of IR."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from smtsem.core.errors import Position
from smtsem.llvm.types import VOID, Type

Attributes: TypeAlias = dict[str, tuple[str, ...]]
"""Each name with the tokens of its argument. A string attribute's name keeps its quotes."""


@dataclass
class Operand:
    type: Type
    kind: Literal["local", "global", "bits", "poison", "undef", "parts", "expression"]
    name: str = ""
    bits: int = 0
    """Of each leaf."""
    parts: tuple["Operand", ...] = ()
    expression: "Instruction | None" = None
    attributes: Attributes = field(default_factory=dict)
    referenced: Type | None = None
    """Of a parameter that is `byref`."""


@dataclass(eq=False)
class Instruction:
    opcode: str
    position: Position
    text: str = ""
    name: str = ""
    type: Type = VOID
    operands: list[Operand] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    detail: str = ""
    """A comparison's predicate, a callee, or an atomic operation."""
    labels: list[str] = field(default_factory=list)
    """A phi's blocks, or a terminator's; a switch has its default first."""
    path: tuple[int, ...] = ()
    subject: Type = VOID
    """What an alloca holds, or a getelementptr steps over."""
    alignment: int = 1
    attributes: Attributes = field(default_factory=dict)
    """Of a call's result."""
    metadata: dict[str, tuple[str, ...]] = field(default_factory=dict)
    convention: str = "ccc"
    call_attributes: tuple[str, ...] = ()
    """The tokens of a call's own attribute group."""
    callee_attributes: tuple[str, ...] = ()
    """The tokens of all attributes on the declaration of the function that it calls."""

    @property
    def calls_function(self) -> bool:
        """Whether this is a call, and not of an intrinsic."""
        return self.opcode == "call" and not self.detail.startswith("llvm.")

    def with_expressions(self) -> Iterator["Instruction"]:
        """Itself, and the constant expressions inside its operands."""
        yield self
        pending = list(self.operands)
        while pending:
            operand = pending.pop()
            pending += operand.parts
            if operand.expression:
                yield from operand.expression.with_expressions()

    def calls(self, *intrinsics: str) -> bool:
        """Whether this calls one of some intrinsics, at any type."""
        return self.opcode == "call" and any(
            f"{self.detail}.".startswith(f"llvm.{name}.") for name in intrinsics
        )


@dataclass
class Global:
    type: Type
    space: int
    alignment: int
    is_declaration: bool
    """It is defined elsewhere, and may be larger than its type."""
    may_be_known: bool
    """It is constant, or the module sees all that writes it."""
    initial: Operand | None
    """What a constant is sure to hold."""


@dataclass
class Definition:
    name: str
    position: Position
    convention: str
    result: Type
    result_attributes: Attributes
    parameters: list[Operand]
    attributes: Attributes
    metadata: dict[str, tuple[str, ...]]
    blocks: dict[str, list[Instruction]] = field(default_factory=dict)
    globals: dict[str, Global] = field(default_factory=dict)
    """Those that it uses."""
    promises: set[str] = field(default_factory=set)
    """Those of the functions that were inlined into it."""

    @property
    def is_kernel(self) -> bool:
        return self.convention in ("amdgpu_kernel", "ptx_kernel", "spir_kernel")

    def instructions(self) -> list[Instruction]:
        return [instruction for block in self.blocks.values() for instruction in block]

    def setting(self, name: str) -> str | None:
        """The value of a string attribute."""
        tokens = self.attributes.get(f'"{name}"')
        return None if tokens is None else "".join(tokens).strip('"')
