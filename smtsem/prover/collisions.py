"""Overlaps that would show two sides' accesses to be in different orders.

Random pointers almost never meet, so the solver is asked for inputs at which they do.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

from smtsem.graph import Node
from smtsem.terms import Terms
from smtsem.terms.memory_aliasing import Access
from smtsem.terms.memory_stores import Write, since_common

_MOST_OVERLAPS = 8
_MOST_STORES = 3


def telling_overlaps(terms: Terms, nodes: Sequence[Node]) -> Iterator[Node]:
    """Each says that two accesses do not meet, which they may."""
    aliasing = terms.memories.aliasing
    pairs = (pair for pair in _suspects(terms, nodes) if not aliasing.are_disjoint(*pair))
    for a, b in islice(pairs, _MOST_OVERLAPS):
        yield terms.not_(aliasing.meeting(a, b))


def _suspects(terms: Terms, nodes: Sequence[Node]) -> Iterator[tuple[Access, Access]]:
    memories = terms.memories
    read_from: dict[Node, Node] = {}
    for node in nodes:
        if node.name == "same_memory":
            _, ours, theirs = since_common(*node.args)
            for a in ours[:_MOST_STORES]:
                for b in theirs[:_MOST_STORES]:
                    if a.address is not b.address:
                        yield memories.access(a), memories.access(b)
        elif node.name == "load":
            memory, address = node.args
            _, ours, theirs = since_common(read_from.get(address, memory), memory)
            read_from[address] = memory
            between: list[Write] = [*ours, *theirs]
            if len(between) <= _MOST_STORES:
                span = memories.aliasing.span(node.op.params[0], address, node.width // 8)
                yield from ((Access(span, terms.true), memories.access(each)) for each in between)
