"""Turns a DPP control and its masks into operands, so that all controls share one Routine."""

from collections.abc import Mapping
from functools import lru_cache

from smtsem.assembly.modifiers import DPP_CONTROLS
from smtsem.core.locations import Location
from smtsem.core.ops import constant
from smtsem.core.program import Operand
from smtsem.core.targets import Machine
from smtsem.emulator.arrays import row
from smtsem.graph import Node, fixed_op
from smtsem.holes import Hole, Integer
from smtsem.pseudocode.library import library
from smtsem.pseudocode.lowering import Lowering
from smtsem.pseudocode.values import Value
from smtsem.recorder import Recorder
from smtsem.simulation import Simulation

MODIFIERS = frozenset([*DPP_CONTROLS, "row_mask", "bank_mask"])
LANE = Location("DPP_LANE", 32, varying=True)
SELECTED = Location("DPP_SELECTED", 1, varying=True)
"""Whether the masks let the lane write."""
OPEN = Location("DPP_OPEN", 1, varying=True)
"""Whether the lane's result is unspecified. It is not bound where no lane's can be."""
_SETTINGS = Location("amount"), Location("row_mask"), Location("bank_mask")
_ALL = 15
_NEVER = constant(0, 1)

_Setting = Integer | Location


def routing(modifiers: Mapping[str, Integer], machine: Machine) -> dict[Location, Operand]:
    control = next(name for name in modifiers if name in DPP_CONTROLS)
    masks = modifiers.get("row_mask", _ALL), modifiers.get("bank_mask", _ALL)
    return _routing(control, (modifiers[control], *masks), machine)


@lru_cache(maxsize=1 << 12)
def _routing(
    control: str, settings: tuple[Integer, ...], machine: Machine
) -> dict[Location, Operand]:
    is_masked = settings[1:] != (_ALL, _ALL)
    if any(isinstance(setting, Hole) for setting in settings):
        recorder, nodes = _lowered(control, settings, is_masked, machine)
        operands = [recorder.operand(node) for node in nodes]
    else:
        # Running the formula is several times faster than folding it for each amount.
        formula = _formula(control, is_masked, machine)
        given = {each: row([value], 32) for each, value in zip(_SETTINGS, settings, strict=True)}
        results = zip(formula.run(given), formula.roots, strict=True)
        operands = [fixed_op(values, node.width) for values, node in results]
    bound: dict[Location, Operand] = dict(zip((LANE, SELECTED, OPEN), operands, strict=True))
    if bound[OPEN] == _NEVER:
        del bound[OPEN]
    return bound


@lru_cache(maxsize=1 << 10)
def _formula(control: str, is_masked: bool, machine: Machine) -> Simulation:
    return Simulation(_lowered(control, _SETTINGS, is_masked, machine)[1])


def _lowered(
    control: str, settings: tuple[_Setting, ...], is_masked: bool, machine: Machine
) -> tuple[Recorder, list[Node]]:
    """LANE, SELECTED and OPEN."""
    lowering = Lowering(machine)
    recorder, typed = lowering.recorder, lowering.integers.typed
    amount, *masks = (
        Value(recorder.input(each)) if isinstance(each, Location) else typed(each)
        for each in settings
    )

    def rule(function: str, *args: Value) -> Node:
        return typed(lowering.call(function, *args)).node

    selected = rule("dpp_selects", *masks) if is_masked else recorder.true
    opener, is_open = f"dpp_{control}_leaves_open", recorder.false
    if library().versions("function", opener):
        is_open = recorder.and_(selected, rule(opener, amount))
    return recorder, [rule(f"dpp_{control}", amount), selected, is_open]
