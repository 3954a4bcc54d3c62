"""What is assumed on entry."""

from collections.abc import Iterable, Sequence

from smtsem.graph import Node, cone
from smtsem.simulation import Simulation
from smtsem.terms import Terms


def conjuncts(terms: Terms, conditions: Iterable[Node]) -> list[Node]:
    """The smallest conditions that together say the same, each to be true in every lane."""
    found: dict[Node, None] = {}
    seen = {terms.true}
    pending = list(conditions)[::-1]
    while pending:
        condition = pending.pop()
        if condition in seen:
            continue
        seen.add(condition)
        if condition.name == "and":
            pending += condition.args[::-1]
        elif condition.name == "not" and condition.args[0].name == "or":
            pending += map(terms.not_, condition.args[0].args)
        elif _compares_masks(condition):
            pending.append(terms.eq(*map(terms.lanebit, condition.args)))
        elif condition.name == "eq" and _have_like_parts(*condition.args):
            pending += map(terms.eq, condition.args[0].args, condition.args[1].args)
        else:
            found[condition] = None
    return list(found)


def _have_like_parts(a: Node, b: Node) -> bool:
    return a.name == "concat" and a.op == b.op


def _compares_masks(condition: Node) -> bool:
    if condition.name != "eq" or condition.varying:
        return False
    wholes = [x.args[0] if x.name == "extract" and x.width == 32 else x for x in condition.args]
    return any(whole.name == "ballot" for whole in wholes)


class Premises:
    def __init__(self, terms: Terms, conditions: Sequence[Node]) -> None:
        self.all = conjuncts(terms, conditions)
        self.simulation = Simulation(self.all)
        self._nodes_of = {
            premise: {node for node in cone([premise]) if not node.fixed} for premise in self.all
        }
        self.nodes = frozenset[Node]().union(*self._nodes_of.values())
        """Those that the premises say something about."""

    def naming(self, nodes: Sequence[Node]) -> list[Node]:
        """The premises that are made from all of these nodes."""
        wanted = {node for node in nodes if not node.fixed}
        return [premise for premise in self.all if wanted <= self._nodes_of[premise]]

    def about(self, nodes: Iterable[Node]) -> list[Node]:
        """The premises that bear on these nodes, directly or through one another."""
        reached = set(self.nodes.intersection(nodes))
        chosen: set[Node] = set()
        while more := {p for p in self.all if p not in chosen and reached & self._nodes_of[p]}:
            chosen |= more
            reached.update(*(self._nodes_of[premise] for premise in more))
        return [premise for premise in self.all if premise in chosen]
