"""The terms of one proof."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from smtsem.core.locations import Location
from smtsem.core.ops import COMMUTATIVE, Op
from smtsem.graph import Node, cone
from smtsem.terms import bitwise, conditions, floats, lanes, masks, products, slices, sums
from smtsem.terms.base import Rewriter

if TYPE_CHECKING:
    from smtsem.terms.memory import Memories

RULES = (
    bitwise.RULES
    | conditions.RULES
    | floats.RULES
    | lanes.RULES
    | masks.RULES
    | products.RULES
    | slices.RULES
    | sums.RULES
)
_ON_MEMORY = frozenset(["load", "in_turn", "same_memory"])
_DEPTH_LIMIT = 80
_ALWAYS_REWRITTEN = frozenset(["when"])


class Terms(Rewriter):
    """Also the executor's domain."""

    def __init__(self, wave: int) -> None:
        super().__init__(wave)
        self.bindings: dict[Location, Node] = {}
        """Entry values that assumptions have fixed."""
        self.chooser: Callable[[Location, Node], Node] | None = None
        """Gives unspecified values; without it they are inputs."""

    def simplify(self, op: Op, args: tuple[Node, ...]) -> Node | None:
        if op.name in COMMUTATIVE:
            a, b = args
            if not b.fixed and (a.fixed or a.index > b.index):
                return self.apply(op, (b, a))
        rule = RULES.get(op.name)
        if op.name in _ON_MEMORY or not op.width:
            return (rule(self, op, args) if rule else None) or self.memories.rewrite(op, args)
        if rule is None or (self.depth > _DEPTH_LIMIT and op.name not in _ALWAYS_REWRITTEN):
            return None
        self.depth += 1
        result = rule(self, op, args)
        self.depth -= 1
        return result

    @cached_property
    def memories(self) -> "Memories":
        from smtsem.terms.memory import Memories

        return Memories(self)

    def load_where(self, mask: Node, load: Node) -> Node:
        return self.memories.loads.load(load.op, load.args[0], load.args[1], mask)

    def input(self, location: Location) -> Node:
        return self.bindings.get(location) or super().input(location)

    def choose(self, choice: Location, likely: Node) -> Node:
        return self.chooser(choice, likely) if self.chooser else self.input(choice)

    def truth(self, condition: Node) -> bool | None:
        return None if condition.value is None else bool(condition.value)

    def is_symbolic(self, value: Node) -> bool:
        return not value.fixed

    def substitute(self, roots: Sequence[Node], replacements: Mapping[Node, Node]) -> list[Node]:
        rebuilt = dict(replacements)
        for node in cone(roots, replacements):
            if node not in rebuilt:
                rebuilt[node] = self.rebuild(node, tuple([rebuilt[arg] for arg in node.args]))
        return [rebuilt[root] for root in roots]

    def plain_equality(self, a: Node, b: Node) -> Node:
        """`a == b` with no rewriting, so that it reads `a` and `b` and nothing beneath them."""
        return self.add_node(Op("eq", 1, (a.width,)), (a, b))
