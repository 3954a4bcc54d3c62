"""Memory as a chain of stores in a normal form.

A store is cut into dwords where that changes nothing, loses its rank if its lanes cannot collide,
and sinks below the stores that it cannot overlap until the chain is in the order in which their
places were first met. What these rules cannot resolve stays as it is, so the chain grows linearly.
"""

from collections.abc import Hashable

from smtsem.core.ops import Op, ones
from smtsem.graph import Node
from smtsem.memory import SAME_MEMORY
from smtsem.terms.base import Rewriter
from smtsem.terms.masks import decided
from smtsem.terms.memory_aliasing import Access, Aliasing
from smtsem.terms.memory_atomics import Atomics
from smtsem.terms.memory_loads import Loads
from smtsem.terms.memory_places import Place
from smtsem.terms.memory_stores import Stored, Write, since_common


class Memories:
    """The rules for the memory operations of one store of terms."""

    def __init__(self, terms: Rewriter) -> None:
        self.terms = terms
        self.aliasing = Aliasing(terms)
        self._stored: dict[Node, Stored] = {}
        self._first_met: dict[Hashable, int] = {}
        self._orders: dict[Place, tuple[int, int]] = {}
        self.loads = Loads(self.aliasing, self.stored)
        self._atomics = Atomics(self.aliasing)

    def rewrite(self, op: Op, args: tuple[Node, ...]) -> Node | None:
        if op.name == "load":
            return self.loads.load(op, *args)
        if op.name == "store":
            return self.store(args[0], Write.from_operands(op, args))
        if op.name == "in_turn":
            found = self._atomics.in_turn(op, args)
            if found is None:
                self.terms.ranked.append((args[3], args[1], op.width // 8))
            return found
        if op.name == "select":
            return self._either(*args)
        a, b = args
        if a.index > b.index:
            return self.terms.apply(SAME_MEMORY, (b, a))
        return self.terms.true if a is b else None

    def stored(self, store: Node) -> Stored:
        if store not in self._stored:
            write = Write.of(store)
            access = self.access(write)
            self._stored[store] = Stored(write, access, self.aliasing.lanes_are_apart(access))
        return self._stored[store]

    def access(self, write: Write) -> Access:
        span = self.aliasing.span(write.space, write.address, write.size)
        return self.aliasing.access(span, write.enabled)

    def store(self, memory: Node, write: Write) -> Node:
        terms = self.terms
        if write.dwords.width == 1:
            write = write._replace(
                dwords=terms.true, enabled=terms.and_(write.enabled, write.dwords)
            )
        if not self.aliasing.possible_lanes(write.enabled) or write.dwords.value == 0:
            return memory
        write = self._atomics.in_any_order(write)
        value = terms.make("when", write.enabled, write.value)
        write = write._replace(value=value)
        access = self.access(write)
        if write.is_uniform:
            enabled = self._in_some_lane(write.enabled)
            write = write._replace(rank=terms.const(0, write.rank.width), enabled=enabled)
            access = self.access(write)
        elif self.aliasing.lanes_are_apart(access):
            write = write._replace(rank=terms.const(0, write.rank.width))
        if write.size > 4 and self.aliasing.lanes_never_straddle(access, 4):
            for start in range(0, write.size, 4):
                memory = self.store(memory, self._dword(write, start))
            return memory
        if self.loads.is_load_of(value, memory, write.space, write.address):
            return memory
        if write.rank.name == "input":
            terms.ranked.append((write.rank, write.address, write.size))
        return self._sunk(memory, write, access)

    def _in_some_lane(self, enabled: Node) -> Node:
        """Compilers pick the first active lane to act for all, and there is one if any is."""
        terms, acts = self.terms, self.terms.in_any_lane(enabled)
        for wider in enabled.args if enabled.name == "and" and enabled.varying else ():
            if terms.is_impossible(terms.and_(terms.in_any_lane(wider), terms.not_(acts))):
                return terms.in_any_lane(wider)
        return acts

    def _dword(self, write: Write, start: int) -> Write:
        terms, size = self.terms, min(4, write.size - start)
        span = self.aliasing.span(write.space, write.address, write.size).part(start, size)
        return write._replace(
            address=span.first_byte(terms),
            value=terms.extract(write.value, 8 * start, 8 * size),
            dwords=terms.extract(write.dwords, start // 4, 1),
        )

    def _order(self, access: Access) -> tuple[int, int]:
        """The parts of one dword come next to each other, where they can merge."""
        place = access.span.place
        if (order := self._orders.get(place)) is None:
            dword = place.moved(-(place.offset % 4))
            rank = self._first_met.setdefault(dword, len(self._first_met))
            order = self._orders[place] = rank, place.offset % 4
        return order

    def _sunk(self, memory: Node, write: Write, access: Access) -> Node:
        order, above = self._order(access), []
        while memory.name == "store":
            passed, below, _ = self.stored(memory)
            if self._order(below) <= order or not self.aliasing.are_disjoint(access, below):
                break
            above.append(passed)
            memory = memory.args[0]
        merged = self._merged(memory, write, access) if memory.name == "store" else None
        memory = self.store(memory.args[0], merged) if merged else write.onto(self.terms, memory)
        for each in reversed(above):
            may_merge = merged and each.size < 4
            memory = self.store(memory, each) if may_merge else each.onto(self.terms, memory)
        return memory

    def _merged(self, store: Node, new: Write, access: Access) -> Write | None:
        """One store that does what `store` and then `new` do."""
        terms, (old, below, apart) = self.terms, self.stored(store)
        if old.size == new.size and old.address is new.address:
            covers = new.dwords is old.dwords or new.dwords.value == ones(new.dwords.width)
            if covers and decided(terms, old.enabled, new.enabled):
                return new
            if apart and new.size <= 4:
                enabled = terms.or_(old.enabled, new.enabled)
                both = new._replace(
                    value=terms.select(new.enabled, new.value, old.value), enabled=enabled
                )
                return both if self.aliasing.lanes_are_apart(self.access(both)) else None
        if old.size + new.size > 4 or (old.rank, old.enabled) != (new.rank, new.enabled):
            return None
        for (low, low_span), (high, high_span) in (
            ((old, below.span), (new, access.span)),
            ((new, access.span), (old, below.span)),
        ):
            follows = low_span.part(low.size, high.size).key == high_span.key
            in_one_dword = low_span.place.offset % 4 + low.size + high.size <= 4
            if follows and in_one_dword and self.aliasing.are_disjoint(access, below):
                return low._replace(value=terms.concat(high.value, low.value))
        return None

    def _either(self, condition: Node, a: Node, b: Node) -> Node | None:
        """Two ways' stores as one chain, in which each is enabled only on its own way."""
        if condition.varying:
            return None
        common, ours, theirs = since_common(a, b)
        if common is None:
            return None
        terms = self.terms
        theirs_left = [self._slot(each) for each in theirs]
        for write in ours:
            slot = self._slot(write)
            if slot not in theirs_left:
                common = self.store(common, self._only_if(condition, write))
                continue
            place = theirs_left.index(slot)
            for each in theirs[:place]:
                common = self.store(common, self._only_if(terms.not_(condition), each))
            pairs = zip(write[1:], theirs[place][1:], strict=True)
            chosen = [terms.select(condition, x, y) for x, y in pairs]
            common = self.store(common, Write(write.space, *chosen))
            del theirs[: place + 1], theirs_left[: place + 1]
        for each in theirs:
            common = self.store(common, self._only_if(terms.not_(condition), each))
        return common

    def _slot(self, write: Write) -> tuple[Node, int]:
        return write.address, write.size

    def _only_if(self, condition: Node, write: Write) -> Write:
        if decided(self.terms, write.enabled, condition):
            return write
        return write._replace(enabled=self.terms.and_(write.enabled, condition))
