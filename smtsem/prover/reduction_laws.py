"""Laws that let a reduction be opened at a node that is not its own operation."""

from collections.abc import Callable
from typing import NamedTuple

from smtsem.core.ops import signed
from smtsem.graph import Node, Where, cone
from smtsem.terms import Terms

_NOT_LANE_WISE = frozenset(["input", "table", "gather", "lanebit", "load", "in_turn", "only"])
_MOST_NODES_IN_A_LANE = 60


def _both_ways(*pairs: tuple[str, str]) -> dict[str, str]:
    return dict(pairs) | {b: a for a, b in pairs}


_UNDER_NOT = _both_ways(("and", "or"), ("umin", "umax"), ("smin", "smax"))
_UNDER_SIGN_FLIP = _both_ways(("umin", "smin"), ("umax", "smax"))


class Mirror(NamedTuple):
    """`image(x name y)` is `image(x) duals[name] image(y)`."""

    inner: Node
    image: Callable[[Node], Node]
    duals: dict[str, str]


def as_mirror(terms: Terms, node: Node) -> Mirror | None:
    """The node as the image of its operand, as a minimum is that of a maximum under `not`."""
    if node.name == "not":
        return Mirror(node.args[0], terms.not_, _UNDER_NOT)
    if node.name == "xor" and node.args[1].value == 1 << node.width - 1:
        return Mirror(node.args[0], lambda x: terms.make("xor", x, node.args[1]), _UNDER_SIGN_FLIP)
    return None


def as_multiple(node: Node) -> tuple[Node, list[int]] | None:
    """The node as a value times a constant, which is one for all lanes or one for each."""
    if node.name == "mul" and node.args[1].fixed:
        return node.args[0], [signed(factor, node.width) for factor in node.args[1].op.params]
    if node.name == "concat" and len(node.args) == 2 and node.args[1].value == 0:
        kept, zeros = node.args
        if kept.name == "extract" and kept.op.params == (0, node.width):
            return kept.args[0], [1 << zeros.width]
    return None


def lane_by_lane(terms: Terms, node: Node) -> Callable[[int], Node] | None:
    """Gives a small formula's value in one lane, as code that loops over the lanes would."""
    leaves = Where(lambda each: not each.varying or each.name in _NOT_LANE_WISE)
    nodes = cone([node], leaves)
    if node in leaves or len(nodes) > _MOST_NODES_IN_A_LANE:
        return None

    def in_lane(lane: int) -> Node:
        index = terms.const(lane, 32)
        reads = {each: terms.gather(each, index) for each in nodes if each in leaves}
        return terms.gather(terms.substitute([node], reads)[0], index)

    return in_lane
