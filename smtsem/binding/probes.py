"""Compares an address space at one arbitrary address, where parts of it are exempt."""

from smtsem import memory
from smtsem.core.locations import OFFSET_WIDTHS, Location
from smtsem.graph import Node
from smtsem.recorder import Recorder


def probed_byte(space: str) -> Location:
    return Location(f"a byte of {space}", 8, varying=space == "private")


def probed_address(recorder: Recorder, space: str) -> Node:
    return recorder.input(Location(f"probe/{space}", OFFSET_WIDTHS[space]))


def probe(recorder: Recorder, space: str) -> Location:
    byte = probed_byte(space)
    recorder.write(byte, memory.load(recorder, space, probed_address(recorder, space), 8))
    return byte
