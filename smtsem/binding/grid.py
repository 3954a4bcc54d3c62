"""What holds of a wave's place in the grid, wherever that is."""

from math import prod

from smtsem.core.locations import ACTIVE, Location, mask_halves
from smtsem.core.ops import index_width
from smtsem.core.program import Step
from smtsem.graph import Node
from smtsem.portable.function import (
    WORKGROUP_COUNT,
    WORKGROUP_ID,
    WORKGROUP_SIZE,
    WORKITEM_ID,
    Function,
)
from smtsem.pseudocode.conditions import HOLDS
from smtsem.recorder import Recorder


def workitem_ids(recorder: Recorder, function: Function, seeds: list[Node]) -> list[Node]:
    """The ids along x, y and z, made from any values of ID_BITS bits.

    Unless the workgroup's size is fixed, the lanes' ids are taken to be unrelated.
    """
    if function.workgroup_size is None:
        highest = function.largest_workgroup - 1
        ids = [recorder.resize(recorder.resize(s, highest.bit_length() or 1), 32) for s in seeds]
        if highest & highest + 1 or not highest:
            return [recorder.make("umin", each, recorder.const(highest, 32)) for each in ids]
        return ids
    place, ids = _place_in_workgroup(recorder, function), []
    for size in function.workgroup_size:
        ids.append(recorder.make("urem", place, recorder.const(size, 32)))
        place = recorder.make("udiv", place, recorder.const(size, 32))
    return ids


def _place_in_workgroup(recorder: Recorder, function: Function) -> Node:
    last = (prod(function.workgroup_size or ()) - 1) // recorder.wave
    if not last:
        return recorder.lane
    wave = recorder.input(Location("workgroup/wave", last.bit_length()))
    wave = recorder.make("umin", wave, recorder.const(last, wave.width))
    lane = recorder.resize(recorder.lane, index_width(recorder.wave))
    return recorder.resize(recorder.concat(wave, lane), 32)


def assumptions(function: Function, wave: int) -> list[Step]:
    """Some lane is on; in a kernel the lowest ones are; and each id is below its bound."""
    if function.kind == "fragment":
        return []
    recorder, read = Recorder(wave), function.program.read()
    mask, size = recorder.read_all(mask_halves("exec", wave)), function.workgroup_size
    facts = [recorder.not_(recorder.is_zero(mask))]
    if size:
        total = recorder.const(prod(size), 32)
        exists = recorder.compare("ult", _place_in_workgroup(recorder, function), total)
        if function.kind == "kernel":
            facts = [recorder.eq(mask, recorder.ballot(exists))]
        else:
            facts.append(recorder.or_(recorder.not_(recorder.read(ACTIVE)), exists))
    elif function.kind == "kernel":
        above = recorder.make("add", mask, recorder.const(1, wave))
        facts.append(recorder.is_zero(recorder.and_(mask, above)))
    if not size and (lanes := function.largest_workgroup) < wave:
        facts.append(recorder.is_zero(recorder.extract(mask, lanes, wave - lanes)))
    for ids, bounds in ((WORKITEM_ID, WORKGROUP_SIZE), (WORKGROUP_ID, WORKGROUP_COUNT)):
        for axis, (own, bound) in enumerate(zip(ids, bounds, strict=True)):
            if bound not in read:
                continue
            below = recorder.compare("ult", recorder.read(own), recorder.read(bound))
            facts.append(recorder.or_(recorder.not_(recorder.read(ACTIVE)), below))
            if bounds is WORKGROUP_SIZE:
                most = recorder.const(size[axis] if size else function.largest_workgroup, 32)
                facts.append(recorder.relation("==" if size else "<=", recorder.read(bound), most))
    recorder.write(HOLDS, recorder.and_(*facts))
    return [recorder.finish().step(function.position, "the wave's place in the grid")]
