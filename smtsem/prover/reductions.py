"""Reductions, scans and shuffles, which no SAT solver can compare.

Under an associative and commutative operation, each lane of a result is some leaves combined. Both
sides are opened from the top, keeping for each node how often each of its lanes counts toward each
lane of each side. They are equal if those counts agree at the leaves.
"""

import heapq

import numpy as np

from smtsem.core.ops import ACCUMULATING, IDEMPOTENT, MOVES_BITS, Op, identity, ones
from smtsem.emulator.arrays import Array, convert, row
from smtsem.emulator.kernels import kernel
from smtsem.graph import Node
from smtsem.prover.bit_counts import Counted, as_lane_sum
from smtsem.prover.reduction_laws import as_mirror, as_multiple, lane_by_lane
from smtsem.terms import Terms
from smtsem.terms.moves import lanes_read, ungathered

_OPERATIONS = ("mul", *ACCUMULATING)
_MOST_NODES = 2000
_FEWEST_LANE_READS = 3
_EXACT_COUNTS = 2.0**35
"""Such counts stay exact as floats, when summed over all lanes and nodes."""


def routes(node: Node) -> bool:
    """Whether the node only moves values between lanes, in a fixed pattern."""
    return node.name in ("gather", "select") and node.args[node.name == "gather"].fixed


def _is_counted_once(leaf: Node) -> bool:
    """Constant and uniform leaves are summed at the end, and others may be made again."""
    return leaf.varying and not leaf.fixed and leaf.name not in ("select", *MOVES_BITS)


def _sent_back(matrix: Array, index: Node) -> Array:
    """Each row added to that of the lane it reads. A matrix product would wake BLAS's threads."""
    wave, columns = matrix.shape
    places = np.empty(matrix.shape, np.intp)
    np.add(index.array.T * columns, np.arange(columns), out=places)
    return np.bincount(places.ravel(), matrix.ravel(), wave * columns).reshape(matrix.shape)


def _operands(node: Node, name: str, matrix: Array) -> Counted:
    """With their counts, if the node is the operation `name` or only moves lanes."""
    if node.name == name or (node.name, name) == ("sub", "add"):
        return [(node.args[0], matrix), (node.args[1], -matrix if node.name == "sub" else matrix)]
    if not routes(node):
        return []
    if node.name == "gather":
        return [(node.args[0], _sent_back(matrix, node.args[1]))]
    chosen = node.args[0].array.T
    return [(node.args[1], matrix * chosen), (node.args[2], matrix * ~chosen)]


def _operations(a: Node, b: Node) -> list[str]:
    """Those found on top of either side, looking through moves."""
    found: dict[str, None] = {}
    seen: set[Node] = set()
    pending = [a, b]
    while pending and len(seen) < _MOST_NODES:
        node = pending.pop()
        if node not in seen:
            seen.add(node)
            if routes(node) or node.name == "select":
                pending += node.args[:1] if node.name == "gather" else node.args[1:]
            elif node.name in (*_OPERATIONS, "sub"):
                found["add" if node.name == "sub" else node.name] = None
    return list(found)[:2] or ["add"]


def _float_order(node: Node) -> Op | None:
    """The one-to-one map that makes a float maximum or minimum an integer one."""
    while routes(node):
        node = node.args[node.name == "select"]
    return node.op if node.name == "forder" and node.args[0].name in IDEMPOTENT else None


def same_reduction(terms: Terms, a: Node, b: Node) -> bool:
    """True only if `a` and `b` are equal in every lane."""
    if order := _float_order(a) or _float_order(b):
        a, b = terms.apply(order, (a,)), terms.apply(order, (b,))
    return any(
        _Counts(terms, name, a.width, thorough).balance(a, b)
        for name in _operations(a, b)
        for thorough in ((False, True) if name in IDEMPOTENT else (False,))
    )


class _Counts:
    """A matrix has a row for each lane of its node, and a column for each lane of each side.

    A node that counts the same toward both sides is left closed, unless `thorough`: with an
    idempotent operation its leaves may make up for a difference elsewhere.
    """

    def __init__(self, terms: Terms, name: str, width: int, thorough: bool) -> None:
        self.terms, self.name, self.width, self.thorough = terms, name, width, thorough
        self.wave = terms.wave
        self.lanes = terms.wave
        """Of each side. One is enough for a uniform pair."""
        self._matrices: dict[Node, Array] = {}
        self._heap: list[tuple[int, Node]] = []
        self._leaves: dict[Node, Array] = {}

    def balance(self, a: Node, b: Node) -> bool:
        self.lanes = self.wave if a.varying or b.varying else 1
        own = np.eye(self.wave, self.lanes)
        self._count(a, np.hstack([own, 0 * own]))
        self._count(b, np.hstack([0 * own, own]))
        return self._descend() and (
            self._leaves_agree()
            or (self._split_leaves() and self._descend() and self._leaves_agree())
        )

    def _descend(self) -> bool:
        """Open nodes until only leaves are left. False if the sides cannot agree there."""
        for _ in range(_MOST_NODES):
            if not self._heap:
                return True
            node = heapq.heappop(self._heap)[1]
            matrix = self._reduced(self._matrices.pop(node))
            largest = np.maximum.reduce(abs(matrix), axis=None)
            if largest > _EXACT_COUNTS:
                return False
            if not largest:
                continue
            if (self._agrees(matrix) and not self.thorough) or not self._open(node, matrix):
                self._leaves[node] = self._leaves.get(node, 0) + matrix
                if _is_counted_once(node) and not (self._agrees(matrix) or self._reads_lanes()):
                    return False
        return False

    def _reads_lanes(self) -> bool:
        """Whether one side may compute its operands a lane at a time."""
        return any(node.args and not node.varying for node in (*self._matrices, *self._leaves))

    def _split_leaves(self) -> bool:
        """Count each lane of a leaf by itself, where that may meet such operands."""
        unmatched = [
            node for node, counts in self._leaves.items() if not self._is_even(node, counts)
        ]
        if sum(bool(node.args) and not node.varying for node in unmatched) < _FEWEST_LANE_READS:
            return False
        for leaf in unmatched:
            if in_lane := lane_by_lane(self.terms, leaf):
                counts = self._leaves.pop(leaf)
                for lane in np.flatnonzero(counts.any(axis=1)).tolist():
                    self._count(in_lane(lane), counts * (np.arange(self.wave) == lane)[:, None])
        return bool(self._heap)

    def _count(self, node: Node, matrix: Array) -> None:
        if node in self._matrices:
            self._matrices[node] = self._matrices[node] + matrix
        else:
            self._matrices[node] = matrix
            heapq.heappush(self._heap, (-node.index, node))

    def _reduced(self, matrix: Array) -> Array:
        if self.name in ("add", "mul"):
            return matrix
        return matrix % 2 if self.name == "xor" else np.minimum(matrix, 1)

    def _agrees(self, matrix: Array) -> bool:
        return not np.count_nonzero(matrix[:, : self.lanes] != matrix[:, self.lanes :])

    def _open(self, node: Node, matrix: Array) -> bool:
        """Pass the node's counts on to its operands, unless it is a leaf."""
        if operands := _operands(node, self.name, matrix):
            for operand, counts in operands:
                self._count(operand, counts)
        elif (index := lanes_read(node)) and index.fixed:
            self._count(ungathered(self.terms, node), _sent_back(matrix, index))
        elif self.name == "add" and (addends := as_lane_sum(self.terms, node, matrix)):
            for addend, counts in addends:
                self._count(addend, counts)
        elif parts := self._conditional(node):
            for part in parts:
                self._count(part, matrix)
        else:
            return self._open_multiple(node, matrix) or self._open_mirror(node, matrix)
        return True

    def _open_multiple(self, node: Node, matrix: Array) -> bool:
        multiple = as_multiple(node) if self.name == "add" else None
        if not multiple or max(map(abs, multiple[1])) * abs(matrix).max() > _EXACT_COUNTS:
            return False
        self._count(multiple[0], matrix * np.array(multiple[1], float)[:, None])
        return True

    def _open_mirror(self, node: Node, matrix: Array) -> bool:
        mirror = as_mirror(self.terms, node)
        if not mirror or self.name not in mirror.duals:
            return False
        operands = _operands(mirror.inner, mirror.duals[self.name], matrix)
        for operand, counts in operands:
            self._count(mirror.image(operand), counts)
        return bool(operands)

    def _conditional(self, node: Node) -> tuple[Node, Node] | None:
        """`c ? total + x : total` as its parts `total` and `c ? x : 0`."""
        if node.name != "select":
            return None
        terms, (condition, *arms) = self.terms, node.args
        neutral = terms.const(identity(self.name, self.width), self.width)
        for way in (1, -1):
            grown, total = arms[::way]
            if grown.name == self.name and total in grown.args:
                extra = grown.args[grown.args[0] is total]
                return total, terms.select(condition, *[extra, neutral][::way])
        return None

    def _leaves_agree(self) -> bool:
        combine = kernel(Op(self.name, self.width))
        constant = row([identity(self.name, self.width)] * (2 * self.lanes), self.width)
        for leaf, counts in self._leaves.items():
            if leaf.fixed:
                for value, times in zip(leaf.op.params, self._totals(leaf, counts), strict=True):
                    constant = combine(constant, self._repeated(value, times))
            elif not self._is_even(leaf, counts):
                return False
        return self._agrees(constant)

    def _totals(self, leaf: Node, counts: Array) -> Array:
        return self._reduced(counts if leaf.varying else counts.sum(axis=0, keepdims=True))

    def _is_even(self, leaf: Node, counts: Array) -> bool:
        return self._agrees(self._totals(leaf, counts))

    def _repeated(self, value: int, times: Array) -> Array:
        if self.name == "add":
            totals = times.astype(np.int64).astype(object) * value & ones(self.width)
            return convert(totals[None], self.width)
        if self.name == "mul":
            return row([pow(value, int(n), 1 << self.width) for n in times], self.width)
        neutral = identity(self.name, self.width)
        return np.where(times > 0, row([value], self.width), row([neutral], self.width))
