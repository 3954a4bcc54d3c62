"""The expressions of `assume` and `ensure`."""

from collections.abc import Collection, Sequence

from smtsem.core.errors import InputError, Source
from smtsem.core.locations import Location, find_registers, mask_halves
from smtsem.core.program import Entry, Step
from smtsem.core.targets import Machine
from smtsem.graph import Node
from smtsem.holes import Hole
from smtsem.pseudocode.lowering import Lowering
from smtsem.pseudocode.syntax import Syntax, parse
from smtsem.pseudocode.values import Operand, Value, static

HOLDS = Location(".holds", 1, varying=True)


def read_condition(
    source: Source,
    machine: Machine,
    holes: Sequence[Hole] = (),
    written: Collection[Location] = (),
    names: Collection[Location] = (),
) -> Step:
    """A step that writes the expression's truth to HOLDS.

    `written` is what the program may change. `names` can be used besides the registers.
    """
    lowering = _ConditionLowering(machine, written, names)
    lowering.holes = holes
    syntax = parse(source, "expression")
    try:
        lowering.recorder.write(HOLDS, lowering.condition(syntax))
    except InputError as error:
        error.position = error.position or syntax.position
        raise
    return lowering.recorder.finish().step(source.start, source.text.strip(), lowering.entries)


class _ConditionLowering(Lowering):
    def __init__(
        self, machine: Machine, written: Collection[Location], names: Collection[Location]
    ) -> None:
        super().__init__(machine, strict=True)
        self.constants["lane"] = Value(self.recorder.lane)
        self.entries: dict[Location, Entry] = {}
        self._written = written
        self._names = {location.name.lstrip("%"): (location,) for location in names}
        self._on_entry = False

    def find(self, name: str) -> Operand | None:
        if self._depth:
            return super().find(name)
        if name == "inactive_lanes_unchanged":
            return Value(self._inactive_lanes_unchanged())
        locations = self._names.get(name) or find_registers(name.lower(), self.machine.wave)
        if locations:
            return Value(self._held(locations, self._on_entry))
        return super().find(name)

    def known_names(self) -> list[str]:
        registers = ["exec", "vcc", "scc", "m0"]
        return [*self.constants, *self._names, *registers, "inactive_lanes_unchanged"]

    def space(self, location: Location) -> Node:
        return self._held([location], self._on_entry)

    def _held(self, locations: Sequence[Location], on_entry: bool) -> Node:
        if on_entry:
            stand_ins = [each._replace(name=f"old.{each.name}") for each in locations]
            self.entries.update(zip(stand_ins, map(Entry, locations), strict=True))
            locations = stand_ins
        return self.recorder.read_all(locations)

    def _inactive_lanes_unchanged(self) -> Node:
        recorder = self.recorder
        was_active = recorder.lanebit(self._held(mask_halves("exec", recorder.wave), True))
        pairs = [
            (self._held([each], True), self._held([each], self._on_entry))
            for each in sorted(self._written)
            if each.varying and not each.is_bookkeeping
        ]
        # `when` lets terms look through the writes that were made under EXEC.
        was_off = recorder.not_(was_active)
        kept = [recorder.eq(recorder.make("when", was_off, new), old) for old, new in pairs]
        return recorder.and_(*[recorder.or_(was_active, same) for same in kept])

    def _call(self, syntax: Syntax) -> Operand:
        name, *args = syntax.parts
        if name.text != "old":
            return super()._call(syntax)
        if len(args) != 1:
            raise InputError("old takes 1 argument")
        outer, self._on_entry = self._on_entry, True
        try:
            return self.evaluate(args[0])
        finally:
            self._on_entry = outer

    def _slice(self, syntax: Syntax) -> Operand:
        bank, *ends = syntax.parts
        if self._depth or bank.kind != "name" or bank.text not in ("v", "s", "a"):
            return super()._slice(syntax)
        first, last = (static(self.evaluate(end), "a register number") for end in ends)
        return self.read(f"{bank.text}[{first}:{last}]")

    def register_operand(
        self, syntax: Syntax, width: int
    ) -> tuple[list[Location], Node | None] | None:
        operand = super().register_operand(syntax, width)
        if operand and self._on_entry:
            raise InputError("inside old(), write v3 or s3 for a register")
        return operand
