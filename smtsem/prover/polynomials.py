"""Products multiplied out, for SAT cannot see even that a product distributes over a sum."""

from collections import defaultdict
from collections.abc import Container
from itertools import pairwise, product
from typing import TypeAlias

from smtsem.core.ops import ones
from smtsem.graph import Node, cone, placed_parts

_Field: TypeAlias = tuple[int, int, int]
"""Bits of a node as an unsigned number: the node's index, the lowest bit, and the width."""
_Polynomial: TypeAlias = dict[tuple[_Field, ...], int]

_MOST_NODES = 200
_MOST_MONOMIALS = 2000


class _TooLarge(Exception):
    pass


def same_polynomial(a: Node, b: Node, cut: Container[Node] = ()) -> bool:
    """True only if `a` and `b` are equal modulo 2**width, whatever the nodes in `cut` are."""
    nodes = cone([a, b], cut, _MOST_NODES)
    inside = [node for node in nodes if node not in cut]
    if len(nodes) > _MOST_NODES or not any(n.name == "mul" and not n.args[1].fixed for n in inside):
        return False
    expansion = _Expansion(inside, cut)
    try:
        return expansion.modulo(a, a.width) == expansion.modulo(b, b.width)
    except _TooLarge:
        return False


def _summed(bits: int, *scaled: tuple[int, _Polynomial]) -> _Polynomial:
    total: _Polynomial = defaultdict(int)
    for factor, polynomial in scaled:
        for monomial, coefficient in polynomial.items():
            total[monomial] += factor * coefficient
    return {monomial: kept for monomial, each in total.items() if (kept := each & ones(bits))}


def _multiplied(bits: int, a: _Polynomial, b: _Polynomial) -> _Polynomial:
    if len(a) * len(b) > _MOST_MONOMIALS:
        raise _TooLarge
    pairs = product(a.items(), b.items())
    return _summed(bits, *[(m * n, {tuple(sorted(x + y)): 1}) for (x, m), (y, n) in pairs])


class _Expansion:
    def __init__(self, nodes: list[Node], cut: Container[Node]) -> None:
        self._cut = cut
        self._known: dict[tuple[Node, int], _Polynomial] = {}
        self._edges: dict[Node, set[int]] = defaultdict(set)
        """Where a node is sliced. It is the sum of its slices wherever it stands."""
        for node in nodes:
            if node.name == "extract":
                self._edges[node.args[0]] |= {node.op.params[0], node.op.params[0] + node.width}

    def modulo(self, node: Node, bits: int) -> _Polynomial:
        """The node's value modulo 2**bits. A sum or product is opened only if it wraps there."""
        if (node, bits) not in self._known:
            self._known[node, bits] = self._expand(node, bits) if bits > 0 else {}
        return self._known[node, bits]

    def _expand(self, node: Node, bits: int) -> _Polynomial:
        name = "" if node in self._cut else node.name
        if node.value is not None:
            return _summed(bits, (node.value, {(): 1}))
        if name == "concat":
            parts = [(1 << low, self.modulo(x, bits - low)) for low, x in placed_parts(node)]
            return _summed(bits, *parts)
        if name == "extract":
            if node.op.params[0] == 0 and bits <= node.width:
                return self.modulo(node.args[0], bits)
            return self._fields(node.args[0], node.op.params[0], node.width, bits)
        if name in ("add", "sub", "mul") and bits <= node.width:
            a, b = (self.modulo(arg, bits) for arg in node.args)
            if name == "mul":
                return _multiplied(bits, a, b)
            return _summed(bits, (1, a), (1 if name == "add" else -1, b))
        return self._fields(node, 0, node.width, bits)

    def _fields(self, whole: Node, low: int, width: int, bits: int) -> _Polynomial:
        edges = sorted({low, low + width, *(e for e in self._edges[whole] if 0 < e - low < width)})
        slices: list[tuple[int, _Polynomial]] = [
            (1 << x - low, {((whole.index, x, y - x),): 1}) for x, y in pairwise(edges)
        ]
        return _summed(bits, *slices)
