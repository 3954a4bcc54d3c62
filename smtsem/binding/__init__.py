"""Holds portable code (LLVM IR or PTX) against assembly, or against other portable code."""
