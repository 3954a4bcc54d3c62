"""Watches one wave run on the emulator: what each step wrote, and where each value came from."""
