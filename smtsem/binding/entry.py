"""The state in which machine code starts: as a caller leaves it, or as the hardware preloads it.

Each register is made from its own arbitrary content, so a counterexample needs no other names.
"""

from collections.abc import Sequence

from smtsem import memory
from smtsem.assembly.instruction import Instruction
from smtsem.binding import grid
from smtsem.binding.registers import STACK_DESCRIPTOR, stack_is_buffer
from smtsem.binding.transfers import unpack
from smtsem.core.errors import InputError, Unsupported
from smtsem.core.locations import SPACES, Location, register
from smtsem.core.ops import aligned, index_width
from smtsem.core.program import Program, Step
from smtsem.core.targets import Machine
from smtsem.graph import Node
from smtsem.listings import Descriptor
from smtsem.listings.preloads import ID_BITS, packs_workitem_ids
from smtsem.portable.function import (
    AXES,
    DISPATCH_POINTER,
    IMPLICITARG_POINTER,
    KERNARG_POINTER,
    SHADERS,
    STACK_TOP,
    WORKGROUP_COUNT,
    WORKGROUP_ID,
    WORKGROUP_SIZE,
    WORKITEM_ID,
    Function,
)
from smtsem.recorder import Recorder

STACK_POINTER = register("s", 32)
STAND_INS = {
    "kernarg": KERNARG_POINTER,
    **{
        each.name[1:]: each
        for each in (*WORKITEM_ID, *WORKGROUP_ID, *WORKGROUP_SIZE, *WORKGROUP_COUNT)
    },
    "dispatch_ptr": DISPATCH_POINTER,
    "implicitarg_ptr": IMPLICITARG_POINTER,
}
_PTX_NAMES = {
    "tid": WORKITEM_ID,
    "ctaid": WORKGROUP_ID,
    "ntid": WORKGROUP_SIZE,
    "nctaid": WORKGROUP_COUNT,
}
BOUND_NAMES = STAND_INS | {
    f"{sigil}{name}.{axis}": each
    for sigil in ("", "%")
    for name, stand_ins in _PTX_NAMES.items()
    for axis, each in zip(AXES, stand_ins, strict=True)
}
"""What `bind` may name besides the code's own variables."""
_PRIVATE_DESCRIPTOR = 0xE00000_FFFFFFFF_80000000_00000000
_STACK_BITS = 16
_ALIGNMENT_BITS = 4
"""Both the stack and the kernarg segment are aligned to 16 bytes."""


def encodings_in(steps: Sequence[Step]) -> set[str]:
    return {step.detail.encoding for step in steps if isinstance(step.detail, Instruction)}


def kernarg_offsets(function: Function) -> tuple[list[int], int]:
    """Of each parameter, and of the end."""
    offsets, end = [], 0
    for parameter in function.parameters:
        size = -(-parameter.width // 8)
        alignment = parameter.alignment or 1 << (size - 1).bit_length()
        offsets.append(aligned(end, alignment) if parameter.offset is None else parameter.offset)
        end = offsets[-1] + (size if parameter.offset is None else 1 << (size - 1).bit_length())
    return offsets, end


def _at(recorder: Recorder, pointer: Location, offset: int) -> Node:
    return recorder.make("add", recorder.read(pointer), recorder.const(offset, 64))


def kernarg_bits(recorder: Recorder, offset: int, width: int) -> Node:
    return memory.load(recorder, "memory", _at(recorder, KERNARG_POINTER, offset), width)


def load_kernel_arguments(recorder: Recorder, function: Function) -> None:
    for parameter, offset in zip(function.parameters, kernarg_offsets(function)[0], strict=True):
        bits = kernarg_bits(recorder, offset, parameter.width + -parameter.width % 8)
        unpack(recorder, parameter.elements, bits)


def load_sizes(recorder: Recorder, needed: set[Location]) -> None:
    """From the implicit arguments, where code objects from version 5 keep them."""
    for first, size, stand_ins in ((0, 4, WORKGROUP_COUNT), (12, 2, WORKGROUP_SIZE)):
        for axis, stand_in in enumerate(stand_ins):
            if stand_in in needed and stand_in not in recorder.written:
                address = _at(recorder, IMPLICITARG_POINTER, first + size * axis)
                value = memory.load(recorder, "memory", address, 8 * size)
                recorder.write(stand_in, recorder.resize(value, 32))


class Entry:
    """Records the setup, and gives the stand-ins their values."""

    def __init__(self, function: Function, machine: Machine, code: Program) -> None:
        self.function = function
        self.machine = machine
        self.recorder = Recorder(machine.wave)
        self.needed = function.program.read()
        self.has_stack = SPACES["private"] in code.read() | self.needed
        self.stack_is_buffer = stack_is_buffer(function, machine)
        self.uses_buffers = self.stack_is_buffer and "buffer" in encodings_in(code.steps)

    def of_function(self, needs_stack: bool) -> None:
        recorder = self.recorder
        if self.function.convention in ("amdgpu_cs", "amdgpu_gfx"):
            self._workgroup_ids({}, 3)
        if self.function.convention in SHADERS:
            if self.uses_buffers and self.has_stack:
                raise Unsupported("a shader that has a stack", self.function.position)
            return
        if self.has_stack or needs_stack:
            self._stack()
        if self.function.convention == "amdgpu_gfx":
            return
        if self.needed & {*WORKITEM_ID, *WORKGROUP_SIZE}:
            self._packed_ids(register("v", 31), 3)
        self._workgroup_ids({axis: register("s", 12 + axis) for axis in range(3)}, 3)
        for pointer, first in ((DISPATCH_POINTER, 4), (IMPLICITARG_POINTER, 8)):
            if pointer in self.needed or (pointer is IMPLICITARG_POINTER and self._needs_sizes()):
                self._pointer(pointer, _sgprs(range(first, first + 2)), 2)
        if IMPLICITARG_POINTER in recorder.written:
            load_sizes(recorder, self.needed)

    def _stack(self) -> None:
        """Through a buffer, the stack pointer counts the bytes of the whole wave."""
        recorder, scale = self.recorder, index_width(self.machine.wave) * self.stack_is_buffer
        low = _ALIGNMENT_BITS + scale
        units = recorder.extract(recorder.read(STACK_POINTER), low, _STACK_BITS - _ALIGNMENT_BITS)
        for location, zeros in ((STACK_POINTER, low), (STACK_TOP, _ALIGNMENT_BITS)):
            recorder.write(
                location, recorder.resize(recorder.concat(units, recorder.const(0, zeros)), 32)
            )
        if self.uses_buffers:
            self._private_descriptor(STACK_DESCRIPTOR)

    def _private_descriptor(self, numbers: range) -> None:
        recorder = self.recorder
        recorder.write_all(_sgprs(numbers), recorder.const(_PRIVATE_DESCRIPTOR, 128), recorder.true)

    def of_kernel(self, descriptor: Descriptor) -> None:
        recorder, machine, sgprs = self.recorder, self.machine, descriptor.sgprs
        if packs_workitem_ids(machine.target):
            self._packed_ids(register("v", 0), descriptor.workitem_ids)
        else:
            registers = [register("v", axis) for axis in range(3)]
            ids = self._workitem_ids(
                [recorder.read(each) for each in registers], descriptor.workitem_ids
            )
            for each, value in zip(registers, ids[: descriptor.workitem_ids], strict=False):
                recorder.write(each, value)
        named = {axis: sgprs.get(f"workgroup_id_{name}") for axis, name in enumerate(AXES)}
        given = {axis: register("s", its[0]) for axis, its in named.items() if its}
        self._workgroup_ids(given, 2 + descriptor.workgroup_ids[2])
        for pointer, zeros in ((KERNARG_POINTER, _ALIGNMENT_BITS), (DISPATCH_POINTER, 2)):
            if numbers := sgprs.get(pointer.name[1:]):
                self._pointer(pointer, _sgprs(numbers), zeros)
        for i, each in enumerate(_sgprs(sgprs.get("kernarg_preload", range(0)))):
            recorder.write(
                each, kernarg_bits(recorder, descriptor.kernarg_preload_offset + 4 * i, 32)
            )
        if self.has_stack and "private_segment_buffer" in sgprs:
            self._private_descriptor(sgprs["private_segment_buffer"])
            wave_offset = register("s", max(numbers.stop for numbers in sgprs.values()))
            recorder.write(wave_offset, recorder.const(0, 32))

    def bind(self, name: str, registers: tuple[Location, ...]) -> None:
        recorder, stand_in = self.recorder, BOUND_NAMES[name]
        if (
            32 * len(registers) != stand_in.width
            or registers[0].width != 32
            or registers[0].varying != stand_in.varying
        ):
            kind = "a VGPR" if stand_in.varying else "an SGPR" + " pair" * (stand_in.width > 32)
            raise InputError(f"bind.{name} must be {kind}")
        if stand_in.width == 64:
            self._pointer(stand_in, list(registers), _ALIGNMENT_BITS if name == "kernarg" else 2)
            return
        value = recorder.read(registers[0])
        if stand_in in WORKITEM_ID:
            value = grid.workitem_ids(recorder, self.function, [value] * 3)[
                WORKITEM_ID.index(stand_in)
            ]
        recorder.write(registers[0], value)
        recorder.write(stand_in, value)

    def finish_kernel(self, needs_arguments: bool) -> None:
        """The implicit arguments follow the explicit ones."""
        recorder = self.recorder
        if KERNARG_POINTER in recorder.written and IMPLICITARG_POINTER not in recorder.written:
            end = kernarg_offsets(self.function)[1]
            recorder.write(IMPLICITARG_POINTER, _at(recorder, KERNARG_POINTER, aligned(end, 8)))
            load_sizes(recorder, self.needed)
        if needs_arguments:
            self.needed.add(KERNARG_POINTER)

    def fill_gaps(self, is_described: bool) -> None:
        """What the code is not given is anything, if a descriptor or a convention says what is."""
        bounded = {
            *zip(WORKGROUP_SIZE, WORKITEM_ID, strict=True),
            *zip(WORKGROUP_COUNT, WORKGROUP_ID, strict=True),
        }
        implied = {own for bound, own in bounded if bound in self.needed}
        for name, stand_in in STAND_INS.items():
            if stand_in in self.recorder.written or stand_in not in self.needed | implied:
                continue
            if stand_in in self.needed and self.function.convention in (*SHADERS, "amdgpu_gfx"):
                message = f"{name}, which {self.function.convention} does not pass, unless in bind"
                raise Unsupported(message, self.function.position)
            if stand_in in self.needed and not is_described:
                raise InputError(f"the code has no descriptor, so bind must say where {name!r} is")
            self.recorder.write(
                stand_in, self.recorder.input(stand_in._replace(name=f"grid/{name}"))
            )

    def _needs_sizes(self) -> bool:
        return bool(self.needed & {*WORKGROUP_SIZE, *WORKGROUP_COUNT})

    def _pointer(self, stand_in: Location, registers: list[Location], zeros: int) -> None:
        recorder = self.recorder
        value = recorder.insert(recorder.read_all(registers), 0, recorder.const(0, zeros))
        recorder.write_all(registers, value, recorder.true)
        recorder.write(stand_in, value)

    def _workitem_ids(self, seeds: list[Node], given: int) -> list[Node]:
        recorder = self.recorder
        seeds[given:] = [
            recorder.input(each._replace(name=f"grid/{each.name[1:]}"))
            for each in WORKITEM_ID[given:]
        ]
        ids = grid.workitem_ids(recorder, self.function, seeds)
        for stand_in, value in zip(WORKITEM_ID, ids, strict=True):
            if self.needed & {stand_in, WORKGROUP_SIZE[WORKITEM_ID.index(stand_in)]}:
                recorder.write(stand_in, value)
        return ids

    def _packed_ids(self, packed: Location, given: int) -> None:
        recorder, bits = self.recorder, ID_BITS
        seeds = [recorder.extract(recorder.read(packed), bits * axis, bits) for axis in range(3)]
        fields = [recorder.resize(each, bits) for each in self._workitem_ids(seeds, given)[:given]]
        recorder.write(packed, recorder.resize(recorder.concat(*reversed(fields)), 32))

    def _workgroup_ids(self, registers: dict[int, Location], dimensions: int) -> None:
        """gfx12 has x in ttmp9, and y and z in the halves of ttmp7."""
        recorder = self.recorder
        ids = {axis: recorder.read(each) for axis, each in registers.items()}
        if self.machine.generation >= 12:
            both = register("ttmp", 7)
            y, z = (
                recorder.resize(recorder.extract(recorder.read(both), low, 16), 32)
                for low in (0, 16)
            )
            ids = {0: recorder.read(register("ttmp", 9)), 1: y} | ({2: z} if dimensions > 2 else {})
            if dimensions <= 2:
                recorder.write(both, y)
        for axis, value in ids.items():
            if self.needed & {WORKGROUP_ID[axis], WORKGROUP_COUNT[axis]}:
                recorder.write(WORKGROUP_ID[axis], value)


def _sgprs(numbers: range) -> list[Location]:
    return [register("s", number) for number in numbers]
