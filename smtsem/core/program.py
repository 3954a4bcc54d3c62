"""What every front end produces: steps, each a routine of primitive operations with operands."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

from smtsem.core.errors import Position
from smtsem.core.locations import Location
from smtsem.core.ops import Op


class Entry(NamedTuple):
    """What a location held on entry."""

    location: Location


@dataclass(frozen=True, eq=False)
class Routine:
    """Straight-line code over numbered slots: the inputs first, then one for each operation."""

    inputs: tuple[Location, ...]
    code: tuple[tuple[Op, tuple[int, ...]], ...]
    outputs: tuple[Location, ...]
    results: tuple[int, ...]
    """The slot of each output."""
    rules: tuple[tuple[str, int], ...] = ()
    """Named rules, each with the slot of the condition under which it is leaned on."""

    def step(
        self,
        position: Position,
        text: str = "",
        operands: Mapping[Location, "Operand"] | None = None,
        target: int | None = None,
        detail: object = None,
    ) -> "Step":
        """This routine with its stand-ins replaced by `operands`; the rest mean themselves."""
        bound = operands or {}
        reads = tuple([bound.get(port, port) for port in self.inputs])
        writes = tuple([bound.get(port, port) for port in self.outputs])
        return Step(self, reads, writes, position, text, target, detail)  # type: ignore[arg-type]


Operand: TypeAlias = Location | Op | Entry | Routine
"""An Op is a constant or a table. A Routine has one output, computed from the current state."""


class Step(NamedTuple):
    """One instruction. All reads happen before the writes, which happen in order."""

    routine: Routine
    reads: tuple[Operand, ...]
    writes: tuple[Location, ...]
    position: Position
    text: str = ""
    target: int | None = None
    """The index of the step to jump to if TAKEN is written true. One past the last step exits."""
    detail: object = None
    """The front end's own record of the instruction."""

    def locations_read(self) -> Iterator[Location]:
        """Of the current state, also by way of an operand that is computed."""
        for operand in self.reads:
            if isinstance(operand, Routine):
                yield from operand.inputs
            elif isinstance(operand, Location):
                yield operand

    def also_writing(self, noted: Mapping[Location, int]) -> "Step":
        """This step, made to write each location too, with the value that its routine has there."""
        routine = replace(
            self.routine,
            outputs=(*self.routine.outputs, *noted),
            results=(*self.routine.results, *noted.values()),
        )
        return self._replace(routine=routine, writes=(*self.writes, *noted))


@dataclass(frozen=True, eq=False)
class Program:
    steps: tuple[Step, ...] = ()

    def read(self) -> set[Location]:
        return {location for step in self.steps for location in step.locations_read()}

    def written(self) -> set[Location]:
        return {location for step in self.steps for location in step.writes}

    def then(self, other: "Program") -> "Program":
        """This program, and after its exit `other`."""
        shift = len(self.steps)
        moved = (
            s if s.target is None else s._replace(target=s.target + shift) for s in other.steps
        )
        return Program((*self.steps, *moved))
