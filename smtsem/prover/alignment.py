"""Drops the rounding of a scalar load's address, where a misaligned one settles the goal anyway.

A compiler uses such a load because its source is undefined unless the pointer is aligned. The two
addresses differ as terms, and so would all that is computed from the load.
"""

from collections.abc import Sequence

from smtsem.graph import Node, Where, cone
from smtsem.terms import Terms
from smtsem.terms.masks import flags_cleared_by

_MOST_POINTERS = 32
_MOST_OPTIONS = 4


def with_plain_addresses(terms: Terms, goals: Sequence[Node]) -> list[Node]:
    """Goals that are true exactly where these are."""
    return [_with_plain_addresses(terms, goal) if goal.name == "or" else goal for goal in goals]


def _with_plain_addresses(terms: Terms, goal: Node) -> Node:
    tried: set[Node] = set()
    excuse = terms.false
    while len(tried) < _MOST_POINTERS:
        nodes = cone([goal])
        rounded = next((node for node in nodes if node not in tried and _is_rounded(node)), None)
        if rounded is None:
            break
        tried.add(rounded)
        *upper, zeros = rounded.args
        low = terms.extract(upper[-1].args[0], 0, zeros.width)
        if _holds_if_misaligned(terms, goal, nodes, low):
            [goal] = terms.substitute([goal], {rounded: terms.concat(*upper, low)})
            excuse = terms.or_(excuse, terms.not_(terms.is_zero(low)))
    return terms.or_(excuse, goal)


def _is_rounded(node: Node) -> bool:
    """Whether it is a uniform value with its two low bits cleared."""
    if node.name != "concat" or node.varying:
        return False
    *_, kept, zeros = node.args
    return (
        (zeros.value, zeros.width) == (0, 2) and kept.name == "extract" and kept.op.params[0] == 2
    )


def _holds_if_misaligned(terms: Terms, goal: Node, nodes: list[Node], low: Node) -> bool:
    """Whether folding shows the goal to be true wherever `low` is not zero."""
    tests = [
        node
        for node in nodes
        if node.name == "eq"
        and node.args[1].value == 0
        and node.args[0].width >= low.width
        and terms.extract(node.args[0], 0, low.width) is low
    ]
    if not tests:
        return False
    [rest] = terms.substitute([goal], dict.fromkeys(tests, terms.false))
    # What remains is that no lane reaches the load, and then nothing depends on it.
    known_options = set(_options(goal))
    for option in [each for each in _options(rest) if each not in known_options][:_MOST_OPTIONS]:
        fails = terms.not_(option)
        known = {option: terms.false, fails: terms.true}
        known |= dict.fromkeys(flags_cleared_by(terms, fails), terms.false)
        if not option.varying and terms.substitute([rest], known) == [terms.true]:
            return True
    return rest is terms.true


def _options(goal: Node) -> list[Node]:
    """The alternatives that say that some lane does something."""
    alternatives = Where(lambda node: node.name != "or")
    return [node for node in cone([goal], alternatives) if node.name == "not"]
