"""What two IR sides must both show the world: volatile accesses, barriers and unknown calls.

Each lane counts its effects and keeps the operands of the one whose number is an arbitrary input,
so comparing those compares the whole sequence. What the world answers is an arbitrary function of
that number.
"""

from smtsem import memory
from smtsem.core.errors import Unsupported
from smtsem.core.locations import Location
from smtsem.core.ops import MEMORY_WIDTH, aligned
from smtsem.llvm.ir import Instruction
from smtsem.llvm.operations import chosen
from smtsem.llvm.scope import STOPPED, Element, Elements, Scope
from smtsem.portable.function import Variable, poison_flag

BARRIERS = ("amdgcn.s.barrier", "amdgcn.wave.barrier")
_COUNT = Location(".effects", 16, varying=True)
_KEPT_NUMBER = Location("probe/effect", _COUNT.width)
_ANSWERS = Location("answers", MEMORY_WIDTH)
_ANSWER_BITS = 12
"""Each answer has so many bits of address space."""
_ON_VALUES = ("noundef", "range", "nonnull", "align", "nofpclass")


def is_effect(instruction: Instruction) -> bool:
    return (
        "volatile" in instruction.flags
        or instruction.calls(*BARRIERS)
        or instruction.calls_function
    )


def may_be_known(call: Instruction) -> bool:
    """Whether attributes, or a library's conventions, may tell a compiler what the callee does."""
    attributes = {*call.callee_attributes, *call.call_attributes} - {"nounwind", "convergent"}
    return bool(attributes or (call.operands and call.type.leaves))


def variable_of(effect: Instruction, wave: int) -> Variable:
    """Where effects of this kind are kept: the lanes that take part, then the operands."""
    operands = [
        " ".join([str(each.type), *(name for name in each.attributes if name not in _ON_VALUES)])
        for each in effect.operands
    ]
    if effect.calls_function:
        name = " ".join([f"call @{effect.detail}({', '.join(operands)})", *effect.call_attributes])
    elif effect.opcode == "call":
        name = effect.detail
    else:
        name = " ".join([*effect.flags, effect.opcode, *operands, str(effect.type)]).strip()
    widths = [leaf.size for each in effect.operands for leaf in each.type.leaves]
    elements = [Location(f"the presence of `{name}`", wave, varying=True)]
    elements += [Location(f"value {i} of `{name}`", w, True) for i, w in enumerate(widths, 1)]
    return Variable(name, tuple(elements))


def note(scope: Scope, effect: Instruction, operands: list[Elements]) -> None:
    recorder, count = scope.recorder, scope.recorder.read(_COUNT)
    running = recorder.and_(scope.active, recorder.not_(recorder.read(STOPPED)))
    is_kept = recorder.and_(running, recorder.eq(count, recorder.read(_KEPT_NUMBER)))
    is_convergent = effect.calls(*BARRIERS) or "convergent" in (
        *effect.callee_attributes,
        *effect.call_attributes,
    )
    lanes = recorder.ballot(running) if is_convergent else recorder.const(1, recorder.wave)
    values = [Element(lanes, recorder.false), *(each for value in operands for each in value)]
    for place, value in zip(variable_of(effect, recorder.wave).elements, values, strict=True):
        old = Element(recorder.read(place), recorder.read(poison_flag(place)))
        new = chosen(scope, is_kept, value, old)
        recorder.write(place, new.bits)
        recorder.write(poison_flag(place), new.poison)
    recorder.write(_COUNT, recorder.make("add", count, recorder.resize(running, count.width)))


def answer(scope: Scope, effect: Instruction) -> Elements:
    """The result of the effect that was just noted. A call may also never return."""
    recorder = scope.recorder
    widths = [leaf.size for leaf in effect.type.leaves]
    size = 1 + len(widths) + sum(widths)
    if size > 8 << _ANSWER_BITS:
        raise Unsupported("a result this large")
    address = recorder.concat(recorder.read(_COUNT), recorder.const(0, _ANSWER_BITS))
    bits = memory.load_from(
        recorder, recorder.read(_ANSWERS), "private", recorder.resize(address, 32), aligned(size, 8)
    )
    stops, *parts = scope.split(bits, [1, *[1] * len(widths), *widths])
    if effect.calls_function:
        stopped = recorder.or_(recorder.read(STOPPED), recorder.and_(scope.active, stops))
        recorder.write(STOPPED, stopped)
    return list(map(Element, parts[len(widths) :], parts[: len(widths)]))
