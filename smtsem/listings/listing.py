"""One function or fragment of a file, as text that holds only instructions and labels."""

from typing import NamedTuple

from smtsem.core.errors import Source
from smtsem.listings.descriptor import Descriptor


class Listing(NamedTuple):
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
    is_function: bool = False
    """The file declares it to be a function or a kernel."""
    wave: int | None = None
    """That of its own descriptor, or else of the file's first."""
    runs_off: bool = False
    """It is declared to be a function, and some path goes on past its last instruction."""

    def doubt(self) -> str:
        """Why it cannot be said to stand for code that always returns or ends the wave."""
        return f"{self.name} may run on past its end without returning" if self.runs_off else ""
