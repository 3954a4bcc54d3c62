"""What LLVM IR and PTX share: the record of a function, and per-lane control flow."""
