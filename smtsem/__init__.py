"""A formal semantics checker for GPU wave code."""
