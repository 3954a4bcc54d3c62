"""Test vectors for other emulators, and counterexamples saved as vectors and as kernels."""
