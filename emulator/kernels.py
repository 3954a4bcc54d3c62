"""Finds the numpy function for a primitive operation."""

from functools import lru_cache

from smtsem.core.ops import Op
from smtsem.emulator import integers, lanes, memory_kernels
from smtsem.emulator.arrays import Kernel
from smtsem.emulator.floats import kernels as floats

KERNELS = integers.KERNELS | lanes.KERNELS | memory_kernels.KERNELS | floats.KERNELS


@lru_cache(maxsize=1 << 14)
def kernel(op: Op) -> Kernel:
    return KERNELS[op.name](op)
