"""The float primitives as circuits of integer operations, which any bit-vector solver can read.

The emulator computes the same results in another way, so that each checks the other.
"""

from smtsem.softfloat.operations import EXPANDED, SIMPLE, expand
from smtsem.softfloat.outlines import outline

__all__ = ["EXPANDED", "SIMPLE", "expand", "outline"]
