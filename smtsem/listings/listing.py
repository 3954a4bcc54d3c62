"""One function or fragment of a file, as text that holds only instructions and labels."""

from dataclasses import dataclass

from smtsem.core.errors import Source
from smtsem.listings.descriptor import Descriptor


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
    is_function: bool = False
    """The file declares it to be a function or a kernel."""
    wave: int | None = None
    """That of its own descriptor, or else of the file's first."""
