"""What names stand for: variables, registers and elements, on the path being lowered."""

from dataclasses import dataclass, field

from smtsem.core.errors import InputError, SmtsemError, Unsupported, suggestion
from smtsem.core.locations import REGISTER_COUNTS, Location, find_registers, register
from smtsem.core.ops import Op, constant
from smtsem.core.targets import Machine
from smtsem.graph import Node
from smtsem.holes import Hole, known
from smtsem.pseudocode.storage import ElementArray, LaneArray, LaneLoop, MustUnroll
from smtsem.pseudocode.values import Integers, Operand, Type, Value
from smtsem.recorder import Recorder

_TRUTHS = constant(0, 1), constant(1, 1)
_REGISTERS = ("EXEC", "EXEC_LO", "EXEC_HI", "VCC", "VCC_LO", "VCC_HI", "SCC", "M0")


@dataclass
class Frame:
    """The variables of one call."""

    variables: dict[str, Operand] = field(default_factory=dict)
    declared: dict[str, Type] = field(default_factory=dict)
    arrays: dict[str, ElementArray | LaneArray] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    """Second names for variables, for two operands that are one register."""


class Places:
    def __init__(self, machine: Machine, per_lane: bool = True, strict: bool = False) -> None:
        self.machine = machine
        self.per_lane = per_lane
        """Whether the code is one lane's, as in an instruction, or runs once for the wave."""
        self.recorder = Recorder(machine.wave)
        self.integers = Integers(self.recorder, strict)
        self.frame = Frame()
        self.path = self.recorder.true
        """The condition under which the current statement runs."""
        self.lane_loop: LaneLoop | None = None
        self.constants: dict[str, Operand | Op] = {
            "WAVE_SIZE": machine.wave,
            "WAVE32": _TRUTHS[machine.wave == 32],
            "WAVE64": _TRUTHS[machine.wave == 64],
            "GFX": machine.generation,
            "true": _TRUTHS[True],
            "false": _TRUTHS[False],
        }
        """Names that every function sees. An Op is recorded only if its name is read."""
        if per_lane:
            self.constants["laneId"] = Value(self.recorder.lane)

    def declare(self, name: str, type_: Type, value: Node | None = None) -> None:
        """A variable that keeps its type when assigned. It starts as `value`, or as zero."""
        self.frame.declared[name] = type_
        self.frame.variables[name] = Value(value or self.recorder.const(0, type_.width), type_.kind)

    def find(self, name: str) -> Operand | None:
        name = self.frame.aliases.get(name, name)
        if self.lane_loop and name in self.lane_loop.masks:
            raise MustUnroll
        if name in self.frame.variables:
            return self.frame.variables[name]
        if name in self.constants:
            found = self.constants[name]
            return Value(self.recorder.apply(found, ())) if isinstance(found, Op) else found
        if registers := self.registers(name):
            return Value(self.recorder.read_all(registers))
        if name in ("EXECZ", "VCCZ"):
            return Value(self.recorder.is_zero(self.value(name[:-1]).node))
        return None

    def read(self, name: str) -> Operand:
        found = self.find(name)
        if found is None:
            raise self.unknown(name)
        return found

    def unknown(self, name: str) -> SmtsemError:
        return InputError(f"unknown name {name!r}{suggestion(name, self.known_names())}")

    def known_names(self) -> list[str]:
        return [*self.frame.variables, *self.constants, *_REGISTERS]

    def value(self, name: str) -> Value:
        return self.integers.typed(self.read(name))

    def registers(self, name: str) -> tuple[Location, ...] | None:
        return find_registers(name.lower(), self.machine.wave) if name in _REGISTERS else None

    def space(self, location: Location) -> Node:
        return self.recorder.read(location)

    def numbered(self, bank: str, number: Operand, width: int) -> list[Location]:
        """The registers from `SGPR[number]` or `VGPR[...][number]` that hold `width` bits."""
        first = self.integers.typed(
            known(number) if isinstance(number, Hole) else number
        ).node.value
        if first is None:
            if self.lane_loop:
                raise MustUnroll
            raise Unsupported("a register number that is not a constant")
        numbers = range(first, first + (width + 31) // 32)
        if numbers[-1] >= REGISTER_COUNTS[bank]:
            raise InputError(f"there is no register {bank}{numbers[-1]}")
        return [register(bank, n) for n in numbers]

    def write_uniform(self, registers: tuple[Location, ...] | list[Location], value: Node) -> None:
        if self.lane_loop:
            raise MustUnroll
        if value.varying or self.path.varying:
            raise InputError(f"{registers[0].name} cannot hold a value that differs between lanes")
        self.recorder.write_all(registers, value, self.path)

    def read_lane(self, storage: LaneArray | Location, lane: Node) -> Node:
        whole = self._touch(storage, lane, writes=False)
        return whole if lane is self.recorder.lane else self.recorder.gather(whole, lane)

    def write_lane(self, storage: LaneArray | Location, lane: Node, value: Node) -> None:
        recorder = self.recorder
        old = self._touch(storage, lane, writes=True)
        if self.lane_loop:
            new = self.lane_loop.scatter(recorder, lane, value, self.path, old)
        elif lane is not recorder.lane and (lane.varying or self.path.varying or value.varying):
            raise Unsupported("a lane's write to another lane")
        else:
            wrapped = recorder.and_(
                recorder.resize(lane, 32), recorder.const(recorder.wave - 1, 32)
            )
            hit = recorder.and_(self.path, recorder.eq(wrapped, recorder.lane))
            new = recorder.select(hit, self.in_lane(value, lane), old)
        if isinstance(storage, LaneArray):
            storage.node = new
        else:
            recorder.write(storage, new)

    def in_lane(self, value: Node, lane: Node) -> Node:
        """The best form of a value that is written to one lane."""
        return value

    def _touch(self, storage: LaneArray | Location, lane: Node, writes: bool) -> Node:
        if self.lane_loop:
            self.lane_loop.touch(storage, lane, writes)
        elif (lane.value or 0) >= self.machine.wave:
            raise InputError(f"a wave of {self.machine.wave} has no lane {lane.value}")
        return storage.node if isinstance(storage, LaneArray) else self.recorder.read(storage)
