"""Division by a constant, as the multiplication that compilers make of it.

SAT cannot show that the two are equal, so both get the second form. The multiplier is the first
that passes the test of Warren's "Hacker's Delight", chapter 10, as LLVM's is.
"""

from itertools import count

from smtsem.core.ops import signed
from smtsem.graph import Graph, Node


def _magic(divisor: int, limit: int, width: int) -> tuple[int, int]:
    """`m` and `p` such that `x * m >> p` is `x // divisor` for each `x` from 0 below `limit`."""
    worst = limit - 1 - limit % divisor
    power = next(p for p in count(width) if worst * (-(1 << p) % divisor) < 1 << p)
    return -(-(1 << power) // divisor), power


def unsigned_quotient(graph: Graph, value: Node, divisor: int) -> Node:
    """The divisor is above 2, and no power of two."""
    width = value.width

    def shifted(node: Node, places: int) -> Node:
        return graph.make("lshr", node, graph.const(places, width))

    multiplier, power = _magic(divisor, 1 << width, width)
    if multiplier >> width and (twos := (divisor & -divisor).bit_length() - 1):
        value = shifted(value, twos)
        multiplier, power = _magic(divisor >> twos, 1 << width - twos, width)
    high = graph.make("mulhi", value, graph.const(multiplier, width))
    if not multiplier >> width:
        return shifted(high, power - width)
    # The multiplier has one bit too many, so the value is added once more, without overflow.
    halved = graph.make("add", shifted(graph.make("sub", value, high), 1), high)
    return shifted(halved, power - width - 1)


def signed_quotient(graph: Graph, value: Node, divisor: int) -> Node:
    """The divisor's magnitude is above 2, and no power of two."""
    width = value.width
    multiplier, power = _magic(abs(divisor), (1 << width - 1) + (divisor < 0), width)
    exact = multiplier if divisor > 0 else -multiplier
    held = signed(exact % (1 << width), width)
    product = graph.make("mul", graph.resize(value, 2 * width, True), graph.const(held, 2 * width))
    high = graph.extract(product, width, width)
    if held != exact:
        high = graph.make("add" if divisor > 0 else "sub", high, value)
    floor = graph.make("ashr", high, graph.const(power - width, width))
    return graph.make("add", floor, graph.make("lshr", floor, graph.const(width - 1, width)))
