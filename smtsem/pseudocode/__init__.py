"""The pseudocode language: parsing it, and lowering it to routines."""
