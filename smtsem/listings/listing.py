"""One function or fragment of a file, as text that holds only instructions and labels."""

from dataclasses import dataclass

from smtsem.core.errors import Position, Source
from smtsem.listings.descriptor import Descriptor


@dataclass(frozen=True)
class GatheredSource(Source):
    """Lines gathered from anywhere in a file, each of which remembers where it stood."""

    origins: tuple[Position, ...] = ()

    def position(self, line: int, column: int = 1) -> Position:
        if not self.origins:
            return self.start
        origin = self.origins[min(max(line, 1), len(self.origins)) - 1]
        return origin._replace(column=origin.column + column - 1)


@dataclass(frozen=True)
class Listing:
    source: Source
    name: str = ""
    """The function; empty for a fragment."""
    target: str | None = None
    """The processor that the file itself names."""
    descriptor: Descriptor | None = None
    """That of the kernel which holds the code."""
    from_entry: bool = True
    """False for a range between labels, where the preloaded registers may be long gone."""
    returns: bool = False
    """It has a return, which became a jump to the end: s[30:31] says where the wave goes next."""
