"""A wave's state, over any value domain."""

from typing import Generic, Protocol, TypeVar

from smtsem.core.locations import ACTIVE, EXEC_HI, EXEC_LO, Location
from smtsem.core.ops import Op, constant

V = TypeVar("V")


class Domain(Protocol[V]):
    wave: int

    def apply(self, op: Op, args: tuple[V, ...]) -> V: ...

    def input(self, location: Location) -> V:
        """What a location holds on entry."""

    def choose(self, choice: Location, likely: V) -> V:
        """An unspecified value."""

    def truth(self, condition: V) -> bool | None:
        """The condition's value, if that is the same in all lanes of all waves."""

    def is_symbolic(self, value: V) -> bool: ...


class State(Generic[V]):
    def __init__(self, domain: Domain[V], values: dict[Location, V] | None = None) -> None:
        self.domain = domain
        self.values = values or {}
        """The locations that were written."""

    def copy(self) -> "State[V]":
        return State(self.domain, self.values.copy())

    def read(self, location: Location) -> V:
        value = self.values.get(location)
        if value is not None:
            return value
        domain = self.domain
        if location == ACTIVE:
            mask = self.read(EXEC_LO)
            if domain.wave == 64:
                mask = domain.apply(Op("concat", 64, (32, 32)), (self.read(EXEC_HI), mask))
            active = domain.apply(Op("lanebit", 1, (domain.wave, domain.wave)), (mask,))
            self.values[ACTIVE] = active
            return active
        if location.is_bookkeeping:
            return domain.apply(constant(0, location.width), ())
        return domain.input(location)

    def write(self, location: Location, value: V) -> None:
        self.values[location] = value
        if location.name.startswith("exec_"):
            self.values.pop(ACTIVE, None)

    def joined(self, condition: V, other: "State[V]") -> "State[V]":
        """This state where `condition` holds, and `other` elsewhere."""
        values = {}
        for location in self.values | other.values:
            if location != ACTIVE:
                mine, theirs = self.read(location), other.read(location)
                if mine is not theirs:
                    select = Op("select", location.width)
                    mine = self.domain.apply(select, (condition, mine, theirs))
                values[location] = mine
        return State(self.domain, values)
