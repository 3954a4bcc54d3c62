"""Holds the definitions in `specs/` against AMD's pseudocode and lists of mnemonics."""
