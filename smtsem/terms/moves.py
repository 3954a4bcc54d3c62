"""Sees a gather through the slices that were pulled out of it."""

from smtsem.core.ops import MOVES_BITS
from smtsem.graph import Node
from smtsem.terms.base import Rewriter


def lanes_read(node: Node) -> Node | None:
    """The index, if all of the node's bits are constant or come through gathers by that index."""
    if node.name == "gather":
        return node.args[1]
    if node.name not in MOVES_BITS:
        return None
    indices = {lanes_read(part) for part in node.args if part.value is None}
    return indices.pop() if len(indices) == 1 else None


def ungathered(terms: Rewriter, node: Node) -> Node:
    """What gives the node when gathered by `lanes_read(node)`."""
    if node.name == "gather":
        return node.args[0]
    return terms.apply(node.op, tuple([ungathered(terms, part) for part in node.args]))
