"""Gives two kernels the same launch, where their descriptors put it in different registers."""

from collections.abc import Mapping
from typing import NamedTuple

from smtsem.core.errors import Position
from smtsem.core.locations import Location, register
from smtsem.core.program import Program
from smtsem.core.targets import Machine, target_set
from smtsem.graph import Node
from smtsem.listings.descriptor import Descriptor
from smtsem.recorder import Recorder

ID_BITS = 10


class Place(NamedTuple):
    """Where hardware puts one value. Bits of the register that hold no value are 0."""

    register: Location
    low: int = 0
    width: int = 32


Layout = Mapping[str, Place]


def packs_workitem_ids(target: str) -> bool:
    return target in target_set("gfx90a..gfx950 gfx11..")


def layout_of(kernel: Descriptor, machine: Machine) -> Layout:
    places = {}
    for name, numbers in kernel.sgprs.items():
        first = kernel.kernarg_preload_offset // 4 if name == "kernarg_preload" else 0
        for word, number in enumerate(numbers, first):
            places[f"{name}.{word}"] = Place(register("s", number))
    if machine.generation >= 12:
        places["workgroup_id_x.0"] = Place(register("ttmp", 9))
        places["workgroup_id_y.0"] = Place(register("ttmp", 7), 0, 16)
        if kernel.workgroup_ids[2]:
            places["workgroup_id_z.0"] = Place(register("ttmp", 7), 16, 16)
    for axis in range(kernel.workitem_ids):
        number, low = (0, ID_BITS * axis) if packs_workitem_ids(machine.target) else (axis, 0)
        places[f"workitem_id.{axis}"] = Place(register("v", number), low, ID_BITS)
    return places


def same_launch(
    before: Layout, after: Layout, wave: int, position: Position
) -> tuple[Program, Program]:
    """The setup of an entry state that fits `before`, and the steps that move it for `after`.

    What `before` is not given may be anything in `after`. A register that has the same values in
    both is left alone, so both programs are empty if the layouts agree.
    """
    changed = {place.register for _, place in before.items() ^ after.items()}
    if not changed:
        return Program(), Program()
    setup, moves = Recorder(wave), Recorder(wave)
    fitted = {}
    for name, place in before.items():
        width = min(place.width, after.get(name, place).width)
        fitted[name] = setup.extract(setup.input(place.register), place.low, width)
    moved = {
        name: moves.extract(moves.input(place.register), place.low, place.width)
        for name, place in before.items()
    }
    for name, place in after.items():
        if name not in moved:
            moved[name] = _anything(moves, name, place.register)
    for location in sorted(changed):
        if (value := _packed(setup, location, before, fitted)) is not None:
            setup.write(location, value)
        value = _packed(moves, location, after, moved)
        moves.write(location, _anything(moves, location.name, location) if value is None else value)
    text = "the registers that the kernel descriptor preloads"
    fit, move = (Program((each.finish().step(position, text),)) for each in (setup, moves))
    return fit, move


def _anything(recorder: Recorder, name: str, like: Location) -> Node:
    return recorder.input(like._replace(name=f"grid/{name}"))


def _packed(
    recorder: Recorder, location: Location, layout: Layout, values: Mapping[str, Node]
) -> Node | None:
    """None if the layout puts nothing in this register."""
    whole = None
    for name, place in layout.items():
        if place.register == location:
            field = recorder.resize(values[name], place.width)
            whole = recorder.insert(whole or recorder.const(0, 32), place.low, field)
    return whole
