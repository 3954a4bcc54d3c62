"""The executor's value domain for a batch of concrete waves."""

from collections.abc import Mapping

import numpy as np

from smtsem.core.locations import Location
from smtsem.core.ops import Op, constant
from smtsem.emulator.arrays import Array
from smtsem.emulator.kernels import kernel
from smtsem.emulator.memory import Memory, batch

_EMPTY_SPACE = batch([Memory()])

# Once it has freed a block this large, glibc keeps smaller ones for reuse (mallopt(3)). Otherwise
# each instruction on a large batch returns its temporaries to the system and faults them in again.
np.empty(16 << 20, np.uint8)


class Emulator:
    """Runs from `inputs`, where what is absent is zero.

    An unspecified value is looked up in `inputs` too, and is otherwise the likely one.
    """

    def __init__(self, wave: int, inputs: Mapping[Location, Array]) -> None:
        self.wave = wave
        self.inputs = inputs

    def apply(self, op: Op, args: tuple[Array, ...]) -> Array:
        return kernel(op)(*args)

    def input(self, location: Location) -> Array:
        given = self.inputs.get(location)
        if given is not None:
            return given
        return kernel(constant(0, location.width))() if location.width else _EMPTY_SPACE

    def choose(self, choice: Location, likely: Array) -> Array:
        return self.inputs.get(choice, likely)

    def truth(self, condition: Array) -> bool | None:
        return True if condition.all() else None if condition.any() else False

    def is_symbolic(self, value: Array) -> bool:
        return False
