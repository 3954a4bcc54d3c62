import pytest

from smtsem.core.errors import Source
from smtsem.core.targets import machine_for
from smtsem.pseudocode.lowering import Lowering
from smtsem.pseudocode.syntax import parse


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("declare y : 8'U; x = y = 0x1ffU + 0U", 0xFF),
        ("F = lambda(a, b) (a > b ? a - b : b - a); x = F(3U, 10U)", 7),
        ("F = lambda(a) (popcount(a)); x = F(7U)", 3),
        ("F = lambda(a) (nop(); return a + 1U); x = F(7U)", 8),
        ("x = signext_from_bit(6U, 3)", 0xFFFFFFFE),
        ("x = i32_to_i16(-40000)", 0x8000),
    ],
)
def test_forms_that_the_manuals_use(code, expected):
    lowering = Lowering(machine_for("gfx950"))
    lowering.run(parse(Source(code)))
    assert lowering.value("x").node.value == expected


def test_rough_functions_of_different_widths_are_different_functions():
    lowering = Lowering(machine_for("gfx950"))
    code = 'x = roughly("scale-is-nan", M0, M0); y = roughly("scale-is-nan", M0, EXEC)'
    lowering.run(parse(Source(code)))
    assert lowering.value("x").node.op != lowering.value("y").node.op
