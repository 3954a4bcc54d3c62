"""Clears a tree of float minima or maxima of the tests for NaN and the flushes that cannot matter.

What is left of such a tree is an integer reduction, which has a normal form.
"""

from collections.abc import Callable, Sequence

from smtsem.core.floats import Format
from smtsem.graph import Node, cone
from smtsem.ieee import Ieee
from smtsem.terms import Terms

_DEEPEST = 100


def with_bare_extremes(
    terms: Terms, goals: Sequence[Node], never_holds: Callable[[Node], bool]
) -> list[Node]:
    """`never_holds` may say true only of a condition that is false in every lane."""
    nodes = cone(goals)
    if not any(map(_is_extreme, nodes)):
        return list(goals)
    numbers = _Inherited(terms, lambda floats, value: never_holds(floats.is_nan(value)))
    flushed = _Inherited(terms, lambda floats, value: floats.flushed(value) is value)
    new: dict[Node, Node] = {}
    for node in nodes:
        args = tuple([new[arg] for arg in node.args])
        if node.name == "fisnan" and numbers.has(args[0], node.op.params[0]):
            new[node] = terms.false
        elif node.name == "fflush" and flushed.has(args[0], node.op.params[0]):
            new[node] = args[0]
        else:
            new[node] = terms.rebuild(node, args)
    return [new[goal] for goal in goals]


def _is_extreme(node: Node) -> bool:
    return node.name == "forder" and node.args[0].name in ("smin", "smax")


class _Inherited:
    """The values that have some property in every lane, which those picked from them inherit."""

    def __init__(self, terms: Terms, test: Callable[[Ieee, Node], bool]) -> None:
        self._terms = terms
        self._test = test
        self._known: dict[tuple[Node, Format], bool] = {}

    def has(self, value: Node, format_: Format, depth: int = 0) -> bool:
        if (value, format_) not in self._known:
            floats = Ieee(self._terms, format_)
            sources = self._sources(value, floats) if depth < _DEEPEST else ()
            if sources:
                holds = all(self.has(source, format_, depth + 1) for source in sources)
            else:
                holds = self._test(floats, value)
            self._known[value, format_] = holds
        return self._known[value, format_]

    def _sources(self, value: Node, floats: Ieee) -> Sequence[Node]:
        if value.name == "select":
            return value.args[1:]
        if value.name == "gather":
            return value.args[:1]
        if _is_extreme(value) and value.op.params == (floats.format,):
            return [floats.ordinal(operand) for operand in value.args[0].args]
        return ()
