"""Lowers a form to a Routine, once for each shape of its operands."""

from functools import lru_cache
from typing import NamedTuple

from smtsem.core.locations import ACTIVE, CUT_SHORT, UNDEFINED, Location
from smtsem.core.program import Routine
from smtsem.core.targets import Machine
from smtsem.graph import Node
from smtsem.portable import function as launch
from smtsem.pseudocode.lowering import Lowering
from smtsem.pseudocode.places import Frame
from smtsem.pseudocode.values import Operand, Type, Value, is_float, static
from smtsem.ptx.access import Piece, Shape
from smtsem.ptx.forms import Form, Port

GUARD = Location("@guard", 1, varying=True)
LOADED_AT, LOADING = Location("@loaded at", 64, True), Location("@loading", 1, True)
"""Where an `ld.global.nc` notes its address and its lanes."""
_LAUNCH = (
    *launch.WORKITEM_ID,
    *launch.WORKGROUP_ID,
    *launch.WORKGROUP_SIZE,
    *launch.WORKGROUP_COUNT,
)


class Setting(NamedTuple):
    """What surrounds an instruction."""

    guard: bool | None = None
    """The value that GUARD must have for a lane to run it."""
    masked: bool = True
    """Lanes that do not run it may still need what its destinations held."""
    meeting: str = ""
    """Its mnemonic, if threads on other paths might meet it at an instruction of that name."""
    may_signal: bool = False
    aligns: bool = False
    """A misaligned access is undefined."""
    extent: int = 0
    """Where the variables end in the space that it accesses; 0 if that is not known."""


def stand_in(port: int, index: int, piece: Piece) -> Location:
    return Location(f"@{port}.{index}", piece.width, piece.varying)


@lru_cache(maxsize=4096)
def lower(form: Form, shapes: tuple[Shape, ...], setting: Setting, machine: Machine) -> Routine:
    lowering = _PtxLowering(form, setting, machine)
    operands = list(enumerate(zip(form.ports, shapes, strict=True)))
    sources = {
        port.name: lowering.read_operand(number, shape)
        for number, (port, shape) in operands
        if not port.is_written
    }
    results = lowering.results(sources)
    for number, (port, shape) in operands:
        if port.is_written:
            lowering.write_operand(number, port, shape, results[port.name])
    recorder = lowering.recorder
    if "nc" in form.qualifiers:
        recorder.write(LOADED_AT, sources["ADDRESS"])
        recorder.write(LOADING, lowering.running)
    recorder.rules = {
        rule: recorder.and_(lowering.running, met) for rule, met in recorder.rules.items()
    }
    return recorder.finish()


@lru_cache(maxsize=256)
def lower_special(form: Form, machine: Machine) -> Routine:
    lowering = _PtxLowering(form, Setting(), machine)
    [value] = lowering.results({}).values()
    lowering.recorder.write(
        Location(f".{form.definition.names[0][0]}", value.width, varying=True), value
    )
    return lowering.recorder.finish()


def _note(name: Operand, width: int) -> Location:
    """Where a thread keeps something for a later instruction. It starts as zero."""
    return Location(f".{name}", width, varying=True)


class _PtxLowering(Lowering):
    def __init__(self, form: Form, setting: Setting, machine: Machine) -> None:
        super().__init__(machine)
        self.form = form
        self.setting = setting
        recorder = self.recorder
        active, guard = recorder.input(ACTIVE), recorder.true
        if setting.guard is not None:
            guard = recorder.input(GUARD) if setting.guard else recorder.not_(recorder.input(GUARD))
        self.running = recorder.and_(active, guard)
        self.constants["MAY_SIGNAL"] = Value(recorder.const(setting.may_signal, 1))
        self.constants["ALIGNS"] = Value(recorder.const(setting.aligns, 1))
        self.constants["EXTENT"] = setting.extent
        self.constants["ACTIVE"] = Value(self.running)
        self.constants["SKIPPED"] = Value(recorder.and_(active, recorder.not_(guard)))
        self.constants |= {each.name[1:]: Value(recorder.input(each)) for each in _LAUNCH}

    def call(self, name: str, *args: Operand) -> Operand:
        """Adds the builtins that only PTX's definitions have."""
        recorder = self.recorder
        if name == "has":
            return Value(recorder.const(args[0] in self.form.qualifiers, 1))
        if name == "is_float":
            return int(is_float(args[0]))
        if name == "type_of":
            return str(self.integers.typed(args[0]).type)
        if name == "recall":
            return Value(recorder.input(_note(args[0], static(args[1], "a width"))))
        if name == "remember":
            value = self.integers.typed(args[1]).node
            enabled = recorder.and_(self.running, self.path)
            recorder.write_all([_note(args[0], value.width)], value, enabled)
        elif name == "undefined":
            self._raise_flag(UNDEFINED, self.integers.truth(args[0]))
        elif name == "meet":
            self._meet(self.integers.typed(args[0]).node)
        else:
            return super().call(name, *args)
        return 0

    def _raise_flag(self, flag: Location, condition: Node) -> None:
        recorder = self.recorder
        if condition.value != 0:
            met = recorder.in_any_lane(recorder.and_(self.running, self.path, condition))
            recorder.write(flag, recorder.or_(recorder.read(flag), met))

    def _meet(self, members: Node) -> None:
        """Give up where a member that was absent arrives later: the others would have waited."""
        if not self.setting.meeting:
            return
        recorder = self.recorder
        awaited = Location(f".awaited.{self.setting.meeting}", 1, varying=True)
        self._raise_flag(CUT_SHORT, recorder.read(awaited))
        named = self.integers.truth(self.call("ptx_named_by_warp", Value(members)))
        absent = recorder.and_(recorder.not_(self.running), named)
        recorder.write(awaited, recorder.or_(recorder.read(awaited), absent))

    def results(self, sources: dict[str, Node]) -> dict[str, Node]:
        """The destinations' values. With a packed type, the body runs once for each half."""
        count = max((port.type.parts for port in self.form.ports), default=1)
        halves = [self._run_body(sources, half, count) for half in reversed(range(count))]
        return {name: self.recorder.concat(*[half[name] for half in halves]) for name in halves[0]}

    def _run_body(self, sources: dict[str, Node], half: int, count: int) -> dict[str, Node]:
        self.frame = Frame()
        for port in self.form.ports:
            whole = port.type.width * port.length
            width = whole if whole == 1 else whole // count
            kind = port.type.element.kind if port.length == 1 else "u"
            value = sources.get(port.name)
            if value and width < whole:
                value = self.recorder.extract(value, half * width, width)
            self.declare(port.name, Type(kind, width), value)
        self.run(self.form.definition.body)
        return {p.name: self.value(p.name).node for p in self.form.ports if p.is_written}

    def read_operand(self, number: int, shape: Shape) -> Node:
        recorder = self.recorder
        parts = []
        for index, piece in enumerate(shape.pieces):
            whole = recorder.input(stand_in(number, index, piece))
            if piece.varying and not self.setting.masked:
                # No select says that only active lanes count, and terms need to know.
                whole = recorder.make("when", recorder.input(ACTIVE), whole)
            parts.append(recorder.extract(whole, piece.low, piece.size))
        if shape.summed and len(parts) == 2:
            base, offset = parts
            return recorder.resize(
                recorder.make("add", base, recorder.resize(offset, base.width)), 64
            )
        value = recorder.concat(*reversed(parts))
        return recorder.not_(value) if shape.negated else value

    def write_operand(self, number: int, port: Port, shape: Shape, value: Node) -> None:
        recorder, low = self.recorder, 0
        for index, piece in enumerate(shape.pieces):
            location = stand_in(number, index, piece)
            old, part = recorder.input(location), recorder.extract(value, low, piece.size)
            low += piece.size
            if "field" in port.traits:
                new = recorder.insert(old, piece.low, part)
            else:
                new = recorder.resize(part, piece.width, signed=port.type.element.kind == "i")
            if self.setting.masked:
                new = recorder.select(self.running, new, old)
            recorder.write(location, new)
