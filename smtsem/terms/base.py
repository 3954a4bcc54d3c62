"""What the rewrite rules share."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple, TypeAlias

from smtsem.core.ops import Op
from smtsem.graph import Graph, Node


class Sum(NamedTuple):
    """`offset + Σ coefficient * atom`, modulo 2**width. Atoms are zero-extended or cut to fit."""

    atoms: dict[Node, int]
    offset: int


class TruthTable(NamedTuple):
    """A bitwise function. Bit `r` of `rows` is its value where atom `k` is bit `k` of `r`."""

    atoms: tuple[Node, ...]
    rows: int


class Rewriter(Graph):
    """A graph that remembers normal forms, so that terms with the same one become one node."""

    def __init__(self, wave: int) -> None:
        self.sums: dict[Node, Sum] = {}
        self.truth_tables: dict[Node, TruthTable] = {}
        self.by_normal_form: dict[Hashable, Node] = {}
        self.depth = 0
        """How many rewrites are under way."""
        self.ranked: list[tuple[Node, Node, int]] = []
        """The rank, address and size of each access so far in which the order of lanes matters."""
        self.has_assumptions = False
        self.oracle: Callable[[Node, Sequence[Sequence[Node]]], bool] | None = None
        """Answers `is_impossible`. With one, terms mean what they should only where it assumes."""
        super().__init__(wave)

    def load_where(self, mask: Node, load: Node) -> Node:
        """The value of a load where the mask holds, so that other lanes' addresses do not count."""
        return load

    def is_impossible(self, condition: Node, about: Sequence[Sequence[Node]] = ()) -> bool:
        """True only if it holds in no lane. Not asked unless assumptions bear on each group."""
        if condition.fixed or not self.oracle:
            return condition is self.false
        return self.oracle(condition, about)

    def first_with(
        self, normal_form: Hashable, op: Op, args: tuple[Node, ...], varying: bool
    ) -> Node:
        """The first node that had this normal form, or else a new one."""
        node = self.by_normal_form.get(normal_form)
        if node is None:
            node = self.add_node(op, args)
            # Operands that cancelled out must not make a uniform value look varying.
            if node.varying == varying:
                self.by_normal_form[normal_form] = node
        return node


Rule: TypeAlias = Callable[[Rewriter, Op, tuple[Node, ...]], Node | None]
