"""How a store stands in a chain."""

from typing import NamedTuple

from smtsem.core.ops import MEMORY_WIDTH, Op, ones
from smtsem.emulator.kernels import kernel
from smtsem.graph import Node
from smtsem.terms.base import Rewriter
from smtsem.terms.memory_aliasing import Access


class Write(NamedTuple):
    """The operands of a store, without the memory under it."""

    space: str
    address: Node
    value: Node
    dwords: Node
    rank: Node
    enabled: Node

    @staticmethod
    def of(store: Node) -> "Write":
        return Write.from_operands(store.op, store.args)

    @staticmethod
    def from_operands(op: Op, args: tuple[Node, ...]) -> "Write":
        _, *operands, enabled = args
        bare = [x.args[1] if x.name == "only" and x.args[0] is enabled else x for x in operands]
        return Write(op.params[0], bare[0], bare[1], bare[2], bare[3], enabled)

    @property
    def size(self) -> int:
        return self.value.width // 8

    @property
    def is_whole(self) -> bool:
        return self.dwords.value == ones(self.dwords.width)

    @property
    def is_uniform(self) -> bool:
        """Whether all the enabled lanes write the same bytes to the same place."""
        return not (self.address.varying or self.value.varying or self.dwords.varying)

    def onto(self, terms: Rewriter, memory: Node) -> Node:
        """The store as a node, with no rewriting.

        Its operands are cleared where it is not enabled, so that sweeping can merge two stores
        whose operands agree only where it matters.
        """
        node = terms.by_normal_form.get((memory, self))
        if node is None:
            address, value, dwords = (
                each
                if self.enabled is terms.true or each is terms.true
                else terms.make("only", self.enabled, each)
                for each in (self.address, self.value, self.dwords)
            )
            op = Op("store", MEMORY_WIDTH, (self.space, self.value.width))
            node = terms.add_node(op, (memory, address, value, dwords, self.rank, self.enabled))
            terms.by_normal_form[memory, self] = node
        return node


class Stored(NamedTuple):
    write: Write
    access: Access
    lanes_are_apart: bool


def since_common(a: Node, b: Node) -> tuple[Node | None, list[Write], list[Write]]:
    """The last memory that both were made from, and the stores of each since, oldest first."""
    ours, theirs = [], []
    while a is not b:
        if a.name == "store" and (a.index > b.index or b.name != "store"):
            ours.append(Write.of(a))
            a = a.args[0]
        elif b.name == "store":
            theirs.append(Write.of(b))
            b = b.args[0]
        else:
            return None, [], []
    return a, ours[::-1], theirs[::-1]


def known_contents(terms: Rewriter, load: Op, memory: Node, address: Node) -> Node | None:
    """The result of a load from concrete memory at a constant address."""
    if memory.name != "contents" or not address.fixed:
        return None
    return terms.from_array(kernel(load)(kernel(memory.op)(), address.array), load.width)
