"""Checks that code waits for its results: on the counters, by wait states, and around hazards."""

from smtsem.waits.check import check_waits
from smtsem.waits.findings import Finding

__all__ = ["Finding", "check_waits"]
