"""Atomics whose lanes cannot collide, or whose updates commute."""

from smtsem.core.ops import ACCUMULATING, Op, identity, index_width, ones
from smtsem.graph import Node
from smtsem.memory import Update
from smtsem.terms.base import Rewriter
from smtsem.terms.memory_aliasing import Aliasing
from smtsem.terms.memory_stores import Write


def combiner(update: Update) -> str | None:
    """The operation that sums up several lanes' data for this update, if there is one."""
    if len(update.code) != 1 or update.result != 2:
        return None
    op, operands = update.code[0]
    return op.name if op.name in ACCUMULATING and set(operands) == {0, 1} else None


class Atomics:
    def __init__(self, aliasing: Aliasing) -> None:
        self.terms = aliasing.terms
        self.aliasing = aliasing
        self._commuting: dict[tuple[Node, ...], tuple[Op, tuple[Node, ...]]] = {}

    def in_turn(self, op: Op, args: tuple[Node, ...]) -> Node | None:
        terms, aliasing, update = self.terms, self.aliasing, op.params[0]
        loaded, address, data, rank, enabled = args
        nothing = terms.const(0, op.width)
        if not aliasing.possible_lanes(enabled):
            return nothing
        if update == Update(((Op("sub", op.width), (0, 1)),), 2):
            adding = Update(((Op("add", op.width), (0, 1)),), 2)
            operands = (loaded, address, terms.make("sub", nothing, data), rank, enabled)
            return terms.apply(op._replace(params=(adding, terms.wave)), operands)
        space = "memory" if address.width == 64 else "lds"
        access = aliasing.access(aliasing.span(space, address, 1), enabled)
        if aliasing.lanes_are_apart(access, insist=not address.varying):
            return terms.select(enabled, loaded, nothing)
        name = combiner(update)
        if name is None:
            return None
        self._commuting[address, rank, enabled] = op, args
        if address.varying or loaded.varying or rank.varying:
            return None
        earlier = _of_earlier_lanes(terms, name, data, enabled)
        return terms.select(enabled, update.apply(terms.apply, loaded, earlier), nothing)

    def in_any_order(self, write: Write) -> Write:
        """The store; if it ends an atomic whose updates commute, without its order of lanes."""
        terms, turn = self.terms, self._commuting.get((write.address, write.rank, write.enabled))
        if turn is None:
            return write
        op, (loaded, address, data, rank, enabled) = turn
        update: Update = op.params[0]

        def left_by(order: Node) -> Node:
            found = terms.apply(op, (loaded, address, data, order, enabled))
            return update.apply(terms.apply, terms.make("when", enabled, found), data)

        if left_by(rank) is not write.value:
            return write
        if not (address.varying or loaded.varying):
            total = _of_all(terms, str(combiner(update)), data, enabled)
            return write._replace(value=update.apply(terms.apply, loaded, total))
        span = self.aliasing.span(write.space, address, write.size)
        if not self.aliasing.lanes_never_straddle(self.aliasing.access(span, enabled), 1):
            return write
        by_number = terms.const(0, rank.width)
        return write._replace(value=left_by(by_number), rank=by_number)


def masked(terms: Rewriter, name: str, data: Node, enabled: Node) -> Node:
    return terms.select(enabled, data, terms.const(identity(name, data.width), data.width))


def _repeated(terms: Rewriter, name: str, data: Node, lanes: Node) -> Node:
    """Uniform data, once for each bit of a mask."""
    count = terms.resize(terms.make("popcount", lanes), data.width)
    if name == "add":
        return terms.make("mul", data, count)
    counts = terms.extract(count, 0, 1) if name == "xor" else terms.not_(terms.is_zero(lanes))
    return masked(terms, name, data, counts)


def _of_all(terms: Rewriter, name: str, data: Node, enabled: Node) -> Node:
    """For use where some lane is enabled."""
    if data.varying:
        return terms.across_lanes(name, masked(terms, name, data, enabled))
    return _repeated(terms, name, data, terms.ballot(enabled)) if name in ("add", "xor") else data


def _of_earlier_lanes(terms: Rewriter, name: str, data: Node, enabled: Node) -> Node:
    lanes = range(terms.wave)
    if not data.varying:
        below = terms.table([ones(lane) for lane in lanes], terms.wave)
        return _repeated(terms, name, data, terms.make("and", terms.ballot(enabled), below))

    def shifted(value: Node, distance: int) -> Node:
        source = terms.table([max(lane - distance, 0) for lane in lanes], 32)
        exists = terms.table([int(lane >= distance) for lane in lanes], 1)
        return masked(terms, name, terms.gather(value, source), exists)

    total = shifted(masked(terms, name, data, enabled), 1)
    for step in range(index_width(terms.wave)):
        total = terms.make(name, total, shifted(total, 1 << step))
    return total
