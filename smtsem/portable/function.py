"""A piece of portable code, as the IR and PTX front ends hand it over.

Its program runs in the lanes of EXEC and leaves EXEC as it found it. It reads its parameters'
locations, the stand-ins below and memory. It writes its results' locations (only active lanes
count), memory, UNDEFINED, and locations of its own, whose names start with `%` or `.`.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from smtsem.core.errors import Position
from smtsem.core.locations import Location
from smtsem.core.ops import MEMORY_WIDTH
from smtsem.core.program import Program
from smtsem.recorder import Recorder

AXES = "xyz"
WORKITEM_ID = tuple(Location(f".workitem_id.{axis}", 32, varying=True) for axis in AXES)
WORKGROUP_ID = tuple(Location(f".workgroup_id.{axis}") for axis in AXES)
WORKGROUP_SIZE = tuple(Location(f".workgroup_size.{axis}") for axis in AXES)
WORKGROUP_COUNT = tuple(Location(f".workgroup_count.{axis}") for axis in AXES)
KERNARG_POINTER = Location(".kernarg_segment_ptr", 64)
DISPATCH_POINTER = Location(".dispatch_ptr", 64)
IMPLICITARG_POINTER = Location(".implicitarg_ptr", 64)
STACK_TOP = Location(".stack_top")
"""Private memory from here up belongs to the function, so no pointer given to it reaches there."""

LARGEST_WORKGROUP = 1024
HAS_ALLOCA = "an alloca"
"""Among the `unchecked` of a function that has one."""
SHADERS = tuple(f"amdgpu_{stage}" for stage in ("vs", "gs", "ps", "cs", "hs", "es", "ls"))
"""The calling conventions of code that the hardware starts, other than kernels."""


def program_of(recorder: Recorder, position: Position) -> Program:
    return Program((recorder.finish().step(position),) if recorder.written else ())


def poison_flag(element: Location) -> Location:
    """Whether an element of a parameter or a result is poison. It is false unless written."""
    return Location(f".is_poison.{element.name}", 1, element.varying)


def poison_bytes(space: str) -> Location:
    """An address space beside `space`, whose bytes are odd where that one's are poison."""
    return Location(f"poison_in_{space}", MEMORY_WIDTH)


class Access(NamedTuple):
    """Where the program has noted the address and the lanes of an access."""

    space: str
    address: Location
    enabled: Location
    size: int


class Apart(NamedTuple):
    """Two accesses, one of which writes, that a compiler may take never to overlap."""

    first: Access
    second: Access
    kind: Literal["promised", "unordered", "forwarded", "race"]
    """The code promises it; or they are in different arms of a branch, or distinct places around
    one pointer, which no order between lanes separates; or the second reads back what the first
    stored; or they are any others."""
    is_often_used: bool
    """Whether compilers are apt to reorder, merge or split them."""

    @property
    def is_race(self) -> bool:
        """Their overlap spoils a counterexample, but no proof assumes it away."""
        return self.kind in ("forwarded", "race")


@dataclass(frozen=True)
class Variable:
    """A parameter or a result."""

    name: str
    """What `bind` calls it: the name in the code, without `%`."""
    elements: tuple[Location, ...]
    """One for a scalar; a vector's lowest comes first. Those of a kernel are uniform."""
    extension: Literal["zero", "sign"] | None = None
    """What a calling convention puts in the rest of the register."""
    in_sgprs: bool = False
    is_float: bool = False
    may_be_poison: bool = False
    """Of a parameter: the caller may pass poison."""
    alignment: int | None = None
    """Of a kernel's parameter, in bytes; by default its size, rounded up to a power of two."""
    aliases: tuple[str, ...] = ()
    """Other names by which `bind` knows it."""
    is_passed: bool = True
    """False for an input that a pixel shader is not given, as it has no use for it."""
    offset: int | None = None
    """Of a kernel's parameter, if it does not just follow the one before."""

    @property
    def width(self) -> int:
        return sum(element.width for element in self.elements)


@dataclass(frozen=True)
class Function:
    """A `fragment` has no signature: its parameters are the names that it reads before writing
    them, its results are the names that it writes, and one name may be both."""

    name: str
    position: Position
    kind: Literal["fragment", "function", "kernel"]
    parameters: tuple[Variable, ...]
    results: tuple[Variable, ...]
    program: Program
    convention: str = "ccc"
    """Of a function, by LLVM's name."""
    workgroup_size: tuple[int, int, int] | None = None
    """The size that a kernel requires."""
    largest_workgroup: int = LARGEST_WORKGROUP
    rules: frozenset[str] = frozenset()
    unused_inputs: frozenset[str] = frozenset()
    """Implicit inputs whose SGPRs are free for parameters, such as `dispatch-ptr`."""
    first_vgpr: int = 0
    """Of a shader's parameters."""
    flat_scratch: bool = False
    """It is compiled to reach its stack without a buffer descriptor, whatever the target."""
    has_dead_end: bool = False
    """Some path is `unreachable`, and a compiler need emit nothing there."""
    unchecked: frozenset[str] = frozenset()
    """Promises and effects that the program does not spell out. A replacement may not add any."""
    cached_loads: frozenset[str] | None = None
    """Of PTX: the kinds of load in it that may see a stale value, or another lane's."""
    ordering: tuple[str, ...] = ()
    """Of IR: its fences and atomic accesses, whose order one wave alone cannot observe."""
    effects: tuple[Variable, ...] = ()
    """Of IR against IR: further results, which record its calls and volatile accesses."""
    inexact: str = ""
    """Something that gives a compiler more freedom than the program shows."""
    apart: tuple[Apart, ...] = ()
