"""Hash-consed graphs of primitive operations: the base of both routines and terms."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import cache, lru_cache, partial, reduce
from operator import attrgetter

from smtsem.core.locations import Location
from smtsem.core.ops import Op, constant, index_width, ones
from smtsem.emulator.arrays import Array, integers
from smtsem.emulator.kernels import kernel

_NEVER_FOLDED = frozenset(["unspecified", "initial", "fapprox"])
_UNIFORM_RESULT = frozenset(["ballot", "store"])
_VARYING_RESULT = frozenset(["table", "lanebit", "unspecified", "in_turn"])
_op = lru_cache(maxsize=1 << 14)(Op)  # several times faster than making one


class Node:
    """Compared by identity. An operand always has a lower index than its user."""

    __slots__ = ("args", "fixed", "index", "name", "op", "value", "varying", "width")

    def __init__(self, op: Op, args: tuple["Node", ...], index: int) -> None:
        self.op = op
        self.args = args
        self.index = index
        self.name = name = op.name
        self.width = op.width
        self.value: int | None = op.params[0] if name == "const" else None
        self.fixed = name == "const" or name == "table"
        self.varying = False
        if name == "input":
            self.varying = op.params[0].varying
        elif name == "gather":
            self.varying = args[1].varying
        elif name in _VARYING_RESULT:
            self.varying = True
        elif name not in _UNIFORM_RESULT:
            for arg in args:
                if arg.varying:
                    self.varying = True
                    break

    @property
    def location(self) -> Location:
        """Of an input."""
        location: Location = self.op.params[0]
        return location

    @property
    def array(self) -> Array:
        """Of a constant or a table."""
        return kernel(self.op)()

    def __repr__(self) -> str:
        operands = " ".join(f"%{arg.index}" for arg in self.args)
        return f"%{self.index} = {self.name}.{self.width}{list(self.op.params[:4])} {operands}"


def cone(roots: Iterable[Node], leaves: Container[Node] = (), most: int = 0) -> list[Node]:
    """All that `roots` depend on, down to and with `leaves`, operands first.

    With `most`, a larger cone is cut off as soon as it has more nodes than that.
    """
    seen = set(roots)
    pending = list(seen)
    while pending and not 0 < most < len(seen):
        node = pending.pop()
        if node not in leaves:
            for arg in node.args:
                if arg not in seen:
                    seen.add(arg)
                    pending.append(arg)
    return sorted(seen, key=attrgetter("index"))


class Where:
    """The nodes that pass a test, as the leaves of a cone."""

    def __init__(self, test: Callable[[Node], bool]) -> None:
        self._test = test

    def __contains__(self, node: object) -> bool:
        return isinstance(node, Node) and self._test(node)


def dependents(nodes: Iterable[Node], sources: set[Node]) -> set[Node]:
    """Those of `nodes`, which come operands first, that are or depend on one of `sources`."""
    found = set(sources)
    for node in nodes:
        if not found.isdisjoint(node.args):
            found.add(node)
    return found


def factors(condition: Node) -> set[Node]:
    """What a tree of `and`s is made of."""
    leaves = Where(lambda node: node.name != "and")
    return {node for node in cone([condition], leaves) if node in leaves}


def placed_parts(node: Node) -> Iterator[tuple[int, Node]]:
    """Each part of a concatenation with its lowest bit, highest part first."""
    low = node.width
    for part in node.args if node.name == "concat" else (node,):
        low -= part.width
        yield low, part


def settled(op: Op, args: tuple[Node, ...]) -> Node | None:
    """The operand that is the result, where a constant leaves no choice."""
    first, last = args[0], args[-1]
    if op.name == "select":
        if first.value is not None:
            return args[1] if first.value else last
        return last if args[1] is last else None
    if op.name == "and" or op.name == "or":
        absorbing = 0 if op.name == "and" else ones(op.width)
        for known, other in ((first, last), (last, first)):
            if known.value == absorbing:
                return known
            if known.value == absorbing ^ ones(op.width):
                return other
    return None


def _fixed(row: tuple[int, ...], width: int) -> Op:
    is_uniform = row.count(row[0]) == len(row)
    return constant(row[0], width) if is_uniform else Op("table", width, row)


@cache
def _lane_numbers(wave: int) -> Op:
    return _fixed(tuple(range(wave)), 32)


def fixed_op(values: Array, width: int) -> Op:
    """The constant or the table that has one wave's values."""
    return _fixed(tuple(integers(values)), width)


@lru_cache(maxsize=1 << 14)
def _folded(op: Op, *operands: Op) -> Op:
    """Kept across graphs, for most of them compute the same lane numbers and patterns."""
    return fixed_op(kernel(op)(*[kernel(operand)() for operand in operands]), op.width)


class Graph:
    """Builds each node once and folds constants. Subclasses add their own `simplify`."""

    def __init__(self, wave: int) -> None:
        self.wave = wave
        self.size = 0
        self._results: dict[tuple[Op, tuple[Node, ...]], Node] = {}
        self._constants: dict[tuple[int, int], Node] = {}
        self.false = self.const(0, 1)
        self.true = self.const(1, 1)
        self.lane = self.apply(_lane_numbers(wave), ())

    def simplify(self, op: Op, args: tuple[Node, ...]) -> Node | None:
        """A node to use in place of a new one."""
        return None

    def apply(self, op: Op, args: tuple[Node, ...]) -> Node:
        node = self._results.get((op, args))
        if node is None:
            if args:
                for arg in args:
                    if not arg.fixed:
                        node = self.simplify(op, args)
                        break
                else:
                    node = self._fold(op, args)
            if node is None:
                node = self.add_node(op, args)
            self._results[op, args] = node
        return node

    def was_asked_for(self, op: Op, args: tuple[Node, ...]) -> bool:
        return (op, args) in self._results

    def add_node(self, op: Op, args: tuple[Node, ...]) -> Node:
        self.size += 1
        return Node(op, args, self.size)

    def _fold(self, op: Op, args: tuple[Node, ...]) -> Node | None:
        if op.name in _NEVER_FOLDED or not op.width or not args[0].width:
            return self.simplify(op, args)
        if op.name == "when":
            return args[1]
        if op.name == "extract" and args[0].value is not None:  # most folds; numpy is slow at them
            return self.const(args[0].value >> op.params[0] & ones(op.width), op.width)
        return settled(op, args) or self.apply(_folded(op, *[arg.op for arg in args]), ())

    def rebuild(self, node: Node, args: tuple[Node, ...]) -> Node:
        """The same operation on other operands."""
        return node if args == node.args else self.apply(node.op, args)

    def const(self, value: int, width: int) -> Node:
        node = self._constants.get((value, width))
        if node is None:
            node = self._constants[value, width] = self.apply(constant(value, width), ())
        return node

    def table(self, values: Iterable[int], width: int) -> Node:
        """A constant for each lane."""
        return self.apply(_fixed(tuple(values), width), ())

    def from_array(self, values: Array, width: int) -> Node:
        return self.apply(fixed_op(values, width), ())

    def input(self, location: Location) -> Node:
        return self.apply(_op("input", location.width, (location,)), ())

    def make(self, name: str, *args: Node) -> Node:
        """An operation without parameters whose result is as wide as its last operand."""
        return self.apply(_op(name, args[-1].width), args)

    def compare(self, name: str, a: Node, b: Node) -> Node:
        return self.apply(_op(name, 1, (a.width,)), (a, b))

    def eq(self, a: Node, b: Node) -> Node:
        return self.compare("eq", a, b)

    def relation(self, symbol: str, a: Node, b: Node, signed: bool = False) -> Node:
        """One of == != < <= > >=."""
        if symbol in (">", "<="):
            a, b = b, a
        name = "eq" if symbol in ("==", "!=") else "slt" if signed else "ult"
        result = self.compare(name, a, b)
        return self.not_(result) if symbol in ("!=", "<=", ">=") else result

    def is_zero(self, value: Node) -> Node:
        return self.eq(value, self.const(0, value.width))

    def not_(self, value: Node) -> Node:
        return self.make("not", value)

    def and_(self, *conditions: Node) -> Node:
        return reduce(partial(self.make, "and"), conditions) if conditions else self.true

    def or_(self, *conditions: Node) -> Node:
        return reduce(partial(self.make, "or"), conditions) if conditions else self.false

    def select(self, condition: Node, if_true: Node, if_false: Node) -> Node:
        return self.make("select", condition, if_true, if_false)

    def pick(self, index: Node, options: Sequence[Node]) -> Node:
        """`options[index]`, where there is an option for each value of the index."""
        for bit in range(index.width):
            test = self.extract(index, bit, 1)
            options = [
                self.select(test, options[i + 1], options[i]) for i in range(0, len(options), 2)
            ]
        return options[0]

    def extract(self, value: Node, low: int, width: int) -> Node:
        if width == value.width:
            return value
        return self.apply(_op("extract", width, (low, value.width)), (value,))

    def concat(self, *parts: Node) -> Node:
        """The highest part comes first."""
        if len(parts) == 1:
            return parts[0]
        widths = tuple([part.width for part in parts])
        return self.apply(_op("concat", sum(widths), widths), parts)

    def insert(self, whole: Node, low: int, field: Node) -> Node:
        high = low + field.width
        above = [self.extract(whole, high, whole.width - high)] if high < whole.width else []
        return self.concat(*above, field, *([self.extract(whole, 0, low)] if low else []))

    def resize(self, value: Node, width: int, signed: bool = False) -> Node:
        if width <= value.width:
            return self.extract(value, 0, width)
        return self.apply(_op("sext" if signed else "zext", width, (value.width,)), (value,))

    def gather(self, value: Node, lane: Node) -> Node:
        """`value` as it is in lane `lane` modulo the wave size."""
        if not value.varying:
            return value
        index = self.resize(lane, index_width(self.wave))
        return self.apply(_op("gather", value.width, (self.wave,)), (value, index))

    def in_first_lane(self, value: Node) -> Node:
        return self.gather(value, self.const(0, 32))

    def ballot(self, condition: Node) -> Node:
        return self.apply(_op("ballot", self.wave), (condition,))

    def lanebit(self, mask: Node) -> Node:
        assert not mask.varying, mask
        return self.apply(_op("lanebit", 1, (mask.width, self.wave)), (mask,))

    def in_all_lanes(self, condition: Node) -> Node:
        if not condition.varying:
            return condition
        return self.eq(self.ballot(condition), self.const(ones(self.wave), self.wave))

    def in_any_lane(self, condition: Node) -> Node:
        return self.not_(self.is_zero(self.ballot(condition))) if condition.varying else condition

    def across_lanes(self, name: str, value: Node) -> Node:
        """All lanes combined by an associative and commutative operation."""
        return self.in_pairs(partial(self.make, name), value)

    def in_pairs(self, combine: Callable[[Node, Node], Node], value: Node) -> Node:
        """Combines neighbouring lanes, then neighbouring pairs, and so on."""
        for bit in range(index_width(self.wave)):
            partner = self.make("xor", self.lane, self.const(1 << bit, 32))
            value = combine(value, self.gather(value, partner))
        return self.in_first_lane(value)
