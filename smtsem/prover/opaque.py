"""The operations that a query treats as functions of which only equal results for equal operands
are known."""

from collections.abc import Iterable

from smtsem.core.errors import Undecided
from smtsem.graph import Node
from smtsem.softfloat import EXPANDED, SIMPLE

APPROXIMATE = frozenset(["fapprox"])
"""The hardware's result is not known exactly."""
UNINTERPRETED = frozenset(["initial", *APPROXIMATE])
_HARD = frozenset(["udiv", "urem", "sdiv", "srem", *EXPANDED]) - SIMPLE


def is_hard(node: Node) -> bool:
    """Whether the node is worth trying as an uninterpreted function first."""
    if node.name in ("mul", "mulhi"):
        return node.width > 8 and not node.args[1].fixed
    return node.name in _HARD


def not_exact(nodes: Iterable[Node]) -> Undecided:
    """The verdict on a difference that rests on the approximate functions among `nodes`."""
    names = ", ".join(
        sorted({str(n.op.params[1]).partition("/")[0] for n in nodes if n.name in APPROXIMATE})
    )
    return Undecided(f"the difference rests on a function that is not modelled exactly: {names}")
