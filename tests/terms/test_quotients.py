import random

import numpy as np
import pytest

from smtsem.core.locations import Location
from smtsem.core.ops import signed
from smtsem.graph import Graph
from smtsem.simulation import Simulation
from smtsem.terms.quotients import signed_quotient, unsigned_quotient


def cases(width):
    """At 8 bits, all divisors and values; at 32, the values where a multiplier fails first."""
    generator = random.Random(0)
    divisors = range(256) if width == 8 else [generator.getrandbits(n % 32 + 1) for n in range(300)]
    for divisor in (*divisors, *(-each % 2**width for each in divisors)):
        steps = filter(None, (divisor, 2**width - divisor))
        ends = [limit - limit % step for step in steps for limit in (2**width, 2 ** (width - 1))]
        near = [sign * (end + k) % 2**width for end in ends for k in (-1, 0, 1) for sign in (1, -1)]
        yield divisor, list(range(256)) if width == 8 else [0, 2 ** (width - 1), *near]


@pytest.mark.parametrize("width", [8, 32])
@pytest.mark.parametrize("is_signed", [False, True])
def test_the_product_gives_the_quotient(width, is_signed):
    graph, location = Graph(32), Location("x", width)
    x = graph.input(location)
    for divisor, values in cases(width):
        factor = signed(divisor, width) if is_signed else divisor
        if abs(factor).bit_count() > 1:
            ours = (signed_quotient if is_signed else unsigned_quotient)(graph, x, factor)
            plain = graph.make("sdiv" if is_signed else "udiv", x, graph.const(divisor, width))
            a, b = Simulation([ours, plain]).run({location: np.array(values, np.uint32)[:, None]})
            assert (a == b).all(), factor
