"""Checks test vectors, on the emulator or through the solver's formulas."""
