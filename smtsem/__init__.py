"""A formal semantics checker for GPU wave code."""

__version__ = "0.1.0"
