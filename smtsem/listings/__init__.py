"""Turns compiler output, disassembly, code objects and raw words into plain assembly."""

from smtsem.listings.descriptor import Descriptor
from smtsem.listings.listing import Listing
from smtsem.listings.reader import function_names, read_functions, read_listing

__all__ = ["Descriptor", "Listing", "function_names", "read_functions", "read_listing"]
