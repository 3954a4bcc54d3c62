"""Turns the files that users name into proofs."""
