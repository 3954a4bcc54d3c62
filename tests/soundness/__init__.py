"""Random pairs of programs, whose verdicts are held against the emulator and the plain encoding."""
