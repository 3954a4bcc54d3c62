"""Instruction semantics, as pseudocode."""
