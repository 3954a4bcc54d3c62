"""The float mode."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Mode:
    """The float fields of the MODE register; the default is 0x3f0."""

    bits: int = 0x3F0
