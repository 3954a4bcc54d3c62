"""Records the moves between a function's variables and the machine's registers."""

from smtsem import memory
from smtsem.binding.registers import Field, Placement, Word, is_lane_mask
from smtsem.core.locations import ACTIVE, Location, poison_of
from smtsem.core.ops import Op
from smtsem.graph import Node
from smtsem.portable.function import STACK_TOP, Variable, poison_flag
from smtsem.recorder import Recorder


def first_active(recorder: Recorder, value: Node) -> Node:
    return recorder.gather(value, recorder.make("ctz", recorder.ballot(recorder.read(ACTIVE))))


def unpack(recorder: Recorder, elements: tuple[Location, ...], bits: Node) -> None:
    low = 0
    for element in elements:
        part = recorder.extract(bits, low, element.width)
        recorder.write(element, part if element.varying else first_active(recorder, part))
        low += element.width


def _stack_address(recorder: Recorder, offset: int) -> Node:
    return recorder.make("add", recorder.read(STACK_TOP), recorder.const(offset, 32))


def _word(recorder: Recorder, word: Word) -> Node:
    if isinstance(word, Location):
        return recorder.read(word)
    return memory.load(recorder, "private", _stack_address(recorder, word), 32)


def held(recorder: Recorder, field: Field) -> Node:
    """The field's bits, as the machine holds them."""
    bits = recorder.concat(*[_word(recorder, word) for word in reversed(field.words)])
    if is_lane_mask(field):
        return recorder.lanebit(bits)
    return recorder.extract(bits, 0, sum(element.width for element in field.elements))


def _extended(recorder: Recorder, variable: Variable, bits: Node, width: int) -> Node:
    return recorder.resize(bits, width, signed=variable.extension == "sign")


def extend_argument(recorder: Recorder, placement: Placement) -> None:
    """Fill the rest of the argument's last word, as the caller does."""
    for field in placement.fields:
        bits, word = held(recorder, field), field.words[-1]
        if not placement.variable.extension or not bits.width % 32 or is_lane_mask(field):
            continue
        whole = _extended(recorder, placement.variable, bits, 32 * len(field.words))
        top, active = recorder.extract(whole, whole.width - 32, 32), recorder.read(ACTIVE)
        if isinstance(word, int):
            memory.store(recorder, "private", _stack_address(recorder, word), top, active)
        elif word.width == 32:
            recorder.write_all([word], top, active if word.varying else recorder.true)


def load_argument(recorder: Recorder, placement: Placement) -> None:
    for field in placement.fields:
        bits = held(recorder, field)
        if placement.variable.extension and bits.varying:
            bits = recorder.apply(Op("when", bits.width), (recorder.read(ACTIVE), bits))
        unpack(recorder, field.elements, bits)


def poison_bits(recorder: Recorder, elements: tuple[Location, ...]) -> Node:
    flags = [
        recorder.resize(recorder.input(poison_flag(e)), e.width, signed=True) for e in elements
    ]
    return recorder.concat(*reversed(flags))


def store_result(recorder: Recorder, variable: Variable, field: Field) -> None:
    """A VGPR takes each active lane's value, and an SGPR the first one's."""
    registers = [word for word in field.words if isinstance(word, Location)]
    width = sum(each.width for each in registers)
    bits = recorder.concat(*[recorder.input(each) for each in reversed(field.elements)])
    bits = _extended(recorder, variable, bits, width)
    poison = recorder.resize(poison_bits(recorder, field.elements), width, bool(variable.extension))
    if not registers[0].varying:
        bits, poison = first_active(recorder, bits), first_active(recorder, poison)
    recorder.write_all(
        registers, bits, recorder.read(ACTIVE) if registers[0].varying else recorder.true
    )
    recorder.write_all([poison_of(each) for each in registers], poison, recorder.true)


def free_padding(recorder: Recorder, variable: Variable, field: Field) -> None:
    """Let `after` leave anything above a result that is not extended."""
    word, used = field.words[-1], sum(each.width for each in field.elements) % 32
    if used and not variable.extension and isinstance(word, Location):
        padding = recorder.const(-1 << used, word.width)
        recorder.write(poison_of(word), recorder.or_(recorder.read(poison_of(word)), padding))
