"""Reads LLVM's AMDGPU assembly syntax, and binds each instruction to its definition."""
