"""Where a calling convention, or `bind`, puts each parameter and result."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice
from typing import NamedTuple, TypeAlias

from smtsem.core.errors import InputError, Position, Unsupported, suggestion
from smtsem.core.locations import FLAT_SCRATCH, SPACES, Location, locations_named, register
from smtsem.core.targets import Machine
from smtsem.portable.function import SHADERS, Function, Variable

STACK_DESCRIPTOR = range(4)
"""The SGPRs in which a function is given the buffer descriptor of its stack."""
_ORDINARY = ("ccc", "fastcc", "coldcc")
_IMPLICIT_SGPRS = {
    "dispatch-ptr": (4, 5), "queue-ptr": (6, 7), "implicitarg-ptr": (8, 9), "dispatch-id": (10, 11),
    "workgroup-id-x": (12,), "workgroup-id-y": (13,), "workgroup-id-z": (14,),
    "lds-kernel-id": (15,),
}  # fmt: skip

Word: TypeAlias = Location | int
"""A register, or an offset in bytes from the stack pointer."""


class Field(NamedTuple):
    """Some elements of a variable, lowest first, packed into the low bits of some words."""

    elements: tuple[Location, ...]
    words: tuple[Word, ...]


@dataclass(frozen=True)
class Placement:
    variable: Variable
    fields: tuple[Field, ...]

    @property
    def registers(self) -> list[Location]:
        return [word for each in self.fields for word in each.words if isinstance(word, Location)]


def stack_is_buffer(function: Function, machine: Machine) -> bool:
    """Whether the stack is reached through a buffer descriptor."""
    is_architected = machine.generation >= 11 or machine.target in ("gfx942", "gfx950")
    return not (is_architected or function.flat_scratch)


def preserved(function: Function, machine: Machine) -> set[Location]:
    """The registers that a callee must leave as they were, in all lanes."""
    if function.convention == "amdgpu_gfx":
        sgprs = [*range(4, 34), *range(64, 106)]
    else:
        sgprs = [*range(30, 40), *(n for n in range(48, 96) if not n & 8), *range(96, 106)]
    if stack_is_buffer(function, machine):
        sgprs += STACK_DESCRIPTOR
    return {
        *(register("s", n) for n in sgprs),
        *(register("ttmp", n) for n in range(16)),
        *FLAT_SCRATCH,
        *(register("v", n) for n in range(40, 256) if n & 8),
        *(register("a", n) for n in range(32, 256) if machine.target != "gfx908"),
    }


def by_convention(function: Function, machine: Machine) -> tuple[list[Placement], list[Placement]]:
    """The parameters and the results."""
    convention = function.convention
    if convention in SHADERS:
        sgprs, vgprs = _bank("s", range(44)), _bank("v", range(function.first_vgpr, 136))
        passed = [each for each in function.parameters if each.is_passed]
        parameters = [_placed(p, sgprs if p.in_sgprs else vgprs) for p in passed]
        sgprs, vgprs = _bank("s", range(44)), _bank("v", range(136))
        return parameters, [_placed(r, vgprs if r.is_float else sgprs) for r in function.results]
    stack = count(0, 4)
    if convention == "amdgpu_gfx":
        vgprs, results = chain(_bank("v", range(32)), stack), _bank("v", range(136))
        sgprs = chain(_bank("s", range(4, 30)), stack)
    elif convention in _ORDINARY:
        # v31 holds the work-item ids.
        vgprs, results = chain(_bank("v", range(31)), stack), _bank("v", range(32))
        sgprs = chain(_bank("s", _free_sgprs(function, machine)), vgprs)
    else:
        raise Unsupported(f"the calling convention {convention}", function.position)
    parameters = [_placed(p, sgprs if p.in_sgprs else vgprs) for p in function.parameters]
    return parameters, [_placed(result, results) for result in function.results]


def _free_sgprs(function: Function, machine: Machine) -> list[int]:
    taken = set(STACK_DESCRIPTOR) if stack_is_buffer(function, machine) else set()
    for name, numbers in _IMPLICIT_SGPRS.items():
        if name not in function.unused_inputs:
            taken.update(numbers)
    return [number for number in range(30) if number not in taken]


def _bank(name: str, numbers: Sequence[int]) -> Iterator[Word]:
    return (register(name, number) for number in numbers)


def _placed(variable: Variable, words: Iterator[Word]) -> Placement:
    """Elements of 16 bits share a word in pairs. Any other starts a word of its own."""
    elements, fields = variable.elements, []
    together = 2 if elements[0].width == 16 else 1
    for first in range(0, len(elements), together):
        needed = -(-elements[first].width // 32)
        taken = tuple(islice(words, needed))
        if len(taken) < needed:
            raise Unsupported(f"{variable.name} does not fit in the convention's registers")
        fields.append(Field(elements[first : first + together], taken))
    return Placement(variable, tuple(fields))


def by_bind(
    variables: Sequence[Variable], bind: Mapping[str, str], wave: int, position: Position
) -> dict[Variable, Placement]:
    """The placements of those variables that `bind` names."""
    placements = {}
    for key, text in bind.items():
        for variable in variables:
            if key.removeprefix("%") not in (variable.name, *variable.aliases):
                continue
            words = locations_named(text, wave, position)
            if words[0] in SPACES.values() or not _fits(variable, words, wave):
                message = f"{key} has {variable.width} bits, so {text} cannot hold it"
                raise InputError(message, position)
            placements[variable] = Placement(variable, (Field(variable.elements, words),))
    return placements


def is_lane_mask(field: Field) -> bool:
    """Whether each lane has its one bit in a scalar register."""
    word = field.words[0]
    in_scalar = isinstance(word, Location) and not word.varying and word.width > 1
    return in_scalar and [(each.width, each.varying) for each in field.elements] == [(1, True)]


def _fits(variable: Variable, words: tuple[Location, ...], wave: int) -> bool:
    room = sum(word.width for word in words)
    if is_lane_mask(Field(variable.elements, words)):
        return room == wave
    return room - 32 < variable.width <= room


def check_names(bind: Mapping[str, str], known: Sequence[str], position: Position) -> None:
    for key in bind:
        if (name := key.removeprefix("%")) not in known:
            hint = suggestion(name, known) or f"; its names are {', '.join(known) or 'none'}"
            raise InputError(
                f"bind names {key!r}, which the code does not take or give{hint}", position
            )
