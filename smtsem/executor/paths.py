"""The conditions under which code runs, kept as a tree so that a join undoes a branch."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Generic, NamedTuple

from smtsem.core.ops import Op, constant
from smtsem.executor.state import Domain, State, V

AND, OR, NOT = Op("and", 1), Op("or", 1), Op("not", 1)


@dataclass(frozen=True, eq=False)
class Path(Generic[V]):
    condition: V
    parent: "Path[V] | None"
    own: V
    """What the condition adds to the parent's."""
    share: Fraction
    """A branch halves it and a join adds it up, so parts that make a whole have its share."""
    depth: int

    @staticmethod
    def always(domain: Domain[V]) -> "Path[V]":
        true = domain.apply(constant(1, 1), ())
        return Path(true, None, true, Fraction(1), 0)

    def part(self, domain: Domain[V], own: V, share: Fraction | None = None) -> "Path[V]":
        """One way of a branch, or with `share` several that have met."""
        condition = domain.apply(AND, (self.condition, own))
        return Path(condition, self, own, share or self.share / 2, self.depth + 1)


class Arrival(NamedTuple, Generic[V]):
    """The state in which a block is reached. Arrivals that wait at one time never overlap."""

    path: Path[V]
    state: State[V]

    def joined(self, other: "Arrival[V]") -> "Arrival[V]":
        domain = self.state.domain
        fork = _last_in_common(self.path, other.path)
        mine, share = _since(domain, fork, self.path), self.path.share + other.path.share
        state = self.state.joined(mine, other.state)
        if share == fork.share:
            return Arrival(fork, state)
        either = domain.apply(OR, (mine, _since(domain, fork, other.path)))
        return Arrival(fork.part(domain, either, share), state)


def met(arrivals: list[Arrival[V]]) -> Arrival[V]:
    """Joined from the latest branch back, so that each select has just its branch's condition."""
    *others, arrival = sorted(arrivals, key=lambda each: each.path.depth)
    for other in reversed(others):
        arrival = other.joined(arrival)
    return arrival


def _last_in_common(a: Path[V], b: Path[V]) -> Path[V]:
    while a is not b:
        deeper, b = (a, b) if a.depth >= b.depth else (b, a)
        assert deeper.parent
        a = deeper.parent
    return a


def _since(domain: Domain[V], fork: Path[V], path: Path[V]) -> V:
    """The condition of `path`, for use where that of `fork` holds."""
    if fork.parent is None:
        return path.condition
    added = []
    while path is not fork and path.parent:
        added.append(path.own)
        path = path.parent
    condition = added.pop()
    while added:
        condition = domain.apply(AND, (condition, added.pop()))
    return condition
